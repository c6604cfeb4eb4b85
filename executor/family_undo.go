package executor

import (
	"context"
	"errors"
	"fmt"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/journal"
)

// fail deals with a family that went wrong.
func (f *familyRun) fail(ctx context.Context, failed sid.Error) error {
	if errors.Is(failed, journal.ErrLeaseLost) {
		return failed.Cause
	}
	failure := failed.Finding
	f.result.RolledBack = true
	f.tellAll(failure)
	if f.family.StopOnFailure {
		return f.leaveForPerson(ctx, failure,
			sid.FamilySnapshotKept.Findingf("family %q failed, and on_failure = \"stop\" leaves the host as it is", f.family.Name))
	}
	err := f.bringBack(ctx)
	// Without a reboot, nothing but the family can have cost a use.
	if err == nil && !f.needsReboot {
		err = f.proveUsesStarted(ctx, nil, false)
	}
	f.tellWatchdog(f.checkpoint)
	if err != nil {
		return f.leaveForPerson(ctx, failure,
			sid.FamilyRollbackFailed.Findingf("family %q failed, and the host could not be brought back: %v", f.family.Name, err))
	}
	back := state.Event{Kind: state.Restored, Family: f.family.Name, Detail: "the host is back as it was, and healthy"}
	if f.rebooted {
		if lost := f.proveUsesStarted(ctx, nil, true); lost != nil {
			back.Detail = "the family is undone, but it is still so that " + lost.Error()
		}
	}
	f.tell(back)
	// The failure is journalled before the snapshot goes: after a restore, the snapshot is the only other trace of it.
	if err := f.recordFailure(ctx, failure); err != nil {
		return err
	}
	return errors.Join(f.dropSnapshot(ctx), f.rescan(ctx))
}

// recordFailure keeps later runs from trying again a family that has cost a reboot.
func (f *familyRun) recordFailure(ctx context.Context, failure sid.Finding) error {
	record := journal.Record{Kind: journal.FamilyFailed, Family: f.family.Name, Rules: f.due, SID: failure.SID, Detail: failure.Detail}
	if f.rebooted {
		record.Plan = f.digest()
	}
	return f.record(ctx, record)
}

// bringBack tries the ways back in the order of what they cost: an undo over the connection, the host's own
// fallback boot and watchdog, the reset command, and the snapshot. The last is only for a host that stays silent: one that is unwell after an undo, or
// whose undo is incomplete, would lose its data for nothing.
func (f *familyRun) bringBack(ctx context.Context) (err error) {
	for range mostTries {
		if !f.connected() {
			seen := f.awaitSelfRepair(ctx)
			if f.mayReset() && f.hangs(seen) {
				seen = seen.then(f.reset(ctx))
			}
			if seen.presence != back {
				return f.restoreSnapshot(ctx, seen)
			}
		}
		err = f.undoConnected(ctx)
		if err == nil || f.connected() {
			break
		}
	}
	return err
}

// awaitSelfRepair gives the watchdog its turn. A host that only shuts remedy out looks just like one that is down.
func (f *familyRun) awaitSelfRepair(ctx context.Context) sighting {
	f.tell(state.Event{Kind: state.Waiting, Family: f.family.Name, Detail: "for the host to answer, or to undo the family by itself"})
	wait := f.family.Wait.Std()
	longest := rpc.Silence + f.patience() + restoreTime + undoWait(wait) + f.fallbackTime()
	// Only a host that never came back from the family's reboot can have failed to boot.
	if f.handle == nil && !f.mayReset() || !f.rebooted || f.status.BootID != f.firstBoot {
		return f.watch(ctx, longest, f.attach)
	}
	soonest := selfRepairTime(wait) + f.fallbackTime()
	seen := f.watch(ctx, soonest, f.attach)
	if seen.presence != shut || f.passwordsRefused > 0 {
		return seen
	}
	return seen.then(f.watch(ctx, longest-soonest, f.attach))
}

// mayReset is true only for a trial, since without one the host would boot into the same fault.
func (f *familyRun) mayReset() bool {
	return f.family.Trial && f.rebooted && !f.wasReset && !f.host.Reset.Empty()
}

// hangs is true of a machine that has been silent for longer than a boot takes. It may have answered early in the trial.
func (f *familyRun) hangs(seen sighting) bool {
	return !seen.silentSince.IsZero() && f.World.Now().Sub(seen.silentSince) >= f.family.Wait.Std()
}

// reset ends a trial boot that hangs, so that the host falls back.
func (f *familyRun) reset(ctx context.Context) sighting {
	f.wasReset = true
	f.tell(state.Event{Kind: state.Restoring, Family: f.family.Name, Detail: "reset"})
	failed := f.World.Command(ctx, f.host, f.host.Reset)
	// A command that reports a failure may have worked all the same.
	seen := f.watch(ctx, f.fallbackTime()+undoWait(f.family.Wait.Std()), f.attach)
	if seen.presence != back && failed != nil {
		seen.why = fmt.Errorf("the reset command failed: %w; %w", failed, seen.why)
	}
	return seen
}

// undoConnected undoes the family on a host that answers, unless the watchdog has done so, and proves it well.
func (f *familyRun) undoConnected(ctx context.Context) error {
	if err := f.sync(ctx); err != nil {
		return err
	}
	booted, wait := f.status.BootID != f.firstBoot, f.family.Wait.Std()
	if fired, found := f.firedAt(f.checkpoint); found {
		// Having undone a family that the host booted with, the watchdog reboots it.
		if booted && fired.BootID == f.status.BootID {
			if err := f.await(ctx, fired.BootID, undoWait(wait)); err != nil {
				return err
			}
		}
		return f.healthy(ctx)
	}
	f.tell(state.Event{Kind: state.Restoring, Family: f.family.Name, Detail: "files"})
	if err := f.undoAndDisarm(ctx, f.checkpoint); err != nil {
		return err
	}
	if booted {
		return f.rebootUndone(ctx, f.family.Name, wait)
	}
	return f.prove(ctx).cause()
}

// restoreSnapshot is the last way back. It then tidies up on the machine, and proves it well.
func (f *familyRun) restoreSnapshot(ctx context.Context, seen sighting) error {
	if f.handle == nil {
		return seen.why
	}
	if err := f.restoreMachine(ctx, *f.handle, f.family.Name, seen); err != nil {
		return err
	}
	if err := f.await(ctx, "", undoWait(f.family.Wait.Std())); err != nil {
		return err
	}
	f.catchUpClock(ctx)
	if err := f.sync(ctx); err != nil {
		return err
	}
	if err := f.undoTo(ctx, f.checkpoint); err != nil {
		return err
	}
	return f.healthy(ctx)
}

func (f *familyRun) leaveForPerson(ctx context.Context, failure, outcome sid.Finding) error {
	wayOut := fmt.Sprintf("Once the host answers, run: remedy rollback %s --host %s", f.run, f.host.Name)
	err := f.recordFailure(ctx, failure)
	if f.handle != nil {
		wayOut = f.keptSnapshot(*f.handle)
		err = errors.Join(err, f.recordSnapshot(ctx, journal.SnapshotKept, *f.handle, f.family.Name))
	}
	if f.family.StopOnFailure && f.connected() {
		err = errors.Join(err, f.agent.Confirm(ctx, f.checkpoint))
	}
	if err != nil {
		outcome.Detail += fmt.Sprintf(" (and the journal could not be written: %v)", err)
	}
	return familyError{outcome.WithWayOut(wayOut), f.family.Name}
}

// familyError is a family's outcome that ends the host's run.
type familyError struct {
	error
	family string
}

func (e familyError) Unwrap() error { return e.error }

// eventOfError is the event that tells why a host's run has ended.
func eventOfError(err error) state.Event {
	event := eventOf(findingOf(err))
	if failed, ok := errors.AsType[familyError](err); ok {
		event.Family = failed.family
	}
	return event
}
