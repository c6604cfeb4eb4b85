package fixes

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/config/scap/oval"
)

// Check is the OVAL that judges a rule, with the profile's values.
type Check struct {
	*oval.Document
	scap.OVALCheck
	// values are the profile's for the rule: those that the check takes or, if it takes none, those of the content's fix.
	values []string
}

// CheckOf returns a rule's check, or nil if it is not the one that ComplianceAsCode writes for that rule.
func CheckOf(policy *scap.Policy, rule *scap.PolicyRule) *Check {
	check := rule.Check.Check
	if check.OVAL == nil || check.Negate || check.OVAL.Definition != oval.ID("oval:ssg-"+rule.ID+":def:1") {
		return nil
	}
	c := &Check{Document: policy.Checks().OVAL[check.OVAL.Href], OVALCheck: *check.OVAL}
	for _, id := range rule.Values {
		exported := slices.ContainsFunc(c.Exports, func(e scap.Export) bool { return nameOf(oval.ID(e.Name)) == string(id) })
		// sshd_required only says whether sshd may be absent.
		if (exported || len(c.Exports) == 0) && id != "sshd_required" {
			c.values = append(c.values, policy.Values[id])
		}
	}
	return c
}

// nameOf is the part of an id that ComplianceAsCode chooses: the rule's id, for its definition.
func nameOf(id oval.ID) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(string(id), "oval:ssg-"), ":")
	return name
}

// tests lists what the rule itself asks to be true. It leaves out what is negated or exclusive, and the definitions of other rules
// that it builds on, unless it has nothing else.
func (c *Check) tests() []*oval.Test {
	isOwn := func(id oval.ID) bool { return strings.HasPrefix(nameOf(id), nameOf(c.Definition)) }
	root := &oval.Criteria{Extends: c.Definition}
	if own := c.testsBelow(root, isOwn); len(own) > 0 {
		return own
	}
	return c.testsBelow(root, func(oval.ID) bool { return true })
}

func (c *Check) testsBelow(node *oval.Criteria, follow func(oval.ID) bool) (tests []*oval.Test) {
	switch {
	case node == nil || node.Negate || node.Operator == oval.Xor || node.Operator == oval.One:
	case node.Test != "":
		if test := c.Tests[node.Test]; c.Objects[test.Object] != nil {
			tests = append(tests, test)
		}
	case node.Extends != "":
		if definition := c.Document.Definitions[node.Extends]; definition != nil && follow(node.Extends) {
			tests = c.testsBelow(definition.Criteria, follow)
		}
	default:
		for _, child := range node.Children {
			tests = append(tests, c.testsBelow(child, follow)...)
		}
	}
	return tests
}

func (c *Check) testsOf(kinds ...oval.Kind) []*oval.Test {
	return slices.DeleteFunc(c.tests(), func(test *oval.Test) bool { return !slices.Contains(kinds, test.Kind) })
}

func entityOf(entities []oval.Entity, name string) (oval.Entity, bool) {
	i := slices.IndexFunc(entities, func(e oval.Entity) bool { return e.Name == name })
	if i < 0 {
		return oval.Entity{}, false
	}
	return entities[i], true
}

// field is the text of one of an object's entities, or empty if that takes a host to know.
func (c *Check) field(object *oval.Object, name string) string {
	entity, _ := entityOf(object.Entities, name)
	text, _ := c.text(entity)
	return text
}

// expected lists the entities of a test's states that have one of the names.
func (c *Check) expected(test *oval.Test, names ...string) (entities []oval.Entity) {
	for _, id := range test.States {
		for _, entity := range c.States[id].Entities {
			if slices.Contains(names, entity.Name) {
				entities = append(entities, entity)
			}
		}
	}
	return entities
}

// text is an entity's value. It fails for one that takes a host to know, or that has several.
func (c *Check) text(entity oval.Entity) (string, bool) {
	if entity.Variable == "" {
		return entity.Value, true
	}
	return c.evaluate(&oval.Component{Function: oval.FuncVariable, Variable: entity.Variable})
}

func (c *Check) evaluate(component *oval.Component) (string, bool) {
	switch component.Function {
	case oval.FuncLiteral:
		return component.Literal, true
	case oval.FuncVariable:
		variable := c.Variables[component.Variable]
		if i := slices.IndexFunc(c.Exports, func(e scap.Export) bool { return e.Name == string(variable.ID) }); i >= 0 {
			return c.Exports[i].Value, true
		}
		if variable.Component != nil {
			return c.evaluate(variable.Component)
		}
		return strings.Join(variable.Values, ""), len(variable.Values) == 1
	case oval.FuncConcat, oval.FuncEscapeRegex:
		var joined string
		for _, operand := range component.Operands {
			text, ok := c.evaluate(operand)
			joined += text
			if !ok {
				return "", false
			}
		}
		if component.Function == oval.FuncEscapeRegex {
			joined = regexp.QuoteMeta(joined)
		}
		return joined, true
	default:
		return "", false
	}
}

// chosen is the one value that the profile gives the rule, or the first of its alternatives. It is empty if there are
// several values, or none.
func (c *Check) chosen() string {
	if len(c.values) != 1 {
		return ""
	}
	first, _, _ := strings.Cut(c.values[0], "|")
	return first
}

// sources lists the objects that look at the host, from which an object is made through sets and variables.
func (c *Check) sources(id oval.ID) (objects []*oval.Object) {
	object := c.Objects[id]
	if object.Set == nil && object.Kind != oval.KindVariable {
		return []*oval.Object{object}
	}
	var sets []*oval.Set
	if object.Set != nil {
		sets = append(sets, object.Set)
	}
	for ; len(sets) > 0; sets = append(sets[1:], sets[0].Sets...) {
		for _, member := range sets[0].Objects {
			objects = append(objects, c.sources(member)...)
		}
	}
	for _, entity := range object.Entities {
		objects = append(objects, c.behind(entity.Variable)...)
	}
	return objects
}

// behind lists the objects from which a variable is computed.
func (c *Check) behind(id oval.ID) (objects []*oval.Object) {
	if c.Variables[id] == nil || c.Variables[id].Component == nil {
		return nil
	}
	for queue := []*oval.Component{c.Variables[id].Component}; len(queue) > 0; queue = append(queue[1:], queue[0].Operands...) {
		if queue[0].Object != "" {
			objects = append(objects, c.sources(queue[0].Object)...)
		}
		objects = append(objects, c.behind(queue[0].Variable)...)
	}
	return objects
}

// reads reports whether an object covers the file.
func (c *Check) reads(object *oval.Object, file string) bool {
	covers := func(name, actual string) bool {
		entity, ok := entityOf(object.Entities, name)
		wanted, known := c.text(entity)
		if entity.Operation == oval.PatternMatch && known {
			matches, _ := regexp.MatchString(wanted, actual)
			return matches
		}
		return ok && known && entity.Operation == oval.Equals && path.Clean(wanted) == actual
	}
	return covers("filepath", file) || covers("path", path.Dir(file)) && covers("filename", path.Base(file))
}
