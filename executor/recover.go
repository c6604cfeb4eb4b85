package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// RecoverOptions say how far the recovery of an unfinished run may go.
type RecoverOptions struct {
	// RestoreOld allows restoring a VM snapshot that is older than OldSnapshot.
	RestoreOld bool
	// NoReboot forbids a reboot, and the restore of a VM. An apply then runs the fixes that need a reboot with the others,
	// and reports them as pending.
	NoReboot bool
}

// defaultWait is for a family that the configuration no longer has, and is the least that a host gets to come
// back from an undo: a family's tight deadline must not turn a slow host into a lost one.
const defaultWait = 3 * time.Minute

// NeedsRecovery reports whether an earlier run has left a scanned host unfinished, or down with a snapshot.
func (e *Executor) NeedsRecovery(ctx context.Context, host *config.Host, scanned *state.Host) bool {
	if scanned.Status == state.OK {
		return hasLeftovers(scanned)
	}
	_, found := e.newSession(host, "").abandoned(ctx)
	return found
}

// Recover finishes or undoes what unfinished runs have left on the hosts. The result is in their order.
func (e *Executor) Recover(ctx context.Context, hosts []*config.Host, opts RecoverOptions) []Outcome {
	run, outcomes := journal.NewRunID(e.World.Now()), make([]Outcome, len(hosts))
	forEach(hosts, func(i int, host *config.Host) {
		s := e.newSession(host, run)
		err := s.begin(ctx, wire.Start{Verb: journal.Apply}, opts)
		outcomes[i] = Done
		if err = errors.Join(err, s.end(ctx, journal.Record{SID: sid.RunRecovered})); err != nil {
			s.raise(findingOf(err))
			outcomes[i] = outcomeOf(findingOf(err))
		}
	})
	return outcomes
}

// familyOf finds the configured family that a snapshot was taken for.
func (s *session) familyOf(name snapshot.Name) config.Family {
	for _, family := range s.host.Families {
		if snapshot.NewName(name.Run(), family.Name) == name {
			return *family
		}
	}
	return config.Family{Wait: defaultWait}
}

func concluded(run journal.Run, family string) bool {
	return slices.ContainsFunc(run.Families, func(record journal.Record) bool { return record.Family == family })
}

func handleOf(open journal.OpenSnapshot) snapshot.Handle {
	handle := snapshot.Handle{Name: snapshot.Name(open.Name), Created: open.Since}
	_ = json.Unmarshal(open.Handle, &handle) // the name alone serves wherever a provider can list
	return handle
}

// recover closes every earlier run that did not end, and deletes the snapshots that any run has left.
func (s *session) recover(ctx context.Context, opts RecoverOptions) error {
	for _, run := range slices.Backward(s.status.History()) {
		if run.ID == s.run {
			continue
		}
		did, err := s.resolve(ctx, run, opts)
		if err != nil {
			return sid.HostLost.Findingf("run %s did not end, and could not be recovered: %v", run.ID, err)
		}
		if err := s.closeSnapshots(ctx, run.ID); err != nil {
			return err
		}
		if !run.Finished() {
			if err := s.record(ctx, journal.Record{Run: run.ID, Kind: journal.Ended, SID: sid.RunRecovered, Detail: did}); err != nil {
				return err
			}
			s.raise(sid.RunRecovered.Findingf("run %s did not end: %s", run.ID, did))
		}
	}
	return nil
}

// resolve finishes or undoes a run's unconfirmed changes. They stay only where they have had the full proof:
// a reboot, a new login and the healthchecks.
func (s *session) resolve(ctx context.Context, run journal.Run, opts RecoverOptions) (did string, err error) {
	if run.Finished() || run.Unconfirmed == "" {
		return "nothing was left unconfirmed", nil
	}
	point, family := wire.Checkpoint{Run: run.ID, Name: run.Unconfirmed}, s.familyOf(snapshot.Name(run.Unconfirmed))
	if slices.ContainsFunc(run.Snapshots, func(open journal.OpenSnapshot) bool { return open.Name == point.Name && wasRewound(open) }) {
		s.catchUpClock(ctx)
		return "the host is as it was before family " + family.Name, errors.Join(s.restoreFiles(ctx, point), s.agent.Disarm(ctx))
	}
	booted := slices.ContainsFunc(run.Records, func(record journal.Record) bool {
		return record.Kind == journal.Rebooting && record.Family == family.Name && record.BootID != s.status.BootID
	})
	if !booted {
		return "its unconfirmed changes were undone", errors.Join(s.restoreFiles(ctx, point), s.agent.Disarm(ctx))
	}
	outcome := journal.Record{Run: run.ID, Kind: journal.FamilyDone, Family: family.Name, SID: sid.RunRecovered}
	unwell := s.healthy(ctx)
	if unwell != nil {
		outcome.Kind, outcome.SID, outcome.Plan = journal.FamilyFailed, sid.FamilyHealthFailed, s.host.Digest
	}
	if err := s.record(ctx, outcome); err != nil {
		return "", err
	}
	if unwell == nil || family.OnFailure == config.Stop {
		return "family " + family.Name + " had rebooted, and was kept", s.agent.Confirm(ctx, point)
	}
	did = fmt.Sprintf("family %s was undone, since %v", family.Name, unwell)
	if opts.NoReboot || s.host.Local {
		return did, s.unbootLater(ctx, point, family.Name)
	}
	return did, s.unbootFiles(ctx, point, family.Name, true, family.Wait)
}

// unbootLater undoes a family that the host has booted with, and leaves the reboot to a person.
func (s *session) unbootLater(ctx context.Context, point wire.Checkpoint, family string) error {
	if err := s.unbootFiles(ctx, point, family, false, 0); err != nil {
		return fmt.Errorf("undoing family %s takes a reboot, which this run may not order: %w", family, err)
	}
	s.raise(sid.RebootPending.Findingf("the running system keeps the settings of family %s until it is rebooted", family))
	return nil
}

// wasRewound reports whether the VM may have been restored. Its own journal then ends where the snapshot was taken.
func wasRewound(open journal.OpenSnapshot) bool {
	return open.State == journal.SnapshotIntended || open.State == journal.SnapshotRestored
}

func (s *session) closeSnapshots(ctx context.Context, id journal.RunID) error {
	run, _ := s.status.History().Find(id)
	for _, open := range run.Snapshots {
		if open.State == journal.SnapshotKept || s.machine == nil || open.Provider != s.host.Snapshot.String() {
			continue
		}
		handle := handleOf(open)
		// A restore wipes the record of why it was needed. The snapshot is then the only sign, so it counts as one.
		if wasRewound(open) && !concluded(run, open.Family) && s.mayExist(ctx, handle) {
			failed := journal.Record{Run: id, Kind: journal.FamilyFailed, Family: open.Family, SID: sid.FamilyRebootTimeout, Plan: s.host.Digest}
			if err := s.record(ctx, failed); err != nil {
				return err
			}
		}
		err := s.dropMachine(ctx, handle, open.Family)
		if kept, ok := errors.AsType[sid.Finding](err); ok {
			s.raise(kept)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) mayExist(ctx context.Context, handle snapshot.Handle) bool {
	handles, err := s.machine.List(ctx)
	return err != nil || slices.ContainsFunc(handles, func(h snapshot.Handle) bool { return h.Name == handle.Name })
}
