package executor

import (
	"context"
	"encoding/json"
	"fmt"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// restoreMachine restores the snapshot of a silent host, and of no other: it discards all written since.
func (s *session) restoreMachine(ctx context.Context, handle snapshot.Handle, family string, seen sighting) error {
	if seen.presence != silent {
		return fmt.Errorf("the machine may still be at work, so its snapshot was not restored: %w", seen.why)
	}
	s.tell(state.Event{Kind: state.Restoring, Family: family, Detail: "snapshot " + string(handle.Name)})
	s.hangUp()
	if err := s.machine.Restore(ctx, handle); err != nil {
		return fmt.Errorf("snapshot %s: %w", s.host.Snapshot, err)
	}
	return s.recordSnapshot(ctx, journal.SnapshotRestored, handle, family)
}

// catchUpClock sets the clock of a machine that a restore has put back in time.
func (s *session) catchUpClock(ctx context.Context) {
	if err := s.agent.CatchUpClock(ctx, s.World.Now()); err != nil {
		s.raise(sid.RollbackLeftovers.Findingf("the host's clock is behind since the restore: %v", err))
	}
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

// deleteSnapshot returns a finding if the provider fails. The snapshot then stays open in the journal, and the
// next run tries again.
func (s *session) deleteSnapshot(ctx context.Context, handle snapshot.Handle, family string) (kept *sid.Finding, err error) {
	if err := s.machine.Delete(ctx, handle); err != nil {
		return new(sid.FamilySnapshotKept.Findingf("snapshot %s of %s could not be deleted: %v", handle.Name, s.host.Snapshot, err).
			WithWayOut("Delete it by hand, or let the next apply try again.")), nil
	}
	return nil, s.recordSnapshot(ctx, journal.SnapshotDeleted, handle, family)
}

// keptSnapshot is the way out for a person who is left with a snapshot.
func (s *session) keptSnapshot(handle snapshot.Handle) string {
	return fmt.Sprintf("Snapshot %s of %s is kept: restore it to get the host back as it was, without what was written since. Then delete it.",
		handle.Name, s.host.Snapshot)
}

func handleOf(open journal.OpenSnapshot) snapshot.Handle {
	handle := snapshot.Handle{Name: snapshot.Name(open.Name), Created: open.Since}
	_ = json.Unmarshal(open.Handle, &handle) // the name alone serves wherever a provider can list
	return handle
}
