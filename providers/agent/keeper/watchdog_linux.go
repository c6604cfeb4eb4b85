package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"remedy/planner/sid"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/undo"
	"remedy/providers/journal"
	"remedy/providers/system/live"
)

// jobWatchdog is the one job of Helper that is not a filecalls.Job.
const jobWatchdog = "watchdog"

// Helper runs one of this package's background jobs. A program that uses Session must call it
// when it is started with the arguments HelperVerb and job.
func Helper(ctx context.Context, job string) error {
	if job != jobWatchdog {
		const firstInherited = 3
		return filecalls.Do(filecalls.Job(job), os.NewFile(firstInherited, job))
	}
	root, err := os.Getwd() // systemd starts it in "/"
	if err != nil {
		return err
	}
	notifyReady()
	return newHost(root).runWatchdog(ctx)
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
		if state != nil && !state.Done && h.fellBack() {
			awaitFileSystems(ctx)
			return h.exclusively(ctx, func() error { return h.fireAfterFallback(ctx) })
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

// fireAfterFallback need not wait for the controller: a fallback boot shows that the trial has failed.
func (h host) fireAfterFallback(ctx context.Context) error {
	state, err := h.alarm()
	if state == nil || state.Done {
		return err // the controller was first
	}
	return h.fire(ctx, *state)
}

func (h host) fire(ctx context.Context, state alarmState) error {
	run, err := h.story(state.Checkpoint.Run)
	if err != nil {
		return err
	}
	fellBack := h.fellBack()
	// It was confirmed or restored, and then the agent died or the power failed.
	if run.Unconfirmed == "" && !state.Fired {
		if err := h.removeAlarm(); err != nil || !fellBack {
			return err
		}
		return orderReboot(ctx)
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
	if err := h.endTrial(); err != nil {
		return err
	}
	fired := journal.Record{Run: state.Checkpoint.Run, Kind: journal.WatchdogFired, Checkpoint: state.Checkpoint.Name, Detail: summary(report)}
	if fellBack {
		fired.SID = sid.FamilyRebootTimeout
	}
	if _, err := h.write(fired); err != nil {
		return err
	}
	boot, err := live.BootID()
	state.Done = true
	if err := errors.Join(err, journal.Save(h.file(alarmFile), state), h.removeUnit()); err != nil {
		return err
	}
	if state.Reboot && boot != armedIn {
		return orderReboot(ctx)
	}
	return nil
}
