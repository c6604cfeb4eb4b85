package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"remedy/config/scap"
)

const defaultCheckTimeout = time.Minute

// ruleSetKey is the same for hosts that are alike.
type ruleSetKey struct {
	profile *Profile
	clauses string // a byte for each, 1 where it applies
}

func (book *rulebook) ruleSet(h *Host) *RuleSet {
	applies := make([]byte, len(book.clauses))
	for i, c := range book.clauses {
		if c.part.covers(h) {
			applies[i], c.applied = 1, true
		}
	}
	key := ruleSetKey{h.Profile, string(applies)}
	if book.sets[key] == nil {
		book.sets[key] = (&setBuilder{rulebook: book, host: h}).build()
	}
	return book.sets[key]
}

// setBuilder makes the RuleSet for one host, and so for all that are like it.
type setBuilder struct {
	*rulebook
	host   *Host
	set    *RuleSet
	blocks map[*Rule]*ruleBlock
}

func (b *setBuilder) build() *RuleSet {
	profile := b.host.Profile
	b.set = &RuleSet{
		byID:  make(map[scap.RuleID]*Rule, len(profile.Policy.Rules)),
		names: ruleNames{content: []*scap.Datastream{profile.Datastream.Content}, policy: profile.Policy},
	}
	b.blocks = map[*Rule]*ruleBlock{}
	for _, content := range profile.Policy.Rules {
		b.insert(&Rule{
			ID: content.ID, Title: content.Title, Severity: content.Severity, STIGIDs: content.STIGIDs,
			Content: content, CheckDigest: content.CheckDigest, Reboot: b.reboots.classOf(content),
		}).setFix(newText(content.Fix, profile.revealed.Rule(content.ID).Fix), FixDatastream)
	}
	b.addSiteRules()
	b.chooseUpdates()
	b.applyRuleBlocks()
	b.order()
	b.applyFamilies()
	b.applyWaivers()
	b.applyAttests()
	for _, c := range b.clauses {
		// A block about a rule that is yet to be adopted is no mistake.
		c.used = c.used || c.part.covers(b.host) && b.set.defers(c.name())
	}
	set := b.set
	set.digest = digestRules(profile, set)
	set.checks = sync.OnceValue(func() *scap.Checks { return withSiteChecks(profile.revealed.Checks(), set.names.site) })
	return set
}

func (r *Rule) setFix(fix Text, source FixSource) {
	r.Fix, r.FixSource = fix, source
	if strings.TrimSpace(fix.Reveal()) == "" {
		r.Fix, r.FixSource = Text{}, FixNone
	}
}

func (b *setBuilder) insert(rule *Rule) *Rule {
	rule.Profile = b.host.Profile
	b.set.Rules, b.set.byID[rule.ID] = append(b.set.Rules, rule), rule
	return rule
}

// selected returns the rules of the set that the name matches.
func (b *setBuilder) selected(name string) []*Rule {
	var rules []*Rule
	for _, id := range b.set.names.match(name) {
		if rule := b.set.byID[id]; rule != nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (b *setBuilder) addSiteRules() {
	for _, r := range b.rules {
		if r.site && r.part.covers(b.host) && b.set.byID[r.ID] == nil {
			rule := r.Rule
			if commands := b.host.Profile.Policy.PlatformCommands(); commands != "" {
				rule.CheckDigest = scap.DigestOf(string(rule.CheckDigest), string(commands))
			}
			b.insert(&rule).setFix(r.Fix, FixSite)
			b.set.names.site = append(b.set.names.site, &rule)
		}
	}
}

func (b *setBuilder) applyRuleBlocks() {
	for _, r := range b.rules {
		if !r.part.covers(b.host) {
			continue
		}
		for _, rule := range b.selected(r.name()) {
			if first := b.blocks[rule]; first != nil {
				b.overlap(first.block, r.block, b.host, "the rule "+strconv.Quote(string(rule.ID)))
			}
			b.blocks[rule], r.used = r, true
			rule.Timeout, rule.Accept = r.Timeout, r.Accept
			if r.hasFix {
				rule.setFix(r.Fix, FixSite)
			}
			rule.After = b.predecessors(rule, r.after)
		}
	}
}

func (b *setBuilder) applyFamilies() {
	var families []*Family
	named := map[string]*block{}
	for _, f := range b.families {
		if !f.part.covers(b.host) {
			continue
		}
		if first := named[f.Name]; first != nil {
			b.overlap(first, f.block, b.host, "the family "+strconv.Quote(f.Name))
			continue
		}
		family := f.Family
		named[f.Name], families = f.block, append(families, &family)
		for _, name := range f.rules {
			for _, rule := range b.selected(name.text) {
				if rule.Family != nil && rule.Family != &family {
					b.fail(name.at, "Rule in two families", "%q is already in the family %q, at %s.", rule.ID, rule.Family.Name, line(named[rule.Family.Name].DefRange))
				}
				rule.Family = &family
			}
		}
	}
	for _, rule := range b.set.Rules {
		if rule.Family != nil {
			rule.Family.Rules = append(rule.Family.Rules, rule.ID)
		}
	}
	b.set.Families = slices.DeleteFunc(b.withUpdates(families), func(f *Family) bool { return len(f.Rules) == 0 })
	b.checkFamilyOrder()
}

func (b *setBuilder) applyAttests() {
	attested := map[string]*block{}
	claim := func(a *attestBlock, subject string) {
		if first := attested[subject]; first != nil {
			b.overlap(first, a.block, b.host, "the rule "+strconv.Quote(subject))
		}
		attested[subject], a.used = a.block, true
	}
	for _, a := range b.attests {
		if !a.part.covers(b.host) {
			continue
		}
		rules := b.selected(a.Name)
		for _, rule := range rules {
			claim(a, string(rule.ID))
			rule.Attest = &a.Attest
		}
		if len(rules) == 0 && disaID.MatchString(a.Name) {
			claim(a, strings.ToUpper(a.Name))
			b.set.Attests = append(b.set.Attests, &a.Attest)
		}
	}
}

func withSiteChecks(content *scap.Checks, site []*Rule) *scap.Checks {
	if len(site) == 0 {
		return content
	}
	checks := *content
	checks.Rules = slices.Clone(content.Rules)
	for _, rule := range site {
		check := scap.RuleCheck{ID: rule.ID, Role: scap.RoleFull, Pinned: rule.Updates}
		if !rule.Updates {
			check.Check.Shell = &scap.ShellCheck{Command: rule.Check.Reveal(), Timeout: cmp.Or(rule.Timeout, defaultCheckTimeout)}
		}
		checks.Rules = append(checks.Rules, check)
	}
	return &checks
}
