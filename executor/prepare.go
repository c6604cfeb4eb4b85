package executor

import (
	"context"
	"errors"

	"remedy/executor/window"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Prepared is the plan for an apply that has no saved one.
type Prepared struct {
	Plan *plan.Plan
	// Recovered is the worst outcome of the recoveries that came first.
	Recovered Outcome
}

// Prepare plans for an apply that follows at once. It first recovers what unfinished runs have left, since that
// would make a plan stale. approve is told the hosts concerned, and an error from it ends all.
func (e *Executor) Prepare(
	ctx context.Context, targets []planner.Target, gather GatherOptions, opts Options, approve func(hosts []string) error,
) (Prepared, error) {
	if opts.Wait {
		if _, _, err := e.awaitWindow(ctx, hostsOf(targets), opts.Stop); err != nil {
			return Prepared{}, err
		}
	}
	st, prepared := e.Gather(ctx, targets, gather), Prepared{Recovered: Done}
	var unfinished []planner.Target
	var names []string
	for i, target := range targets {
		// Under Wait, a host whose window is still to come is recovered in its turn.
		_, open := window.Open(target.Windows, e.World.Now())
		if (open || !opts.Wait) && e.needsRecovery(ctx, target, &st.Hosts[i]) {
			unfinished, names = append(unfinished, target), append(names, target.Name)
		}
	}
	if len(unfinished) > 0 {
		if err := approve(names); err != nil {
			return Prepared{}, err
		}
		prepared.Recovered = e.Recover(ctx, unfinished, opts)
		st = state.Merge(st, e.Gather(ctx, unfinished, gather))
	}
	prepared.Plan = e.Planner.Build(targets, st)
	return prepared, nil
}

// needsRecovery reports whether an earlier run has left a scanned host unfinished, or down with a snapshot.
func (e *Executor) needsRecovery(ctx context.Context, target planner.Target, scanned *state.Host) bool {
	if scanned.Status != state.Unreachable {
		return hasLeftovers(scanned.Findings)
	}
	_, found := e.newSession(target.Host, "", Options{}).leftSnapshot(ctx)
	return found
}

// Recover finishes or undoes what unfinished runs have left on the hosts, and returns the worst outcome.
func (e *Executor) Recover(ctx context.Context, targets []planner.Target, opts Options) Outcome {
	run, outcomes := journal.NewRunID(e.World.Now()), make([]Outcome, len(targets))
	forEach(targets, func(i int, target planner.Target) {
		s := e.newSession(target.Host, run, opts)
		defer s.limits().enterRecovery()()
		err := s.undrainAfter(ctx, s.begin(ctx, wire.Start{Verb: journal.Apply}))
		err = errors.Join(err, s.end(ctx, lastRecord(err, journal.Record{SID: sid.RunRecovered})))
		if err != nil {
			s.raise(findingOf(err))
			outcomes[i] = outcomeOf(findingOf(err))
		}
	})
	worst := Done
	for _, outcome := range outcomes {
		worst = max(worst, outcome)
	}
	return worst
}
