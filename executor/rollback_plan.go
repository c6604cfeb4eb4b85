package executor

import (
	"context"
	"fmt"
	"slices"

	"remedy/config"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// RollbackPlan is what undoing one run would do.
type RollbackPlan struct {
	// Run is empty if no host has had one.
	Run   journal.RunID
	Hosts []HostRollback
}

// HostRollback is one host's part of a RollbackPlan.
type HostRollback struct {
	Host    *config.Host
	Problem *sid.Finding
	// Idle says why there is nothing to undo, if there is not.
	Idle string
	// Recover says that a run did not end, and is recovered first. If the host is Down, that restores its VM.
	Recover, Down bool
	// Later lists the applies since, whose changes stay.
	Later  []journal.RunID
	Report wire.Report
}

// HasWork reports whether the rollback would touch the host.
func (h HostRollback) HasWork() bool { return h.Problem == nil && (h.Idle == "" || h.Recover) }

// PlanRollback asks the hosts what undoing a run would do. An empty run is the last apply that any of them had.
// Targets that are narrowed to some rules have only the runs that touched them, and none is undone that fixed others too.
func (e *Executor) PlanRollback(ctx context.Context, hosts []planner.Target, run journal.RunID) (RollbackPlan, error) {
	journals := e.Journals(ctx, hosts)
	p := RollbackPlan{Run: run, Hosts: make([]HostRollback, len(hosts))}
	left := make([]journal.RunID, len(hosts))
	forEach(journals, func(i int, j Journal) {
		// Of a host that is down, nobody can tell which rules a run has fixed.
		if j.Problem != nil && j.Problem.SID == sid.HostUnreachable && !j.Host.Narrowed() {
			if handle, found := e.newSession(j.Host.Host, "", Options{}).leftSnapshot(ctx); found {
				left[i] = handle.Name.Run()
			}
		}
	})
	known := run == ""
	for i, j := range journals {
		_, found := j.History().Find(run)
		known = known || found || j.Problem != nil
		if run == "" {
			p.Run = max(p.Run, left[i], lastApply(j.Runs()))
		}
	}
	if !known {
		return p, fmt.Errorf("no host has had run %s; \"remedy history\" lists the runs", run)
	}
	forEach(journals, func(i int, j Journal) {
		p.Hosts[i] = (HostRollback{Host: j.Host.Host, Recover: true, Down: true})
		if left[i] == "" {
			p.Hosts[i] = e.previewRollback(ctx, j, p.Run)
		}
	})
	return p, nil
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

func (e *Executor) previewRollback(ctx context.Context, j Journal, id journal.RunID) HostRollback {
	h := HostRollback{Host: j.Host.Host, Problem: j.Problem}
	if j.Problem != nil {
		return h
	}
	history := j.History()
	h.Recover = len(history.Unfinished()) > 0
	point, idle, err := startOf(j.Status, id)
	if j.Host.Narrowed() && err == nil && (idle == "" || id == "") {
		idle, err = onlyFor(j, id)
	}
	h.Idle = idle
	if err == nil && idle == "" {
		err = e.visitRunning(ctx, j.Host.Host, func(ctx context.Context, agent Agent) (err error) {
			h.Report, err = agent.Preview(ctx, point)
			return err
		})
		for _, run := range history[slices.IndexFunc(history, func(r journal.Run) bool { return r.ID == id })+1:] {
			if len(run.Fixed)+len(run.Families) > 0 && run.RolledBackBy == "" {
				h.Later = append(h.Later, run.ID)
			}
		}
	}
	if err != nil {
		h.Problem = new(findingOf(err))
	}
	return h
}

// onlyFor refuses to undo a run for some of its rules. Before-images are kept by run, and fixes share files.
func onlyFor(j Journal, id journal.RunID) (idle string, err error) {
	run, touched := j.Runs().Find(id)
	if !touched {
		return "those rules were not fixed on it", nil
	}
	var others []string
	selected := j.Host.RuleIDs()
	for _, rule := range run.Fixed {
		if !slices.Contains(selected, rule) && !slices.Contains(others, string(rule)) {
			others = append(others, string(rule))
		}
	}
	// Recovery keeps a family without learning which of its fixes ran.
	for _, record := range run.Families {
		if record.SID == sid.RunRecovered {
			others = append(others, "family "+record.Family)
		}
	}
	if len(others) == 0 {
		return "", nil
	}
	return "", fmt.Errorf("run %s also fixed %s, and is undone only as a whole: roll it back without --rule, waive the rule, and apply again", id, listSome(others))
}

// startOf finds the point before a run's changes, or says why there are none to undo.
func startOf(status wire.Status, id journal.RunID) (point wire.Checkpoint, idle string, err error) {
	switch run, found := status.History().Find(id); {
	case id == "":
		return point, "remedy has never changed it", nil
	case !found:
		return point, "it was not part of the run", nil
	case run.RolledBackBy != "":
		return point, fmt.Sprintf("run %s has rolled it back already", run.RolledBackBy), nil
	case len(run.Checkpoints) == 0:
		return point, "the run changed nothing", nil
	case !slices.Contains(status.Undoable, id):
		return point, "", fmt.Errorf("the before-images of run %s have expired", id)
	default:
		return wire.Checkpoint{Run: id, Name: run.Checkpoints[0]}, "", nil
	}
}
