package main

import (
	"slices"

	"remedy/config/base/phrase"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// leaveUnrehearsed drops from the targets each host that could give no sandbox, unless the operator does without
// one. Nothing in its plan is held for harm, so to go ahead would weaken the default in silence.
func (c *applyCall) leaveUnrehearsed(p *plan.Plan) {
	if c.noRehearse {
		return
	}
	var neverTried []string
	c.targets = slices.DeleteFunc(c.targets, func(t planner.Target) bool {
		h := p.Host(t.Name)
		if h == nil || h.Rehearsed || !h.HasWork() {
			return false
		}
		if !slices.ContainsFunc(h.Findings, func(f sid.Finding) bool { return f.SID == sid.RehearsalUnavailable }) {
			neverTried = append(neverTried, h.Name)
			return false
		}
		refusal := sid.RehearsalUnavailable.Findingf("not changed, since its fixes could not be rehearsed").
			WithWayOut("Review the scripts, and apply with --no-rehearse.")
		c.status = c.status.worse(c.complain(h.Name, state.Failed, &refusal))
		return true
	})
	if len(neverTried) > 0 {
		c.note("The plan was made without a rehearsal, so only the guard protects " + phrase.Some(neverTried, mostNamed) + ".")
	}
}
