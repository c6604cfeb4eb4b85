package scap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// The two profiles that every benchmark has, under the names that OpenSCAP gives them.
const (
	ProfileAll     = "(all)"
	ProfileDefault = "(default)"
)

func readProfile(el *etree.Element, source *span) *Profile {
	id := attr(el, "id")
	return &Profile{
		ID:       shortID(id, "profile"),
		FullID:   id,
		Title:    line(el.SelectElement("title")),
		extends:  attr(el, "extends"),
		abstract: flag(el, "abstract", false),
		source:   source,
	}
}

func (p *Profile) is(name string) bool { return p.ID == name || p.FullID == name }

// visibleProfiles puts a tailoring's profiles first, since they may shadow the benchmark's.
func (ds *Datastream) visibleProfiles(tailoring *Tailoring) []*Profile {
	if tailoring == nil {
		return ds.Profiles
	}
	return slices.Concat(tailoring.Profiles, ds.Profiles)
}

func (ds *Datastream) findProfile(name string, tailoring *Tailoring) (*Profile, error) {
	switch name {
	case ProfileAll:
		return &Profile{ID: name, FullID: name, Title: "All rules"}, nil
	case ProfileDefault:
		return &Profile{ID: name, FullID: name, Title: "The benchmark's default rules"}, nil
	}
	unknown := &UnknownError{Field: FieldProfile, Name: name, Datastream: ds.Name, Candidates: ds.embeddedProfiles()}
	for _, profile := range ds.visibleProfiles(tailoring) {
		if profile.abstract {
			continue
		}
		if !profile.is(name) {
			unknown.Candidates = append(unknown.Candidates, profile.ID)
			continue
		}
		if tailoring != nil && profile.tailoring == nil {
			// Going on would quietly ignore the whole file.
			return nil, fmt.Errorf("the profile %q is not from %s, so that file would have no effect; its own profile is %q",
				name, tailoring.Name, tailoring.Profiles[0].ID)
		}
		return profile, nil
	}
	return nil, unknown
}

// lineage returns the profile after all that it extends.
func (ds *Datastream) lineage(profile *Profile, tailoring *Tailoring) ([]*Profile, error) {
	visible := ds.visibleProfiles(tailoring)
	chain := []*Profile{profile}
	for profile.extends != "" {
		candidates := visible
		if profile.tailoring == nil || profile.extends == profile.FullID {
			candidates = ds.Profiles
		}
		upgraded := upgradedID(profile.extends, "profile")
		at := slices.IndexFunc(candidates, func(p *Profile) bool { return p.FullID == profile.extends || p.FullID == upgraded })
		if at < 0 {
			return nil, fmt.Errorf("the profile %q extends %q, which %s does not have", profile.ID, profile.extends, ds.Name)
		}
		profile = candidates[at]
		if slices.Contains(chain, profile) {
			var ids []string
			for _, p := range append(chain, profile) {
				ids = append(ids, p.ID)
			}
			return nil, fmt.Errorf("profiles extend each other in a cycle: %s", strings.Join(ids, " → "))
		}
		chain = append(chain, profile)
		if len(chain) > maxExtends {
			return nil, fmt.Errorf("the profile %q extends others more than %d deep", chain[0].ID, maxExtends)
		}
	}
	slices.Reverse(chain)
	return chain, nil
}

// refinement is what a refine-rule says. An empty severity or selector changes nothing.
type refinement struct {
	severity Severity
	role     Role
	selector string
}

// choices is the sum of a profile's entries and those that it inherits.
type choices struct {
	selected map[*item]bool
	refined  map[*item]refinement
	settings *settings
	stale    []string // the ids that a tailoring names, and the datastream lacks
}

func (ds *Datastream) choose(profile *Profile, tailoring *Tailoring) (*choices, error) {
	c := &choices{selected: map[*item]bool{}, refined: map[*item]refinement{}, settings: newSettings(ds)}
	for _, it := range ds.items {
		c.selected[it] = it.selected || profile.ID == ProfileAll
	}
	if profile.source == nil {
		return c, nil
	}
	chain, err := ds.lineage(profile, tailoring)
	if err != nil {
		return nil, err
	}
	for _, profile := range chain {
		root, err := parseXML(profile.source.raw)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ds.Name, err)
		}
		for entry := range root.ChildElementsSeq() {
			if err := ds.applyEntry(c, entry, profile.tailoring); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// applyEntry applies one entry of a profile. What a tailoring file says must refer to something: a site
// that switches a rule on should not find out from its auditor that the id was misspelt.
func (ds *Datastream) applyEntry(c *choices, entry *etree.Element, from *Tailoring) error {
	idref := attr(entry, "idref")
	known := true
	switch entry.Tag {
	case "select":
		items, on := ds.itemsCalled(idref), flag(entry, "selected", true)
		for _, it := range items {
			c.selected[it] = on
		}
		known = len(items) > 0 || !on
	case "refine-rule":
		// As in OpenSCAP, a refinement that names no role restores the full one.
		for _, it := range ds.itemsCalled(idref) {
			c.refined[it] = refinement{severity: severityOf(entry, ""), role: roleOf(entry), selector: attr(entry, "selector")}
		}
	case "set-value", "set-complex-value", "refine-value":
		values := ds.valuesCalled(idref)
		for _, value := range values {
			if err := c.settings.applyEntry(value, entry, from != nil); err != nil {
				return err
			}
		}
		known = len(values) > 0
	}
	if !known && from != nil {
		c.stale = append(c.stale, idref)
	}
	return nil
}

// itemsCalled finds an item by its id, or else the members of a cluster.
func (ds *Datastream) itemsCalled(idref string) []*item {
	// A tailoring for a benchmark of XCCDF 1.1 has the ids from before the upgrade.
	for _, id := range []string{idref, upgradedID(idref, "rule"), upgradedID(idref, "group")} {
		if it := ds.itemsByID[id]; it != nil {
			return []*item{it}
		}
	}
	return ds.clusters[idref]
}

// valuesCalled is itemsCalled for values.
func (ds *Datastream) valuesCalled(idref string) []*Value {
	if value := ds.values[idref]; value != nil {
		return []*Value{value}
	}
	return ds.valueClusters[idref]
}

// settle turns each item's own flag into whether it is in effect: its groups must be selected too, and its
// requires and conflicts met. Like OpenSCAP it makes one pass in document order, in which requires and conflicts
// look at the other item's own flag, and not at its groups'. Forced rules stay in.
func (ds *Datastream) settle(selected map[*item]bool, forced map[*item]bool) {
	flags := maps.Clone(selected)
	isOn := func(id string) bool { return flags[ds.itemsByID[id]] }
	isUnmet := func(anyOf []string) bool { return !slices.ContainsFunc(anyOf, isOn) }
	for _, it := range ds.items {
		reached := flags[it] && (it.parent == nil || selected[it.parent])
		if reached && !forced[it] && (slices.ContainsFunc(it.conflicts, isOn) || slices.ContainsFunc(it.requires, isUnmet)) {
			reached, flags[it] = false, false
		}
		selected[it] = reached || forced[it]
	}
}
