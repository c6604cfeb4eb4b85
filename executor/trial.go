package executor

import (
	"context"
	"maps"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// trial runs steps behind the guard, and books them if they stay. accepted is given the steps that ran.
func (r *hostRun) trial(
	ctx context.Context, steps []plan.Step, accepted func([]plan.Step) []sid.SID, check proof,
) (ran []plan.Step, hurt *harm, err error) {
	var result converge.Result
	fix := func(ctx context.Context) (changed bool, _ []sid.SID, err error) {
		defer r.relayStop(ctx)()
		ran, result, err = r.converge(ctx, agent.Work{Steps: steps, Budget: r.budget(r.guardTime() + restoreTime)}, "")
		return len(ran) > 0, accepted(ran), err
	}
	checkpoint, hurt, err := r.guard(ctx, guarded{name: "fixes", rehearsed: r.rehearsedPaths(), make: fix, check: check})
	switch {
	case err != nil:
		return nil, nil, err
	case hurt == nil:
		return ran, nil, r.keep(ctx, checkpoint, ran, result)
	case len(ran) == 0:
		return nil, nil, hurt.err
	default:
		return ran, hurt, nil
	}
}

// converge runs steps on the host. ran lists those that started, even if the connection was then lost.
func (r *hostRun) converge(ctx context.Context, work agent.Work, family string) (ran []plan.Step, result converge.Result, err error) {
	work.Overruled, work.ScanPatience = r.overruled, r.scanPatience
	started := map[scap.RuleID]bool{}
	result, err = r.agent.Converge(ctx, work, func(rule scap.RuleID) {
		started[rule], r.result.Changed = true, true
		r.progress(r.host.Name, state.Event{Kind: state.Fixing, Rule: rule, Family: family})
	})
	return slices.DeleteFunc(slices.Clone(work.Steps), func(step plan.Step) bool { return !started[step.Rule] }), result, err
}

// relayStop passes a request to stop on to the host, until the returned function is called.
func (r *hostRun) relayStop(ctx context.Context) (end func()) {
	over, host := make(chan struct{}), r.agent
	go func() {
		select {
		case <-r.opts.Stop:
			_ = host.StopFixes(ctx) // if this is lost, so is the connection
		case <-over:
		}
	}()
	return func() { close(over) }
}

// keep books the changes of a confirmed checkpoint.
func (r *hostRun) keep(ctx context.Context, checkpoint wire.Checkpoint, ran []plan.Step, result converge.Result) error {
	r.kept = append(r.kept, checkpoint.Name)
	maps.Copy(r.verdicts, result.Verdicts)
	r.reportUnfinished(result)
	for _, outcome := range result.Outcomes {
		r.attempts[outcome.Rule] = attempt{outcome}
	}
	for _, rule := range result.Skipped {
		r.settle(rule, "", r.notStarted())
	}
	var fixed, pending []scap.RuleID
	for _, step := range ran {
		fixed = append(fixed, step.Rule)
		if step.NeedsReboot && !r.reboots() {
			pending = append(pending, step.Rule)
		}
	}
	if len(pending) > 0 {
		if err := r.record(ctx, journal.Record{Kind: journal.RebootOwed, Rules: pending}); err != nil {
			return err
		}
	}
	return r.record(ctx, journal.Record{Kind: journal.Fixed, Rules: fixed})
}
