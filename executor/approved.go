package executor

import (
	"context"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/journal"
)

// holdDrifted keeps back each conditional fix whose rule fails before any fix has run. It was approved only
// against what this plan's own fixes break.
func (r *hostRun) holdDrifted(ctx context.Context) error {
	conditional := slices.DeleteFunc(slices.Clone(r.planned.Changes), func(c *plan.Change) bool { return !r.runs(c) || c.Expected() })
	// A drain can take long enough for the host to change.
	if len(conditional) > 0 && !r.host.Drain.Before.Empty() {
		if err := r.rescan(ctx); err != nil {
			return err
		}
	}
	for _, c := range conditional {
		if r.verdicts[c.Rule] == scap.Fail && !r.brokenByEarlierRun(c) {
			r.settle(c.Rule, c.Family, sid.StepNotApproved.
				Findingf("the plan has this fix only in case other fixes make the rule fail, and it fails already").
				WithWayOut("Review a new plan."))
		}
	}
	return nil
}

// brokenByEarlierRun reports whether the rehearsal showed other fixes making the rule fail, and an earlier run of
// this plan stopped before it had answered that.
func (r *hostRun) brokenByEarlierRun(c *plan.Change) bool {
	earlier := r.earlierRuns()
	return c.Rehearsal != nil && len(earlier) > 0 &&
		!slices.ContainsFunc(earlier, func(run journal.Run) bool { return slices.Contains(run.Fixed, c.Rule) })
}

// earlierRuns lists the runs that changed the host under this very plan, and were not rolled back.
func (r *hostRun) earlierRuns() journal.History {
	return slices.DeleteFunc(r.status.History(), func(run journal.Run) bool {
		return run.Plan != r.digest || len(run.Checkpoints) == 0 || run.RolledBackBy != ""
	})
}

// reportUnapproved gives an outcome to each rule that the planner held for want of approval.
func (r *hostRun) reportUnapproved() {
	for _, c := range r.planned.Changes {
		for _, f := range c.Findings {
			if f.SID == sid.StepNotApproved {
				r.settle(c.Rule, c.Family, f)
			}
		}
	}
}
