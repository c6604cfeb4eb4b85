package executor

import (
	"context"
	"errors"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// save takes the checkpoint and the snapshot. The checkpoint comes first, so that a restored machine still has it.
func (f *familyRun) save(ctx context.Context) (*sid.Finding, error) {
	name := snapshot.NewName(f.run, f.family.Name)
	f.tell(state.Event{Kind: state.Snapshot, Family: f.family.Name, Detail: f.host.Snapshot.String() + ", " + string(name)})
	var err error
	f.checkpoint, err = f.takeCheckpoint(ctx, name, f.rehearsedPaths())
	if err != nil {
		return new(sid.FamilySnapshotFailed.Findingf("nothing was applied: checkpoint: %v", err)), nil
	}
	if f.machine == nil || f.planned.NoSnapshot != "" {
		return nil, nil
	}
	if err := f.recordSnapshot(ctx, journal.SnapshotIntended, snapshot.Handle{Name: name}, f.family.Name); err != nil {
		return nil, err
	}
	handle, createErr := f.machine.Create(ctx, name)
	// A machine may be paused for long enough to lose its connections.
	if _, err := f.agent.Runs(ctx); err != nil {
		if err := f.await(ctx, "", undoWait(f.family.Wait.Std())); err != nil {
			return nil, err
		}
	}
	if createErr == nil {
		f.handle = &handle
		return nil, f.recordSnapshot(ctx, journal.SnapshotTaken, handle, f.family.Name)
	}
	failure := sid.FamilySnapshotFailed.Findingf("nothing was applied: snapshot %s: %v", f.host.Snapshot, createErr)
	if err := errors.Join(f.undoTo(ctx, f.checkpoint), f.recordFailure(ctx, failure)); err != nil {
		return &failure, err
	}
	// Half a snapshot may be left. If the provider cannot delete either, that is no news, and the next run tries again.
	if f.machine.Delete(ctx, snapshot.Handle{Name: name}) != nil {
		return &failure, nil
	}
	return &failure, f.recordSnapshot(ctx, journal.SnapshotDeleted, snapshot.Handle{Name: name}, f.family.Name)
}

// dropSnapshot does not end the run if it fails: the host is well.
func (f *familyRun) dropSnapshot(ctx context.Context) error {
	if f.handle == nil {
		return nil
	}
	kept, err := f.deleteSnapshot(ctx, *f.handle, f.family.Name)
	if kept != nil {
		f.tellFamily(*kept)
		f.degrade(Incomplete)
	}
	return err
}
