package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// An undo is incomplete while, say, an automatic upgrade holds the package manager's lock. It is repeated after
// incompletePause, for up to incompleteTime.
const (
	incompletePause = 5 * time.Second
	incompleteTime  = 10 * time.Minute
)

var errIncomplete = errors.New("some files or packages could not be restored")

// takeCheckpoint comes before every change. A family's has the name of its snapshot.
func (s *session) takeCheckpoint(ctx context.Context, name snapshot.Name, rehearsed []string) (wire.Checkpoint, error) {
	return wire.Checkpoint{Run: s.run, Name: string(name)}, s.agent.Checkpoint(ctx, string(name), rehearsed)
}

// undoTo takes the host back to a checkpoint, and tells what stays.
func (s *session) undoTo(ctx context.Context, checkpoint wire.Checkpoint) error {
	if !s.connected() {
		return agent.ErrLost
	}
	limit := incompleteTime
	if !s.closes.IsZero() {
		// The reboot that may follow must still fall in the window.
		limit = min(limit, max(restoreTime, s.closes.Sub(s.World.Now())-defaultWait))
	}
	var report wire.Report
	err := s.retry(ctx, limit, func(time.Duration) (err error) {
		report, err = s.agent.Restore(ctx, checkpoint)
		if err == nil && report.Incomplete {
			return errIncomplete
		}
		return err
	}, pauseIf(func(err error) bool { return errors.Is(err, errIncomplete) }, incompletePause))
	// What others wrote beside the fixes of this run is no news.
	if checkpoint.Run == s.run {
		report.Kept = wire.Changes{}
	}
	s.tellLeftovers(report)
	return err
}

// undoAndDisarm is undoTo for good: no more fixes follow under the checkpoint.
func (s *session) undoAndDisarm(ctx context.Context, checkpoint wire.Checkpoint) error {
	if err := s.undoTo(ctx, checkpoint); err != nil {
		return err
	}
	return s.agent.Disarm(ctx)
}

// rebootUndone reboots a host that had booted with a family which is now undone, and proves it well.
func (s *session) rebootUndone(ctx context.Context, family string, wait time.Duration) error {
	if err := s.reboot(ctx, family, undoWait(wait)); err != nil {
		return err
	}
	return s.healthy(ctx)
}

// firedAt finds the record of the watchdog's undoing of a checkpoint.
func (s *session) firedAt(checkpoint wire.Checkpoint) (journal.Record, bool) {
	i := slices.IndexFunc(s.status.Records, func(record journal.Record) bool {
		return record.Kind == journal.WatchdogFired && record.Run == checkpoint.Run && record.Checkpoint == checkpoint.Name
	})
	if i < 0 {
		return journal.Record{}, false
	}
	return s.status.Records[i], true
}

func (s *session) fired(checkpoint wire.Checkpoint) bool {
	_, fired := s.firedAt(checkpoint)
	return fired
}

// tellWatchdog tells if the host undid a checkpoint's changes by itself.
func (s *session) tellWatchdog(checkpoint wire.Checkpoint) {
	if s.fired(checkpoint) {
		s.raise(sid.WatchdogFired.Findingf("the host undid the unconfirmed changes by itself"))
	}
}
