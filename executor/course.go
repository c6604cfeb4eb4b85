package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/scanner"
)

// carryOut is the course of an apply on one host, from the lock to the final scan.
func (r *hostRun) carryOut(ctx context.Context) error {
	if closed(r.opts.Stop) {
		return sid.RunInterrupted.Findingf("stopped before the host was started")
	}
	r.tell(state.Event{Kind: state.Started, Detail: "run " + string(r.run)})
	if r.unbooted() {
		return r.carryOutUnbooted(ctx)
	}
	if !r.hasWork() {
		return r.look(ctx)
	}
	if err := r.start(ctx); err != nil {
		return r.undrainAfter(ctx, err)
	}
	// The first scan must not pass for the final one, if there is none.
	first := r.result.State
	r.result.State = state.Host{}
	if err := r.change(ctx); err != nil {
		if !r.result.Changed {
			r.result.State = first
		}
		return r.undrainAfter(ctx, err)
	}
	return errors.Join(r.conclude(ctx), r.undrain(ctx))
}

// start does all that comes before the first change.
func (r *hostRun) start(ctx context.Context) error {
	if err := r.begin(ctx, wire.Start{Verb: journal.Apply, Plan: r.digest}); err != nil {
		return err
	}
	if err := r.checkFresh(ctx, r.agent); err != nil {
		return err
	}
	if err := r.healthy(ctx); err != nil {
		return sid.HostUnhealthy.Errorf("the host was left alone, since it is unhealthy already: %w", err)
	}
	if err := r.fetchUpdates(ctx); err != nil {
		return err
	}
	return r.drain(ctx)
}

// look is the whole run for a plan with nothing to do. It takes no lock and writes nothing, unless an earlier run
// has left something behind.
func (r *hostRun) look(ctx context.Context) error {
	err := r.visit(ctx, r.host, func(ctx context.Context, agent Agent) error { return r.checkFresh(ctx, agent) })
	if err != nil {
		return err
	}
	r.reportUnapproved()
	if !hasLeftovers(r.result.State.Findings) {
		return nil
	}
	defer r.limits().enterRecovery()()
	if err := r.undrainAfter(ctx, r.begin(ctx, wire.Start{Verb: journal.Apply})); err != nil {
		return err
	}
	if err := r.scanFinally(ctx); err != nil {
		return err
	}
	return planner.CheckRecovered(r.before, r.verdicts)
}

func (r *hostRun) checkFresh(ctx context.Context, agent Reader) error {
	r.progress(r.host.Name, state.Event{Kind: state.Scanning})
	started := r.World.Now()
	scanned, err := r.read(ctx, agent, r.target, GatherOptions{pins: r.pins()})
	if err != nil {
		return err
	}
	r.scanPatience = 10*time.Minute + 10*r.World.Now().Sub(started)
	files, err := agent.HashFiles(ctx, r.rehearsedPaths())
	if err != nil {
		return err
	}
	r.learn(scanned.Results)
	r.before, r.result.State = maps.Clone(r.verdicts), scanned
	now := planner.Present{Facts: scanned.Facts, Verdicts: state.VerdictsOf(r.target.Actionable(scanned.Results)), Files: files, Ours: map[string]bool{}}
	for _, run := range r.earlierRuns() {
		now.Resumed = true
		if err := r.markOurs(ctx, run, now); err != nil {
			return err
		}
	}
	return planner.CheckFresh(r.planned, now)
}

// markOurs finds the paths that an earlier run of this plan changed, and that nobody has edited since.
func (r *hostRun) markOurs(ctx context.Context, run journal.Run, now planner.Present) error {
	report, err := r.agent.Preview(ctx, wire.Checkpoint{Run: run.ID, Name: run.Checkpoints[0]})
	if err != nil && !errors.Is(err, wire.ErrNoCheckpoint) {
		return err
	}
	for _, change := range report.Undone.List {
		now.Ours[change.Name] = true
	}
	for path, expected := range r.planned.Basis.Expected.Map() {
		now.Ours[path] = now.Ours[path] || now.Files[path] == expected || compiled(path)
	}
	return nil
}

func (r *hostRun) rehearsedPaths() []string { return r.planned.Basis.Files.Paths() }

func (r *hostRun) change(ctx context.Context) error {
	r.leaveForFirstBoot()
	if err := r.holdDrifted(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(r.planned.Changes, func(c *plan.Change) bool { return r.familyOf(c) != "" }) {
		r.beforeFamilies = true
		if err := r.fixNow(ctx); err != nil {
			return err
		}
		for _, family := range r.planned.Families {
			if err := r.reconcile(ctx, family); err != nil {
				return err
			}
		}
		r.beforeFamilies = false
	}
	// After families, this is for what they or their reboots have made fail, and for the fixes that come last.
	if err := r.fixNow(ctx); err != nil {
		return err
	}
	return r.fixLast(ctx)
}

// reboots reports whether this run may reboot the host. A controller cannot see its own machine through a reboot.
func (r *hostRun) reboots() bool { return !r.opts.NoReboot && !r.host.Local }

// familyOf is empty for a fix that runs at once, as all but updates do in a run without reboots.
func (r *hostRun) familyOf(c *plan.Change) string {
	if r.reboots() || c.Step.Update() != nil && !r.unbooted() {
		return c.Family
	}
	return ""
}

// steps lists, ready to run, the fixes of a family, or with "" those that run at once. It leaves out those that
// are settled, and those that must come after a rule that was undone or held back.
func (r *hostRun) steps(family string) []plan.Step {
	var steps []plan.Step
	blocked := r.settledRules()
	for _, step := range r.last {
		blocked[step.Rule] = true
	}
	for i := range r.planned.Changes {
		c := r.planned.Changes[i]
		if !r.runs(c) || blocked[c.Rule] || r.familyOf(c) != family {
			continue
		}
		if r.attempts[c.Rule].spent() || (c.Step.Last || c.Boot) && r.beforeFamilies && family == "" {
			continue
		}
		if r.waits(c.Step, blocked) {
			blocked[c.Rule] = true
			continue
		}
		steps = append(steps, r.bound.Steps[c.Rule])
	}
	return steps
}

func (r *hostRun) settledRules() map[scap.RuleID]bool {
	rules := make(map[scap.RuleID]bool, len(r.settled))
	for rule := range r.settled {
		rules[rule] = true
	}
	return rules
}

// waits reports whether the step must come after a blocked rule that is not met.
func (r *hostRun) waits(step *plan.Step, blocked map[scap.RuleID]bool) bool {
	return slices.ContainsFunc(step.After, func(first scap.RuleID) bool { return blocked[first] && !r.verdicts[first].Met() })
}

func (r *hostRun) anyFails(steps []plan.Step) bool {
	return slices.ContainsFunc(steps, func(step plan.Step) bool { return r.verdicts[step.Rule] == scap.Fail })
}

// rescan refreshes the verdicts.
func (r *hostRun) rescan(ctx context.Context) error {
	scan, err := scanWith(rpc.WithPatience(ctx, r.scanPatience), r.agent, r.target, scanner.Request{Pins: r.pins()}, false)
	if err == nil {
		r.learn(scan.Results)
	}
	return err
}

// learn takes in the results of a whole scan.
func (r *hostRun) learn(results []*state.Result) {
	r.verdicts, r.overruled = state.VerdictsOf(results), state.Verdicts{}
	r.assumePlanned(r.verdicts)
	for _, result := range results {
		if result.Overruled {
			r.overruled[result.Rule] = result.Result
		}
	}
}
