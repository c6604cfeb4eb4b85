package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/undo"
	"remedy/providers/journal"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

// The jobs that Helper does.
const (
	jobWatchdog = "watchdog"
	// jobRelay lets through the calls of a daemon that a fix has left behind, on an inherited listener.
	jobRelay = "relay"
)

// Helper runs one of this package's background jobs. A program that uses Session must call it
// when it is started with the arguments HelperVerb and job.
func Helper(ctx context.Context, job string) error {
	switch job {
	case jobWatchdog:
		root, err := os.Getwd() // systemd starts it in "/"
		if err != nil {
			return err
		}
		notifyReady()
		return newHost(root).runWatchdog(ctx)
	case jobRelay:
		const firstInherited = 3
		filecalls.Relay(firstInherited)
		return nil
	default:
		return fmt.Errorf("there is no helper job %q", job)
	}
}

// notifyReady ends the "systemctl restart" that started this process. If it is lost, that fails, and nothing is fixed.
func notifyReady() {
	if socket, err := net.Dial("unixgram", os.Getenv("NOTIFY_SOCKET")); err == nil {
		_, _ = socket.Write([]byte("READY=1"))
		socket.Close()
	}
}

const watchdogTick = 200 * time.Millisecond

// runWatchdog waits for the alarm to be removed or to run out. It measures with the monotonic
// clock and from its own start, so neither a jump of the clock nor a slow boot cuts the wait short.
func (h host) runWatchdog(ctx context.Context) error {
	var seen alarmState
	var quietSince time.Time
	for ; ctx.Err() == nil; time.Sleep(watchdogTick) {
		state, err := h.alarm()
		if err != nil {
			return err
		}
		present := h.connected()
		if state != nil && (*state != seen || present && !state.Counting) {
			seen, quietSince = *state, time.Now()
		}
		if state != nil && !state.Done && present && time.Since(quietSince) < state.After {
			continue
		}
		finished := false
		err = h.exclusively(ctx, func() (err error) {
			finished, err = h.actOn(ctx, seen, time.Since(quietSince))
			return err
		})
		if finished || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// actOn does what is due after the controller has been quiet for a time, and reports whether
// the watchdog's work is finished.
func (h host) actOn(ctx context.Context, seen alarmState, quiet time.Duration) (finished bool, err error) {
	state, err := h.alarm()
	switch {
	case err != nil:
		return false, err
	case state == nil || state.Done:
		return true, h.removeUnit()
	case *state != seen || h.connected() && !state.Counting:
		return false, nil
	case quiet >= state.After:
		return true, h.fire(ctx, *state)
	}
	// Whoever comes to mend the host from now on must not have their work taken for the run's.
	// A reboot that was ordered is part of the run.
	lease, err := h.lease()
	if err != nil || lease != nil && lease.Leaving != "" || h.connected() {
		return false, err
	}
	_, _ = h.stopRun(ctx, state.Checkpoint.Run) // whatever fails here, the watchdog must still fire
	return false, nil
}

func (h host) fire(ctx context.Context, state alarmState) error {
	run, err := h.story(state.Checkpoint.Run)
	if err != nil {
		return err
	}
	if run.Unconfirmed == "" && !state.Fired {
		return h.removeAlarm() // confirmed or restored, and then the agent died
	}
	armedIn, err := h.store.BootOf(state.Checkpoint)
	if err != nil {
		return err
	}
	state.Fired = true
	// Getting the host back matters more than the record of it, so a failure to save is reported only afterwards.
	saveErr := journal.Save(h.file(alarmFile), state)
	report, err := h.restore(ctx, state.Checkpoint, undo.Mode{})
	if err == nil && report.Incomplete {
		err = fmt.Errorf("the restore is incomplete, and will be repeated: %s", summary(report))
	}
	if err := errors.Join(err, saveErr); err != nil {
		return err
	}
	if err := h.note(journal.WatchdogFired, state.Checkpoint, summary(report)); err != nil {
		return err
	}
	boot, err := live.BootID()
	state.Done = true
	if err := errors.Join(err, journal.Save(h.file(alarmFile), state), h.removeUnit()); err != nil {
		return err
	}
	if state.Reboot && boot != armedIn {
		// Unlike "systemctl reboot", this needs no logind, heeds no inhibitor, and is never a kexec or a soft reboot.
		return tool.Run(ctx, "systemctl", "start", "--no-block", "--job-mode=replace-irreversibly", "reboot.target")
	}
	return nil
}
