package planner

import (
	"slices"

	"remedy/planner/hazard"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// judge words a harm of a rehearsed fix, and says whether the fix is held for it.
func judge(c *plan.Change, harm state.Harm) (finding sid.Finding, hold bool) {
	finding, hold = hazard.Judge(harm, c.Rehearsal.Harms, c.Step.Accept)
	if hold && len(c.Rehearsal.HeldItems) > 0 {
		finding.WayOut = hazard.WayOutOfItems(c.Rule, c.Rehearsal, c.Step.Accept)
	}
	return finding, hold
}

// affected lists, once each, the uses that the rehearsed fixes bear on. It must follow all holds.
func affected(changes []*plan.Change) (all []plan.Affected) {
	add := func(c *plan.Change, use state.Use, action plan.AffectedAction, wayOut string) {
		i := slices.IndexFunc(all, func(a plan.Affected) bool { return a.Use == use && a.Action == action })
		if i < 0 {
			i, all = len(all), append(all, plan.Affected{Use: use, Action: action, WayOut: wayOut})
		}
		if !slices.Contains(all[i].Rules, c.Rule) {
			all[i].Rules = append(all[i].Rules, c.Rule)
		}
	}
	for i := range changes {
		c := changes[i]
		if c.Rehearsal == nil || c.Step == nil {
			continue
		}
		for _, harm := range c.Rehearsal.Harms {
			finding, hold := judge(c, harm)
			switch {
			case harm.Use.Kind == "":
			case hold:
				add(c, harm.Use, plan.RuleHeld, finding.WayOut)
			case c.Action == plan.Hold:
			case harm.Holds(nil):
				add(c, harm.Use, plan.Accepted, "")
			default:
				add(c, harm.Use, plan.Changed, "")
			}
		}
		if c.Action == plan.Hold {
			continue
		}
		for _, harm := range c.Rehearsal.Avoided {
			add(c, harm.Use, plan.ItemHeld, hazard.WayOutOfItems(c.Rule, c.Rehearsal, c.Step.Accept))
		}
		for _, use := range c.Rehearsal.Adapted {
			add(c, use, plan.Adapted, "")
		}
	}
	return all
}
