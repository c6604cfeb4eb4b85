package oval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// MaxDepth limits the nesting of criteria, sets and functions, and the length of a chain of references.
const MaxDepth = 100

// Parse reads an oval_definitions element. It refuses a reference to something that is not defined,
// a cycle of references, and nesting past MaxDepth, so evaluation need not guard against them.
func Parse(root *etree.Element) (*Document, error) {
	if root == nil || root.Tag != "oval_definitions" {
		return nil, errors.New("not an OVAL document: no oval_definitions element")
	}
	p := parser{doc: newDocument(), seen: map[ID]bool{}}
	for section := range root.ChildElementsSeq() {
		for el := range section.ChildElementsSeq() {
			p.element(section.Tag, el)
			if p.err != nil {
				return nil, p.err
			}
		}
	}
	if err := p.doc.validate(); err != nil {
		return nil, err
	}
	return p.doc, nil
}

// parser keeps the first error, so that the functions below read as the schema does.
type parser struct {
	doc     *Document
	seen    map[ID]bool
	current ID
	err     error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("OVAL %s: %s", p.current, fmt.Sprintf(format, args...))
	}
}

func (p *parser) element(section string, el *etree.Element) {
	switch section {
	case "generator":
		if el.Tag == "schema_version" && p.doc.Schema == "" {
			p.doc.Schema = strings.TrimSpace(el.Text())
		}
	case "definitions":
		id := p.declare(el)
		p.doc.Order = append(p.doc.Order, id)
		p.doc.Definitions[id] = p.definition(el)
	case "tests":
		id := p.declare(el)
		p.doc.Tests[id] = p.test(el)
	case "objects":
		id := p.declare(el)
		p.doc.Objects[id] = p.object(el)
	case "states":
		id := p.declare(el)
		p.doc.States[id] = p.state(el)
	case "variables":
		id := p.declare(el)
		p.doc.Variables[id] = p.variable(el)
	}
}

func (p *parser) declare(el *etree.Element) ID {
	p.current = ID(el.Tag)
	p.current = p.reference(el, "id")
	if p.seen[p.current] {
		p.fail("is defined twice")
	}
	p.seen[p.current] = true
	return p.current
}

func (p *parser) reference(el *etree.Element, name string) ID {
	id := ID(attr(el, name))
	if id == "" {
		p.fail("%s has no %s", el.Tag, name)
	}
	return id
}

func (p *parser) tooDeep(el *etree.Element, depth int) bool {
	if depth > MaxDepth {
		p.fail("%s is nested more than %d deep", el.Tag, MaxDepth)
	}
	return depth > MaxDepth
}

func attr(el *etree.Element, name string) string { return el.SelectAttrValue(name, "") }

func flag(el *etree.Element, name string) bool {
	value := strings.TrimSpace(attr(el, name))
	return value == "true" || value == "1"
}

// enum reads an attribute that must be one of allowed, of which the first is the default.
func enum[T ~string](p *parser, el *etree.Element, name string, allowed ...T) T {
	value := T(attr(el, name))
	if value == "" {
		return allowed[0]
	}
	i := slices.Index(allowed, value)
	if i < 0 {
		p.fail("%s=%q is not valid", name, value)
		return allowed[0]
	}
	return allowed[i]
}

// noneExist is the deprecated check that means NoneSatisfy with NoneExist.
const noneExist Check = "none exist"

func (p *parser) operator(el *etree.Element, name string) Operator {
	return enum(p, el, name, And, Or, One, Xor)
}

func (p *parser) check(el *etree.Element, name string) Check {
	if check := enum(p, el, name, All, AtLeastOne, NoneSatisfy, OnlyOne, noneExist); check != noneExist {
		return check
	}
	return NoneSatisfy
}

func (p *parser) existence(el *etree.Element) Existence {
	return enum(p, el, "check_existence", AtLeastOneExists, AllExist, AnyExist, NoneExist, OnlyOneExists)
}

func (p *parser) operation(el *etree.Element) Operation {
	return enum(p, el, "operation", Equals, PatternMatch, NotEqual, EqualsFold, NotEqualFold, GreaterThan,
		GreaterThanOrEqual, LessThan, LessThanOrEqual, BitwiseAnd, BitwiseOr, SubsetOf, SupersetOf)
}

func datatype(el *etree.Element) Datatype {
	return Datatype(el.SelectAttrValue("datatype", string(String)))
}

func kind(el *etree.Element, suffix string) Kind {
	name := strings.TrimSuffix(el.Tag, suffix)
	switch _, family, _ := strings.Cut(el.NamespaceURI(), "#"); family {
	case "", "independent", "unix", "linux":
		return Kind(name)
	default:
		return Kind(family + ":" + name)
	}
}

func isAnnotation(el *etree.Element) bool { return el.Tag == "notes" || el.Tag == "Signature" }

func (p *parser) definition(el *etree.Element) *Definition {
	def := &Definition{ID: p.current, Class: enum(p, el, "class", Compliance, Inventory, Miscellaneous, Patch, Vulnerability)}
	if metadata := el.SelectElement("metadata"); metadata != nil {
		if title := metadata.SelectElement("title"); title != nil {
			def.Title = strings.TrimSpace(title.Text())
		}
		if def.Class == Patch || def.Class == Vulnerability {
			readAdvisory(def, metadata)
		}
	}
	if criteria := el.SelectElement("criteria"); criteria != nil {
		def.Criteria = p.criteria(criteria, 1)
	}
	return def
}

func (p *parser) criteria(el *etree.Element, depth int) *Criteria {
	node := &Criteria{Comment: attr(el, "comment"), Negate: flag(el, "negate")}
	switch {
	case p.tooDeep(el, depth):
	case el.Tag == "criterion":
		node.Test = p.reference(el, "test_ref")
	case el.Tag == "extend_definition":
		node.Extends = p.reference(el, "definition_ref")
	case el.Tag == "criteria":
		node.Operator = p.operator(el, "operator")
		for child := range el.ChildElementsSeq() {
			node.Children = append(node.Children, p.criteria(child, depth+1))
		}
	default:
		p.fail("criteria may not hold %s", el.Tag)
	}
	return node
}

func (p *parser) test(el *etree.Element) *Test {
	test := &Test{
		ID: p.current, Kind: kind(el, "_test"), Comment: attr(el, "comment"),
		Existence: p.existence(el), Check: p.check(el, "check"), StateOperator: p.operator(el, "state_operator"),
	}
	if Check(attr(el, "check")) == noneExist {
		test.Existence = NoneExist
	}
	for child := range el.ChildElementsSeq() {
		switch child.Tag {
		case "object":
			test.Object = p.reference(child, "object_ref")
		case "state":
			test.States = append(test.States, p.reference(child, "state_ref"))
		}
	}
	if test.Object == "" && test.Kind != KindUnknown {
		p.fail("has no object")
	}
	return test
}

func (p *parser) object(el *etree.Element) *Object {
	object := &Object{ID: p.current, Kind: kind(el, "_object"), Comment: attr(el, "comment")}
	for child := range el.ChildElementsSeq() {
		switch {
		case isAnnotation(child):
		case child.Tag == "behaviors":
			object.Behaviors = attributes(child)
		case child.Tag == "set":
			object.Set = p.set(child, 1)
		case child.Tag == "filter":
			object.Filters = append(object.Filters, p.filter(child))
		default:
			entity := p.entity(child)
			if object.Kind == KindVariable && entity.Variable == "" {
				entity.Variable, entity.Value = ID(strings.TrimSpace(entity.Value)), ""
			}
			object.Entities = append(object.Entities, entity)
		}
	}
	return object
}

func attributes(el *etree.Element) map[string]string {
	var all map[string]string
	for _, a := range el.Attr {
		if a.Space != "" || a.Key == "xmlns" {
			continue
		}
		if all == nil {
			all = map[string]string{}
		}
		all[a.Key] = a.Value
	}
	return all
}

func (p *parser) set(el *etree.Element, depth int) *Set {
	set := &Set{Operator: enum(p, el, "set_operator", Union, Intersection, Complement)}
	if p.tooDeep(el, depth) {
		return set
	}
	for child := range el.ChildElementsSeq() {
		switch child.Tag {
		case "set":
			set.Sets = append(set.Sets, p.set(child, depth+1))
		case "object_reference":
			set.Objects = append(set.Objects, ID(strings.TrimSpace(child.Text())))
		case "filter":
			set.Filters = append(set.Filters, p.filter(child))
		}
	}
	if len(set.Sets)+len(set.Objects) == 0 {
		p.fail("has an empty set")
	}
	return set
}

func (p *parser) filter(el *etree.Element) Filter {
	return Filter{State: ID(strings.TrimSpace(el.Text())), Include: enum(p, el, "action", "exclude", "include") == "include"}
}

func (p *parser) state(el *etree.Element) *State {
	state := &State{ID: p.current, Kind: kind(el, "_state"), Comment: attr(el, "comment"), Operator: p.operator(el, "operator")}
	for child := range el.ChildElementsSeq() {
		if !isAnnotation(child) {
			state.Entities = append(state.Entities, p.entity(child))
		}
	}
	return state
}

func (p *parser) entity(el *etree.Element) Entity {
	return Entity{
		Name:        el.Tag,
		Datatype:    datatype(el),
		Operation:   p.operation(el),
		Value:       el.Text(),
		Variable:    ID(attr(el, "var_ref")),
		VarCheck:    p.check(el, "var_check"),
		EntityCheck: p.check(el, "entity_check"),
		Existence:   p.existence(el),
		Nil:         flag(el, "nil"),
		Mask:        flag(el, "mask"),
	}
}
