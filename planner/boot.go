package planner

import (
	"regexp"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/platform"
	"remedy/planner/sid"
	"remedy/planner/state"
)

var scriptWord = regexp.MustCompile(`[\w./-]+`)

// bearsOnBoot reports whether a fix could keep the host from booting. Where it was not rehearsed, that goes by its
// edits, or by the paths and programs that its script names.
func (b *builder) bearsOnBoot(c *plan.Change) bool {
	if class := b.target.Rule(c.Rule).Reboot; class != nil && class.ChangesBoot {
		return true
	}
	// Hosts share their steps and rehearsed fixes.
	key := shownFix{c.Step, c.Rehearsal}
	bears, known := b.boots.Load(key)
	if !known {
		bears = key.bearsOnBoot()
		b.boots.Store(key, bears)
	}
	return bears.(bool)
}

// shownFix is all that a plan knows of what a fix does.
type shownFix struct {
	Step      *plan.Step
	Rehearsal *state.RehearsedFix
}

func (c shownFix) bearsOnBoot() bool {
	if c.Rehearsal != nil && c.Rehearsal.ChangesBoot() {
		return true
	}
	if c.Rehearsal != nil && len(c.Rehearsal.Files) > 0 {
		return false
	}
	return slices.ContainsFunc(c.Step.Edits, edit.Edit.BearsOnBoot) ||
		slices.ContainsFunc(scriptWord.FindAllString(c.Step.Bash(), -1), func(word string) bool {
			return platform.Is(word, platform.DecidesBoot) || platform.BuildsBoot(word)
		})
}

// hasTrial reports whether the family would get a trial boot. One that leaves a failed host as it is cannot fall back.
func (b *builder) hasTrial(family *config.Family) bool {
	return b.scanned.Facts.Boot.Loader != "" && !b.target.NoTrialBoot && !b.target.Local && family.OnFailure != config.Stop
}

func (b *builder) hasSnapshot() bool {
	return b.target.Snapshot.Type != config.SnapshotFile && b.scanned.Facts.NoSnapshot == ""
}

// whyNoWayBack is for a family that has neither a trial boot nor a snapshot.
func (b *builder) whyNoWayBack(family *config.Family) string {
	why := b.scanned.Facts.Boot.NoTrial
	switch {
	case b.target.NoTrialBoot:
		why = "trial_boot is false"
	case family.OnFailure == config.Stop:
		why = `on_failure is "stop"`
	}
	if why == "" {
		return ""
	}
	return " There is no trial boot, since " + why + "."
}

// protectBoot deals with the fixes that bear on the next boot, and are in no family. No family's undo could reach
// them, so they get a family of their own, ahead of the others, or else run after the last reboot.
func (b *builder) protectBoot() {
	var loose []*plan.Change
	for i := range b.out.Changes {
		if c := b.out.Changes[i]; c.Runs() && c.Boot && c.Family == "" {
			loose = append(loose, c)
		}
	}
	family := b.target.BootFamily()
	if plan.Count(*b.out).Reboots > 0 && len(loose) > 0 && (b.hasTrial(family) || b.hasSnapshot()) {
		for _, c := range loose {
			c.Family = family.Name
		}
		others := b.out.Families
		b.out.Families = nil
		b.family(family, loose)
		b.out.Families = append(b.out.Families, others...)
	}
}

// untriedBoot tells of the fixes that bear on a boot which this run does not try.
func (b *builder) untriedBoot() []sid.Finding {
	var rules []scap.RuleID
	for i := range b.out.Changes {
		if c := b.out.Changes[i]; c.Runs() && c.Boot && (c.Family == "" || !b.reboots(c)) && foreseen(c) {
			rules = append(rules, c.Rule)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	return []sid.Finding{sid.BootUntried.Findingf("The next boot is untried, with the fixes of %s.", listRules(rules)).
		WithWayOut("To have it tried, put these rules in a family.")}
}
