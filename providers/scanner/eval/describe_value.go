package eval

import (
	"cmp"
	"fmt"
	"strings"

	"remedy/config/base/redact"
	"remedy/config/scap/oval"
)

// operand gives an entity's values or, where they are unknown or secret, where they come from.
func (d *describer) operand(entity *oval.Entity) string {
	if entity.Variable == "" {
		return literal(entity.Value)
	}
	resolved := d.variable(entity.Variable)
	quantity := map[oval.Check]string{oval.All: "each", oval.AtLeastOne: "any", oval.NoneSatisfy: "none", oval.OnlyOne: "one"}[entity.VarCheck]
	show := literal
	if resolved.fromHost {
		show = func(text string) string { return literal(redact.From(d.ctx).Setting(text)) }
	}
	switch {
	case (len(resolved.texts) == 0 || resolved.secret) && entity.VarCheck != oval.All:
		return quantity + " of <" + d.derivation(d.doc.Variables[entity.Variable]) + ">"
	case len(resolved.texts) == 0 || resolved.secret:
		return "<" + d.derivation(d.doc.Variables[entity.Variable]) + ">"
	case len(resolved.texts) == 1 && entity.VarCheck != oval.NoneSatisfy:
		return show(resolved.texts[0])
	}
	return quantity + " of [" + list(resolved.texts, show) + "]"
}

func literal(text string) string {
	for _, escape := range [...][2]string{{"\n", `\n`}, {"\r", `\r`}, {"\t", `\t`}} {
		text = strings.ReplaceAll(text, escape[0], escape[1])
	}
	return cmp.Or(text, `""`)
}

func list(texts []string, show func(string) string) string {
	var shown []string
	for _, text := range texts[:min(len(texts), 2*maxListed)] {
		shown = append(shown, show(text))
	}
	if more := len(texts) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// derivation says where a variable's values come from.
func (d *describer) derivation(variable *oval.Variable) string {
	d.budget--
	name := cmp.Or(meaningful(variable.Comment), "a value")
	switch {
	case variable.External:
		return "the profile's setting (" + name + ")"
	case variable.Component == nil:
		return list(variable.Values, literal)
	case d.budget < 0:
		return name
	default:
		return d.expression(variable.Component)
	}
}

func (d *describer) expression(c *oval.Component) string {
	switch c.Function {
	case oval.FuncLiteral:
		return literal(c.Literal)
	case oval.FuncObject:
		if c.Object == d.lastObject {
			return c.Field + " of the same"
		}
		defer func() { d.lastObject = c.Object }()
		if c.Field == "text" {
			return d.filtered(d.doc.Objects[c.Object])
		}
		return c.Field + " of " + d.filtered(d.doc.Objects[c.Object])
	case oval.FuncVariable:
		if variable := d.doc.Variables[c.Variable]; !variable.External || len(d.bindings[c.Variable]) == 0 {
			return d.derivation(variable)
		}
		return list(d.bindings[c.Variable], literal)
	default:
	}
	var operands []string
	for _, operand := range c.Operands {
		operands = append(operands, d.expression(operand))
	}
	for _, name := range []string{"pattern", "delimiter", "character", "substring_start", "substring_length"} {
		if value, ok := c.Attributes[name]; ok {
			operands = append(operands, literal(value))
		}
	}
	return cmp.Or(c.Attributes["arithmetic_operation"], string(c.Function)) + "(" + strings.Join(operands, ", ") + ")"
}
