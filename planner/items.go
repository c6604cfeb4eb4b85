package planner

import (
	"slices"
	"strings"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/planner/edit"
	"remedy/planner/hazard"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

const mostItemsNamed = 10

// stillFails plans a rule that went on failing after its fix in the rehearsal.
func (b *builder) stillFails(rule *config.Rule, c *plan.Change) {
	fix := c.Rehearsal
	unwaived := slices.DeleteFunc(slices.Clone(fix.Spared), func(item edit.Item) bool { return slices.Contains(c.Step.Except, item) })
	left := sid.ItemsSpared.Findingf("The fix leaves %s alone, so the rule goes on failing.", phrase.Some(fix.Spared, mostItemsNamed))
	if len(unwaived) > 0 {
		left.WayOut = "Change these by hand, or waive them:\n" + hazard.Waiver(rule.ID, unwaived)
	}
	changesFiles := len(fix.Files)+len(fix.Bulk)+len(fix.Installed)+len(fix.Removed) > 0
	switch {
	case fix.Rival != "":
		c.Raise(sid.FixWillNotPass.Findingf("The rule will still fail, since the fix of %s undoes this one.", fix.Rival))
	case len(fix.Spared) == 0 && changesFiles && len(c.Step.Edits) == 0 && !slices.Contains(c.Step.Accept, sid.ScriptDamages):
		c.Hold(sid.FixWillNotPass.Findingf("The script would change files, and the rule would still fail.").
			WithWayOut(hazard.WayOutOfScript(c.Step.Accept)))
		b.out.Basis.Diverge() // the rehearsal went on with its changes
	case len(fix.Spared) == 0:
		c.Raise(sid.FixWillNotPass.Findingf("The rule will still fail after its fix."))
	case changesFiles:
		c.Raise(left)
	case len(unwaived) > 0:
		c.Hold(left)
	default:
		c.Action, c.Step, c.Waiver = plan.Waive, nil, b.describeItemWaivers(rule)
	}
}

func (b *builder) describeItemWaivers(rule *config.Rule) string {
	var texts []string
	for _, w := range rule.ItemWaivers {
		if !b.expired(w.Expires) {
			texts = append(texts, strings.Join(w.Items, ", ")+": "+describeWaiver(w))
		}
	}
	return strings.Join(texts, " ")
}
