package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// updateTimeout limits the updates of one family, with the restarts.
const updateTimeout = 30 * time.Minute

// updateFix installs what a host was offered for the rule's family. owed says that an earlier run has installed some
// without their reboot.
func updateFix(rule *config.Rule, updates *state.Updates, owed bool) *fix {
	var pins []edit.Pin
	for _, update := range updates.Of(rule.Family.Name) {
		if update.Left == "" {
			pins = append(pins, update.Pin)
		}
	}
	if len(pins) == 0 && !owed {
		return &fix{missing: sid.UpdateLeft.Findingf("None of the family's updates can be installed.")}
	}
	family := updates.Family(rule.Family.Name)
	step := &plan.Step{
		Rule: rule.ID, Edits: []edit.Edit{{Update: &edit.Update{Pins: pins, Kernel: family.Kernel || len(pins) == 0}}}, Source: plan.FromBuiltin,
		Timeout: plan.Duration(updateTimeout), Accept: rule.Family.Accept, NeedsReboot: family.Reboot != "" || owed,
	}
	return &fix{step: step, digest: step.Digest()}
}

// fixOn is the rule's fix for one host.
func (p *Planner) fixOn(scanned *state.Host, rule *config.Rule) *fix {
	if !rule.Installs() || scanned.Updates == nil {
		return p.fix(rule)
	}
	return updateFix(rule, scanned.Updates, slices.Contains(scanned.Facts.RebootOwed, rule.ID))
}

// rehearsable is false for a kernel, which only a boot can try.
func rehearsable(step *plan.Step) bool { return step.Update() == nil || !step.Update().Kernel }

// markUpdates says what each family's updates do, and holds those that could not be taken back.
func (b *builder) markUpdates() {
	for i := range b.out.Changes {
		c := b.out.Changes[i]
		rule := b.target.Rule(c.Rule)
		if !b.target.JudgedByUpdates(rule) || b.scanned.Updates == nil || slices.Contains(b.rescan, c.Rule) {
			continue
		}
		c.Updates = &state.UpdateFamily{}
		if rule.Installs() {
			c.Updates = new(b.scanned.Updates.Family(rule.Family.Name))
		}
		if len(c.Updates.Migrates) == 0 || !c.Runs() {
			continue
		}
		migrates := sid.UpdateMigratesData.Findingf("The new %s converts its databases' files, and those are never rewound.", strings.Join(c.Updates.Migrates, " and "))
		if b.hasSnapshot() && !b.target.NoReboot || slices.Contains(c.Step.Accept, migrates.SID) {
			migrates.Detail += " If the family fails, the old server may not start on them."
			c.Raise(migrates)
			continue
		}
		c.Hold(migrates.WithWayOut(fmt.Sprintf("Give the host a snapshot of the machine. Or back the databases up, and put accept = [%d] in a family block named %q.",
			migrates.SID, rule.Family.Name)))
		b.out.Basis.Diverge()
	}
}

// rebootForUpdates has the updates that bear on the boot tried by a reboot of their own, if the run reboots anyway.
// A later family's undo could not reach them.
func (b *builder) rebootForUpdates() {
	if !slices.ContainsFunc(b.out.Changes, func(c *plan.Change) bool { return c.Action == plan.Fix && c.Runs() && c.Step.NeedsReboot }) {
		return
	}
	for i := range b.out.Changes {
		if c := b.out.Changes[i]; c.Boot && c.IsLiveUpdate() && (b.hasTrial(b.target.Rule(c.Rule).Family) || b.hasSnapshot()) {
			c.Step.NeedsReboot, c.Updates.Reboot = true, "it changes how the host boots, which a later reboot would else try unprotected"
		}
	}
}

// listUpdates must follow all holds.
func (b *builder) listUpdates() {
	if b.scanned.Updates == nil {
		return
	}
	for _, rule := range b.target.Selected {
		if _, known := b.results[rule.ID]; !rule.Installs() || !known {
			continue
		}
		for _, update := range b.scanned.Updates.Of(rule.Family.Name) {
			switch c := b.out.Change(rule.ID); {
			case update.Left != "":
			case c.Runs():
				b.out.Updates = append(b.out.Updates, update)
				continue
			case c.Action == plan.Waive:
				update.Left, update.Why = state.Waived, "its family's rule is waived"
			default:
				update.Left, update.Why = state.Held, "its family is held"
			}
			b.out.UpdatesLeft = append(b.out.UpdatesLeft, update)
		}
	}
	b.meetPatchesRule()
}

// meetPatchesRule says whether the updates together meet the rule that asks for them all.
func (b *builder) meetPatchesRule() {
	c := b.out.Change(config.PatchesRule)
	if c == nil || c.Updates == nil || c.Action != plan.Manual || c.Verdict != scap.Fail {
		return
	}
	waived := b.WaivedAdvisories(b.target)
	stays := b.target.Narrowed() || len(b.out.Updates) == 0 || len(b.scanned.Updates.Unknown) > 0 ||
		slices.ContainsFunc(b.out.UpdatesLeft, func(u state.Update) bool { return u.Security && u.Left != state.Waived }) ||
		slices.ContainsFunc(b.scanned.Advisories, func(a state.Advisory) bool { return a.Fix == state.FixReleased && !a.CoveredBy(waived) })
	c.SIDs, c.Findings = nil, nil
	if stays {
		c.Raise(sid.UpdateLeft.Findingf("The updates of this plan do not meet the rule: %s", b.results[c.Rule].Reason))
	} else {
		c.Action = plan.Fix
	}
}
