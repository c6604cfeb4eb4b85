package config

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// scope is the part of the fleet that a block applies to: the hosts named, and those with any of the tags.
type scope struct {
	everywhere bool
	hosts      map[string]bool
	tags       []Tag
}

func (s scope) covers(h *Host) bool {
	return s.everywhere || s.hosts[h.Name] || slices.ContainsFunc(s.tags, h.HasTag)
}

// fleet is the names and tags that exist.
type fleet struct {
	names []string // sorted
	tags  []Tag    // sorted
}

func (l *loader) newFleet() fleet {
	var f fleet
	for _, entry := range l.hosts {
		f.names, f.tags = append(f.names, entry.Name), append(f.tags, entry.Tags...)
	}
	f.tags = sortedSet(f.tags)
	return f
}

// part reads tags and hosts. An empty list is no host, never all of them.
func (a args) part(f fleet) scope {
	s := scope{everywhere: !a.has("tags") && !a.has("hosts"), tags: a.tags("tags", f), hosts: map[string]bool{}}
	if !a.has("hosts") || !a.values["hosts"].IsKnown() {
		return s
	}
	names, ok := hostNames(a.values["hosts"])
	if !ok {
		a.invalid("hosts", `"hosts" must be a list of hosts or of their names, such as [host.web1, "db1"].`)
	}
	for i, name := range names {
		s.hosts[name] = true
		if _, found := slices.BinarySearch(f.names, name); !found && a.mustExist() {
			a.fail(a.elementAt("hosts", i), "Unknown host", "There is no host %q.%s", name, DidYouMean(name, f.names))
		}
	}
	return s
}

// hostNames flattens names, hosts, and collections of either.
func hostNames(v cty.Value) ([]string, bool) {
	switch t := v.Type(); {
	case !v.IsKnown():
		return nil, true
	case v.IsNull() || v.IsMarked():
		return nil, false
	case t == cty.String:
		return []string{v.AsString()}, true
	case t.IsObjectType() && t.HasAttribute("name") && t.AttributeType("name") == cty.String:
		return hostNames(v.GetAttr("name"))
	case !v.CanIterateElements():
		return nil, false
	}
	var all []string
	for _, element := range v.Elements() {
		names, ok := hostNames(element)
		if !ok {
			return nil, false
		}
		all = append(all, names...)
	}
	return all, true
}

func (a args) tags(name string, f fleet) []Tag {
	var tags []Tag
	for _, it := range a.list(name) {
		if a.checkTag(it, f) {
			tags = append(tags, Tag(it.text))
		}
	}
	return tags
}

// checkTag reports whether some host has the tag, or may have it where not all hosts are known.
func (l *loader) checkTag(name item, f fleet) bool {
	_, found := slices.BinarySearch(f.tags, Tag(name.text))
	if !found && l.mustExist() {
		l.fail(name.at, "Unknown tag", "No host has the tag %q.%s", name.text, DidYouMean(Tag(name.text), f.tags))
	}
	return found || l.partial
}

// mustExist reports whether a tag, host or rule that matches nothing is a mistake. A module serves several
// configurations, and each may lack some of what it names.
func (l *loader) mustExist() bool { return !l.partial && l.isRoot() }

// overlap reports two blocks that may not both apply to one host.
func (l *loader) overlap(first, second *block, h *Host, subject string) {
	l.fail(&second.DefRange, "Duplicate "+second.Type+" block",
		`Both this block and the one at %s apply to %s on the host %q. Keep one, or part them with "tags" or "hosts".`,
		line(first.DefRange), subject, h.Name)
}

func setOf[E comparable](list []E) map[E]bool {
	set := make(map[E]bool, len(list))
	for _, e := range list {
		set[e] = true
	}
	return set
}
