package scap

import (
	"fmt"
	"slices"

	"remedy/config/scap/oval"
)

// kinds lists the kinds of OVAL object that judging a rule may collect, those for its platforms included.
func (c *checkContent) kinds(rule RuleCheck) []oval.Kind {
	var kinds []oval.Kind
	add := func(check *OVALCheck) {
		doc := c.documents[check.Href]
		kinds = append(kinds, doc.Kinds(check.Definitions(doc))...)
	}
	rule.Check.EachOVAL(add)
	for _, id := range slices.Concat(c.benchmark, slices.Concat(rule.Platforms...)) {
		c.platforms[id].EachOVAL(add)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (c *checkContent) runsCommand(rule RuleCheck) bool {
	return rule.Check.hasScript() || c.hasCommands && slices.Contains(c.kinds(rule), oval.KindShellCommand)
}

func (c Check) hasScript() bool {
	return c.Script != nil || c.Complex != nil && slices.ContainsFunc(c.Complex.Children, Check.hasScript)
}

func hasCommands(documents map[Href]*oval.Document) bool {
	for _, doc := range documents {
		for _, object := range doc.Objects {
			if object.Kind == oval.KindShellCommand {
				return true
			}
		}
	}
	return false
}

// PlatformCommands is a digest of the benchmark's own platforms if testing them runs a command, and else empty.
// They are tested for every rule, a site's own too.
func (p *Policy) PlatformCommands() Digest {
	if !p.content.runsCommand(RuleCheck{}) {
		return ""
	}
	return p.content.digest(RuleCheck{})
}

// Obstacle says why no host can be judged by a selected rule, and is empty if nothing is in the way.
// collects says which kinds of OVAL object the scanner knows.
func (p *Policy) Obstacle(rule *PolicyRule, collects func(oval.Kind) bool) string {
	if rule.Role == RoleUnchecked {
		return "the profile gives it the role unchecked"
	}
	if none := rule.Check.Check.None; none != nil {
		return none.Reason
	}
	for _, list := range rule.Check.Platforms {
		if !slices.ContainsFunc(list, func(id PlatformID) bool { return !slices.Contains(p.Datastream.undefined, id) }) {
			return fmt.Sprintf("the content does not define the platform %s, which then holds on no host", list[0])
		}
	}
	for _, kind := range p.content.kinds(rule.Check) {
		if !collects(kind) {
			return fmt.Sprintf("remedy's scanner cannot collect %s objects", kind)
		}
	}
	return ""
}
