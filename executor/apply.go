package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/executor/rollout"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
)

// Outcome is how a run ended for a host.
type Outcome int

// The outcomes.
const (
	// Done means that all that was planned is done.
	Done Outcome = iota + 1
	// Incomplete means that something planned stayed unfixed or was undone.
	Incomplete
	// Refused means that an error or a refusal ended the run.
	Refused
	// NeedsPerson means that the host may be down, or waits with a failed family.
	NeedsPerson
)

// Applied is the end of an apply for one host.
type Applied struct {
	Outcome Outcome
	// State is the final scan, if there was one, with LastRun set.
	State state.Host
	// RolledBack says that changes were undone because they hurt the host.
	RolledBack bool
	// Changed says that a fix ran, or the host was rebooted or left out of service.
	Changed bool
	// Image says that the run has left no journal, and cannot be taken back.
	Image bool
}

// Apply carries out the plan on the targets, which it must hold. The result is in their order.
func (e *Executor) Apply(ctx context.Context, p *plan.Plan, targets []planner.Target, opts Options) []Applied {
	run := journal.NewRunID(e.World.Now())
	runs, results := make([]*hostRun, len(targets)), make([]Applied, len(targets))
	index := make(map[*config.Host]int, len(targets))
	var working, idle []*config.Host
	for i, target := range targets {
		r := &hostRun{
			session: e.newSession(target.Host, run, opts), target: target, digest: p.Digest, planned: p.Host(target.Name),
			attempts: map[scap.RuleID]attempt{}, settled: map[scap.RuleID]sid.SID{},
		}
		r.result.Outcome, r.result.Image = Done, target.IsImage()
		r.opts.NoReboot = opts.NoReboot || r.planned.NoReboot || target.IsImage()
		runs[i], index[target.Host] = r, i
		// A host with nothing to do proves nothing as a canary. One that is to be recovered waits for its window too.
		if r.hasWork() || opts.Wait && hasLeftovers(r.planned.Findings) {
			working = append(working, target.Host)
		} else {
			idle = append(idle, target.Host)
		}
	}
	apply := func(ctx context.Context, host *config.Host) rollout.Outcome {
		i := index[host]
		runs[i].apply(ctx)
		// Only the result is kept, since the steps and journals of a fleet add up.
		results[i], runs[i] = runs[i].result, nil
		return results[i].forRollout()
	}
	forEach(idle, func(_ int, host *config.Host) { apply(ctx, host) })
	notStarted, err := e.rollOut(ctx, working, opts, apply)
	for _, host := range notStarted {
		i := index[host]
		runs[i].finish(sid.Of(fmt.Errorf("not started: %w", err), sid.RolloutStopped))
		results[i] = runs[i].result
	}
	return results
}

// rollOut is one rollout, or under Wait one for each time that windows open, so that no host which waits for its
// window keeps another from using its own. Failures count across them all.
func (e *Executor) rollOut(
	ctx context.Context, hosts []*config.Host, opts Options, work rollout.Work,
) (notStarted []*config.Host, err error) {
	if !opts.Wait || opts.IgnoreWindow != "" {
		return rollout.Run(ctx, opts.Rollout, hosts, work)
	}
	var failures atomic.Int64
	counted := func(ctx context.Context, host *config.Host) rollout.Outcome {
		outcome := work(ctx, host)
		if outcome == rollout.Failed {
			failures.Add(1)
		}
		return outcome
	}
	for len(hosts) > 0 && err == nil {
		limits := opts.Rollout
		limits.MaxFailures -= int(failures.Load())
		if limits.MaxFailures < 0 {
			return hosts, rollout.ErrTooManyFailures
		}
		var due []*config.Host
		due, hosts, err = e.awaitWindow(ctx, hosts, opts.Stop)
		if err == nil {
			notStarted, err = rollout.Run(ctx, limits, due, counted)
		}
	}
	return append(notStarted, hosts...), err
}

func (a Applied) forRollout() rollout.Outcome {
	switch {
	case a.RolledBack || a.Outcome == NeedsPerson || a.Outcome == Refused && a.Changed:
		return rollout.Failed
	case a.Changed:
		return rollout.Done
	default:
		return rollout.Untried
	}
}

// hostRun is the apply of one host's plan.
type hostRun struct {
	*session
	target  planner.Target
	digest  scap.Digest
	planned *plan.Host
	bound   planner.Bound

	before state.Verdicts
	// verdicts are the latest known.
	verdicts state.Verdicts
	// attempts has the fixes that ran and were kept.
	attempts map[scap.RuleID]attempt
	// settled has the rules that the run is done with, each with the outcome that it was given, if any.
	settled map[scap.RuleID]sid.SID
	// scanPatience is how long a scan may take, going by the first.
	scanPatience time.Duration
	// overruled has the latest verdicts in which the host's OpenSCAP differs from remedy's own scanner.
	overruled state.Verdicts
	// kept lists the checkpoints whose changes were confirmed.
	kept []string
	// beforeFamilies holds back the fixes that come last, and those that a family's reboot would try unprotected.
	beforeFamilies bool
	// blamed counts the fixes that the guard has undone.
	blamed int
	// last holds fixes that cut off the controller with the site's consent.
	last   []plan.Step
	result Applied
}

func (r *hostRun) hasWork() bool {
	return slices.ContainsFunc(r.planned.Changes, func(c *plan.Change) bool {
		return r.runs(c) && c.Expected()
	})
}

// runs reports whether the change's fix may run in this apply.
func (r *hostRun) runs(c *plan.Change) bool {
	return c.Runs() && (!r.target.Narrowed() ||
		slices.ContainsFunc(r.target.Selected, func(rule *config.Rule) bool { return rule.ID == c.Rule }))
}

func (r *hostRun) apply(ctx context.Context) {
	err := r.admissible()
	if err == nil {
		err = r.carryOut(ctx)
		// A host that stays out of service counts as changed, so that the rollout heeds it.
		r.result.Changed = r.result.Changed || r.outOfService
		// After an error, the connection is often gone too, which is no news.
		err = cmp.Or(err, r.end(ctx, lastRecord(err, journal.Record{})))
	}
	if err == nil {
		err = r.forget(ctx)
	}
	r.finish(err)
}

// admissible makes the refusals that need no connection.
func (r *hostRun) admissible() error {
	if r.planned.Status != state.OK {
		if r.planned.Problem == nil {
			return errors.New("the host could not be planned")
		}
		return *r.planned.Problem
	}
	var err error
	r.bound, err = r.Planner.Bind(r.planned, r.host)
	if err != nil || !r.hasWork() {
		return err
	}
	r.uses.steps = slices.Collect(maps.Values(r.bound.Steps))
	return r.enterWindow()
}

func (r *hostRun) finish(err error) {
	if err != nil {
		f := findingOf(err)
		r.tell(eventOfError(err))
		r.degrade(outcomeOf(f))
		if r.result.State.Name == "" {
			r.result.State = r.unread(r.target, f)
		}
	}
	r.tell(state.Event{Kind: state.Finished, Detail: r.summary()})
	r.result.State.LastRun = &state.Run{ID: string(r.run), Before: r.before, Events: r.events}
}

// outcomeOf is the outcome of a host whose run has ended with the finding.
func outcomeOf(f sid.Finding) Outcome {
	switch f.SID.Class() {
	case sid.Success, sid.Note:
		return Done
	case sid.Emergency:
		return NeedsPerson
	default:
		return Refused
	}
}

// degrade makes the outcome at least as bad as the given one.
func (r *hostRun) degrade(outcome Outcome) { r.result.Outcome = max(r.result.Outcome, outcome) }
