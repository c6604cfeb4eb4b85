package executor

import (
	"cmp"
	"fmt"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// resolve finds in a host's journal what the request is about, or says why there is nothing to undo.
func (r RollbackRequest) resolve(status wire.Status, host *config.Host) (undo []wire.Selection, idle string, err error) {
	history := status.History()
	if len(r.Rules) == 0 {
		undo, idle = []wire.Selection{{Run: r.Run}}, nothingToUndo(history, r.Run)
	} else {
		undo, idle = r.selectRules(history, host)
	}
	if idle != "" {
		return nil, idle, nil
	}
	for _, selection := range undo {
		if !slices.Contains(status.Undoable, selection.Run) {
			return nil, "", fmt.Errorf("the before-images of run %s have expired", selection.Run)
		}
	}
	return undo, "", nil
}

// nothingToUndo says why a run has no changes to take back, or returns "".
func nothingToUndo(history journal.History, id journal.RunID) string {
	switch run, found := history.Find(id); {
	case id == "":
		return "remedy has never changed it"
	case !found:
		return "it was not part of the run"
	case run.RolledBackBy != "":
		return fmt.Sprintf("run %s has rolled it back already", run.RolledBackBy)
	case run.Verb == journal.Rollback:
		return "the run is a rollback, and an apply fixes its rules again"
	case len(run.Checkpoints) == 0:
		return "the run changed nothing"
	default:
		return ""
	}
}

// selectRules groups the named rules by the run that fixed them, the newest first.
func (r RollbackRequest) selectRules(history journal.History, host *config.Host) (undo []wire.Selection, idle string) {
	candidates := history
	if r.Run != "" {
		run, _ := history.Find(r.Run)
		candidates = journal.History{run}
	}
	byRun, idle := map[journal.RunID][]scap.RuleID{}, "those rules were not fixed on it"
	for _, rule := range r.ruleIDs(host) {
		run, found := history.Find(lastToFix(candidates, rule))
		switch {
		case !found:
		case takenBack(run, rule):
			idle = "those rules have been taken back already"
		default:
			byRun[run.ID] = append(byRun[run.ID], rule)
		}
	}
	for _, run := range slices.Backward(history) {
		if rules := byRun[run.ID]; rules != nil {
			undo, idle = append(undo, wire.Selection{Run: run.ID, Rules: rules}), ""
		}
	}
	return undo, idle
}

func (r RollbackRequest) ruleIDs(host *config.Host) (ids []scap.RuleID) {
	for _, name := range r.Rules {
		ids = append(ids, scap.RuleID(name))
	}
	for _, rule := range host.Match(r.Rules...) {
		ids = append(ids, rule.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// lastToFix finds the newest run that fixed the rule. A family's record counts only if there is no other: it also
// names rules that merely waited for a reboot, but is the only one where a failed or recovered family stays.
func lastToFix(history journal.History, rule scap.RuleID) journal.RunID {
	var fixed, inFamily journal.RunID
	for _, run := range history {
		for _, record := range run.Records {
			switch {
			case !slices.Contains(record.Rules, rule):
			case record.Kind == journal.Fixed:
				fixed = run.ID
			case record.Kind == journal.FamilyDone, record.Kind == journal.FamilyFailed:
				inFamily = run.ID
			}
		}
	}
	return cmp.Or(fixed, inFamily)
}

// takenBack reports whether the run's fix of the rule has been undone, and has not run again since.
func takenBack(run journal.Run, rule scap.RuleID) bool {
	return run.RolledBackBy != "" || !slices.Contains(run.Fixed, rule) && slices.ContainsFunc(run.Records, func(record journal.Record) bool {
		return record.Kind == journal.RulesUndone && slices.Contains(record.Rules, rule)
	})
}
