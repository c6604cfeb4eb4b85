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
	"remedy/providers/journal"
	"remedy/providers/snapshot"
	"remedy/providers/transport"
)

// familyRun is the reconciliation of one family on one host.
type familyRun struct {
	*hostRun
	family plan.Family
	steps  []plan.Step
	// due lists the rules that fail, or wait for a reboot.
	due []scap.RuleID

	point wire.Checkpoint
	// handle is the VM snapshot, once there is one.
	handle *snapshot.Handle
	// firstBoot is the boot in which the fixes ran.
	firstBoot string
	rebooted  bool
	ran       []plan.Step
	fixes     converge.Result
	// unproven is why the verify command failed.
	unproven error
}

// reconcile takes one family from its snapshot to a named outcome. An error ends the host's run; a family that
// failed and was undone costs only itself.
func (r *hostRun) reconcile(ctx context.Context, family plan.Family) error {
	if err := r.rescan(ctx); err != nil {
		return err
	}
	f := &familyRun{hostRun: r, family: family, steps: r.steps(family.Name), firstBoot: r.status.BootID}
	owed := owedRules(r.status)
	for _, step := range f.steps {
		if r.verdicts[step.Rule] == scap.Fail || slices.Contains(owed, step.Rule) {
			f.due = append(f.due, step.Rule)
		}
	}
	if len(f.due) == 0 {
		return nil
	}
	if earlier, failed := r.status.History().FailedFamilies(r.host.Digest)[family.Name]; failed && !r.opts.RetryFailed {
		f.tellAll(sid.FamilyNotRetried.Findingf("it failed on this host in run %s (%s), and the configuration is the same", earlier.Run, earlier.SID.Name()).
			WithWayOut("Change the family, or apply with --retry-failed."))
		return nil
	}
	leave, err := r.gate.Enter(ctx, r.host)
	if err != nil {
		f.tellAll(sid.RolloutStopped.Findingf("not rebooted: %v", err))
		return nil
	}
	err = f.reconcile(ctx)
	leave(err == nil)
	return err
}

func owedRules(status wire.Status) (rules []scap.RuleID) {
	for _, record := range status.History().OwedReboots(status.BootID) {
		rules = append(rules, record.Rules...)
	}
	return rules
}

// patience is how long the host waits for the controller after the reboot.
func (f *familyRun) patience() time.Duration {
	return f.family.Wait.Std() + f.healthTime() + verifyTime + watchdogMargin
}

// worstCase covers the reboot, the proof, an undo with a second reboot, and its proof.
func (f *familyRun) worstCase() time.Duration {
	longest := f.patience() + restoreTime + f.undoWait() + f.healthTime()
	if f.machine == nil {
		longest += f.family.Wait.Std() // the watchdog counts from the boot
	}
	return longest
}

func (f *familyRun) reconcile(ctx context.Context) error {
	slowest := slices.MaxFunc(f.steps, func(a, b plan.Step) int { return cmp.Compare(a.Timeout, b.Timeout) }).Timeout.Std()
	if budget := f.budget(f.worstCase()); budget != 0 && budget < slowest {
		f.tellAll(f.leftOver())
		return nil
	}
	if failure, err := f.save(ctx); failure != nil || err != nil {
		if failure != nil {
			f.tellAll(*failure)
		}
		return err
	}
	failure, away := f.change(ctx)
	if failure == nil {
		if failure, away = f.judge(ctx); failure == nil {
			return f.confirm(ctx)
		}
	}
	if errors.Is(away, journal.ErrLeaseLost) {
		return away
	}
	return f.fail(ctx, *failure, away)
}

// change runs the fixes, and reboots unless they have failed already. away is set if the host cannot be reached.
func (f *familyRun) change(ctx context.Context) (failure *sid.Finding, away error) {
	if err := f.applyFixes(ctx); err != nil {
		return new(sid.FamilyApplyFailed.Findingf("%v", err)), err
	}
	if hurt := f.examine(ctx, wire.Settling{Since: f.point, Accept: acceptedByAny(f.ran)}, f.proveLogin); hurt != nil {
		outcome := sid.FamilyApplyFailed
		switch {
		case errors.Is(hurt.err, transport.ErrHostKeyChanged):
			outcome = sid.FamilyHostKeyChanged
		case hurt.hazard == sid.ServiceLost:
			outcome = sid.FamilyHealthFailed
		}
		return new(outcome.Findingf("before the reboot, %v", hurt.err)), hurt.err
	}
	// Validation started the watchdog's clock, and the wait has not begun.
	if err := errors.Join(f.rescan(ctx), f.arm(ctx)); err != nil {
		return new(sid.FamilyApplyFailed.Findingf("%v", err)), err
	}
	f.rebooted, f.result.Changed = true, true
	switch err := f.reboot(ctx, f.family.Name, f.family.Wait.Std()); {
	case err == nil:
		return nil, nil
	case errors.Is(err, transport.ErrHostKeyChanged):
		return new(sid.FamilyHostKeyChanged.Findingf("the host came back with a key that is not trusted: %v", err)), err
	default:
		return new(sid.FamilyRebootTimeout.Findingf("%v", err)), err
	}
}

// arm sets the watchdog, unless the site wants a failed host left as it is.
func (f *familyRun) arm(ctx context.Context) error {
	if f.family.StopOnFailure {
		return nil
	}
	return f.agent.Arm(ctx, wire.Alarm{Checkpoint: f.point, After: f.patience(), Reboot: true})
}

func (f *familyRun) applyFixes(ctx context.Context) (err error) {
	if err := f.arm(ctx); err != nil {
		return err
	}
	// Once begun, a family is seen through: half of one is worse than none.
	if f.ran, f.fixes, err = f.converge(ctx, agent.Work{Steps: f.steps}, f.family.Name); err != nil {
		return err
	}
	for _, outcome := range f.fixes.Outcomes {
		if outcome.TimedOut {
			return fmt.Errorf("the fix of %s was killed at its time limit", outcome.Rule)
		}
	}
	// No re-check can judge a fix before its reboot, but there is no point in one if every fix says that it failed.
	hopeful := func(o converge.Outcome) bool { return o.ExitCode == 0 || o.Verdict.Met() }
	if outcomes := f.fixes.Outcomes; len(outcomes) >= len(f.due) && !slices.ContainsFunc(outcomes, hopeful) {
		return fmt.Errorf("the fix of %s exited with status %d, and the rule still fails: %s", outcomes[0].Rule, outcomes[0].ExitCode, outcomes[0].Output)
	}
	return nil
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
	for _, step := range f.steps {
		f.reported[step.Rule] = true
	}
}
