package drill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/exercise"
)

const (
	// defaultDelay is how long an event may take to reach the log that a detector reads.
	defaultDelay = 10 * time.Second
	pollEvery    = 250 * time.Millisecond
)

// provoke runs a detector's drill. Only what the detector did not print before the event counts.
func (l *live) provoke(ctx context.Context, result *Result) error {
	d := result.detector
	fail := func(output, format string, args ...any) error {
		result.Outcome = exercise.Outcome{Status: exercise.Failed, Detail: fmt.Sprintf(format, args...), Output: output}
		return nil
	}
	command := script(d.Detector.Command.Reveal(), d.Detector.Timeout)
	before, err := l.client.Detect(ctx, command, time.Time{})
	if err != nil {
		return err
	}
	if fault := faultOf(before); fault != "" {
		return fail(before.Output, "the detector %s", fault)
	}
	event, err := l.Run(ctx, new(script(d.Run.Reveal(), d.Timeout)))
	if err != nil {
		return err
	}
	if event.TimedOut {
		return fail(event.Output, "run did not end in time")
	}

	delay := cmp.Or(d.Timeout, defaultDelay)
	expired := time.After(delay)
	for last := false; ; {
		after, err := l.client.Detect(ctx, command, before.Since)
		if err != nil {
			return err
		}
		if fault := faultOf(after); fault != "" {
			return fail(after.Output, "the detector %s", fault)
		}
		result.Emitted = newSIDs(before.Alerts, after.Alerts)
		if slices.Contains(result.Emitted, d.SID) {
			result.Outcome = exercise.Outcome{Status: exercise.Passed, Raised: true}
			return nil
		}
		if last {
			return fail(event.Output+after.Output, "the detector printed no new line with SID %d within %s", d.SID, delay)
		}
		select {
		case <-time.After(pollEvery):
		case <-expired:
			last = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// faultOf allows status 1, with which grep and ausearch say that they found nothing.
func faultOf(d agent.Detection) string {
	switch {
	case d.TimedOut:
		return "did not end in time"
	case d.Malformed != "":
		return "printed " + d.Malformed
	case d.ExitCode != 0 && d.ExitCode != 1:
		return fmt.Sprint("exited with status ", d.ExitCode)
	}
	return ""
}

// newSIDs counts equal lines, since a detector may print the same line for each event.
func newSIDs(before, after []agent.Alert) []sid.SID {
	old := map[agent.Alert]int{}
	for _, alert := range before {
		old[alert]++
	}
	var sids []sid.SID
	for _, alert := range after {
		old[alert]--
		if old[alert] < 0 {
			sids = append(sids, alert.SID)
		}
	}
	slices.Sort(sids)
	return slices.Compact(sids)
}
