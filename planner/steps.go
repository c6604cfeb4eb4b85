package planner

import (
	"cmp"
	"slices"
	"time"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/fixes"
	"remedy/planner/plan"
	"remedy/planner/platform"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// DefaultFixTimeout limits a fix whose rule sets no timeout.
const DefaultFixTimeout = 10 * time.Minute

// fix is what can be done about a rule on any host: a step, or the reason why there is none.
type fix struct {
	step    *plan.Step
	digest  string
	missing sid.Finding
	// script is the step's script with sensitive variables in the clear.
	script string
}

func (p *Planner) fix(rule *config.Rule) *fix {
	if known, found := p.fixes.Load(rule); found {
		return known.(*fix)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	known, found := p.fixes.Load(rule)
	if !found {
		known = p.chooseFix(rule)
		p.fixes.Store(rule, known)
	}
	return known.(*fix)
}

// chooseFix takes the site's fix, else the library's, else the content's.
func (p *Planner) chooseFix(rule *config.Rule) *fix {
	shown := fixes.Fix{Script: rule.Fix.Shown(), Source: plan.FromSite}
	revealed := rule.Fix.Reveal()
	if rule.FixSource != config.FixSite && rule.Content != nil {
		// The choice rests on what is shown, so that a plan made without the secrets is the same.
		shown = fixes.For(libraryRule(rule, config.Text.Shown))
		if shown.Manual != nil {
			return &fix{missing: *shown.Manual}
		}
		revealed = ""
		if shown.Script != "" {
			revealed = fixes.For(libraryRule(rule, config.Text.Reveal)).Script
		}
	}
	if shown.Script == "" && len(shown.Edits) == 0 {
		reason := "The rule has no fix."
		if rule.Updates {
			reason = "Its fix is the updates that the host's repositories offer, which a plan lists."
		}
		if rule.Content != nil && rule.Content.NoFix != "" {
			reason = "The content's fix cannot be used: " + rule.Content.NoFix
		}
		return &fix{missing: sid.FixMissing.Findingf("%s", reason)}
	}
	step := &plan.Step{
		Rule:        rule.ID,
		Script:      shown.Script,
		Edits:       shown.Edits,
		Source:      shown.Source,
		After:       rule.After,
		Timeout:     plan.Duration(cmp.Or(rule.Timeout, DefaultFixTimeout)),
		Accept:      rule.Accept,
		NeedsReboot: rule.Family != nil || rule.Reboot != nil,
		Schedule:    shown.Schedule,
	}
	if rule.Family != nil {
		step.Accept = slices.Concat(rule.Accept, rule.Family.Accept)
	}
	for _, item := range rule.WaivedItems(p.today) {
		step.Except = append(step.Except, edit.Item(item))
	}
	if len(step.Except) > 0 && !step.HasItems() {
		return &fix{missing: sid.ItemsSpared.Findingf("A waiver leaves out %s, and the rule's fix cannot leave items out.", phrase.Some(step.Except, mostItemsNamed)).
			WithWayOut("Fix the rest by hand, or waive the whole rule.")}
	}
	return &fix{step: step, digest: step.Digest(), script: revealed}
}

// libraryRule describes a rule to the fix library, with text deciding how sensitive values read.
func libraryRule(rule *config.Rule, text func(config.Text) string) fixes.Rule {
	policy := rule.Profile.Policy
	described := fixes.Rule{
		ID: rule.ID, Script: text(rule.Fix), Uses: rule.Content.Values,
		Family: platform.OfContent(policy.Datastream.Platforms).Family(),
		Value:  func(id scap.ValueID) string { return text(rule.Profile.Value(id)) },
		Other: func(id scap.RuleID) (string, bool) {
			if other := policy.Rule(id); other != nil {
				return other.Fix, true
			}
			return "", false
		},
	}
	// An edit is stored in the plan as it runs, so it can hold no secret.
	if !slices.ContainsFunc(rule.Content.Values, func(id scap.ValueID) bool { return rule.Profile.Value(id).Sensitive() }) {
		described.Check = fixes.CheckOf(policy, rule.Content)
	}
	// A rule that borrows its fix goes by the name of the lender.
	if lenders := rule.Content.FixFrom; len(lenders) == 1 {
		described.ID = lenders[0]
	}
	return described
}

// Runnable returns the rule's step as it runs, with sensitive variables in the clear. It must not be stored.
// The result is nil if the rule has no fix.
func (p *Planner) Runnable(rule *config.Rule) *plan.Step { return p.fix(rule).runnable() }

func (f *fix) runnable() *plan.Step {
	if f.step == nil {
		return nil
	}
	step := *f.step
	step.Script = f.script
	return &step
}

// Reveal is Runnable for a step of a saved plan. The plan's own script runs, unless it is the configured one,
// whose sensitive variables are then filled in.
func (p *Planner) Reveal(host *config.Host, step *plan.Step) plan.Step {
	revealed := *step
	if rule := host.Rule(step.Rule); rule != nil {
		if f := p.fix(rule); f.step != nil && f.step.Script == step.Script {
			revealed.Script = f.script
		}
	}
	return revealed
}

// Candidates lists, as they run, the steps that a rehearsal must be offered, with the digests to record for them.
// There are none if no rule that has a fix fails. Those that wait for a reboot come last, as they do in an apply.
func (p *Planner) Candidates(target Target, scanned *state.Host) (steps []plan.Step, offered map[scap.RuleID]string) {
	results := target.Actionable(scanned.Results)
	verdicts, futile := state.VerdictsOf(results), map[scap.RuleID]bool{}
	for _, result := range results {
		if rule := target.Rule(result.Rule); rule != nil {
			futile[rule.ID] = p.beyondFix(rule, result)
		}
	}
	offered = map[scap.RuleID]string{}
	var deferred []plan.Step
	anyFails := false
	for _, rule := range target.Selected {
		f := p.fixOn(scanned, rule)
		step := f.runnable()
		if step == nil || !rehearsable(step) || futile[rule.ID] || p.Waived(rule) || !target.approves(rule, f.step, verdicts[rule.ID] == scap.Fail) {
			continue
		}
		anyFails = anyFails || verdicts[rule.ID] == scap.Fail
		offered[rule.ID] = f.digest
		if step.NeedsReboot || rule.Installs() {
			deferred = append(deferred, *step)
		} else {
			steps = append(steps, *step)
		}
	}
	if !anyFails {
		return nil, offered
	}
	return append(steps, deferred...), offered
}

// Waived reports whether a waiver that is still valid covers the rule.
func (p *Planner) Waived(rule *config.Rule) bool {
	return rule.Waiver != nil && !p.expired(rule.Waiver.Expires)
}

// Attested returns a person's verdict on the rule, or "" if none is valid.
func (p *Planner) Attested(rule *config.Rule) scap.Verdict {
	if rule.Attest == nil || p.expired(rule.Attest.Expires) {
		return ""
	}
	return rule.Attest.Status
}

func (p *Planner) expired(date config.Date) bool { return date != "" && date.Passed(p.today) }
