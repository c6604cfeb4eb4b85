package scap

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"remedy/config/scap/oval"
)

// maxItems limits the rules and groups of a benchmark. RHEL 9's has under 2,000.
const maxItems = 50_000

func newDatastream(name string) *Datastream {
	return &Datastream{
		Name:          filepath.Base(name),
		itemsByID:     map[string]*item{},
		clusters:      map[string][]*item{},
		ruleNames:     map[string][]*Rule{},
		values:        map[string]*Value{},
		valueClusters: map[string][]*Value{},
		plainText:     map[string]string{},
		platforms:     map[PlatformID]Platform{},
		documents:     map[Href]*oval.Document{},
		ovalSources:   map[Href]*span{},
		frameworks:    map[string]Framework{},
		scripts:       map[Href]*span{},
		remote:        map[Href]string{},
	}
}

// inSkeleton picks the parts of a benchmark that every command needs.
func inSkeleton(parent, child *span) bool {
	switch child.name {
	case "description", "rationale", "warning", "fix", "fixtext", "metadata", "notice", "front-matter", "rear-matter", "TestResult":
		return false
	case "reference":
		return parent.name == benchmarkTag || parent.name == "Rule" && namesSTIG(child.raw)
	case "check":
		return !bytes.Contains(child.open(), []byte("/ocil"))
	}
	return parent.name != "Profile" || child.name == "title"
}

// eachChild pairs the children of a parsed skeleton with the spans that they came from.
func eachChild(el *etree.Element, source *span, visit func(*etree.Element, *span) error) error {
	children := el.ChildElements()
	for _, child := range source.children {
		if !inSkeleton(source, child) || len(children) == 0 {
			continue
		}
		if err := visit(children[0], child); err != nil {
			return err
		}
		children = children[1:]
	}
	return nil
}

func (ds *Datastream) readBenchmark(source *span, dictionary []cpeItem) error {
	if err := resolveExtends(source); err != nil {
		return err
	}
	root, err := parseXML(source.pruned(make([]byte, 0, len(source.raw)/6), inSkeleton))
	if err != nil {
		return err
	}
	ds.BenchmarkID = attr(root, "id")
	ds.Title = line(root.SelectElement("title"))
	ds.Version = text(root.SelectElement("version"))
	ds.Platforms = platformsOf(root)
	for _, el := range root.SelectElements("plain-text") {
		ds.plainText[attr(el, "id")] = el.Text()
	}
	ds.Release = ds.plainText["release-info"]
	ds.readFrameworks(root)
	if err := ds.readItems(root, source, nil); err != nil {
		return err
	}
	ds.readPlatforms(root, dictionary)
	return nil
}

func (ds *Datastream) readItems(parent *etree.Element, source *span, group *item) error {
	return eachChild(parent, source, func(el *etree.Element, source *span) error {
		switch el.Tag {
		case "Profile":
			ds.Profiles = append(ds.Profiles, readProfile(el, source))
		case "Value":
			ds.addValue(el)
		case "Group", "Rule":
			if flag(el, "abstract", false) {
				return nil
			}
			it, err := ds.addItem(el, group)
			if err != nil {
				return err
			}
			if el.Tag == "Group" {
				return ds.readItems(el, source, it)
			}
			ds.addRule(readRule(el, source, it))
		}
		return nil
	})
}

func (ds *Datastream) addItem(el *etree.Element, parent *item) (*item, error) {
	it := &item{
		id:        attr(el, "id"),
		title:     line(el.SelectElement("title")),
		parent:    parent,
		selected:  flag(el, "selected", true),
		weight:    1,
		platforms: platformsOf(el),
	}
	switch {
	case len(ds.items) == maxItems:
		return nil, fmt.Errorf("the benchmark has more than %d rules and groups", maxItems)
	case it.id == "":
		return nil, fmt.Errorf("a %s has no id", el.Tag)
	case ds.itemsByID[it.id] != nil:
		return nil, fmt.Errorf("two items have the id %q", it.id)
	}
	if weight, err := strconv.ParseFloat(attr(el, "weight"), 64); err == nil && weight >= 0 && weight < 1e9 {
		it.weight = weight
	}
	for _, requires := range el.SelectElements("requires") {
		it.requires = append(it.requires, strings.Fields(attr(requires, "idref")))
	}
	for _, conflicts := range el.SelectElements("conflicts") {
		it.conflicts = append(it.conflicts, attr(conflicts, "idref"))
	}
	ds.items = append(ds.items, it)
	ds.itemsByID[it.id] = it
	if cluster := attr(el, "cluster-id"); cluster != "" {
		ds.clusters[cluster] = append(ds.clusters[cluster], it)
	}
	return it, nil
}

func (ds *Datastream) addValue(el *etree.Element) {
	id := attr(el, "id")
	value := &Value{
		ID:       ValueID(shortID(id, "value")),
		FullID:   id,
		Title:    line(el.SelectElement("title")),
		Type:     cmp.Or(ValueType(attr(el, "type")), TypeString),
		Operator: cmp.Or(attr(el, "operator"), "equals"),
	}
	for _, option := range el.SelectElements("value") {
		value.Options = append(value.Options, Option{Selector: attr(option, "selector"), Text: option.Text()})
	}
	for list := range el.SelectElementsSeq("complex-value") {
		value.lists = append(value.lists, attr(list, "selector"))
	}
	if cluster := attr(el, "cluster-id"); cluster != "" {
		ds.valueClusters[cluster] = append(ds.valueClusters[cluster], value)
	}
	if ds.values[string(value.ID)] != nil {
		value.ID = ValueID(id)
	}
	ds.Values = append(ds.Values, value)
	ds.values[id], ds.values[string(value.ID)] = value, value
}

func platformsOf(el *etree.Element) []PlatformID {
	var ids []PlatformID
	for _, platform := range el.SelectElements("platform") {
		ids = append(ids, PlatformID(attr(platform, "idref")))
	}
	return ids
}

// shortID strips "xccdf_<namespace>_<kind>_" from an XCCDF 1.2 id.
func shortID(id, kind string) string {
	if parts := strings.SplitN(id, "_", 4); len(parts) == 4 && parts[0] == "xccdf" && parts[2] == kind && parts[3] != "" {
		return parts[3]
	}
	return id
}
