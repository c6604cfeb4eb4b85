package executor

import (
	"context"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
)

// unbooted reports whether the run changes a system that is not running: a root, or a container that is being built.
func (r *hostRun) unbooted() bool { return r.host.Root != "" || r.target.Image && r.planned.Unbooted }

// carryOutUnbooted is the course of an apply with no lease, journal or guard. No service runs that could be hurt, and
// the way back is to build the image again.
func (r *hostRun) carryOutUnbooted(ctx context.Context) error {
	if err := r.connect(ctx, firstLoginTime); err != nil {
		return err
	}
	defer r.hangUp()
	if err := r.checkFresh(ctx, r.agent); err != nil {
		return err
	}
	if !r.result.State.Facts.Unbooted && r.host.Root == "" {
		return sid.PlanStale.Findingf("the plan is stale: it was made while the system had not booted")
	}
	if !r.hasWork() {
		return nil
	}
	r.result.State = state.Host{}
	r.leaveForFirstBoot()
	steps := r.steps("")
	for i := range steps {
		// The other follow-ups load files into the running system.
		steps[i].FollowUps = slices.DeleteFunc(slices.Clone(steps[i].FollowUps), func(f plan.FollowUp) bool { return !f.Decides })
	}
	endRelay := r.relayStop(ctx)
	_, result, err := r.converge(ctx, agent.Work{Steps: steps, Unbooted: true}, "")
	endRelay()
	if err != nil {
		return err
	}
	r.book(result)
	if err := r.scanFinally(ctx); err != nil {
		return err
	}
	for _, result := range r.result.State.Results {
		if result.Unbooted && result.Result == scap.Pass {
			r.settle(result.Rule, "", sid.FirstBoot.Findingf("passes only because an offline root has no mounted disk to search"))
		}
	}
	r.giveOutcomes()
	return nil
}

// leaveForFirstBoot settles the fixes that record the state of the machine, such as an integrity database.
func (r *hostRun) leaveForFirstBoot() {
	for i := range r.planned.Changes {
		if c := r.planned.Changes[i]; r.target.IsImage() && r.runs(c) && c.Step.Last {
			r.settle(c.Rule, "", sid.FirstBoot.Findingf("not run, since it would record the state of the builder"))
		}
	}
}

// awaitsFirstBoot reports whether the change's fix has done all that can be done to an image.
func (r *hostRun) awaitsFirstBoot(c *plan.Change) bool {
	a := r.attempts[c.Rule]
	if !r.target.IsImage() || a.Runs == 0 || a.ExitCode != 0 || r.verdicts[c.Rule].Met() {
		return false
	}
	result := r.finalResult(c.Rule)
	return result.Unbooted || result.Needs == state.NeedsBoot || c.Step.NeedsReboot && !r.unbooted()
}

// forget clears a machine that is to become an image. After an error it keeps the journal, for the next run.
func (r *hostRun) forget(ctx context.Context) error {
	if !r.target.Image || r.host.Root != "" || r.result.Outcome > Incomplete {
		return nil
	}
	return r.visit(ctx, r.host, func(ctx context.Context, agent Agent) error { return agent.Forget(ctx) })
}
