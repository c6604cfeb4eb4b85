package planner

import (
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/fixes"
	"remedy/planner/sid"
	"remedy/planner/state"
	"slices"
)

// Wants says, as edits, what each rule asks of a host, so that a scan can tell whether that is in effect. A rule wants
// the same whoever wrote its fix.
func (p *Planner) Wants(rules []*config.Rule) map[scap.RuleID][]edit.Edit {
	wants := map[scap.RuleID][]edit.Edit{}
	for _, rule := range rules {
		var edits []edit.Edit
		if rule.Content != nil && rule.FixSource == config.FixSite {
			described := libraryRule(rule, config.Text.Shown)
			described.Script = rule.Content.Fix
			edits = fixes.For(described).Edits
		} else if step := p.fix(rule).step; step != nil {
			edits = step.Edits
		}
		if len(edits) > 0 {
			wants[rule.ID] = edits
		}
	}
	return wants
}

// beyondFix reports whether the rule is not in effect, and its fix is not known to change that.
func (p *Planner) beyondFix(rule *config.Rule, result *state.Result) bool {
	if result.InEffect == nil || *result.InEffect {
		return false
	}
	step := p.fix(rule).step
	return result.Needs != state.NeedsFix || step == nil || len(step.Edits) == 0
}

// ineffectiveAsFailing returns the host as it is planned for: a rule that is not in effect fails, with the reason as its evidence.
func (p *Planner) ineffectiveAsFailing(scanned *state.Host) *state.Host {
	host := *scanned
	host.Results = slices.Clone(host.Results)
	for i, r := range host.Results {
		if r.Ineffective() {
			host.Results[i] = p.failing(r)
		}
	}
	return &host
}

// failing is worked out once for the hosts that share a result, so that they share their change too.
func (p *Planner) failing(r *state.Result) *state.Result {
	failing := *r
	failing.Result, failing.Criteria = scap.Fail, &state.Criterion{Truth: state.False, Comment: r.Reason}
	shared, _ := p.ineffective.LoadOrStore(r, &failing)
	return shared.(*state.Result)
}

// fix is the Planner's, but on this host a rule has none if that would change nothing.
func (b *builder) fix(rule *config.Rule) *fix {
	result := b.result(rule)
	if rule.Installs() && result != noResult && result.Needs != state.NeedsBoot {
		return b.fixOn(b.scanned, rule)
	}
	if b.beyondFix(rule, result) {
		return &fix{missing: sid.FixMissing.Findingf("The rule %s. Its fix would not change that.", result.Reason)}
	}
	return b.Planner.fix(rule)
}
