package planner

import (
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

func runsCommand(rule *config.Rule) bool {
	return rule.Content == nil || rule.Content.RunsCommand
}

// checks notes the commands that the plan's verdicts come from, and holds the rules that were not let to run theirs.
// It comes first, so that the fixes which must follow those rules are held too.
func (b *builder) checks() {
	digests := map[scap.RuleID]scap.Digest{}
	for _, rule := range b.target.Selected {
		if runsCommand(rule) {
			digests[rule.ID] = rule.CheckDigest
		}
	}
	if len(digests) > 0 {
		b.out.Basis.Checks = digests
	}
	for _, rule := range b.target.Unapproved {
		c := plan.Change{Rule: rule.ID, Verdict: scap.NotChecked, Title: rule.Title, Severity: rule.Severity, STIGIDs: rule.STIGIDs}
		c.Hold(sid.StepNotApproved.Findingf("The approved plan was not made with this rule's check, so the check was not run."))
		b.out.Changes = append(b.out.Changes, &c)
	}
}
