package planner

import (
	"cmp"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/fixes"
	"remedy/planner/hazard"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// builder plans one host.
type builder struct {
	*Planner
	target  Target
	scanned *state.Host
	out     *plan.Host

	results   map[scap.RuleID]*state.Result
	rehearsal *state.Rehearsal // nil where there was no sandbox
	rehearsed map[scap.RuleID]*state.RehearsedFix
	// rescan lists the rules on which the state has nothing to say.
	rescan []scap.RuleID
	// exact says that the rehearsal covers every fix that is sure to run, and so names all the conditional ones.
	exact bool
}

func newBuilder(p *Planner, target Target, scanned *state.Host, out *plan.Host) *builder {
	b := &builder{Planner: p, target: target, scanned: scanned, out: out, results: make(map[scap.RuleID]*state.Result, len(scanned.Results))}
	for _, result := range scanned.Results {
		if rule := target.Rule(result.Rule); rule != nil && (result.Check == "" || result.Check == rule.CheckDigest.Short()) {
			b.results[result.Rule] = result
		}
	}
	if r := scanned.Rehearsal; r != nil && r.Unavailable == "" {
		b.rehearsal, b.rehearsed = r, make(map[scap.RuleID]*state.RehearsedFix, len(r.Fixes))
		for _, fix := range r.Fixes {
			b.rehearsed[fix.Rule] = fix
		}
		out.Rehearsed, out.Basis.Files, out.Basis.Expected = true, r.Before, r.After
		b.exact = !slices.ContainsFunc(target.Selected, b.escapesRehearsal)
	}
	return b
}

var noResult = &state.Result{}

// result is empty for a rule on which the state has nothing to say.
func (b *builder) result(rule *config.Rule) *state.Result {
	return cmp.Or(b.results[rule.ID], noResult)
}

// escapesRehearsal reports whether the rule's fix will or may run in a way that was not rehearsed.
func (b *builder) escapesRehearsal(rule *config.Rule) bool {
	if b.fix(rule).step == nil || b.Waived(rule) || !rehearsable(b.fix(rule).step) {
		return false
	}
	result, known := b.result(rule), b.results[rule.ID] != nil
	if !b.target.approves(rule, b.fix(rule).step, result.Result == scap.Fail) {
		return false
	}
	return !known || !b.covers(rule) && (result.Result == scap.Fail || b.rehearsed[rule.ID] != nil)
}

func (b *builder) covers(rule *config.Rule) bool {
	return b.rehearsal != nil && b.rehearsal.Offered[rule.ID] == b.fix(rule).digest
}

func (b *builder) changes() {
	for _, rule := range b.target.Selected {
		result, known := b.results[rule.ID]
		c := plan.Change{Rule: rule.ID, Verdict: cmp.Or(b.result(rule).Result, scap.Unknown), Title: rule.Title, Severity: rule.Severity, STIGIDs: rule.STIGIDs}
		if rule.SID != 0 {
			c.SIDs = []sid.SID{rule.SID}
		}
		if known {
			b.decide(rule, result, &c)
		} else {
			b.decideBlind(rule, &c)
		}
		if c.Verdict.Met() {
			b.out.Met++
		}
		if c.Action != "" {
			b.out.Changes = append(b.out.Changes, new(c))
		}
	}
	// Conditional fixes are a precaution against what other fixes do.
	if !b.out.HasWork() {
		b.out.Changes = slices.DeleteFunc(b.out.Changes, func(c *plan.Change) bool { return c.Action == plan.Conditional })
	}
}

// decideBlind plans a rule for which the state has no verdict that still holds.
func (b *builder) decideBlind(rule *config.Rule, c *plan.Change) {
	b.rescan = append(b.rescan, rule.ID)
	c.Raise(sid.RescanNeeded.Findingf("The state has no verdict for the rule as it is now configured: rescan to learn whether it fails."))
	switch step := b.fix(rule).step; {
	case b.Waived(rule):
		c.Action, c.Waiver = plan.Waive, describeWaiver(rule.Waiver)
	case step == nil:
		c.Action = plan.Manual
	default:
		c.Action, c.Step = plan.Conditional, step
	}
}

func (b *builder) decide(rule *config.Rule, result *state.Result, c *plan.Change) {
	open := result.Result == scap.Fail || result.Result.Undecided()
	if result.Result == scap.Fail {
		c.Criteria = result.Criteria
	}
	switch {
	case b.Waived(rule):
		if open {
			c.Action, c.Waiver = plan.Waive, describeWaiver(rule.Waiver)
		}
		return
	case result.Result.Undecided():
		b.decideUnjudged(rule, result, c)
	case result.Result == scap.Fail || result.Result.Met():
		b.decideJudged(rule, c)
	}
	if rule.Waiver != nil && (open || c.Action != "") {
		c.Raise(sid.WaiverExpired.Findingf("The waiver expired on %s, and no longer applies: %s", rule.Waiver.Expires, rule.Waiver.Reason))
	}
}

func (b *builder) decideUnjudged(rule *config.Rule, result *state.Result, c *plan.Change) {
	c.Action = plan.Manual
	switch attest := rule.Attest; {
	case attest == nil:
	case b.expired(attest.Expires):
		c.Raise(sid.AttestExpired.Findingf("The attestation by %s expired on %s.", attest.By, attest.Expires))
	case attest.Status.Met():
		c.Action, c.Verdict = "", attest.Status
		return
	default:
		c.Verdict = attest.Status
		c.Raise(sid.FixMissing.Findingf("%s attests that the rule fails: %s", attest.By, attest.Evidence))
		return
	}
	if result.Result == scap.NotChecked {
		c.Raise(sid.RuleNotChecked.Findingf("Not checked: %s", cmp.Or(result.Reason, "the rule has no automatic check")))
	} else {
		c.Raise(sid.RuleCheckFailed.Findingf("Could not be checked: %s", cmp.Or(result.Reason, "the scanner gave no reason")))
	}
}

func (b *builder) decideJudged(rule *config.Rule, c *plan.Change) {
	f, fails := b.fix(rule), c.Verdict == scap.Fail
	owed := !b.target.NoReboot && slices.Contains(b.scanned.Facts.RebootOwed, rule.ID)
	switch {
	case f.step == nil:
		if fails || b.madeToFail(rule) {
			c.Action = plan.Manual
			c.Raise(fixes.Suggest(rule.ID, f.missing, b.rehearsal))
		}
		return
	case !b.target.approves(rule, f.step, fails || owed):
		if fails || owed || b.madeToFail(rule) {
			c.Step = f.step
			b.holdUnapproved(c)
		}
		return
	case fails || owed:
		c.Action = plan.Fix
	case rule.Installs():
		return
	case !b.exact || b.rehearsed[rule.ID] != nil || b.rehearsal.Offered[rule.ID] == "" || slices.Contains(b.rehearsal.Unforeseen, rule.ID):
		c.Action = plan.Conditional
	case b.target.IsImage() && b.result(rule).Unbooted: // no rehearsal can tell whether it begins to fail
		c.Action = plan.Conditional
	default:
		return
	}
	c.Step = f.step
	if owed {
		c.Raise(sid.RebootOwed.Findingf("The fix was applied during this boot, and takes effect at the next."))
	}
	if b.target.IsImage() && c.Step.Last {
		c.Raise(sid.FirstBoot.Findingf("The fix does not run in an image, since it would record the state of the builder."))
	}
	b.addRehearsal(rule, c)
	if b.target.Approved != nil {
		c.Step = c.Step.Holding(b.target.Approved.Change(rule.ID).Step.Held)
	}
}

// madeToFail reports whether a rehearsed fix breaks the rule, or makes it applicable.
func (b *builder) madeToFail(rule *config.Rule) bool {
	return b.exact && slices.Contains(b.rehearsal.AlsoFails, rule.ID)
}

// metByOthers turns into fixes the manual rules that other fixes met in the rehearsal. It must follow all holds.
func (b *builder) metByOthers() {
	if !b.exact || b.target.Narrowed() || !plan.Count(*b.out).Work() {
		return
	}
	for i := range b.out.Changes {
		if c := b.out.Changes[i]; c.Action == plan.Manual && slices.Contains(b.rehearsal.AlsoMet, c.Rule) {
			c.Action, c.Rehearsal = plan.Fix, &state.RehearsedFix{Rule: c.Rule, Prediction: state.WillPass}
			c.SIDs = slices.DeleteFunc(c.SIDs, func(s sid.SID) bool {
				return slices.ContainsFunc(c.Findings, func(f sid.Finding) bool { return f.SID == s })
			})
			c.Findings = nil
		}
	}
}

func (b *builder) addRehearsal(rule *config.Rule, c *plan.Change) {
	if !b.covers(rule) {
		if b.rehearsal != nil && c.Verdict == scap.Fail && rehearsable(c.Step) {
			c.Raise(sid.NotRehearsed.Findingf("The state's rehearsal does not cover this fix, so its script is shown."))
		}
		return
	}
	c.Rehearsal = b.rehearsed[rule.ID]
	if c.Rehearsal == nil {
		return
	}
	for _, harm := range c.Rehearsal.Harms {
		if finding, hold := judge(c, harm); hold {
			c.Hold(finding)
		} else {
			c.Raise(finding)
		}
	}
	if c.Action == plan.Hold {
		return
	}
	for _, use := range c.Rehearsal.Adapted {
		c.Raise(sid.FixAdapted.Findingf("%s", use.Loses))
	}
	if len(c.Rehearsal.HeldItems) > 0 {
		c.Step = c.Step.Holding(c.Rehearsal.HeldItems)
		for _, finding := range hazard.HeldItems(rule.ID, c.Rehearsal, c.Step.Accept) {
			c.Raise(finding)
		}
	} else if c.Rehearsal.Prediction == state.WillFail && !b.result(rule).Unbooted {
		b.stillFails(rule, c)
	}
}

// dependencies holds each fix that must come after a held one. Changes are in order, so one pass finds all.
func (b *builder) dependencies() {
	held := map[scap.RuleID]*plan.Change{}
	for i := range b.out.Changes {
		c := b.out.Changes[i]
		if c.Runs() {
			b.holdAfter(c, held)
		}
		if c.Action == plan.Hold {
			held[c.Rule] = c
		}
	}
}

func (b *builder) holdAfter(c *plan.Change, held map[scap.RuleID]*plan.Change) {
	for _, first := range c.Step.After {
		switch blocker := held[first]; {
		case blocker == nil:
		case refused(blocker):
			c.Hold(sid.StepNotApproved.Findingf("The fix must come after %s, which is not approved.", first))
			b.out.Basis.Diverge() // it was rehearsed, and now does not run
		default:
			c.Hold(sid.DependencyHeld.Findingf("The fix must come after %s, which is held.", first))
		}
	}
}

// remarks ends the plan, and adds the findings about the host as a whole.
func (b *builder) remarks() {
	b.metByOthers()
	findings := slices.Concat(b.scanned.Findings, b.untriedBoot())
	if r := b.scanned.Rehearsal; r != nil && r.Unavailable != "" {
		unavailable := sid.RehearsalUnavailable.Findingf("Not rehearsed, so nothing is held for harm, and scripts stand for diffs: %s", r.Unavailable)
		findings = append(findings, unavailable.WithWayOut("Apply changes this host only with --no-rehearse."))
	}
	if b.rehearsal != nil {
		for _, untried := range b.rehearsal.Untried {
			findings = append(findings, sid.NotRehearsed.Findingf("Not rehearsed: %s", untried))
		}
	}
	if len(b.rescan) > 0 {
		findings = append(findings, sid.RescanNeeded.Findingf("The configuration has moved since the scan, for %s.", listRules(b.rescan)).
			WithWayOut("To know their verdicts, rescan with remedy scan --out."))
	}
	if left := b.leftOut(); len(left) > 0 {
		findings = append(findings, sid.NotRehearsed.Findingf("The rehearsal also ran %s, which this plan leaves out, so diffs of the same files may differ.", listRules(left)))
		b.out.Basis.Diverge()
	}
	b.out.Findings, b.out.Affected = findings, affected(b.out.Changes)
}

func (b *builder) leftOut() (left []scap.RuleID) {
	if b.rehearsal == nil {
		return nil
	}
	shown := map[*state.RehearsedFix]bool{}
	for _, c := range b.out.Changes {
		shown[c.Rehearsal] = true
	}
	for _, fix := range b.rehearsal.Fixes {
		if !shown[fix] {
			left = append(left, fix.Rule)
		}
	}
	return left
}

func describeWaiver(w *config.Waiver) string {
	text := w.Reason
	if w.Approver != "" {
		text += " Approved by " + w.Approver + "."
	}
	if w.Expires != "" {
		text += " Expires " + string(w.Expires) + "."
	}
	return text
}
