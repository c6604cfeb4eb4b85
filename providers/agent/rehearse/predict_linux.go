package rehearse

import (
	"context"
	"maps"
	"slices"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
)

// predict lists the fixes that ran, then those of failing rules that other fixes met.
func (r *rehearsal) predict(result converge.Result, unsure map[scap.RuleID]bool) []*state.RehearsedFix {
	var fixes []*state.RehearsedFix
	for _, outcome := range result.Outcomes {
		f, verdict := r.fixes[outcome.Rule], result.Verdicts[outcome.Rule]
		if outcome.Vetoed {
			verdict = outcome.Verdict
		}
		// A fix that failed here may only have lacked a network, a daemon or a writable directory.
		conclusive := !f.guessed && outcome.ExitCode == 0 && !outcome.TimedOut && len(r.box.ReadOnly()) == 0
		switch {
		case verdict.Met() && !unsure[f.Rule]:
			f.Prediction = state.WillPass
		case verdict == scap.Fail && (conclusive || outcome.Rival != "" || len(outcome.Spared) > 0):
			f.Prediction = state.WillFail
		default:
			f.Prediction = state.AfterApply
		}
		if f.Prediction != state.WillPass {
			f.Rival, f.Spared = outcome.Rival, outcome.Spared
			f.Output = r.redactor.Output(outcome.Output)
		}
		fixes = append(fixes, &f.RehearsedFix)
	}
	for _, step := range r.Steps {
		if rule := step.Rule; r.fixes[rule] == nil && r.Verdicts[rule] == scap.Fail && result.Verdicts[rule].Met() {
			met := &state.RehearsedFix{Rule: rule, Prediction: state.WillPass}
			if unsure[rule] {
				met.Prediction = state.AfterApply
			}
			fixes = append(fixes, met)
		}
	}
	return fixes
}

// unforeseen lists the rules whose fixes apply may have to run, although the sandbox did not.
func (r *rehearsal) unforeseen(unsure map[scap.RuleID]bool) (rules []scap.RuleID) {
	var logs map[scap.RuleID]bool
	if slices.ContainsFunc(r.timeline.runs, func(run keptRun) bool { return hasEffect(run.changes, state.UnitEffect) }) {
		logs = logRules(r.Checks)
	}
	for _, step := range r.Steps {
		// Where a tree was read-only, fixes did not do what they will, and any rule may follow.
		if rule := step.Rule; r.fixes[rule] == nil && (r.misjudged[rule] || unsure[rule] || logs[rule] || len(r.box.ReadOnly()) > 0) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// restingOnStarts finds the rules that are met only if the units that were started would really start.
func (r *rehearsal) restingOnStarts(ctx context.Context, final state.Verdicts) (unsure map[scap.RuleID]bool, err error) {
	moved := slices.DeleteFunc(slices.Sorted(maps.Keys(final)), func(rule scap.RuleID) bool {
		return !final[rule].Met() || final[rule] == r.Verdicts[rule] && r.fixes[rule] == nil
	})
	unsure = map[scap.RuleID]bool{}
	r.box.Doubting(func() {
		var verdicts state.Verdicts
		verdicts, err = r.scan(ctx, moved)
		for rule, verdict := range verdicts {
			unsure[rule] = !verdict.Met()
		}
	})
	return unsure, err
}

// blame names, for each rule that began to fail, the fix that made it so. It leaves the sandbox at some
// point of its past.
func (r *rehearsal) blame(ctx context.Context) error {
	return r.timeline.search(ctx, r.scan, func(culprit, rule scap.RuleID, was scap.Verdict) {
		f := r.fixes[culprit]
		list := &f.Breaks
		if was == scap.NotApplicable {
			list = &f.Enables
		}
		if !slices.Contains(*list, rule) {
			*list = append(*list, rule)
		}
	})
}
