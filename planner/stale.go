package planner

import (
	"maps"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Present is a host as it is when a plan is about to be applied.
type Present struct {
	Facts state.Facts
	// Verdicts has the rules that the apply is about, which may be fewer than the plan's.
	Verdicts state.Verdicts
	// Files hashes the paths of the plan's Basis.
	Files map[string]scap.Digest
	// Resumed says that the host's journal has changes made under this very plan.
	Resumed bool
	// Ours has the paths that are as those changes left them.
	Ours map[string]bool
}

func stale(format string, args ...any) error {
	return sid.PlanStale.Findingf(format, args...).WithWayOut("Run remedy plan again.")
}

// checkSecrets refuses a plan whose sensitive variables Reveal cannot fill in, since another version of remedy wrote
// the script. It would run with their references in place of their values.
func (p *Planner) checkSecrets(planned *plan.Host, host *config.Host) error {
	for _, c := range planned.Changes {
		if rule := host.Rule(c.Rule); rule != nil && c.Runs() {
			if f := p.fix(rule); f.step != nil && f.script != f.step.Script && f.step.Script != c.Step.Script {
				return stale("the fix of %s uses a sensitive value, and is no longer the planned one", c.Rule)
			}
		}
	}
	return nil
}

// CheckRecovered refuses a plan that was made while a run's unconfirmed fixes, undone since, made rules pass.
func CheckRecovered(before, after state.Verdicts) error {
	var lost []scap.RuleID
	for _, rule := range slices.Sorted(maps.Keys(after)) {
		if after[rule] == scap.Fail && before[rule] != scap.Fail {
			lost = append(lost, rule)
		}
	}
	if len(lost) > 0 {
		return stale("the plan rests on unconfirmed fixes that have now been undone, for %s", listRules(lost))
	}
	return nil
}

// CheckFresh refuses a plan if the host is not the one, or not as it was, when the plan was made.
func CheckFresh(planned *plan.Host, now Present) error {
	if !planned.Basis.Describes(now.Facts) {
		return stale("the plan was made for another machine, called %q", planned.Basis.Hostname)
	}
	var moved []scap.RuleID
	for _, c := range planned.Changes {
		verdict, selected := now.Verdicts[c.Rule]
		if selected && c.Runs() && !c.Verdict.Undecided() && (c.Verdict == scap.Fail) != (verdict == scap.Fail) {
			moved = append(moved, c.Rule)
		}
	}
	if len(moved) > 0 && !now.Resumed {
		return stale("since the plan was made, the verdict has changed for %s", listRules(moved))
	}
	for _, file := range planned.Basis.Files {
		if now.Files[file.Path] != file.Digest && !now.Ours[file.Path] {
			return stale("%s has changed since it was rehearsed", file.Path)
		}
	}
	return nil
}
