package executor

import (
	"context"
	"fmt"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// RollbackRequest says what to take back.
type RollbackRequest struct {
	// Run is empty for the last apply that any of the hosts had or, with Rules, for the last that fixed each of them.
	Run journal.RunID
	// Rules are names or patterns, as --rule takes them. None means the whole run. A rule that the configuration no
	// longer has goes by its id.
	Rules []string
	// Rehearse tries the rollback in a sandbox first, where it may cause the hazards of Accept.
	Rehearse bool
	Accept   []sid.SID
}

// RollbackPlan is what a rollback would do.
type RollbackPlan struct {
	// Run is empty if no host has had one, or if the rules come from several.
	Run journal.RunID
	// Rules are those of the request.
	Rules []string
	Hosts []HostRollback
}

// HostRollback is one host's part of a RollbackPlan.
type HostRollback struct {
	Host    *config.Host
	Problem *sid.Finding
	// Idle says why there is nothing to undo, if there is not.
	Idle string
	// Recover says that a run did not end, and is recovered first. If the host is Down, that restores its snapshot.
	Recover, Down bool
	// Undo is what to take back, the newest run first. For a host that is Down, it is not known yet.
	Undo []wire.Selection
	// Later lists the applies since, whose changes stay.
	Later  []journal.RunID
	Report wire.Report
	// UndoRehearsal has only the harms that are not accepted. With any, the host is left as it is.
	state.UndoRehearsal
}

// Hazards lists the SIDs of the harms.
func (h HostRollback) Hazards() (all []sid.SID) {
	for _, harm := range h.Harms {
		all = append(all, harm.SID)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// HasWork reports whether the rollback would touch the host.
func (h HostRollback) HasWork() bool { return h.Problem == nil && (h.Idle == "" || h.Recover) }

// PlanRollback asks the hosts what a rollback would do, and changes nothing.
func (e *Executor) PlanRollback(ctx context.Context, hosts []planner.Target, request RollbackRequest) (RollbackPlan, error) {
	journals := e.Journals(ctx, hosts)
	if err := request.check(journals); err != nil {
		return RollbackPlan{}, err
	}
	// Of a host that is down, nobody can tell which rules a run has fixed.
	leftBy := make([]journal.RunID, len(hosts))
	forEach(journals, func(i int, j Journal) {
		if j.Problem != nil && j.Problem.SID == sid.HostUnreachable && len(request.Rules) == 0 {
			handle, _ := e.newSession(j.Host.Host, "", Options{}).leftSnapshot(ctx)
			leftBy[i] = handle.Name.Run()
		}
	})
	if request.Run == "" && len(request.Rules) == 0 {
		for i, j := range journals {
			request.Run = max(request.Run, leftBy[i], lastApply(j.History()))
		}
	}
	p := RollbackPlan{Run: request.Run, Rules: request.Rules, Hosts: make([]HostRollback, len(hosts))}
	forEach(journals, func(i int, j Journal) {
		if leftBy[i] != "" {
			p.Hosts[i] = HostRollback{Host: j.Host.Host, Recover: true, Down: true}
		} else {
			p.Hosts[i] = e.previewRollback(ctx, j, request)
		}
	})
	if runs := p.runs(); len(runs) == 1 {
		p.Run = runs[0]
	}
	return p, nil
}

func (p RollbackPlan) runs() (runs []journal.RunID) {
	for _, h := range p.Hosts {
		for _, selection := range h.Undo {
			runs = append(runs, selection.Run)
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}

// check refuses a run or a rule that neither the configuration nor any host knows.
func (r RollbackRequest) check(journals []Journal) error {
	hadRun := func(j Journal) bool {
		_, found := j.History().Find(r.Run)
		return found || j.Problem != nil
	}
	if r.Run != "" && !slices.ContainsFunc(journals, hadRun) {
		return fmt.Errorf("no host has had run %s; \"remedy history\" lists the runs", r.Run)
	}
	hosts, unknown := make([]*config.Host, len(journals)), slices.Clone(r.Rules)
	for i, j := range journals {
		hosts[i] = j.Host.Host
		history := j.History()
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return lastToFix(history, scap.RuleID(name)) != "" })
	}
	return config.CheckRuleNames(hosts, unknown)
}

// lastApply counts a run that failed or was undone too: a rollback that is meant for it must
// not hit the good run before. A run without a plan only recovered another.
func lastApply(history journal.History) journal.RunID {
	for _, run := range slices.Backward(history) {
		if run.Verb == journal.Apply && run.Plan != "" {
			return run.ID
		}
	}
	return ""
}

func (e *Executor) previewRollback(ctx context.Context, j Journal, request RollbackRequest) HostRollback {
	h := HostRollback{Host: j.Host.Host, Problem: j.Problem}
	if j.Problem != nil {
		return h
	}
	history := j.History()
	h.Recover = hasLeftovers(leftovers(history, h.Host))
	var err error
	h.Undo, h.Idle, err = request.resolve(j.Status, h.Host)
	if len(h.Undo) > 0 {
		h.Later = appliesAfter(history, h.Undo[0].Run)
		err = e.visitRunning(ctx, h.Host, func(ctx context.Context, agent Agent) (err error) {
			h.Report, err = undoEach(ctx, agent.PreviewUndo, h.Undo)
			// A recovery comes first, and a rehearsal could not tell what that will leave.
			if err == nil && request.Rehearse && !h.Recover {
				h.UndoRehearsal, err = agent.RehearseUndo(ctx, toSurvive(h.Host), h.Undo, h.Report)
			}
			return err
		})
	}
	h.Harms = slices.DeleteFunc(h.Harms, func(harm state.Harm) bool { return !harm.Holds(request.Accept) })
	if err != nil {
		h.Problem = new(findingOf(err))
	}
	return h
}

func appliesAfter(history journal.History, id journal.RunID) (later []journal.RunID) {
	at := slices.IndexFunc(history, func(run journal.Run) bool { return run.ID == id })
	for _, run := range history[at+1:] {
		if len(run.Fixed)+len(run.Families) > 0 && run.RolledBackBy == "" {
			later = append(later, run.ID)
		}
	}
	return later
}

// undoEach calls Undo or PreviewUndo for the selections, and adds up their reports.
func undoEach(
	ctx context.Context, undo func(context.Context, wire.Selection) (wire.Report, error), selections []wire.Selection,
) (sum wire.Report, err error) {
	for _, selection := range selections {
		report, err := undo(ctx, selection)
		if err != nil {
			return sum, fmt.Errorf("run %s: %w", selection.Run, err)
		}
		sum = wire.Report{
			Undone: together(sum.Undone, report.Undone), Kept: together(sum.Kept, report.Kept), Left: together(sum.Left, report.Left),
			Rules:      append(sum.Rules, report.Rules...),
			Incomplete: sum.Incomplete || report.Incomplete, RebootNeeded: sum.RebootNeeded || report.RebootNeeded,
		}
	}
	return sum, nil
}

func together(a, b wire.Changes) wire.Changes {
	return wire.Changes{List: append(a.List, b.List...), More: a.More + b.More}
}
