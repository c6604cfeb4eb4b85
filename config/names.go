package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"remedy/config/scap"
)

// ruleNames turns the names that people use into rule ids, selected or not.
type ruleNames struct {
	content []*scap.Datastream
	site    []*Rule
	policy  *scap.Policy // is set in a rule set, where the profile's severities count
}

// match takes any name that scap.Datastream.Match does.
func (n ruleNames) match(name string) []scap.RuleID {
	var ids []scap.RuleID
	for _, ds := range n.content {
		find := ds.Match
		if n.policy != nil {
			find = n.policy.Match
		}
		for _, rule := range find(name) {
			ids = append(ids, rule.ID)
		}
	}
	for _, rule := range n.site {
		if siteRuleMatches(rule, name) {
			ids = append(ids, rule.ID)
		}
	}
	return sortedSet(ids)
}

func siteRuleMatches(rule *Rule, name string) bool {
	if floor, ok := scap.SeverityFloor(name); ok {
		return rule.Severity.AtLeast(floor)
	}
	if framework, number, ok := scap.SplitNumber(name); ok {
		return scap.CoversAny(number, rule.Numbers(framework))
	}
	matched, _ := path.Match(name, string(rule.ID))
	return matched || name == string(rule.ID) || slices.ContainsFunc(rule.STIGIDs, func(id string) bool { return strings.EqualFold(id, name) })
}

// Numbers lists the parts of a framework that ask for the rule. The result must not be changed.
func (r *Rule) Numbers(framework scap.Framework) []string {
	switch {
	case r.Content != nil:
		return r.Content.Numbers(framework)
	case framework == scap.STIG:
		return r.STIGIDs
	}
	return nil
}

func (n ruleNames) suggest(name string) string {
	var candidates []string
	for _, ds := range n.content {
		candidates = append(candidates, ds.NamesLike(name)...)
	}
	for _, rule := range n.site {
		candidates = append(append(candidates, string(rule.ID)), rule.STIGIDs...)
	}
	if _, short, full := strings.Cut(name, "_rule_"); full && strings.HasPrefix(name, "xccdf_") {
		name = short
	}
	return DidYouMean(name, candidates)
}

// Match returns the selected rules, in order, that go by any of the names: short or full ids,
// STIG or V- ids, CCEs, patterns with * and ?, severities, or a framework's numbers.
func (s *RuleSet) Match(names ...string) []*Rule {
	wanted := map[scap.RuleID]bool{}
	for _, name := range names {
		for _, id := range s.names.match(name) {
			wanted[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Rules), func(r *Rule) bool { return !wanted[r.ID] })
}

// defers reports whether the name matches a rule that the profile has, and that its "only" leaves for later.
func (s *RuleSet) defers(name string) bool {
	deferred := s.names.policy.Deferred
	return len(deferred) > 0 && slices.ContainsFunc(s.names.match(name), func(id scap.RuleID) bool { return slices.Contains(deferred, id) })
}

// CheckRuleNames fails, with a suggestion, for a name that matches no selected rule of any of the hosts.
func CheckRuleNames(hosts []*Host, names []string) error {
	var sets []*RuleSet
	for _, h := range hosts {
		if !slices.Contains(sets, h.RuleSet) {
			sets = append(sets, h.RuleSet)
		}
	}
	for _, name := range names {
		switch {
		case len(sets) == 0 || slices.ContainsFunc(sets, func(s *RuleSet) bool { return len(s.Match(name)) > 0 }):
		case slices.ContainsFunc(sets, func(s *RuleSet) bool { return s.defers(name) }):
			return fmt.Errorf(`the profile's "only" leaves out the rule %q: add it there`, name)
		case slices.ContainsFunc(sets, func(s *RuleSet) bool { return len(s.names.match(name)) > 0 }):
			return fmt.Errorf(`no profile of these hosts selects the rule %q: add it to a profile's "include"`, name)
		default:
			return fmt.Errorf("there is no rule %q.%s", name, sets[0].names.suggest(name))
		}
	}
	return nil
}
