package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"remedy/config/document"
)

const (
	environPrefix = "REMEDY_VAR_"
	standInPrefix = "(no value for the sensitive variable "
)

// input is a value for a variable, from outside the configuration.
type input struct {
	from string
	text string         // from a flag or the environment: what it means depends on the type
	expr hcl.Expression // from a file

	value cty.Value  // from a module block
	at    *hcl.Range // where that block sets it
}

// inputs gathers values in rising precedence: the environment, variable files, flags.
func (l *loader) inputs() map[string]input {
	inputs := map[string]input{}
	for _, entry := range l.opts.Environ {
		key, value, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(key, environPrefix); ok {
			inputs[name] = input{from: key, text: value}
		}
	}
	for _, path := range l.opts.VarFiles {
		for name, attr := range l.readVarFile(path) {
			l.checkDeclared(name, &attr.NameRange, "The file")
			inputs[name] = input{from: line(attr.NameRange), expr: attr.Expr}
		}
	}
	for _, flag := range l.opts.Vars {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			l.fail(nil, "Invalid --var", "Write the name, an equals sign and the value: --var name=value.")
			continue
		}
		l.checkDeclared(name, nil, "--var")
		inputs[name] = input{from: "--var", text: value}
	}
	return inputs
}

func (l *loader) checkDeclared(name string, at *hcl.Range, setter string) {
	if names := l.variableNames(); !slices.Contains(names, name) {
		l.fail(at, "Undeclared variable", "%s sets %q, which no variable block declares.%s", setter, name, DidYouMean(name, names))
	}
}

func (l *loader) variableNames() []string {
	var names []string
	for _, b := range l.own[kindVariable] {
		names = append(names, b.name())
	}
	return names
}

// readVarFile keeps no source: any line of a variable file may hold a secret.
func (l *loader) readVarFile(path string) hcl.Attributes {
	data, err := readBounded(path)
	var text string
	if err == nil {
		text, err = decodeText(path, data)
	}
	if err != nil {
		l.fail(nil, "Unreadable variable file", "%s.", err)
		return nil
	}
	body := l.parseVarFile(path, text)
	delete(l.sources, path)
	if body == nil {
		return nil
	}
	attrs, diags := body.JustAttributes()
	l.add(diags)
	return attrs
}

func (l *loader) parseVarFile(path, text string) hcl.Body {
	if !strings.HasSuffix(strings.ToLower(path), ".json") {
		if body := l.parse(path, text); body != nil {
			return body
		}
		return nil
	}
	if err := document.CheckJSON(text); err != nil {
		l.fail(nil, "Unreadable variable file", "%s: %s.", path, err)
		return nil
	}
	file, diags := hcljson.Parse([]byte(text), path)
	if l.add(diags) {
		return nil
	}
	return file.Body
}

func (l *loader) evalVariables(inputs map[string]input) {
	values := map[string]cty.Value{}
	for _, b := range l.own[kindVariable] {
		a := b.evaluateIn(nil, "type")
		a.string("description")
		sensitive := a.bool("sensitive")
		v := a.variableValue(inputs, sensitive)
		if sensitive {
			l.keepSecrets(v)
			if at := inputs[b.name()].at; at != nil && len(l.call.attrs[b.name()].Expr.Variables()) == 0 {
				l.private = append(l.private, *at)
			}
			v = v.Mark(sensitiveMark{})
		}
		values[b.name()] = v
	}
	l.scope.Variables["var"] = cty.ObjectVal(values)
	for _, b := range l.own[kindVariable] {
		in, given := inputs[b.name()]
		for _, validation := range b.nested {
			decoded := l.decode(validation, bodySchema("condition! error_message!"))
			if given || b.attrs["default"] != nil {
				decoded.evaluate().validateVariable(b.name(), in.at)
			}
		}
	}
}

// validateVariable blames the argument of a module block, if one gave the value.
func (a args) validateVariable(name string, argument *hcl.Range) {
	if v, ok := a.typed("condition", cty.Bool); ok {
		if holds, _ := v.Unmark(); holds.False() {
			a.fail(cmp.Or(argument, a.at("condition")), "Invalid value for variable", "var.%s: %s", name, a.text("error_message"))
		}
	}
}

func (a args) variableValue(inputs map[string]input, sensitive bool) cty.Value {
	want, defaults := cty.DynamicPseudoType, (*typeexpr.Defaults)(nil)
	if attr := a.attrs["type"]; attr != nil {
		var diags hcl.Diagnostics
		want, defaults, diags = typeexpr.TypeConstraintWithDefaults(attr.Expr)
		if a.add(diags) {
			return cty.DynamicVal
		}
	}
	v, from := cty.NullVal(want), "its default"
	if in, given := inputs[a.name()]; given {
		v, from = a.inputValue(in, want), in.from
	} else if a.attrs["default"] == nil {
		return a.unsetVariable(want, sensitive)
	} else if a.has("default") {
		v = a.values["default"]
	}
	if defaults != nil && !v.IsNull() {
		v = defaults.Apply(v)
	}
	converted, err := convert.Convert(v, want)
	if err != nil {
		if sensitive {
			a.keepSecrets(v)
		}
		at := cmp.Or(inputs[a.name()].at, &a.DefRange)
		a.fail(at, "Invalid value for variable", "The value of var.%s from %s is unsuitable: %s.", a.name(), from, err)
		return cty.DynamicVal
	}
	return converted
}

// inputValue takes text literally, as Terraform does, unless the type is a collection or an object.
func (a args) inputValue(in input, want cty.Type) cty.Value {
	if in.at != nil {
		return in.value
	}
	expr := in.expr
	if expr == nil {
		if want.IsPrimitiveType() || want == cty.DynamicPseudoType {
			return cty.StringVal(in.text)
		}
		expr, _ = hclsyntax.ParseExpression([]byte(in.text), in.from, hcl.InitialPos)
	}
	v, diags := expr.Value(nil)
	if diags.HasErrors() || !v.IsWhollyKnown() {
		// The diagnostics would quote the value, which may be a secret.
		a.fail(&a.DefRange, "Invalid value for variable", `The value of var.%s from %s is not a literal, such as "text", ["a", "b"] or { k = "v" }.`, a.name(), in.from)
		return cty.DynamicVal
	}
	return v
}

func (a args) unsetVariable(want cty.Type, sensitive bool) cty.Value {
	name := a.name()
	switch {
	case !a.isRoot():
		a.fail(&a.call.DefRange, "Missing required argument", "The module in %s needs %q, whose variable has no default.", a.dir, name)
	case sensitive && (a.opts.Confined || a.opts.ValidateOnly) && (want == cty.String || want == cty.DynamicPseudoType):
		// A plan holds only the reference, so a pull request needs no secret.
		return cty.StringVal(standInPrefix + name + ")")
	case a.opts.ValidateOnly:
		a.warn(&a.DefRange, "Variable has no value", "What depends on var.%s was not checked.", name)
	default:
		a.fail(&a.DefRange, "No value for required variable",
			"var.%s has no default. Set it with --var %[1]s=VALUE, --var-file, or %s%[1]s.", name, environPrefix)
	}
	return cty.DynamicVal
}
