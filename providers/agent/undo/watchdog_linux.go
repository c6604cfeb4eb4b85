package undo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"remedy/providers/journal"
)

// The jobs that Helper does.
const (
	jobWatchdog = "watchdog"
	jobRelay    = "relay"
)

// Helper runs one of this package's background jobs. A program that uses Session must call it
// when it is started with the arguments HelperVerb and job.
func Helper(ctx context.Context, job string) error {
	switch job {
	case jobWatchdog:
		notifyReady()
		return runWatchdog(ctx)
	case jobRelay:
		relay()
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
func runWatchdog(ctx context.Context) error {
	var seen alarmState
	var quietSince time.Time
	for ; ctx.Err() == nil; time.Sleep(watchdogTick) {
		state, err := loadOptional[alarmState](alarmPath)
		if err != nil {
			return err
		}
		present := connected()
		if state != nil && (*state != seen || present && !state.Counting) {
			seen, quietSince = *state, time.Now()
		}
		if state != nil && !state.Done && present && time.Since(quietSince) < state.After {
			continue
		}
		finished := false
		err = exclusively(ctx, func() (err error) {
			finished, err = tend(ctx, seen, time.Since(quietSince))
			return err
		})
		if finished || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// tend does what is due after the controller has been quiet for a time, and reports whether
// the watchdog's work is finished.
func tend(ctx context.Context, seen alarmState, quiet time.Duration) (finished bool, err error) {
	state, err := loadOptional[alarmState](alarmPath)
	switch {
	case err != nil:
		return false, err
	case state == nil || state.Done:
		return true, removeUnit()
	case *state != seen || connected() && !state.Counting:
		return false, nil
	case quiet >= state.After:
		return true, fire(ctx, *state)
	}
	// Whoever comes to mend the host from now on must not have their work taken for the run's.
	// A reboot that was ordered is part of the run.
	lease, err := loadOptional[journal.Lease](leasePath)
	if err != nil || lease != nil && lease.Leaving != "" || connected() {
		return false, err
	}
	_, _ = bury(ctx, state.Checkpoint.Run) // whatever fails here, the watchdog must still fire
	return false, nil
}

func fire(ctx context.Context, state alarmState) error {
	history, err := hostLog().History()
	if err != nil {
		return err
	}
	if run, _ := history.Find(state.Checkpoint.Run); run.Unconfirmed == "" && !state.Fired {
		return removeAlarm() // confirmed or restored, and then the agent died
	}
	segments, err := segmentsFrom(state.Checkpoint)
	if err != nil {
		return err
	}
	state.Fired = true
	// Getting the host back comes before keeping the books, so a failure to save waits.
	saveErr := journal.Save(alarmPath, state)
	report, err := undoSegments(ctx, segments)
	if err == nil && report.Incomplete {
		err = fmt.Errorf("the restore is incomplete, and will be repeated: %s", summary(report))
	}
	if err = errors.Join(err, saveErr); err != nil {
		return err
	}
	if err := errors.Join(voidAll(segments), note(journal.WatchdogFired, state.Checkpoint, summary(report))); err != nil {
		return err
	}
	boot, err := bootID()
	state.Done = true
	if err := errors.Join(err, journal.Save(alarmPath, state), removeUnit()); err != nil {
		return err
	}
	if state.Reboot && boot != segments[0].Before.BootID {
		// Unlike "systemctl reboot", this needs no logind, heeds no inhibitor, and is never a kexec or a soft reboot.
		return execute(ctx, "systemctl", "start", "--no-block", "--job-mode=replace-irreversibly", "reboot.target")
	}
	return nil
}
