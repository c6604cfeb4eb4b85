package config

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"remedy/config/scap"
	"remedy/planner/sid"
)

// DefaultWait is how long a family waits for its host, unless it says otherwise.
const DefaultWait = 3 * time.Minute

var (
	siteRuleID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+-]*$`)
	disaID     = regexp.MustCompile(`(?i)^(S?V-\d+|[A-Z0-9]{4}-[A-Z0-9]{2}-\d{6})$`)
)

// rulebook holds the blocks that say something about rules, each evaluated once.
type rulebook struct {
	*loader
	names    ruleNames // over every datastream and site rule
	rules    []*ruleBlock
	families []*familyBlock
	waivers  []*waiverBlock
	attests  []*attestBlock
	updates  []*updatesBlock
	clauses  []*clause // of all these kinds
	sets     map[ruleSetKey]*RuleSet
	reboots  rebootList
}

// clause is what those kinds of block have in common.
type clause struct {
	*block
	part    scope
	applied bool // to some host
	used    bool // by some selected rule
}

type ruleBlock struct {
	clause
	Rule   // what the block sets
	site   bool
	hasFix bool
	after  []item
}

type familyBlock struct {
	clause
	Family
	rules []item
}

type attestBlock struct {
	clause
	Attest
}

func (l *loader) readRulebook(f fleet, datastreams []*Datastream, byBlock map[*block]*Datastream) *rulebook {
	book := &rulebook{loader: l, sets: map[ruleSetKey]*RuleSet{}, reboots: readRebootList()}
	for _, ds := range datastreams {
		book.names.content = append(book.names.content, ds.Content)
	}
	book.readUpdates(f, byBlock)
	for a := range l.eachAboutRule(kindRule, "name") {
		r := book.readRule(a)
		book.enter(&r.clause, a, f)
		book.rules = append(book.rules, r)
	}
	for _, r := range book.rules {
		book.checkRuleBlock(r)
	}
	for _, b := range l.blocks[kindFamily] {
		a := b.evaluate()
		family := book.readFamily(a)
		book.enter(&family.clause, a, f)
		book.families = append(book.families, family)
	}
	for a := range l.eachAboutRule(kindWaiver, "rule") {
		waiver := book.readWaiver(a)
		book.enter(&waiver.clause, a, f)
		book.waivers = append(book.waivers, waiver)
	}
	for a := range l.eachAboutRule(kindAttest, "rule") {
		attest := book.readAttest(a)
		book.enter(&attest.clause, a, f)
		book.attests = append(book.attests, attest)
	}
	return book
}

func (book *rulebook) enter(c *clause, a args, f fleet) {
	*c = clause{block: a.block, part: a.part(f)}
	book.clauses = append(book.clauses, c)
}

// lookup reports a name in the block that no datastream and no site rule knows.
func (book *rulebook) lookup(in *block, name item) []scap.RuleID {
	ids := book.names.match(name.text)
	if _, isSeverity := scap.SeverityFloor(name.text); len(ids) == 0 && !isSeverity && in.module.mustExist() {
		book.fail(name.at, "Unknown rule", "No rule is named %q.%s", name.text, book.names.suggest(name.text))
	}
	return ids
}

func (book *rulebook) readRule(a args) *ruleBlock {
	r := &ruleBlock{
		Rule: Rule{Fix: a.text("fix"), Timeout: a.duration("timeout", 0), Accept: a.accept()},
		site: a.has("check") || a.has("sid"), hasFix: a.has("fix"), after: a.list("after"),
	}
	if !r.site {
		a.forbid(`is for a rule of the site's own, which has "sid" and "check"`, "title", "description", "severity", "stig_id")
		return r
	}
	r.ID, r.SID = scap.RuleID(a.name()), sid.SID(a.int("sid", int(sid.FirstSite), math.MaxInt32, 0))
	r.Title, r.Description, r.Check = cmp.Or(a.string("title"), a.name()), a.string("description"), a.text("check")
	r.Severity = choice(a, "severity", scap.SeverityMedium, scap.SeverityHigh, scap.SeverityLow, scap.SeverityInfo, scap.SeverityUnknown)
	if id := a.string("stig_id"); id != "" {
		r.STIGIDs = []string{strings.ToUpper(id)}
	}
	r.CheckDigest = scap.DigestOf("shell", r.Check.Shown())
	book.checkSiteRule(a, r)
	book.names.site = append(book.names.site, &r.Rule)
	return r
}

func (book *rulebook) checkSiteRule(a args, r *ruleBlock) {
	switch content := (ruleNames{content: book.names.content}); {
	case !siteRuleID.MatchString(a.name()):
		a.fail(a.nameRange(), "Invalid name", "A rule's name is made of letters, digits and the signs _ . + -.")
	case len(content.match(a.name())) > 0:
		a.fail(a.nameRange(), "Rule already exists", `A datastream has a rule named %q, whose "sid" and "check" cannot be changed. Give yours another name, and exclude that one in the profile.`, a.name())
	case slices.ContainsFunc(book.names.site, func(other *Rule) bool { return other.Updates && other.ID == r.ID }):
		a.fail(a.nameRange(), "Rule already exists", "The updates block has a rule named %q. Give yours another name.", a.name())
	case !a.has("sid"):
		a.fail(&a.DefRange, "Missing required argument", `A rule of the site's own needs a "sid", from %d up.`, sid.FirstSite)
	case a.known("check") && strings.TrimSpace(r.Check.Reveal()) == "":
		a.fail(a.at("check"), "Missing required argument", `A rule of the site's own needs a "check": a command that exits 0 to pass and 1 to fail.`)
	}
	for _, other := range book.rules {
		if r.SID != 0 && other.SID == r.SID && other.ID != r.ID {
			a.invalid("sid", "The rule %q already has the SID %d, at %s.", other.ID, r.SID, line(other.DefRange))
		}
	}
}

func (book *rulebook) checkRuleBlock(r *ruleBlock) {
	for _, name := range r.after {
		book.lookup(r.block, name)
	}
	if r.site {
		return
	}
	book.lookup(r.block, item{r.name(), r.nameRange()})
	if slices.ContainsFunc(book.names.site, func(rule *Rule) bool { return rule.Updates && string(rule.ID) == r.name() }) {
		book.fail(r.nameRange(), "Not a rule to change", `%q stands for a family of updates. Put "accept" and "wait" in a family block of that name.`, r.name())
	}
	for _, ds := range book.names.content {
		if ids := (ruleNames{content: []*scap.Datastream{ds}}).match(r.name()); len(ids) > 1 {
			book.ambiguous(r.nameRange(), r.name(), ids)
		}
	}
}

func (l *loader) ambiguous(at *hcl.Range, name string, ids []scap.RuleID) {
	const most = 8
	l.fail(at, "Ambiguous rule", "%q names %d rules, and this must be one. Use a short id, such as %s.", name, len(ids), quoteAll(ids[:min(len(ids), most)]))
}

// accept takes only built-in SIDs, since a mistyped one would silently accept nothing.
func (a args) accept() []sid.SID {
	sids := a.sids("accept")
	for _, s := range sids {
		if _, ok := sid.Lookup(s); !ok {
			a.invalid("accept", `remedy has no SID %d. "remedy sids" lists them.`, s)
		}
	}
	return sids
}

func (book *rulebook) readFamily(a args) *familyBlock {
	builtin := builtinFamily(a.name())
	f := &familyBlock{rules: a.list("rules"), Family: Family{
		Name: a.name(), Wait: a.duration("wait", builtin.Wait), Packages: a.patterns("packages"), Sources: builtin.Sources,
		Verify: a.text("verify"), Accept: a.accept(),
		OnStillFailing: choice(a, "on_still_failing", Keep, Rollback), OnFailure: choice(a, "on_failure", Rollback, Stop),
	}}
	if !siteRuleID.MatchString(f.Name) { // it becomes part of a snapshot's name
		a.fail(a.nameRange(), "Invalid name", "A family's name is made of letters, digits and the signs _ . + -.")
	}
	switch {
	case a.has("packages") && len(book.updates) == 0 && a.mustExist():
		a.invalid("packages", `A family's packages are those whose updates it installs, and the configuration asks for none. Add: updates "security" {}`)
	case !a.has("rules") && !a.has("packages") && (len(builtin.Sources) == 0 || len(book.updates) == 0):
		a.fail(&a.DefRange, "Missing required argument", `A family needs "rules" or "packages".`)
	}
	for _, name := range f.rules {
		book.lookup(a.block, name)
	}
	return f
}

func (book *rulebook) readAttest(a args) *attestBlock {
	if !disaID.MatchString(a.name()) { // a checklist has items for which the content has no rule
		book.lookup(a.block, item{a.name(), a.nameRange()})
	}
	return &attestBlock{Attest: Attest{
		Name: a.name(), Status: choice(a, "status", scap.Pass, scap.Fail, scap.NotApplicable),
		Evidence: a.string("evidence"), By: a.string("by"), Expires: a.expiry(),
	}}
}

// warnUnused points out blocks about a rule that exists, but that none of their hosts is held to.
func (book *rulebook) warnUnused() {
	for _, c := range slices.DeleteFunc(slices.Clone(book.clauses), func(c *clause) bool { return !c.applied || c.used }) {
		if c.module.isRoot() && blockKind(c.Type) != kindFamily && len(book.names.match(c.name())) > 0 {
			book.warn(c.nameRange(), "Rule not selected", `This %s has no effect: no profile of its hosts selects %q.`, c.Type, c.name())
		}
	}
}
