package scap

import (
	"fmt"
	"slices"
)

// ParseTailoring reads an XCCDF tailoring file.
func ParseTailoring(name string, data []byte) (*Tailoring, error) {
	source, err := parseRoot(name, data, "Tailoring")
	if err != nil {
		return nil, err
	}
	tailoring, err := readTailoring(name, source)
	if err == nil && len(tailoring.Profiles) == 0 {
		return nil, fmt.Errorf("%s: the tailoring has no profile", name)
	}
	return tailoring, err
}

func readTailoring(name string, source *span) (*Tailoring, error) {
	tailoring := &Tailoring{Name: name}
	for _, child := range source.children {
		if child.name != "Profile" {
			continue
		}
		el, err := parseXML(child.raw)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		profile := readProfile(el, child)
		profile.tailoring = tailoring
		tailoring.Profiles = append(tailoring.Profiles, profile)
	}
	return tailoring, nil
}

func (ds *Datastream) embedTailoring(source *span, links ...string) error {
	tag, err := source.parseTag()
	if err != nil {
		return err
	}
	own := "#" + attr(tag, "id")
	tailoring, err := readTailoring("the tailoring "+own, source)
	if err == nil && len(tailoring.Profiles) > 0 {
		tailoring.links = append([]string{own}, links...)
		ds.tailorings = append(ds.tailorings, tailoring)
	}
	return err
}

// tailoringFor picks the tailoring that a selection means, if any. An embedded one need not be named where the
// benchmark itself has no such profile.
func (ds *Datastream) tailoringFor(sel Selection) (*Tailoring, error) {
	isWanted := func(p *Profile) bool { return p.is(sel.Profile) }
	if sel.Tailoring != nil || sel.EmbeddedTailoring == "" && slices.ContainsFunc(ds.Profiles, isWanted) {
		return sel.Tailoring, nil
	}
	unknown := &UnknownError{Field: FieldTailoring, Name: sel.EmbeddedTailoring, Datastream: ds.Name}
	for _, t := range ds.tailorings {
		if slices.Contains(t.links, sel.EmbeddedTailoring) || sel.EmbeddedTailoring == "" && slices.ContainsFunc(t.Profiles, isWanted) {
			return t, nil
		}
		unknown.Candidates = append(unknown.Candidates, t.links[0])
	}
	if sel.EmbeddedTailoring == "" {
		return nil, nil
	}
	return nil, unknown
}

// embeddedProfiles lists the ids of the profiles in the datastream's own tailorings.
func (ds *Datastream) embeddedProfiles() []string {
	var ids []string
	for _, tailoring := range ds.tailorings {
		for _, profile := range tailoring.Profiles {
			ids = append(ids, profile.ID)
		}
	}
	return ids
}

// staleError reports what the tailoring named in vain, unless the site has said that it knows.
func (c *choices) staleError(ds *Datastream, tailoring *Tailoring, ignored []string) error {
	var ids []string
	for _, full := range c.stale {
		id := shortID(shortID(shortID(full, "rule"), "group"), "value")
		if !slices.Contains(ignored, id) && !slices.Contains(ignored, full) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return &StaleError{Tailoring: tailoring.Name, Datastream: ds.Name, IDs: ids}
}
