package planner

import (
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

// Within bounds the targets by an approved plan. It comes before any host is contacted, so that nothing
// unapproved is checked, rehearsed or planned.
func Within(targets []Target, approved *plan.Plan) []Target {
	bounded := make([]Target, len(targets))
	for i, target := range targets {
		h := approved.Host(target.Name)
		if refusal := refuseHost(h, target.Host); refusal != nil {
			target.Refusal = refusal
			bounded[i] = target
			continue
		}
		bounded[i] = Target{Host: target.Host, Approved: h, NoReboot: h.NoReboot}
		for _, rule := range target.Selected {
			if !runsCommand(rule) || h.Basis.Config == target.Digest || h.Basis.Checks[rule.ID] == rule.CheckDigest {
				bounded[i].Selected = append(bounded[i].Selected, rule)
			} else {
				bounded[i].Unapproved = append(bounded[i].Unapproved, rule)
			}
		}
	}
	return bounded
}

// approves reports whether the rule's step may run. due says that the rule needs it before any other fix has run,
// which the approval of a conditional fix does not cover.
func (t Target) approves(rule *config.Rule, step *plan.Step, due bool) bool {
	if t.Approved == nil {
		return true
	}
	c := t.Approved.Change(rule.ID)
	return c != nil && c.Runs() && c.Step.Same(step) && (c.Expected() || !due) && t.approvesFamily(rule, c.Family)
}

// approvesFamily reports whether the host would reboot for the rule in the approved way, if at all.
func (t Target) approvesFamily(rule *config.Rule, approvedName string) bool {
	family := rule.Family
	if family == nil || t.NoReboot && !rule.Installs() {
		return approvedName == "" || approvedName == config.BootFamilyName
	}
	was, now := t.Approved.Family(approvedName), plannedFamily(family, nil)
	return was != nil && was.Name == now.Name && was.Wait == now.Wait && was.Verify == now.Verify &&
		was.StopOnFailure == now.StopOnFailure && was.RollbackStillFailing == now.RollbackStillFailing
}

// holdUnapproved says why a fix that is needed does not run.
func (b *builder) holdUnapproved(c *plan.Change) {
	was := b.target.Approved.Change(c.Rule)
	switch {
	case was != nil && was.Action == plan.Hold:
		for _, reason := range was.Findings {
			c.Hold(reason)
		}
	case was != nil && was.Runs() && !was.Expected() && was.Step.Same(c.Step) && c.Verdict == scap.Fail:
		c.Hold(sid.StepNotApproved.Findingf("The approved plan has this fix only in case other fixes make the rule fail, and it fails already."))
	default:
		c.Hold(sid.StepNotApproved.Findingf("The approved plan does not hold this fix."))
	}
}

// refused reports whether the change has a fix that is held for want of approval.
func refused(c *plan.Change) bool {
	return c.Step != nil && slices.Contains(c.SIDs, sid.StepNotApproved)
}
