package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remedy/config"
	"remedy/config/scap"
	"remedy/executor/rollout"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/uses"
)

// RolledBack is the end of a rollback for one host.
type RolledBack struct {
	Host    *config.Host
	Outcome Outcome
	// Rules are those whose changes are now undone.
	Rules []scap.RuleID
}

// Rollback carries out the plan, in or out of a window. Like an apply, it goes through the rollout, the drain and
// the guard. The result is in the order of the plan's hosts.
func (e *Executor) Rollback(ctx context.Context, p RollbackPlan, opts Options) []RolledBack {
	run, results := journal.NewRunID(e.World.Now()), make([]RolledBack, len(p.Hosts))
	runs := map[*config.Host]*rollbackRun{}
	var working []*config.Host
	for i, h := range p.Hosts {
		results[i] = RolledBack{Host: h.Host, Outcome: Done}
		switch {
		case h.Problem != nil:
			results[i].Outcome = Refused
		case h.HasWork():
			runs[h.Host] = &rollbackRun{session: e.newSession(h.Host, run, opts), planned: h, ofRun: p.Run, result: &results[i]}
			working = append(working, h.Host)
		}
	}
	notStarted, err := rollout.Run(ctx, opts.Rollout, working, func(ctx context.Context, host *config.Host) rollout.Outcome {
		return runs[host].rollBack(ctx)
	})
	for _, host := range notStarted {
		runs[host].finish(sid.RolloutStopped.Errorf("not started: %w", err))
	}
	return results
}

// rollbackRun is the rollback of one host.
type rollbackRun struct {
	*session
	planned HostRollback
	// ofRun is the run to take back from a host that was down when the rollback was planned.
	ofRun  journal.RunID
	result *RolledBack
	// tried says that the undo was begun, and refused that the guard has put the rules in place again.
	tried, refused bool
}

func (r *rollbackRun) rollBack(ctx context.Context) rollout.Outcome {
	if closed(r.opts.Stop) {
		r.finish(sid.RunInterrupted.Findingf("stopped before the host was started"))
		return rollout.Untried
	}
	if harms := r.planned.Harms; len(harms) > 0 {
		r.tellRefused("the rollback of "+describe(r.planned.Undo)+" was not begun, since its rehearsal shows harm: "+harms[0].Detail,
			r.planned.Hazards()...)
		r.finish(nil)
		return rollout.Untried
	}
	last := journal.Record{SID: sid.RunRecovered}
	err := r.begin(ctx, wire.Start{Verb: journal.Rollback})
	if err == nil {
		last, err = r.undo(ctx, last)
	}
	err = r.undrainAfter(ctx, err)
	endErr := r.end(ctx, lastRecord(err, last))
	r.finish(errors.Join(err, endErr))
	return Applied{Outcome: r.result.Outcome, RolledBack: r.refused, Changed: r.tried || r.outOfService}.forRollout()
}

func (r *rollbackRun) finish(err error) {
	if err != nil {
		r.raise(findingOf(err))
		r.result.Outcome = max(r.result.Outcome, outcomeOf(findingOf(err)))
	}
	r.tell(state.Event{Kind: state.Finished})
}

// selections are the planned ones, less those that the recovery has just completed.
func (r *rollbackRun) selections() ([]wire.Selection, error) {
	if r.planned.Down {
		undo, _, err := RollbackRequest{Run: r.ofRun}.resolve(r.status, r.host)
		return undo, err
	}
	history := r.status.History()
	return slices.DeleteFunc(slices.Clone(r.planned.Undo), func(s wire.Selection) bool { return nothingToUndo(history, s.Run) != "" }), nil
}

// undo takes the rules back behind the guard, and returns the record that the run ends with.
func (r *rollbackRun) undo(ctx context.Context, ifIdle journal.Record) (journal.Record, error) {
	selections, err := r.selections()
	if err != nil || len(selections) == 0 {
		return ifIdle, err
	}
	// A check that fails already may be the very reason for the rollback, so the guard cannot ask for it.
	passing, failing := r.sortChecks(ctx)
	if err := r.drain(ctx); err != nil {
		return ifIdle, err
	}
	what := describe(selections)
	r.tell(state.Event{Kind: state.Restoring, Detail: what})
	var report wire.Report
	takeBack := func(ctx context.Context) (_ made, err error) {
		r.tried = true
		report, err = undoEach(ctx, r.agent.Undo, selections)
		r.uses.excuses = func(lost uses.Result, all []uses.Result) bool {
			return r.uses.survey.GoesWithRollback(lost, all, report.StartedUnits())
		}
		return made{changed: true, accepted: r.opts.Accept}, err
	}
	_, hurt, err := r.guard(ctx, guarded{name: "rollback", make: takeBack, check: r.proofOf(passing, r.opts.Accept)})
	if err != nil {
		return ifIdle, err
	}
	if hurt != nil {
		r.refused = true
		var hazards []sid.SID
		if !hurt.inconclusive && hurt.hazard != sid.HostFailed {
			hazards = append(hazards, hurt.hazard)
		}
		return r.tellRefused(fmt.Sprintf("the rollback of %s was taken back, since after it %v", what, hurt.err), hazards...), nil
	}
	last := r.tellUndone(what, report)
	if err := r.pass(ctx, failing); err != nil && !slices.Contains(r.opts.Accept, sid.HealthcheckBroken) {
		return last, sid.HostLost.Errorf("the rollback has not made the host well: as before, %w", err)
	}
	// The guard has just proven the host, with whatever the operator accepts.
	return last, r.undrain(ctx)
}

func describe(selections []wire.Selection) string {
	var parts []string
	for _, selection := range selections {
		part := "run " + string(selection.Run)
		if len(selection.Rules) > 0 {
			part = "the fixes for " + listSome(selection.Rules) + " in " + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", and ")
}

// tellRefused is given the hazards that the operator could accept.
func (r *rollbackRun) tellRefused(why string, hazards ...sid.SID) journal.Record {
	r.result.Outcome = Incomplete
	f := sid.RollbackRefused.Findingf("%s", why)
	if len(hazards) > 0 {
		f = f.WithWayOut("Remove what has come to depend on it, take back fewer rules with --rule, or go ahead with " + AcceptFlag(hazards) + ".")
	}
	r.raise(f)
	return journal.Record{SID: f.SID, Detail: f.Detail}
}

// tellUndone says "rolled back" only if all that was asked for is.
func (r *rollbackRun) tellUndone(what string, report wire.Report) journal.Record {
	r.tellLeftovers(report)
	for _, rule := range report.Rules {
		if rule.Stays != "" {
			event := eventOf(sid.RollbackLeftovers.Findingf("not undone: %s", rule.Stays))
			event.Rule = rule.Rule
			r.tell(event)
		} else if rule.Rule != "" {
			r.result.Rules = append(r.result.Rules, rule.Rule)
		}
	}
	counts := fmt.Sprintf("%d undone, %d kept, %d not undone", report.Undone.Len(), report.Kept.Len(), report.Left.Len())
	f := sid.RolledBack.Findingf("%s: %s", what, counts)
	if !report.Back() {
		f = sid.RollbackLeftovers.Findingf("the rollback of %s is not complete: %s", what, counts).
			WithWayOut("Its before-images are kept. Mend the causes above, or roll back the later run first, and roll back again.")
	}
	r.raise(f)
	if report.RebootNeeded {
		r.raise(sid.RebootPending.Findingf("the running system keeps some of the undone settings until it is rebooted"))
	}
	if !report.Back() {
		r.result.Outcome = Incomplete
	}
	return journal.Record{SID: f.SID, Detail: "of " + what}
}

// tellLeftovers raises one finding for each reason that a change stays.
func (s *session) tellLeftovers(report wire.Report) {
	for i, changes := range []wire.Changes{report.Kept, report.Left} {
		what := []string{"kept", "not undone"}[i]
		var reasons []string
		names := map[string][]string{}
		for _, change := range changes.List {
			if names[change.Reason] == nil {
				reasons = append(reasons, change.Reason)
			}
			names[change.Reason] = append(names[change.Reason], change.Name)
		}
		for _, reason := range reasons {
			s.raise(sid.RollbackLeftovers.Findingf("%s: %s (%s)", what, listSome(names[reason]), reason))
		}
	}
}

// AcceptFlag is how an operator consents to the hazards of a rollback.
func AcceptFlag(hazards []sid.SID) string {
	var numbers []string
	for _, hazard := range hazards {
		numbers = append(numbers, strconv.Itoa(int(hazard)))
	}
	return "--accept " + strings.Join(numbers, ",")
}
