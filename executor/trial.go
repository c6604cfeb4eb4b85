package executor

import (
	"context"
	"log/slog"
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

// trial runs steps behind the guard, and books those that stay. accepted is given the steps that are in place. It
// returns harm only if it had to undo them all, and otherwise blames the fixes that it has undone.
func (r *hostRun) trial(
	ctx context.Context, steps []plan.Step, accepted func([]plan.Step) []sid.SID, check proof,
) (ran []plan.Step, hurt *harm, err error) {
	var result converge.Result
	var found *search
	fix := func(ctx context.Context) (_ made, err error) {
		defer r.relayStop(ctx)()
		found = nil
		ran, result, err = r.converge(ctx, agent.Work{Steps: steps, Budget: r.budget(r.guardTime() + restoreTime)}, "")
		return made{changed: len(ran) > 0, accepted: accepted(ran)}, err
	}
	mend := func(ctx context.Context, checkpoint wire.Checkpoint, hurt *harm) error {
		if len(ran) == 1 {
			return hurt.err
		}
		r.tell(state.Event{Kind: state.Restoring, Detail: hurt.err.Error()})
		found = &search{session: r.session, checkpoint: checkpoint, accepted: accepted, check: check, inPlace: ran}
		err := found.run(ctx, hurt)
		slog.DebugContext(ctx, "search for harmful fixes", "found", len(found.culprits), "error", err)
		return err
	}
	checkpoint, hurt, err := r.guard(ctx, guarded{name: "fixes", rehearsed: r.rehearsedPaths(), make: fix, check: check, mend: mend})
	switch {
	case err != nil:
		return nil, nil, err
	case hurt != nil && len(ran) == 0:
		return nil, nil, hurt.err
	case hurt != nil:
		return ran, hurt, nil
	case found == nil:
		return ran, nil, r.keep(ctx, checkpoint, ran, result)
	}
	for _, guilty := range found.culprits {
		r.blame(guilty.step, guilty.hurt)
	}
	result.Outcomes = slices.DeleteFunc(result.Outcomes, func(o converge.Outcome) bool { return !hasRule(found.inPlace, o.Rule) })
	if err := r.keep(ctx, checkpoint, found.inPlace, result); err != nil {
		return nil, nil, err
	}
	return found.inPlace, nil, r.rescan(ctx)
}

// converge runs steps on the host. ran lists those that started, in that order, even if the connection was then lost.
func (r *hostRun) converge(ctx context.Context, work agent.Work, family string) (ran []plan.Step, result converge.Result, err error) {
	work.Overruled, work.ScanPatience = r.overruled, r.scanPatience
	result, err = r.agent.Converge(ctx, work, func(rule scap.RuleID) {
		at := slices.IndexFunc(work.Steps, func(step plan.Step) bool { return step.Rule == rule })
		if at >= 0 && !hasRule(ran, rule) {
			ran = append(ran, work.Steps[at])
		}
		r.result.Changed = true
		r.progress(r.host.Name, state.Event{Kind: state.Fixing, Rule: rule, Family: family})
	})
	return ran, result, err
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

// book notes the verdicts, which fixes ran, and which were not started.
func (r *hostRun) book(result converge.Result) {
	maps.Copy(r.verdicts, result.Verdicts)
	for _, outcome := range result.Outcomes {
		r.attempts[outcome.Rule] = attempt{outcome}
	}
	for _, rule := range result.Skipped {
		r.settle(rule, "", r.notStarted())
	}
}

// keep books the changes of a confirmed checkpoint.
func (r *hostRun) keep(ctx context.Context, checkpoint wire.Checkpoint, ran []plan.Step, result converge.Result) error {
	r.kept = append(r.kept, checkpoint.Name)
	r.reportUnfinished(result)
	r.book(result)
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
