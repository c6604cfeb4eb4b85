package scap

import (
	"path"
	"slices"
	"strings"
)

const severityPrefix = "severity:"

// Find returns the rules with that short id, full id, STIG id, V- id or CCE, in any letter case.
// Only DISA's ids can name more than one.
func (ds *Datastream) Find(name string) []*Rule {
	found := ds.ruleNames[strings.ToLower(strings.TrimSpace(name))]
	for _, rule := range found {
		if string(rule.ID) == name || rule.FullID == name {
			return []*Rule{rule}
		}
	}
	// DISA's rule ids hold a revision, which changes with each release while the requirement stays.
	if m := vulnID.FindStringSubmatch(strings.ToUpper(name)); m != nil && len(found) == 0 {
		found = ds.ruleNames[strings.ToLower(m[1])]
	}
	if len(found) == 0 && strings.HasPrefix(name, "oval:") {
		found = ds.ruleNames[strings.ToLower(ovalRuleID(name))]
	}
	return slices.Clone(found)
}

// Match is Find, and also takes a shell pattern such as "partition_for_*", a severity such as "severity:medium",
// and a framework's number such as "cis:5.1".
func (ds *Datastream) Match(name string) []*Rule {
	return ds.match(name, func(rule *Rule) Severity { return rule.Severity })
}

// Match is Datastream.Match with the severities that the profile gives. The rules need not be selected.
func (p *Policy) Match(name string) []*Rule {
	return p.Datastream.match(name, func(rule *Rule) Severity {
		if selected := p.byID[rule.ID]; selected != nil {
			return selected.Severity
		}
		return rule.Severity
	})
}

func (ds *Datastream) match(name string, severity func(*Rule) Severity) []*Rule {
	where := func(matches func(*Rule) bool) []*Rule {
		return slices.DeleteFunc(slices.Clone(ds.Rules), func(rule *Rule) bool { return !matches(rule) })
	}
	if floor, ok := SeverityFloor(name); ok {
		return where(func(rule *Rule) bool { return severity(rule).AtLeast(floor) })
	}
	if framework, number, ok := SplitNumber(name); ok && slices.Contains(ds.Frameworks(), framework) {
		return where(func(rule *Rule) bool { return CoversAny(number, rule.Numbers(framework)) })
	}
	if !strings.ContainsAny(name, "*?[") {
		return ds.Find(name)
	}
	pattern := strings.ToLower(name)
	matches := func(name string) bool {
		ok, _ := path.Match(pattern, strings.ToLower(name)) // A malformed pattern matches nothing.
		return ok
	}
	// Full ids count only where they are asked for, or "*content*" would match every rule.
	return where(func(rule *Rule) bool {
		return slices.ContainsFunc(rule.Names(), matches) || strings.HasPrefix(pattern, "xccdf_") && matches(rule.FullID)
	})
}

// severities lists them from the least up.
func severities() []Severity {
	return []Severity{SeverityUnknown, SeverityInfo, SeverityLow, SeverityMedium, SeverityHigh}
}

// AtLeast reports whether s is floor or above it.
func (s Severity) AtLeast(floor Severity) bool {
	return slices.Index(severities(), s) >= slices.Index(severities(), floor)
}

// SeverityFloor reads a name such as "severity:medium", which stands for that severity and those above it.
func SeverityFloor(name string) (Severity, bool) {
	level, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(name)), severityPrefix)
	floor := Severity(strings.TrimSpace(level))
	return floor, ok && slices.Contains(severities(), floor)
}

// NamesLike lists the names of the same kind as one that matched nothing, from which to suggest another.
func (ds *Datastream) NamesLike(name string) []string {
	var names []string
	framework, number, prefixed := SplitNumber(name)
	switch {
	case !prefixed:
		for _, rule := range ds.Rules {
			names = append(names, rule.Names()...)
		}
	case slices.Contains(ds.Frameworks(), framework):
		for _, rule := range ds.Rules {
			for _, number := range rule.Numbers(framework) {
				names = append(names, string(framework)+":"+number)
			}
		}
		slices.Sort(names)
	default:
		for _, severity := range severities() {
			names = append(names, severityPrefix+string(severity))
		}
		for _, other := range ds.Frameworks() {
			if name := string(other) + ":" + number; len(ds.Match(name)) > 0 {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(names)
}
