package keeper

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
)

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func runOf(t *testing.T, checkpoint wire.Checkpoint) journal.Run {
	t.Helper()
	status, err := New("/").Status()
	must(t, err)
	run, _ := status.History().Find(checkpoint.Run)
	return run
}

func TestLease(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	first := beginAtCheckpoint(t)
	_, err := New("/").Begin(t.Context(), wire.Start{Run: journal.NewRunID(time.Now())})
	wantError(t, err, journal.ErrLocked)
	first.fix("echo fix >/etc/issue")
	first.Close()

	second := begin(t)
	_, err = first.Attach(t.Context(), first.start.Run)
	wantError(t, err, journal.ErrLeaseLost)
	if run := runOf(t, first.start); run.Finished() || run.Unconfirmed != "start" {
		t.Errorf("the dead run: %+v", run)
	}
	wantError(t, second.tryFix("true"), wire.ErrNoCheckpoint)

	_, err = New("/").Unlock(t.Context(), "someone")
	must(t, err)
	_, err = second.Restore(t.Context(), first.start)
	wantError(t, err, journal.ErrLeaseLost)
	same(t, "what a scanner can find in remedy's directory", "", sh(t, "find /var/lib/remedy -perm /7077 -o ! -user root"))
}

func TestLeaseOutlastsAReboot(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	holder := begin(t)
	_, err := holder.Record(t.Context(), journal.Record{Kind: journal.Rebooting})
	must(t, err)
	// The host still answers for a while, and then the connection goes.
	_, err = holder.Attach(t.Context(), holder.start.Run)
	must(t, err)
	holder.Close()

	impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = New("/").Begin(impatient, wire.Start{Run: journal.NewRunID(time.Now())})
	wantError(t, err, context.DeadlineExceeded)
	_, err = holder.Attach(t.Context(), holder.start.Run)
	must(t, err)
}

func TestRunThatDiedBeforeItsFirstFix(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	dead := beginAtCheckpoint(t)
	dead.Close()
	sh(t, "systemctl disable --now nginx")
	same(t, "report", wire.Report{}, rolledBack(t, dead.start))
}

func TestInterruptedRollback(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	files := tree(t, "/etc")
	checkpoint := applied(t, "cp /etc/issue /run; echo fix | tee /etc/issue /etc/motd")
	// This is what an agent leaves that dies after one of the two files.
	sh(t, "cp /run/issue /etc")
	must(t, journal.Save(newHost("/").file(restoringFile), checkpoint))
	next := begin(t)
	same(t, "files", files, tree(t, "/etc"))
	same(t, "rolled back by", next.start.Run, runOf(t, checkpoint).RolledBackBy)
}

func TestWatchdog(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	const short = 300 * time.Millisecond
	const dirs = "/etc /usr/lib/systemd/system"
	files := tree(t, dirs)
	armed := func(t *testing.T, after time.Duration) testRun {
		r := beginAtCheckpoint(t)
		must(t, r.Arm(t.Context(), wire.Alarm{Checkpoint: r.start, After: after}))
		r.fix("echo fix >/etc/issue; echo fix >/etc/motd")
		return r
	}
	stopped := func(t *testing.T) {
		eventually(t, "the watchdog to end", func() bool {
			return !strings.HasPrefix(sh(t, "systemctl is-active "+watchdogUnit+" || true"), "activ")
		})
	}
	t.Run("is not taken for armed if it cannot run", func(t *testing.T) {
		const dropIns = "/run/systemd/system/" + watchdogUnit + ".d"
		sh(t, "mkdir "+dropIns+`; printf '[Service]\nExecStart=\nExecStart=/etc/issue\n' >`+dropIns+"/denied.conf; systemctl daemon-reload")
		defer sh(t, "rm -r "+dropIns+"; systemctl daemon-reload")
		r := beginAtCheckpoint(t)
		defer r.end()
		if err := r.Arm(t.Context(), wire.Alarm{Checkpoint: r.start, After: short}); err == nil {
			t.Error("Arm succeeded")
		}
		stopped(t)
	})
	t.Run("fires when the controller is gone", func(t *testing.T) {
		r := armed(t, short)
		r.Close()
		stopped(t)
		same(t, "files", files, tree(t, dirs))
		if run := runOf(t, r.start); !run.Fired || run.Unconfirmed != "" {
			t.Errorf("the run: %+v", run)
		}
	})
	t.Run("fires after Settle in spite of an old connection", func(t *testing.T) {
		r := armed(t, short)
		defer r.end()
		_, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
		must(t, err)
		stopped(t)
		wantError(t, r.Confirm(t.Context(), r.start), wire.ErrFired)
		wantError(t, r.tryFix("true"), wire.ErrFired)
		same(t, "files", files, tree(t, dirs))
	})
	t.Run("waits for a slow fix, and goes when confirmed", func(t *testing.T) {
		r := armed(t, short)
		r.fix("sleep 1")
		must(t, r.Confirm(t.Context(), r.start))
		r.end()
		stopped(t)
		same(t, "the change", "fix", sh(t, "cat /etc/issue"))
		rolledBack(t, r.start)
		same(t, "files", files, tree(t, dirs))
	})
	t.Run("either confirmed or undone", func(t *testing.T) {
		for delay := short; delay < 2*short; delay += short / 4 {
			r := armed(t, short)
			_, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
			must(t, err)
			time.Sleep(delay) // any outcome is right, as long as Confirm tells the truth about it
			err = r.Confirm(t.Context(), r.start)
			stopped(t)
			if stayed := sh(t, "cat /etc/issue") == "fix"; stayed != (err == nil) {
				t.Errorf("after %s Confirm said %v, and the change stayed: %t", delay, err, stayed)
			}
			r.restore(r.start)
			r.end()
		}
	})
	t.Run("keeps what a person mends meanwhile", func(t *testing.T) {
		r := armed(t, time.Hour)
		r.Close()
		must(t, os.WriteFile("/etc/motd", []byte("mended"), 0o644))
		same(t, "kept", []string{"/etc/motd"}, names(rolledBack(t, r.start).Kept))
		stopped(t)
	})
}

func TestExpired(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	run := func(id journal.RunID, age time.Duration) journal.Run {
		return journal.Run{ID: id, Checkpoints: []string{"start"}, Ended: now.Add(-age)}
	}
	history := journal.History{{ID: "unfinished", Checkpoints: []string{"start"}}, run("old", keptFor+time.Hour), run("recent", keptFor-time.Hour)}
	for range keptRuns {
		history = append(history, run("one of the last", 2*keptFor), journal.Run{ID: "changed nothing", Ended: now})
	}
	undone := run("undone", 0)
	undone.RolledBackBy = "later"
	same(t, "expired", []journal.RunID{"undone", "old"}, expired(append(history, undone), now))
}
