package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// familyOf finds the configured family that a snapshot was taken for.
func (s *session) familyOf(name snapshot.Name) config.Family {
	for _, family := range append(slices.Clone(s.host.Families), s.host.BootFamily()) {
		if snapshot.NewName(name.Run(), family.Name) == name {
			return *family
		}
	}
	return config.Family{Wait: defaultWait}
}

func concluded(run journal.Run, family string) bool {
	return slices.ContainsFunc(run.Families, func(record journal.Record) bool { return record.Family == family })
}

func hasUnconfirmed(history journal.History) bool {
	return slices.ContainsFunc(history.Unfinished(), func(run journal.Run) bool { return run.Unconfirmed != "" })
}

// admitRecovery refuses an apply that would have to undo changes outside the window. It comes before the lease is
// taken, which would hold back the dead run's watchdog.
func (s *session) admitRecovery(ctx context.Context) error {
	closed := s.enterWindow()
	if closed == nil {
		return nil
	}
	status, err := s.agent.Runs(ctx)
	if err != nil || status.Connected || !hasUnconfirmed(status.History()) {
		return err
	}
	return fmt.Errorf("an earlier run has left unconfirmed changes, but %w", closed)
}

// recover closes every earlier run that did not end, and deletes the snapshots that any run has left.
func (s *session) recover(ctx context.Context) error {
	for _, run := range slices.Backward(s.status.History()) {
		if run.ID == s.run {
			continue
		}
		did, err := s.resolve(ctx, run)
		if err != nil {
			return recoveryError(run.ID, err)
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

// recoveryError calls for a person, unless the cause says nothing about the state of the host.
func recoveryError(run journal.RunID, cause error) error {
	err := fmt.Errorf("run %s did not end, and could not be recovered: %w", run, cause)
	if errors.Is(err, journal.ErrLeaseLost) || errors.Is(err, agent.ErrLost) || findingOf(err).SID == sid.DrainFailed {
		return err
	}
	return sid.HostLost.Errorf("%w", err)
}

// resolve finishes or undoes a run's unconfirmed changes. They stay only where they have had the full proof:
// a reboot, a new login and the healthchecks.
func (s *session) resolve(ctx context.Context, run journal.Run) (did string, err error) {
	if run.Finished() || run.Unconfirmed == "" {
		return "nothing was left unconfirmed", nil
	}
	checkpoint, family := wire.Checkpoint{Run: run.ID, Name: run.Unconfirmed}, s.familyOf(snapshot.Name(run.Unconfirmed))
	rewound := slices.ContainsFunc(run.Snapshots, func(open journal.OpenSnapshot) bool {
		return open.Name == checkpoint.Name && wasRewound(open)
	})
	booted := slices.ContainsFunc(run.Records, func(record journal.Record) bool {
		return record.Kind == journal.Rebooting && record.Family == family.Name && record.BootID != s.status.BootID
	})
	switch {
	case rewound:
		s.catchUpClock(ctx)
		return "the host is as it was before family " + family.Name, s.undoAndDisarm(ctx, checkpoint)
	case booted:
		return s.resolveBooted(ctx, checkpoint, family)
	}
	if err := s.drain(ctx); err != nil {
		return "", err
	}
	return "its unconfirmed changes were undone", s.undoAndDisarm(ctx, checkpoint)
}

// resolveBooted keeps a family that the host has booted with, if the host is healthy.
func (s *session) resolveBooted(ctx context.Context, checkpoint wire.Checkpoint, family config.Family) (did string, err error) {
	unwell := s.healthy(ctx)
	if s.status.FellBack {
		unwell = errors.New("its trial boot failed")
	}
	if !s.connected() {
		return "", errors.Join(agent.ErrLost, unwell)
	}
	outcome := journal.Record{Run: checkpoint.Run, Kind: journal.FamilyDone, Family: family.Name, Rules: family.Rules, SID: sid.RunRecovered}
	if unwell != nil {
		outcome.Kind, outcome.SID, outcome.Plan = journal.FamilyFailed, sid.FamilyHealthFailed, s.host.Digest
	}
	if err := s.record(ctx, outcome); err != nil {
		return "", err
	}
	if unwell == nil || family.OnFailure == config.Stop {
		return "family " + family.Name + " had rebooted, and was kept", s.agent.Confirm(ctx, checkpoint)
	}
	if err := s.drain(ctx); err != nil {
		return "", err
	}
	if err := s.undoAndDisarm(ctx, checkpoint); err != nil {
		return "", err
	}
	return fmt.Sprintf("family %s was undone, since %v", family.Name, unwell), s.rebootIfAllowed(ctx, family)
}

// rebootIfAllowed completes the undo of a family that the host has booted with, or leaves the reboot to a person.
func (s *session) rebootIfAllowed(ctx context.Context, family config.Family) error {
	tried := false
	err := s.whileDown(ctx, func() error {
		// The wait for a turn may have outlasted the window.
		if err := s.mayReboot(undoWait(family.Wait) + s.healthTime()); err != nil {
			return err
		}
		tried = true
		return s.rebootUndone(ctx, family.Name, family.Wait)
	})
	if tried {
		return err
	}
	if hurt := s.prove(ctx); hurt != nil {
		return fmt.Errorf("undoing family %s takes a reboot, but %w, and %w", family.Name, err, hurt.err)
	}
	s.raise(sid.RebootPending.Findingf("the running system keeps the settings of family %s until it is rebooted", family.Name))
	return nil
}

// whileDown does work that takes the host down, within max_reboots.
func (s *session) whileDown(ctx context.Context, work func() error) error {
	leave, err := s.limits().reboots.Enter(ctx, s.host)
	if err != nil {
		return err
	}
	err = work()
	leave(err == nil)
	return err
}

// wasRewound reports whether the machine may have been restored. Its own journal then ends where the snapshot was taken.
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
		kept, err := s.deleteSnapshot(ctx, handle, open.Family)
		if err != nil {
			return err
		}
		if kept != nil {
			s.raise(*kept)
		}
	}
	return nil
}

func (s *session) mayExist(ctx context.Context, handle snapshot.Handle) bool {
	handles, err := s.machine.List(ctx)
	return err != nil || slices.ContainsFunc(handles, func(h snapshot.Handle) bool { return h.Name == handle.Name })
}
