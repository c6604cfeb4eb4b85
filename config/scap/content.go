package scap

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"remedy/config/scap/oval"
)

// checkContent is the OVAL and the platforms that a policy's checks draw on.
type checkContent struct {
	benchmark []PlatformID
	documents map[Href]*oval.Document
	platforms map[PlatformID]Platform

	hasCommands     bool // some document has a shellcommand object
	platformDigests map[PlatformID]Digest
}

func (ds *Datastream) checkContent(assumePlatform bool) *checkContent {
	c := &checkContent{
		benchmark: ds.Platforms,
		documents: maps.Clone(ds.documents),
		platforms: map[PlatformID]Platform{},

		hasCommands:     hasCommands(ds.documents),
		platformDigests: map[PlatformID]Digest{},
	}
	for id, platform := range ds.platforms {
		c.platforms[id] = c.held(platform)
	}
	if assumePlatform {
		c.assume()
	}
	for id, platform := range c.platforms {
		c.platformDigests[id] = c.platformDigest(platform)
	}
	return c
}

// held makes false the leaves whose definitions the datastream lacks, so that a scanner meets none.
func (c *checkContent) held(p Platform) Platform {
	if p.OVAL != nil {
		if doc := c.documents[p.OVAL.Href]; doc == nil || doc.Definitions[p.OVAL.Definition] == nil {
			return Platform{Operator: Or, Negate: p.Negate}
		}
	}
	p.Children = slices.Clone(p.Children)
	for i, child := range p.Children {
		p.Children[i] = c.held(child)
	}
	return p
}

func (c *checkContent) ovalDigests(check *OVALCheck) []string {
	var digests []string
	for _, id := range check.Definitions(c.documents[check.Href]) {
		digests = append(digests, c.documents[check.Href].Digest(id))
	}
	return digests
}

func (c *checkContent) platformDigest(p Platform) Digest {
	parts := []string{fmt.Sprint(p.Negate, p.Operator)}
	if p.OVAL != nil {
		parts = append(parts, c.ovalDigests(p.OVAL)...)
	}
	for _, child := range p.Children {
		parts = append(parts, string(c.platformDigest(child)))
	}
	return DigestOf(parts...)
}

// digest sums all that decides a rule's verdict.
func (c *checkContent) digest(rule RuleCheck) Digest {
	bound, _ := json.Marshal(rule) // Plain data cannot fail to encode.
	system := c.applicability(RuleCheck{Platforms: [][]PlatformID{c.benchmark}})
	return DigestOf(string(bound), string(c.logic(rule.Check)), string(c.applicability(rule)), string(system))
}

// Only returns what a scanner needs for the one rule, or nil if the rule is not among the checks.
func (c *Checks) Only(id RuleID) *Checks {
	i := slices.IndexFunc(c.Rules, func(rule RuleCheck) bool { return rule.ID == id })
	if i < 0 {
		return nil
	}
	content := &checkContent{benchmark: c.Benchmark, platforms: c.Platforms, documents: c.OVAL}
	return content.subset([]*PolicyRule{{Check: c.Rules[i]}})
}

// subset keeps only what the rules need.
func (c *checkContent) subset(rules []*PolicyRule) *Checks {
	checks := &Checks{OVAL: map[Href]*oval.Document{}, Benchmark: c.benchmark, Platforms: map[PlatformID]Platform{}}
	needed := map[Href][]oval.ID{}
	need := func(check *OVALCheck) {
		needed[check.Href] = append(needed[check.Href], check.Definitions(c.documents[check.Href])...)
	}
	platforms := slices.Clone(c.benchmark)
	for _, rule := range rules {
		checks.Rules = append(checks.Rules, rule.Check)
		rule.Check.Check.EachOVAL(need)
		platforms = append(platforms, slices.Concat(rule.Check.Platforms...)...)
	}
	for _, id := range platforms {
		checks.Platforms[id] = c.platforms[id]
		c.platforms[id].EachOVAL(need)
	}
	for href, ids := range needed {
		checks.OVAL[href] = c.documents[href].Subset(ids)
	}
	checks.Rules = slices.Clip(checks.Rules)
	return checks
}
