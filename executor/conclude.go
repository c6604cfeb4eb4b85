package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rpc"
)

// attempt is what became of a fix that ran. The zero value is one that did not.
type attempt struct{ converge.Outcome }

// spent reports whether running the fix again is known to be useless.
func (a attempt) spent() bool { return a.Runs > 0 && (!a.Verdict.Met() || a.Rival != "") }

// reportUnfinished tells of follow-ups that failed. Their files are in place, and the next boot reads them.
func (r *hostRun) reportUnfinished(result converge.Result) {
	for _, execution := range result.Unfinished {
		event := eventOf(sid.RebootPending.Findingf("changed files could not be loaded into the running system, and wait for the next boot"))
		event.Output = execution.Output
		r.tell(event)
	}
}

// settle tells a rule's outcome, once.
func (r *hostRun) settle(rule scap.RuleID, family string, f sid.Finding) {
	if _, settled := r.settled[rule]; !settled {
		r.giveOutcome(rule, family, f)
	}
}

func (r *hostRun) giveOutcome(rule scap.RuleID, family string, f sid.Finding) {
	r.settled[rule] = f.SID
	event := eventOf(f)
	event.Rule, event.Family = rule, family
	switch {
	case outcomeOf(f) == Done:
	case f.SID == sid.RunInterrupted:
		r.degrade(Refused)
	default:
		r.degrade(Incomplete)
		event.Output = r.attempts[rule].Output
	}
	r.tell(event)
}

func (r *hostRun) scanFinally(ctx context.Context) error {
	r.progress(r.host.Name, state.Event{Kind: state.Scanning})
	final, err := r.read(rpc.WithPatience(ctx, r.scanPatience), r.agent, r.target, GatherOptions{FullEvidence: r.opts.FullEvidence})
	if err == nil {
		r.result.State, r.verdicts = final, state.VerdictsOf(final.Results)
	}
	return err
}

// conclude scans everything once more. That scan, and no earlier re-check, gives each rule its outcome.
func (r *hostRun) conclude(ctx context.Context) error {
	if err := r.scanFinally(ctx); err != nil {
		return err
	}
	r.giveOutcomes()
	return errors.Join(r.reportLockedAudit(ctx), r.compareWithRehearsal(ctx))
}

func (r *hostRun) giveOutcomes() {
	r.reportUnapproved()
	for i := range r.planned.Changes {
		if c := r.planned.Changes[i]; r.runs(c) {
			r.concludeChange(c)
		} else if c.Action == plan.Fix && c.Step == nil {
			r.concludeMetByOthers(c.Rule)
		}
	}
	for _, rule := range r.target.Selected {
		r.reportRegression(rule)
	}
}

func (r *hostRun) concludeChange(c *plan.Change) {
	a, verdict := r.attempts[c.Rule], r.verdicts[c.Rule]
	// A rule that its family verified may have been broken since.
	// Updates that have come out since are another plan's, but a kernel that the loader passed over is this one's.
	broken := !verdict.Met() && r.settled[c.Rule] == sid.FamilyVerified && (c.Updates == nil || r.notInEffect(c.Rule).Reason != "")
	_, settled := r.settled[c.Rule]
	if !broken && (settled || a.Runs == 0 && r.before[c.Rule] != scap.Fail && verdict != scap.Fail) {
		return
	}
	var f sid.Finding
	switch {
	case a.TimedOut:
		f = sid.FixTimedOut.Findingf("killed after %s", c.Step.Timeout)
	case r.awaitsFirstBoot(c):
		f = sid.FirstBoot.Findingf("applied, and judged at the first boot")
	case a.Runs > 0 && c.Step.NeedsReboot && !r.unbooted() && !r.reboots() && (verdict.Met() || a.ExitCode == 0):
		f = sid.RebootPending.Findingf("applied, and pending a reboot")
	case verdict.Met():
		f = sid.RuleFixed.Findingf("now %s", verdict)
	case a.Runs > 0 && r.notInEffect(c.Rule).Needs == state.NeedsBoot:
		f = sid.RebootPending.Findingf("applied: it %s", r.notInEffect(c.Rule).Reason)
	case r.notInEffect(c.Rule).Reason != "":
		f = sid.RuleStillFailing.Findingf("it %s", r.notInEffect(c.Rule).Reason)
	case a.Rival != "":
		f = sid.FixesConflict.Findingf("its fix and that of %s undo each other", a.Rival)
	case broken:
		f = sid.RuleStillFailing.Findingf("it passed after its family's reboot, but the final verdict is %s", verdict)
	case a.Runs == 0:
		f = sid.RuleStillFailing.Findingf("its fix did not run, and the verdict is %s", verdict)
	case len(a.Spared) > 0:
		f = sid.ItemsSpared.Findingf("fixed for all but %s", phrase.Some(a.Spared, 10))
	case a.Verdict.Met():
		f = sid.RuleStillFailing.Findingf("it passed after its fix, but the final verdict is %s", verdict)
	default:
		f = sid.RuleStillFailing.Findingf("its fix exited with status %d, and the verdict is %s", a.ExitCode, verdict)
	}
	r.giveOutcome(c.Rule, c.Family, f)
}

// notInEffect gives the final scan's result of a rule that passes and is not in effect. For any other it is empty.
func (r *hostRun) notInEffect(rule scap.RuleID) state.Result {
	if result := r.finalResult(rule); result.Ineffective() {
		return result
	}
	return state.Result{}
}

func (r *hostRun) finalResult(rule scap.RuleID) state.Result {
	for _, result := range r.result.State.Results {
		if result.Rule == rule {
			return *result
		}
	}
	return state.Result{}
}

// concludeMetByOthers judges a rule that has no fix, and that the plan said other fixes would meet.
func (r *hostRun) concludeMetByOthers(rule scap.RuleID) {
	switch verdict := r.verdicts[rule]; {
	case verdict.Met():
		r.settle(rule, "", sid.RuleFixed.Findingf("now %s", verdict))
	case r.finalResult(rule).Unbooted && r.target.IsImage():
		r.settle(rule, "", sid.FirstBoot.Findingf("other fixes are to meet it"))
	case r.ranWholePlan():
		r.settle(rule, "", sid.RuleStillFailing.Findingf("other fixes were to meet it, but the verdict is %s", verdict))
	}
}

// ranWholePlan reports whether the operator left none of the planned fixes out, by --rule or --within.
func (r *hostRun) ranWholePlan() bool {
	return !r.target.Narrowed() &&
		!slices.ContainsFunc(r.planned.Changes, func(c *plan.Change) bool { return slices.Contains(c.SIDs, sid.StepNotApproved) })
}

// reportRegression tells of a rule that ceased to be met, with no fix to answer it. Only the loss of a pass makes the
// run incomplete: a rule that became applicable was never met.
func (r *hostRun) reportRegression(rule *config.Rule) {
	before, now := r.before[rule.ID], r.verdicts[rule.ID]
	_, settled := r.settled[rule.ID]
	if settled || !before.Met() || now != scap.Fail && !now.Undecided() || r.Planner.Waived(rule) || r.target.JudgedByUpdates(rule) {
		return
	}
	f := sid.RuleRegressed.Findingf("was %s, and is now %s: it can no longer be judged.", before, now)
	if r.target.IsImage() && r.finalResult(rule.ID).Unbooted {
		r.settle(rule.ID, "", sid.FirstBoot.Findingf("was %s, and now only a boot can judge it", before))
		return
	}
	if now == scap.Fail {
		step, why := r.Planner.Shown(rule)
		if step != nil {
			why.Detail = "The plan does not let its fix run."
		}
		f = sid.RuleRegressed.Findingf("was %s, and now %s. %s", before, cmp.Or(r.notInEffect(rule.ID).Reason, "fails"), why.Detail).WithWayOut(why.WayOut)
	}
	event := eventOf(f)
	event.Rule = rule.ID
	r.tell(event)
	if before == scap.Pass {
		r.degrade(Incomplete)
	}
}

func (r *hostRun) summary() string {
	if r.before == nil {
		return "not changed"
	}
	return fmt.Sprintf("failing rules: %d before, %d after", r.before.Count(scap.Fail), r.verdicts.Count(scap.Fail))
}
