package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// OldSnapshot is the age past which a restore would discard too much to be done unasked.
const OldSnapshot = time.Hour

// leftSnapshot finds the newest snapshot that a run has left, and that is not known to be meant for a person or
// to have served its purpose. It asks the provider, and the controller's journal where the provider cannot list.
func (s *session) leftSnapshot(ctx context.Context) (snapshot.Handle, bool) {
	if s.machine == nil {
		return snapshot.Handle{}, false
	}
	handles, listErr := s.machine.List(ctx)
	history, _ := s.mirror.History() // without it, nothing is restored unasked
	for _, run := range history {
		for _, open := range run.Snapshots {
			handle := handleOf(open)
			listed := slices.IndexFunc(handles, func(h snapshot.Handle) bool { return h.Name == handle.Name })
			switch spent := open.State == journal.SnapshotKept || concluded(run, open.Family); {
			case spent && listed >= 0:
				handles = slices.Delete(handles, listed, listed+1)
			case !spent && errors.Is(listErr, snapshot.ErrCannotList):
				handles = append(handles, handle)
			}
		}
	}
	handles = slices.DeleteFunc(handles, func(h snapshot.Handle) bool { return s.familyOf(h.Name).OnFailure == config.Stop })
	if len(handles) == 0 {
		return snapshot.Handle{}, false
	}
	return handles[len(handles)-1], true
}

// diedWith reports whether this controller's journal shows a run dying in the midst of the snapshot's family, with
// no person called since. A provider's list cannot tell that from a snapshot that was left for a person, or that
// could not be deleted after a good family.
func (s *session) diedWith(handle snapshot.Handle) bool {
	history, _ := s.mirror.History() // an unreadable journal shows nothing
	run, _ := history.Find(handle.Name.Run())
	untouched := slices.ContainsFunc(run.Snapshots, func(open journal.OpenSnapshot) bool {
		return open.Name == string(handle.Name) && open.State == journal.SnapshotTaken
	})
	calledPerson := slices.ContainsFunc(run.Records, func(record journal.Record) bool { return record.SID == sid.FamilyRollbackFailed })
	return untouched && !calledPerson && !run.Finished() && run.Unconfirmed == string(handle.Name)
}

// revive connects to a host that cannot be reached because a run died while a family had it down. The lease is on
// the host and cannot be asked, so it waits as long as a live run would before it acted.
func (s *session) revive(ctx context.Context, unreachable error) error {
	if findingOf(unreachable).SID != sid.HostUnreachable {
		return unreachable
	}
	handle, found := s.leftSnapshot(ctx)
	if !found {
		return unreachable
	}
	family := s.familyOf(handle.Name)
	limit := family.Wait + selfRepairTime(family.Wait)
	why := fmt.Sprintf("up to %s: run %s left a snapshot", limit, handle.Name.Run())
	s.tell(state.Event{Kind: state.Waiting, Family: family.Name, Detail: why})
	seen := s.watch(ctx, limit, s.connect)
	if seen.presence == back {
		return nil
	}
	if still, found := s.leftSnapshot(ctx); !found || still.Name != handle.Name {
		return seen.why
	}
	err := s.restoreLeft(ctx, handle, family, seen)
	if err == nil {
		return nil
	}
	// Someone may now be mending the host at its console, so no later run restores it unasked.
	called := journal.Record{Run: handle.Name.Run(), Kind: journal.Outcome, SID: sid.FamilyRollbackFailed, Detail: "a person was called"}
	if s.diedWith(handle) {
		err = errors.Join(err, s.record(ctx, called))
	}
	return sid.FamilyRollbackFailed.Errorf("the host is down, run %s left a snapshot, and %w", handle.Name.Run(), err).
		WithWayOut(s.keptSnapshot(handle))
}

// restoreLeft restores a dead run's snapshot, if all that guards a restore allows it.
func (s *session) restoreLeft(ctx context.Context, handle snapshot.Handle, family config.Family, seen sighting) error {
	if err := s.mayRestore(handle, family); err != nil {
		return err
	}
	return s.whileDown(ctx, func() error {
		// A run that died in a family had drained the host, and a command that needs the host would now fail.
		s.outOfService = s.hasDrain()
		if !s.diedWith(handle) && seen.presence == silent {
			if err := s.runDrainCommand(ctx, "before", s.host.Drain.Before); err != nil {
				s.raise(findingOf(err))
			}
		}
		if err := s.restoreMachine(ctx, handle, family.Name, seen); err != nil {
			return err
		}
		if after := s.watch(ctx, undoWait(family.Wait), s.connect); after.presence != back {
			return fmt.Errorf("it is not back after the restore: %w", after.why)
		}
		return nil
	})
}

func (s *session) mayRestore(handle snapshot.Handle, family config.Family) error {
	const confirm = "confirm it with --restore-old-snapshot"
	switch age := s.World.Now().Sub(takenAt(handle)); {
	case s.opts.NoReboot || s.opts.RestoreOld:
	case age > OldSnapshot:
		return fmt.Errorf("a restore would discard all written in the last %s: %s", age.Round(time.Minute), confirm)
	case !s.diedWith(handle):
		return fmt.Errorf("it may have been left for a person, who would lose their work in a restore: %s", confirm)
	}
	if err := s.mayReboot(undoWait(family.Wait)); err != nil {
		return fmt.Errorf("it may not be restored now: %w", err)
	}
	return nil
}

// takenAt errs on the early side: where the provider does not say, it is the start of the run.
func takenAt(handle snapshot.Handle) time.Time {
	if !handle.Created.IsZero() {
		return handle.Created
	}
	const layout = "20060102-150405"
	started, _ := time.Parse(layout, fmt.Sprintf("%.*s", len(layout), handle.Name.Run())) // the zero time is old
	return started
}
