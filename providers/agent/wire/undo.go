package wire

import (
	"remedy/config/base/errcode"
	"remedy/config/scap"
	"remedy/providers/journal"
)

// ErrWholeRunOnly is the answer to a Selection with rules, for a run that did not record whose change was whose.
var ErrWholeRunOnly = errcode.New("whole-run-only", "an older remedy made this run, so it can be taken back only as a whole")

// Selection names the fixes to take back.
type Selection struct {
	Run   journal.RunID // empty for the run that holds the lease
	Rules []scap.RuleID // empty for the whole run
}

// RuleUndo is what an undo did, or would do, for one rule.
type RuleUndo struct {
	Rule scap.RuleID // empty for a run of an older remedy, which did not record whose change was whose
	// Stays says why some or all of the rule's change is still there. It is empty if the rule is back.
	Stays string
}

// Back reports whether all that was asked for is undone.
func (r Report) Back() bool {
	for _, rule := range r.Rules {
		if rule.Stays != "" {
			return false
		}
	}
	return !r.Incomplete && r.Left.Len() == 0
}

// StartedUnits lists the units that the undone fixes had started, and that are now meant to be stopped.
func (r Report) StartedUnits() (units []string) {
	for _, change := range r.Undone.List {
		if change.Subject == Unit && change.Action == Added {
			units = append(units, change.Name)
		}
	}
	return units
}
