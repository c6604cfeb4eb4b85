package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/snapshot"
	"remedy/providers/system/uses"
	"remedy/providers/transport"
)

// familyRun is the reconciliation of one family on one host.
type familyRun struct {
	*hostRun
	family  plan.Family
	members []plan.Step
	// due lists the rules that fail, or wait for a reboot.
	due []scap.RuleID

	checkpoint wire.Checkpoint
	// handle is the snapshot, once there is one.
	handle *snapshot.Handle
	// firstBoot is the boot in which the fixes ran.
	firstBoot string
	// needsReboot is false for updates that take effect at once.
	needsReboot, rebooted, wasReset bool
	ran                             []plan.Step
	fixes                           converge.Result
	// unverified is why the verify command failed.
	unverified error
}

// reconcile takes one family from its snapshot to a named outcome. An error ends the host's run; a family that
// failed and was undone costs only itself.
func (r *hostRun) reconcile(ctx context.Context, family plan.Family) error {
	if err := r.rescan(ctx); err != nil {
		return err
	}
	f := &familyRun{hostRun: r, family: family, members: r.steps(family.Name), firstBoot: r.status.BootID}
	pending := pendingReboot(r.status)
	for _, step := range f.members {
		if r.verdicts[step.Rule] == scap.Fail || slices.Contains(pending, step.Rule) {
			f.due = append(f.due, step.Rule)
			f.needsReboot = f.needsReboot || r.reboots() && (step.Update() == nil || step.NeedsReboot)
		}
	}
	if len(f.due) == 0 {
		return nil
	}
	if earlier, failed := r.status.History().FailedFamilies(f.digest())[family.Name]; failed && !r.opts.RetryFailed {
		f.tellAll(sid.FamilyNotRetried.
			Findingf("it failed on this host in run %s (%s), and the configuration is the same", earlier.Run, earlier.SID.Name()).
			WithWayOut("Change the family, or apply with --retry-failed."))
		return nil
	}
	f.family.Trial = f.family.Trial && f.needsReboot
	// A service that restarts is away too, so updates count against max_reboots either way.
	leave, err := r.limits().reboots.Enter(ctx, r.host)
	if err != nil {
		f.tellAll(sid.RolloutStopped.Findingf("not rebooted: %v", err))
		return nil
	}
	err = f.reconcile(ctx)
	leave(err == nil)
	return err
}

// digest changes with the configuration and with the updates, either of which may mend a family that has failed.
func (f *familyRun) digest() scap.Digest {
	for i := range f.members {
		if step := &f.members[i]; step.Update() != nil {
			return scap.DigestOf(string(f.host.Digest), step.Digest())
		}
	}
	return f.host.Digest
}

// pendingReboot lists the rules that were fixed in this boot, and take effect at the next.
func pendingReboot(status wire.Status) (rules []scap.RuleID) {
	for _, record := range status.History().OwedReboots(status.BootID) {
		rules = append(rules, record.Rules...)
	}
	return rules
}

func (f *familyRun) reconcile(ctx context.Context) error {
	slowest := slices.MaxFunc(f.members, func(a, b plan.Step) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout.Std()
	if budget := f.budget(f.worstCase()); budget != 0 && budget < slowest {
		f.tellAll(f.notStarted())
		return nil
	}
	if err := f.noteUses(ctx); err != nil {
		return err
	}
	failure, err := f.save(ctx)
	if failure != nil || err != nil {
		if failure != nil {
			f.tellAll(*failure)
		}
		return err
	}
	failed := f.change(ctx)
	if failed == nil {
		failed = f.judge(ctx)
	}
	if failed == nil {
		return f.confirm(ctx)
	}
	return f.fail(ctx, *failed)
}

// change runs the fixes, and reboots unless they have failed already. It returns the family's failure, or nil.
func (f *familyRun) change(ctx context.Context) *sid.Error {
	failed := f.fixAndExamine(ctx)
	// A connection that merely broke is not the family's fault.
	if failed != nil && !f.connected() && f.reconnect(ctx) && !f.fired(f.checkpoint) && f.undoTo(ctx, f.checkpoint) == nil {
		failed = f.fixAndExamine(ctx)
	}
	if failed != nil || !f.needsReboot {
		return failed
	}
	f.rebooted, f.result.Changed = true, true
	switch err := f.reboot(ctx, f.family.Name, f.family.Wait.Std()); {
	case err == nil:
		return nil
	case errors.Is(err, transport.ErrHostKeyChanged):
		return new(sid.FamilyHostKeyChanged.Errorf("the host came back with a key that is not trusted: %w", err))
	default:
		return new(sid.FamilyRebootTimeout.Errorf("%w", err))
	}
}

// fixAndExamine does all that comes before the reboot.
func (f *familyRun) fixAndExamine(ctx context.Context) *sid.Error {
	f.uses.excuses = func(r uses.Result, _ []uses.Result) bool { return f.needsReboot && r.LeftToTheReboot() }
	defer func() { f.uses.excuses = nil }()
	if err := f.applyFixes(ctx); err != nil {
		return new(sid.FamilyApplyFailed.Errorf("%w", err))
	}
	if hurt := f.examine(ctx, wire.Settling{Since: f.checkpoint, Accept: acceptedByAny(f.ran)}, f.proveLogin); hurt != nil {
		outcome := sid.FamilyApplyFailed
		switch {
		case errors.Is(hurt.err, transport.ErrHostKeyChanged):
			outcome = sid.FamilyHostKeyChanged
		case hurt.hazard == sid.ServiceLost, hurt.hazard == sid.PortClosed:
			outcome = sid.FamilyHealthFailed
		}
		return new(outcome.Errorf("%s, %w", f.moment("before"), hurt.err))
	}
	// Validation started the watchdog's clock, and the wait has not begun.
	if err := errors.Join(f.rescan(ctx), f.arm(ctx, bootPatience(f.family.Wait.Std()))); err != nil {
		return new(sid.FamilyApplyFailed.Errorf("%w", err))
	}
	if f.family.Trial {
		if err := f.agent.StartTrial(ctx); err != nil {
			return new(sid.FamilyApplyFailed.Errorf("the trial boot cannot start: %w", err))
		}
	}
	return nil
}

// arm sets the watchdog, unless the site wants a failed host left as it is.
func (f *familyRun) arm(ctx context.Context, after time.Duration) error {
	if f.family.StopOnFailure {
		return nil
	}
	return f.agent.Arm(ctx, wire.Alarm{Checkpoint: f.checkpoint, After: after, Reboot: true})
}

func (f *familyRun) applyFixes(ctx context.Context) (err error) {
	if err := f.arm(ctx, f.patience()); err != nil {
		return err
	}
	if f.family.Trial {
		if err := f.agent.PrepareTrial(ctx); err != nil {
			return fmt.Errorf("no fix was run, since the trial boot cannot be prepared: %w", err)
		}
	}
	// Once begun, a family is seen through: half of one is worse than none.
	f.ran, f.fixes, err = f.converge(ctx, agent.Work{Steps: f.members}, f.family.Name)
	if err != nil {
		return err
	}
	for _, outcome := range f.fixes.Outcomes {
		if outcome.TimedOut {
			return fmt.Errorf("the fix of %s was killed at its time limit", outcome.Rule)
		}
		if _, isUpdate := plan.PinsOf(f.members)[outcome.Rule]; isUpdate && (!outcome.Verdict.Met() || outcome.ExitCode != 0) {
			return fmt.Errorf("the updates did not install, or a service did not restart: %s", outcome.Output)
		}
	}
	// No re-check can judge a fix before its reboot, but there is no point in one if every fix says that it failed.
	hopeful := func(o converge.Outcome) bool { return o.ExitCode == 0 || o.Verdict.Met() }
	if outcomes := f.fixes.Outcomes; len(outcomes) >= len(f.due) && !slices.ContainsFunc(outcomes, hopeful) {
		first := outcomes[0]
		return fmt.Errorf("the fix of %s exited with status %d, and the rule still fails: %s", first.Rule, first.ExitCode, first.Output)
	}
	return nil
}

// moment says when something was seen: "before" or "after" the reboot, if there is one.
func (f *familyRun) moment(when string) string {
	if f.needsReboot {
		return when + " the reboot"
	}
	return "after the updates"
}

func (f *familyRun) tellFamily(outcome sid.Finding) {
	event := eventOf(outcome)
	event.Family = f.family.Name
	f.tell(event)
}

// tellAll gives the family and each of its rules the same outcome.
func (f *familyRun) tellAll(outcome sid.Finding) {
	f.tellFamily(outcome)
	for _, rule := range f.due {
		f.settle(rule, f.family.Name, sid.Finding{SID: outcome.SID})
	}
	for _, step := range f.members {
		// A member that was not due gets no outcome, and its fix must not run apart from the family.
		if _, settled := f.settled[step.Rule]; !settled {
			f.settled[step.Rule] = 0
		}
	}
}
