package executor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/journal"
)

// verifyTime is how long a family's verify command is retried.
const verifyTime = 10 * time.Second

// judge looks at the host after the reboot, or after the restarts of updates that need none. Only a failure that calls for an undo is returned.
func (f *familyRun) judge(ctx context.Context) *sid.Error {
	if fired, _ := f.firedAt(f.checkpoint); f.status.FellBack || fired.SID == sid.FamilyRebootTimeout {
		return new(sid.FamilyRebootTimeout.Errorf("the trial boot failed, and the host fell back to what it ran before"))
	}
	if f.fired(f.checkpoint) {
		return new(sid.FamilyRebootTimeout.Errorf("the host could not be reached until it had undone the family by itself"))
	}
	beforeReboot := f.verdicts
	if err := f.onceMoreIfLost(ctx, func() error { return f.proveBooted(ctx) }); err != nil {
		return new(sid.FamilyHealthFailed.Errorf("%s, %w", f.moment("after"), err))
	}
	if outcome := f.outcome(f.due...); outcome.SID == sid.FamilyStillFailing && f.family.RollbackStillFailing {
		return &sid.Error{Finding: outcome}
	}
	for _, rule := range f.target.Selected {
		if beforeReboot[rule.ID] == scap.Fail && f.verdicts[rule.ID] == scap.Pass && rule.Family == nil && f.rebooted {
			event := eventOf(sid.FamilyCandidate.Findingf("began to pass only after a reboot, so it belongs in a family"))
			event.Rule, event.Family = rule.ID, f.family.Name
			f.tell(event)
		}
	}
	return nil
}

// proveBooted runs the healthchecks, tries the uses, scans, and runs the verify command.
func (f *familyRun) proveBooted(ctx context.Context) error {
	// The watchdog has counted since the boot. Arming it again holds it back while the controller is connected.
	if err := f.arm(ctx, f.patience()); err != nil {
		return err
	}
	if err := f.healthy(ctx); err != nil {
		return err
	}
	if err := f.proveUsesStarted(ctx, acceptedByAny(f.members), f.needsReboot); err != nil {
		return err
	}
	if err := f.rescan(ctx); err != nil {
		return fmt.Errorf("the scan fails: %w", err)
	}
	f.unverified = f.verify(ctx)
	if !f.connected() {
		return agent.ErrLost
	}
	return nil
}

func (f *familyRun) verify(ctx context.Context) error {
	command, has := f.bound.Verify[f.family.Name]
	if !has {
		return nil
	}
	return f.retryCheck(ctx, plan.Healthcheck{Name: "verify", Kind: plan.CommandCheck, Target: command, Timeout: plan.Duration(verifyTime)})
}

// outcome is that of a family whose host came back well.
func (f *familyRun) outcome(rules ...scap.RuleID) sid.Finding {
	if f.unverified != nil {
		return sid.FamilyStillFailing.Findingf("%s, verify fails: %v", f.moment("after"), f.unverified)
	}
	for _, rule := range rules {
		if !f.verdicts[rule].Met() {
			return sid.FamilyStillFailing.Findingf("%s, the verdict of %s is %s", f.moment("after"), rule, f.verdicts[rule])
		}
	}
	if !f.needsReboot && slices.ContainsFunc(f.ran, func(step plan.Step) bool { return step.NeedsReboot }) {
		return sid.RebootPending.Findingf("installed, and pending a reboot")
	}
	return sid.FamilyVerified.Findingf("passes %s", f.moment("after"))
}

func (f *familyRun) confirm(ctx context.Context) error {
	if err := f.onceMoreIfLost(ctx, func() error { return f.agent.Confirm(ctx, f.checkpoint) }); err != nil {
		return f.fail(ctx, sid.FamilyRebootTimeout.Errorf("the family could not be confirmed: %w", err))
	}
	for i, outcome := range f.fixes.Outcomes {
		f.fixes.Outcomes[i].Verdict = f.verdicts[outcome.Rule]
	}
	f.fixes.Verdicts = nil
	if err := f.keep(ctx, f.checkpoint, f.ran, f.fixes); err != nil {
		return err
	}
	outcome := f.outcome(f.due...)
	f.tellFamily(outcome)
	for _, rule := range f.due {
		f.settle(rule, f.family.Name, f.outcome(rule))
	}
	if err := f.record(ctx, journal.Record{Kind: journal.FamilyDone, Family: f.family.Name, Rules: f.due, SID: outcome.SID}); err != nil {
		return err
	}
	return f.dropSnapshot(ctx)
}
