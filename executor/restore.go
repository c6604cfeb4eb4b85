package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
	"remedy/providers/snapshot/file"
	"remedy/providers/transport"
)

// saveFiles takes a file snapshot, which every host gets before every change.
func (s *session) saveFiles(ctx context.Context, name snapshot.Name, rehearsed []string) (wire.Checkpoint, error) {
	_, err := file.New(s.agent, file.Options{Rehearsed: rehearsed}).Create(ctx, name)
	return pointOf(name), err
}

func pointOf(name snapshot.Name) wire.Checkpoint {
	return wire.Checkpoint{Run: name.Run(), Name: string(name)}
}

// restoreFiles returns the host to a file snapshot, and tells what stays.
func (s *session) restoreFiles(ctx context.Context, point wire.Checkpoint) error {
	if !s.connected() {
		return agent.ErrLost
	}
	var report wire.Report
	files := file.New(s.agent, file.Options{Restored: func(r wire.Report) { report = r }})
	if err := files.Restore(ctx, snapshot.Handle{Name: snapshot.Name(point.Name)}); err != nil {
		return err
	}
	// What others wrote beside a trial of this run is no news.
	if point.Run == s.run {
		report.Kept = wire.Changes{}
	}
	if s.tellLeftovers(report); report.Incomplete {
		return errors.New("some files or packages could not be restored")
	}
	return nil
}

// firedAt finds the record of the watchdog's undoing of a checkpoint.
func (s *session) firedAt(point wire.Checkpoint) (journal.Record, bool) {
	i := slices.IndexFunc(s.status.Records, func(record journal.Record) bool {
		return record.Kind == journal.WatchdogFired && record.Run == point.Run && record.Checkpoint == point.Name
	})
	if i < 0 {
		return journal.Record{}, false
	}
	return s.status.Records[i], true
}

// noteWatchdog tells, and reports, whether the host undid a checkpoint's changes by itself.
func (s *session) noteWatchdog(point wire.Checkpoint) bool {
	_, fired := s.firedAt(point)
	if fired && s.toldFired != point {
		s.toldFired = point
		s.raise(sid.WatchdogFired.Findingf("the host undid the unconfirmed changes by itself"))
	}
	return fired
}

// outwait is await for a host whose watchdog may yet put its old key back. The new key is never trusted.
func (s *session) outwait(ctx context.Context, limit time.Duration) error {
	for deadline := s.World.Now().Add(limit); ; {
		err := s.await(ctx, "", deadline.Sub(s.World.Now()))
		if !errors.Is(err, transport.ErrHostKeyChanged) || deadline.Sub(s.World.Now()) <= refusedPause {
			return err
		}
		if err := s.World.Sleep(ctx, refusedPause, nil); err != nil {
			return err
		}
	}
}

// catchUpClock sets the clock of a VM that a restore has put back in time.
func (s *session) catchUpClock(ctx context.Context) {
	if err := s.agent.CatchUpClock(ctx, s.World.Now()); err != nil {
		s.raise(sid.RollbackLeftovers.Findingf("the host's clock is behind since the restore: %v", err))
	}
}

// unbootFiles undoes a family's files while the host answers, reboots it if it has booted with them, and proves it well.
func (s *session) unbootFiles(ctx context.Context, point wire.Checkpoint, family string, booted bool, wait time.Duration) error {
	if err := s.restoreFiles(ctx, point); err != nil {
		return err
	}
	if err := s.agent.Disarm(ctx); err != nil {
		return err
	}
	if booted {
		if err := s.reboot(ctx, family, max(wait, defaultWait)); err != nil {
			return err
		}
		return s.healthy(ctx)
	}
	if hurt := s.prove(ctx); hurt != nil {
		return hurt.err
	}
	return nil
}

// restoreMachine restores a VM. That discards all that the host has written since, so it is the last resort.
// away is why the host cannot be reached, or nil.
func (s *session) restoreMachine(ctx context.Context, handle snapshot.Handle, family string, away error) error {
	if errors.Is(away, transport.ErrNoRoute) {
		return fmt.Errorf("the snapshot was not restored, since the controller's own network may be what failed: %w", away)
	}
	s.tell(state.Event{Kind: state.Restoring, Family: family, Detail: "snapshot " + string(handle.Name)})
	s.hangUp()
	if err := s.machine.Restore(ctx, handle); err != nil {
		return fmt.Errorf("snapshot %s: %w", s.host.Snapshot, err)
	}
	return s.recordSnapshot(ctx, journal.SnapshotRestored, handle, family)
}

func (s *session) recordSnapshot(ctx context.Context, kind journal.Kind, handle snapshot.Handle, family string) error {
	encoded, err := json.Marshal(handle)
	if err != nil {
		return err
	}
	return s.record(ctx, journal.Record{
		Run: handle.Name.Run(), Kind: kind, Family: family,
		Snapshot: &journal.Snapshot{Name: string(handle.Name), Provider: s.host.Snapshot.String(), Handle: encoded},
	})
}

// dropMachine deletes a VM snapshot. If that fails it stays open in the journal, and the next run tries again.
func (s *session) dropMachine(ctx context.Context, handle snapshot.Handle, family string) error {
	if err := s.machine.Delete(ctx, handle); err != nil {
		return sid.FamilySnapshotKept.Findingf("snapshot %s of %s could not be deleted: %v", handle.Name, s.host.Snapshot, err).
			WithWayOut("Delete it by hand, or let the next apply try again.")
	}
	return s.recordSnapshot(ctx, journal.SnapshotDeleted, handle, family)
}
