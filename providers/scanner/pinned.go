package scanner

import (
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/system/updates"
)

// pinned judges a family of updates within a run, when the repositories may have moved on or be out of reach.
func (p *pass) pinned(rule scap.RuleID) state.Result {
	pins, planned := p.pins[rule]
	if !planned {
		return state.Result{Rule: rule, Result: scap.NotChecked, Reason: "the repositories were not asked"}
	}
	switch due, err := updates.Due(p.ctx, pins); {
	case err != nil:
		return state.Result{Rule: rule, Result: scap.Error, Reason: err.Error()}
	case len(due) > 0:
		return state.Result{Rule: rule, Result: scap.Fail}
	}
	return state.Result{Rule: rule, Result: scap.Pass}
}
