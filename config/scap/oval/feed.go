package oval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

func readAdvisory(def *Definition, metadata *etree.Element) {
	for child := range metadata.ChildElementsSeq() {
		if child.Tag == "reference" {
			def.References = append(def.References, attr(child, "ref_id"))
		}
		for detail := range child.ChildElementsSeq() {
			switch text := strings.TrimSpace(detail.Text()); detail.Tag {
			case "severity":
				def.Severity = text
			case "cve", "dsa", "dla":
				def.References = append(def.References, text)
			case "platform":
				def.Platforms = append(def.Platforms, text)
			case "affected_cpe_list":
				for cpe := range detail.ChildElementsSeq() {
					def.Platforms = append(def.Platforms, strings.TrimSpace(cpe.Text()))
				}
			}
		}
	}
}

// Feed is a vendor's advisories. Nearly all are about packages that a given host does not have, so it is indexed by
// the conditions without which each is false: a package that is installed, or some other test that is not false.
type Feed struct {
	*Document
	// Platforms names, sorted, the systems that it is for.
	Platforms []string
	// Conditions has a definition for each such test, under the test's id, and two that list all installed packages.
	Conditions *Document

	byCondition map[string][]ID
	always      []ID
}

// NewFeed indexes a document. It refuses one that would run a command, since nobody reviews a feed.
func NewFeed(doc *Document) (*Feed, error) {
	for _, object := range doc.Objects {
		if object.Kind == "shellcommand" {
			return nil, fmt.Errorf("OVAL %s: a feed may not run commands", object.ID)
		}
	}
	f, platforms := &Feed{Document: doc, byCondition: map[string][]ID{}}, map[string]bool{}
	for _, id := range doc.Order {
		def := doc.Definitions[id]
		if def.Class != Patch && def.Class != Vulnerability {
			continue
		}
		for _, name := range def.Platforms {
			platforms[name] = true
		}
		def.Platforms = nil // no host needs them
		conditions := doc.conditions(def.Criteria)
		for _, condition := range conditions {
			f.byCondition[condition] = append(f.byCondition[condition], id)
		}
		if len(conditions) == 0 {
			f.always = append(f.always, id)
		}
	}
	if len(f.byCondition)+len(f.always) == 0 {
		return nil, errors.New("it has no definition of the class patch or vulnerability, so it is no feed")
	}
	f.Platforms, f.Conditions = slices.Sorted(maps.Keys(platforms)), f.conditionsDocument()
	return f, nil
}

const listPrefix = "remedy:"

// ListsPackages reports whether the definition is one of those in Conditions that list all installed packages.
func ListsPackages(id ID) bool { return strings.HasPrefix(string(id), listPrefix) }

func (f *Feed) conditionsDocument() *Document {
	var ids []ID
	for condition := range f.byCondition {
		if f.Tests[ID(condition)] != nil {
			ids = append(ids, ID(condition))
		}
	}
	for _, kind := range []Kind{"dpkginfo", "rpminfo"} {
		id := ID(listPrefix + kind)
		f.Objects[id] = &Object{ID: id, Kind: kind, Entities: []Entity{{Name: "name", Datatype: String, Operation: PatternMatch, Value: "."}}}
		f.Tests[id] = &Test{ID: id, Kind: kind, Existence: AtLeastOneExists, Check: All, StateOperator: And, Object: id}
		ids = append(ids, id)
	}
	whole := *f.Document
	whole.Order, whole.Definitions = ids, maps.Clone(f.Definitions)
	for _, id := range ids {
		whole.Definitions[id] = &Definition{ID: id, Criteria: &Criteria{Test: id}}
	}
	return whole.Subset(ids)
}

// For lists the advisories that can be true on a host where these conditions hold.
func (f *Feed) For(conditions []string) []ID {
	ids := slices.Clone(f.always)
	for _, condition := range conditions {
		ids = append(ids, f.byCondition[condition]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// About reports whether the advisory is about the package, as against merely testing for it, as for a release's.
func (f *Feed) About(advisory ID, name string) bool {
	return slices.Contains(f.always, advisory) || slices.Contains(f.byCondition[name], advisory)
}

// conditions lists some of which one must hold, or the criteria are false. It is empty if there are no such.
func (d *Document) conditions(c *Criteria) (some []string) {
	switch {
	case c == nil || c.Negate || c.Extends != "":
		return nil
	case c.Test != "":
		return d.packagesOf(d.Tests[c.Test])
	}
	for _, child := range c.Children {
		switch own := d.conditions(child); {
		case c.Operator == And && len(own) > 0:
			some = own // any would do, and vendors test for their release first
		case c.Operator == And:
		case len(own) > 0:
			some = append(some, own...)
		case child.Test != "" && !child.Negate:
			some = append(some, string(child.Test))
		default:
			return nil
		}
	}
	return some
}

// packagesOf names the packages of a test that needs one of them to be installed. For any other test it is empty.
func (d *Document) packagesOf(test *Test) []string {
	object := d.Objects[test.Object]
	if object == nil || !IsPackage(object.Kind) || len(object.Entities) != 1 || object.Entities[0].Operation != Equals ||
		test.Existence == NoneExist || test.Existence == AnyExist {
		return nil
	}
	name := object.Entities[0]
	if name.Variable == "" {
		return []string{name.Value}
	}
	if name.VarCheck == NoneSatisfy {
		return nil
	}
	return d.Variables[name.Variable].Values
}

// IsPackage reports whether items of the kind are installed packages.
func IsPackage(kind Kind) bool { return kind == "dpkginfo" || kind == "rpminfo" }
