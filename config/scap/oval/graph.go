package oval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

type section string

const (
	definitions section = "definition"
	tests       section = "test"
	objects     section = "object"
	states      section = "state"
	variables   section = "variable"
)

// ref is a reference to a part of a document.
type ref struct {
	section section
	id      ID
}

// part is a definition, test, object, state or variable.
type part interface {
	appendRefs(refs []ref) []ref
}

func (d *Document) lookup(r ref) (found part, ok bool) {
	switch r.section {
	case definitions:
		found, ok = d.Definitions[r.id]
	case tests:
		found, ok = d.Tests[r.id]
	case objects:
		found, ok = d.Objects[r.id]
	case states:
		found, ok = d.States[r.id]
	case variables:
		found, ok = d.Variables[r.id]
	}
	return found, ok
}

func appendRef(refs []ref, s section, ids ...ID) []ref {
	for _, id := range ids {
		if id != "" {
			refs = append(refs, ref{s, id})
		}
	}
	return refs
}

func appendEntityRefs(refs []ref, entities []Entity) []ref {
	for i := range entities {
		refs = appendRef(refs, variables, entities[i].Variable)
	}
	return refs
}

func appendFilterRefs(refs []ref, filters []Filter) []ref {
	for _, filter := range filters {
		refs = append(refs, ref{states, filter.State})
	}
	return refs
}

func (d *Definition) appendRefs(refs []ref) []ref { return d.Criteria.appendRefs(refs) }
func (s *State) appendRefs(refs []ref) []ref      { return appendEntityRefs(refs, s.Entities) }
func (v *Variable) appendRefs(refs []ref) []ref   { return v.Component.appendRefs(refs) }

func (t *Test) appendRefs(refs []ref) []ref {
	return appendRef(appendRef(refs, objects, t.Object), states, t.States...)
}

func (o *Object) appendRefs(refs []ref) []ref {
	return o.Set.appendRefs(appendFilterRefs(appendEntityRefs(refs, o.Entities), o.Filters))
}

func (c *Criteria) appendRefs(refs []ref) []ref {
	if c == nil {
		return refs
	}
	refs = appendRef(appendRef(refs, tests, c.Test), definitions, c.Extends)
	for _, child := range c.Children {
		refs = child.appendRefs(refs)
	}
	return refs
}

func (s *Set) appendRefs(refs []ref) []ref {
	if s == nil {
		return refs
	}
	for _, id := range s.Objects {
		refs = append(refs, ref{objects, id})
	}
	for _, child := range s.Sets {
		refs = child.appendRefs(refs)
	}
	return appendFilterRefs(refs, s.Filters)
}

func (c *Component) appendRefs(refs []ref) []ref {
	if c == nil {
		return refs
	}
	refs = appendRef(appendRef(refs, objects, c.Object), variables, c.Variable)
	for _, operand := range c.Operands {
		refs = operand.appendRefs(refs)
	}
	return refs
}

// validate checks all that a definition can reach. What none reaches is never evaluated.
func (d *Document) validate() error {
	v := validator{doc: d, height: map[ref]int{}}
	for _, id := range d.Order {
		if _, err := v.visit(ref{definitions, id}); err != nil {
			return err
		}
	}
	return nil
}

type validator struct {
	doc    *Document
	path   []ref
	height map[ref]int
}

// visit returns the length of the longest chain of references that starts at r.
func (v *validator) visit(r ref) (int, error) {
	height, done := v.height[r]
	if len(v.path)+height > MaxDepth {
		return 0, fmt.Errorf("OVAL %s: references are chained more than %d deep", v.path[0].id, MaxDepth)
	}
	if done {
		return height, nil
	}
	if i := slices.Index(v.path, r); i >= 0 {
		var cycle strings.Builder
		for _, step := range v.path[i:] {
			cycle.WriteString(string(step.id) + " -> ")
		}
		return 0, fmt.Errorf("OVAL %s: refers to itself: %s%s", r.id, &cycle, r.id)
	}
	found, ok := v.doc.lookup(r)
	if !ok {
		return 0, fmt.Errorf("OVAL %s: refers to %s %q, which is not defined", v.path[len(v.path)-1].id, r.section, r.id)
	}
	v.path = append(v.path, r)
	for _, next := range found.appendRefs(nil) {
		below, err := v.visit(next)
		if err != nil {
			return 0, err
		}
		height = max(height, below)
	}
	v.path = v.path[:len(v.path)-1]
	v.height[r] = height + 1
	return height + 1, nil
}

// reach calls visit once for each part that the definitions need, in an order fixed by the content.
func (d *Document) reach(ids []ID, visit func(part)) {
	seen := map[ref]bool{}
	for queue := appendRef(nil, definitions, ids...); len(queue) > 0; queue = queue[1:] {
		if found, ok := d.lookup(queue[0]); ok && !seen[queue[0]] {
			seen[queue[0]] = true
			visit(found)
			queue = found.appendRefs(queue)
		}
	}
}

// Subset returns a document with the given definitions and all that they need. It shares its parts
// with d, and leaves out ids that d lacks.
func (d *Document) Subset(ids []ID) *Document {
	sub := newDocument()
	sub.Schema = d.Schema
	d.reach(ids, func(found part) {
		switch p := found.(type) {
		case *Definition:
			sub.Definitions[p.ID] = p
		case *Test:
			sub.Tests[p.ID] = p
		case *Object:
			sub.Objects[p.ID] = p
		case *State:
			sub.States[p.ID] = p
		case *Variable:
			sub.Variables[p.ID] = p
		}
	})
	for _, id := range d.Order {
		if sub.Definitions[id] != nil {
			sub.Order = append(sub.Order, id)
		}
	}
	return sub
}

// Kinds lists the kinds of the objects that the definitions need, with repeats.
func (d *Document) Kinds(ids []ID) []Kind {
	var kinds []Kind
	d.reach(ids, func(found part) {
		if object, ok := found.(*Object); ok {
			kinds = append(kinds, object.Kind)
		}
	})
	return kinds
}

// Digest is a SHA-256 sum, in hex, of a definition and all that it needs.
func (d *Document) Digest(id ID) string {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	d.reach([]ID{id}, func(found part) {
		_ = encoder.Encode(found) // Plain data written to a hash cannot fail.
	})
	return hex.EncodeToString(sum.Sum(nil))
}
