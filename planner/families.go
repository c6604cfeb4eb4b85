package planner

import (
	"fmt"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

// families defers each fix that needs a reboot to its family, and holds those that have none that may reboot.
func (b *builder) families() {
	for i := range b.out.Changes {
		c := b.out.Changes[i]
		c.Boot = c.Runs() && b.bearsOnBoot(c)
	}
	if !b.target.NoReboot {
		b.rebootForUpdates()
	}
	members := map[*config.Family][]*plan.Change{}
	for i := range b.out.Changes {
		c := b.out.Changes[i]
		// Updates go a family at a time, with or without reboots.
		if !c.Runs() || b.target.NoReboot && c.Step.Update() == nil {
			continue
		}
		switch rule := b.target.Rule(c.Rule); {
		case rule.Family != nil:
			c.Family = rule.Family.Name
			members[rule.Family] = append(members[rule.Family], c)
		case rule.Reboot != nil:
			withholdReboot(c, uncovered(rule))
		}
	}
	for _, family := range b.target.Families {
		b.family(family, members[family])
	}
	b.protectBoot()
	if len(b.out.Families) > 0 {
		b.out.NoSnapshot, b.out.Watchdog = b.scanned.Facts.NoSnapshot, b.scanned.Facts.Boot.Watchdog
	}
}

func (b *builder) family(family *config.Family, members []*plan.Change) {
	heldWhole := slices.ContainsFunc(members, func(c *plan.Change) bool { return foreseen(c) && b.risksBoot(family, c) })
	var rules []scap.RuleID
	for _, c := range members {
		if heldWhole || b.risksBoot(family, c) {
			withholdReboot(c, sid.BootChangeNoSnapshot.
				Findingf("Family %q changes how the host boots, and a checkpoint cannot bring back a host that does not boot.%s",
					family.Name, b.whyNoWayBack(family)).
				WithWayOut(fmt.Sprintf("Give the host a libvirt, qemu or command snapshot, or add accept = [%d] to the family.", sid.BootChangeNoSnapshot)))
			continue
		}
		if c.Action == plan.Fix && b.reboots(c) {
			c.Action = plan.Defer
		}
		rules = append(rules, c.Rule)
	}
	if len(rules) > 0 {
		planned := plannedFamily(family, rules)
		planned.Trial = b.hasTrial(family) && slices.ContainsFunc(members, b.reboots)
		b.out.Families = append(b.out.Families, planned)
	}
}

// reboots reports whether a member of a family needs its reboot.
func (b *builder) reboots(c *plan.Change) bool { return !b.target.NoReboot && !c.IsLiveUpdate() }

func plannedFamily(family *config.Family, rules []scap.RuleID) plan.Family {
	return plan.Family{
		Name: family.Name, Rules: rules, Wait: plan.Duration(family.Wait), Verify: family.Verify.Shown(),
		RollbackStillFailing: family.OnStillFailing == config.Rollback, StopOnFailure: family.OnFailure == config.Stop,
	}
}

// foreseen reports whether the fix is known to be needed, as against kept in reserve.
func foreseen(c *plan.Change) bool {
	return c.Action == plan.Fix || c.Rehearsal != nil && len(c.Rehearsal.Files) > 0
}

func withholdReboot(c *plan.Change, reason sid.Finding) {
	if foreseen(c) {
		c.Hold(reason)
	}
	c.NoRebootOnly = true
}

// risksBoot reports whether the fix could leave a host that does not boot, with no way back.
func (b *builder) risksBoot(family *config.Family, c *plan.Change) bool {
	return c.Boot && b.reboots(c) && !b.hasTrial(family) && !b.hasSnapshot() && !slices.Contains(c.Step.Accept, sid.BootChangeNoSnapshot)
}

func uncovered(rule *config.Rule) sid.Finding {
	class := rule.Reboot
	block := fmt.Sprintf("family %q {\n  rules = [%q]\n  wait  = %q\n}", class.Family, rule.ID, plan.Duration(class.Wait))
	return sid.RebootRuleUncovered.Findingf("The rule needs a reboot, and no family covers it.").
		WithWayOut("Plan with --no-reboot, or add it to a family:\n" + block)
}
