package config

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2/hclsimple"

	"remedy/config/scap"
	"remedy/config/scap/oval"
)

// UpdateKind says which updates a host is to have.
type UpdateKind string

// The kinds.
const (
	SecurityUpdates UpdateKind = "security"
	AllUpdates      UpdateKind = "all"
)

// PatchesRule is the content's rule that a host has its security updates. With an updates block, remedy judges it.
const PatchesRule scap.RuleID = "security_patches_up_to_date"

// Updates is an updates block, with the waivers of advisories that apply beside it.
type Updates struct {
	Kind   UpdateKind
	Except []string   // patterns of packages' names
	Feed   *oval.Feed // nil if there is none, or if the command contacts no host
	// Waivers are by the advisory's id, expired or not.
	Waivers map[string]*Waiver
}

// Waived lists, sorted, the advisories whose waivers have not expired.
func (u *Updates) Waived(now time.Time) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(u.Waivers)), func(id string) bool { return u.Waivers[id].Expires.Passed(now) })
}

type updatesBlock struct {
	clause
	Updates
}

//go:embed updates.hcl
var updatesSource []byte

// builtinFamilies panics if the embedded file is malformed, which no test would survive.
var builtinFamilies = sync.OnceValue(func() (families []Family) {
	var file struct {
		Families []struct {
			Name    string   `hcl:"name,label"`
			Sources []string `hcl:"sources"`
			Wait    string   `hcl:"wait,optional"`
		} `hcl:"family,block"`
	}
	if err := hclsimple.Decode("updates.hcl", updatesSource, nil, &file); err != nil {
		panic(err)
	}
	for _, f := range file.Families {
		wait, _ := time.ParseDuration(f.Wait) // zero if it has none
		families = append(families, Family{Name: f.Name, Sources: f.Sources, Wait: max(wait, DefaultWait), OnStillFailing: Keep, OnFailure: Rollback})
	}
	return families
})

// builtinFamily has no Sources if there is none of that name.
func builtinFamily(name string) Family {
	for _, f := range builtinFamilies() {
		if f.Name == name {
			return f
		}
	}
	return Family{Wait: DefaultWait}
}

// updateRule is met when a family has no update pending.
func updateRule(family string) *Rule {
	return &Rule{
		ID: scap.RuleID("updates_" + family), Title: fmt.Sprintf("The %s packages have their updates", family), Severity: scap.SeverityHigh,
		Description: fmt.Sprintf("The host's repositories offer no update of the wanted kind for the family %q, but for those that are excepted or waived.", family),
		Updates:     true,
	}
}

// patchesRule stands in for the content's, where that has none.
func patchesRule() *Rule {
	return &Rule{
		ID: PatchesRule, Title: "The host has all its security updates", Severity: scap.SeverityHigh, Updates: true, FixSource: FixNone,
		Description: "No security update is pending, and no advisory of the feed has a fix that the host lacks, but for those that are waived.",
	}
}

// patterns reads a list of patterns for the names of packages.
func (a args) patterns(name string) (patterns []string) {
	for _, it := range a.list(name) {
		pattern := strings.TrimSpace(it.text)
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.ContainsAny(pattern, " ,|") {
			a.fail(it.at, "Invalid pattern", `%q is not the name of one package, or a pattern such as "postgresql-*".`, it.text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// readUpdates comes before the blocks that may name its rules.
func (book *rulebook) readUpdates(f fleet, datastreams map[*block]*Datastream) {
	for _, b := range book.blocks[kindUpdates] {
		a := b.evaluate()
		u := &updatesBlock{Updates: Updates{Kind: choice(a, "kind", SecurityUpdates, AllUpdates), Except: sortedSet(a.patterns("except"))}}
		if feed := datastreams[a.reference("feed", kindDatastream)]; feed != nil {
			u.Feed = feed.Content.Feed
		}
		book.enter(&u.clause, a, f)
		u.used, book.updates = true, append(book.updates, u)
	}
	if len(book.updates) == 0 {
		return
	}
	book.names.site = append(book.names.site, patchesRule())
	for _, family := range builtinFamilies() {
		book.names.site = append(book.names.site, updateRule(family.Name))
	}
	for _, b := range book.blocks[kindFamily] {
		if b.attrs["packages"] != nil {
			book.names.site = append(book.names.site, updateRule(b.name()))
		}
	}
}

// feeds finds the datastream blocks that serve as one.
func (l *loader) feeds() map[*block]bool {
	feeds := map[*block]bool{}
	for _, b := range l.blocks[kindUpdates] {
		if feed := b.evaluate().reference("feed", kindDatastream); feed != nil {
			feeds[feed] = true
		}
	}
	return feeds
}

// advisoryNamed is the id as vendors spell it, or "" if the name is not that of an advisory.
func advisoryNamed(name string) string {
	if id := strings.ToUpper(strings.TrimSpace(name)); scap.AdvisoryIn(id) == id {
		return id
	}
	return ""
}

// chooseUpdates finds the host's updates block.
func (b *setBuilder) chooseUpdates() {
	var first *block
	for _, u := range b.updates {
		if !u.part.covers(b.host) {
			continue
		}
		if first != nil {
			b.overlap(first, u.block, b.host, "updates")
		}
		first, b.set.Updates = u.block, new(u.Updates)
	}
	if first == nil {
		return
	}
	waivers := map[string]*Waiver{}
	for _, w := range b.waivers {
		if id := advisoryNamed(w.name()); id != "" && w.part.covers(b.host) && (waivers[id] == nil || waivers[id].Expires < w.Expires) {
			waivers[id] = &w.Waiver
		}
	}
	b.set.Updates.Waivers = waivers
	// The content's own fix would update everything at once, to whatever is newest.
	if patches := b.set.byID[PatchesRule]; patches != nil {
		patches.setFix(Text{}, FixNone)
	}
}

// withUpdates gives a rule to each family that takes packages. The built-in ones come after the site's, of which one
// that only has settings for a built-in family stands in that one's place.
func (b *setBuilder) withUpdates(site []*Family) []*Family {
	if b.set.Updates == nil {
		return site
	}
	families := slices.DeleteFunc(slices.Clone(site), func(f *Family) bool { return len(f.Rules)+len(f.Packages) == 0 })
	for _, builtin := range builtinFamilies() {
		i := slices.IndexFunc(site, func(f *Family) bool { return f.Name == builtin.Name })
		if i < 0 {
			families = append(families, &builtin)
		} else if !slices.Contains(families, site[i]) {
			families = append(families, site[i])
		}
	}
	digest := b.set.Updates.digest(families)
	for _, family := range families {
		if len(family.Packages)+len(family.Sources) > 0 {
			rule := b.insert(updateRule(family.Name))
			rule.Family, rule.FixSource, rule.CheckDigest = family, FixNone, digest
			family.Rules, b.set.names.site = append(family.Rules, rule.ID), append(b.set.names.site, rule)
		}
	}
	if len(b.host.Profile.Datastream.Content.Match(string(PatchesRule))) == 0 {
		rule := b.insert(patchesRule())
		rule.CheckDigest, b.set.names.site = digest, append(b.set.names.site, rule)
	}
	return families
}

// digest covers all that decides which updates are pending, and in which family. A feed only says more about them.
func (u *Updates) digest(families []*Family) scap.Digest {
	parts := []string{string(u.Kind), fmt.Sprintf("%q", u.Except)}
	for _, id := range slices.Sorted(maps.Keys(u.Waivers)) {
		parts = append(parts, id, string(u.Waivers[id].Expires))
	}
	for _, f := range families {
		if len(f.Packages)+len(f.Sources) > 0 {
			parts = append(parts, fmt.Sprintf("%s %q", f.Name, f.Packages))
		}
	}
	return scap.DigestOf(parts...)
}
