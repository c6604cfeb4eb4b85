package scap

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

var (
	stigID = regexp.MustCompile(`^[A-Z][A-Z0-9]+-[A-Z0-9]{2}-[0-9]{6}$`)
	vulnID = regexp.MustCompile(`^S?(V-[0-9]+)(?i:r[0-9]+_rule)?$`)
)

// namesSTIG is a quick test of whether a raw reference element could hold a STIG or V- id.
func namesSTIG(reference []byte) bool {
	return bytes.Contains(reference, []byte("stig")) && !bytes.Contains(reference, []byte(">SRG-"))
}

func readRule(el *etree.Element, source *span, it *item) *Rule {
	rule := &Rule{
		ID:       RuleID(shortID(it.id, "rule")),
		FullID:   it.id,
		Title:    it.title,
		Severity: severityOf(el, SeverityUnknown),
		Weight:   it.weight,
		item:     it,
		role:     roleOf(el),
		source:   source,
	}
	it.rule = rule
	if it.parent != nil {
		rule.GroupID = shortID(it.parent.id, "group")
		rule.GroupTitle = it.parent.title
	}
	rule.addAlias(string(rule.ID))
	for child := range el.ChildElementsSeq() {
		switch child.Tag {
		case "version", "reference":
			rule.addAlias(text(child))
		case "ident":
			ident := Ident{System: attr(child, "system"), Text: text(child)}
			rule.Idents = append(rule.Idents, ident)
			if strings.HasPrefix(ident.Text, "CCE-") {
				rule.CCEs = append(rule.CCEs, ident.Text)
			}
		case "check":
			rule.checks = append(rule.checks, readCheck(child))
		case "complex-check":
			complex := readComplexCheck(child)
			rule.complex = &complex
		}
	}
	return rule
}

// addAlias notes name if it is one of DISA's ids.
func (r *Rule) addAlias(name string) {
	if stigID.MatchString(name) && !slices.Contains(r.STIGIDs, name) {
		r.STIGIDs = append(r.STIGIDs, name)
	}
	if m := vulnID.FindStringSubmatch(name); m != nil && !slices.Contains(r.VulnIDs, m[1]) {
		r.VulnIDs = append(r.VulnIDs, m[1])
	}
}

func severityOf(el *etree.Element, otherwise Severity) Severity {
	switch severity := Severity(strings.ToLower(attr(el, "severity"))); severity {
	case SeverityUnknown, SeverityInfo, SeverityLow, SeverityMedium, SeverityHigh:
		return severity
	}
	return otherwise
}

func roleOf(el *etree.Element) Role {
	if role := Role(attr(el, "role")); role == RoleUnscored || role == RoleUnchecked {
		return role
	}
	return RoleFull
}

func (ds *Datastream) addRule(rule *Rule) {
	if slices.ContainsFunc(ds.Find(string(rule.ID)), func(other *Rule) bool { return other.ID == rule.ID }) {
		rule.ID = RuleID(rule.FullID)
	}
	rule.numbers = sync.OnceValue(func() map[Framework][]string { return ds.readNumbers(rule) })
	ds.Rules = append(ds.Rules, rule)
	for _, name := range append(rule.Names(), rule.FullID) {
		key := strings.ToLower(name)
		if named := ds.ruleNames[key]; len(named) == 0 || named[len(named)-1] != rule {
			ds.ruleNames[key] = append(ds.ruleNames[key], rule)
		}
	}
}

// Names lists what the rule may be called, apart from its full id.
func (r *Rule) Names() []string {
	return slices.Concat([]string{string(r.ID)}, r.STIGIDs, r.VulnIDs, r.CCEs)
}
