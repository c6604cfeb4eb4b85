package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxModules counts each instance, since a few modules that each call the next twice make millions.
const maxModules = 10_000

func (all *loading) newModule(dir, prefix string, call *args) *loader {
	l := &loader{
		loading: all, dir: dir, prefix: prefix, call: call,
		own: map[blockKind][]*block{}, locals: map[string]*hcl.Attribute{},
	}
	all.modules = append(all.modules, l)
	return l
}

func (l *loader) isRoot() bool { return l.call == nil }

// isCallArgument tells the arguments of a module block that set no variable.
func isCallArgument(name string) bool { return name == "source" || name == "for_each" }

// callSchema allows whatever arguments a module block has. They are checked once its variables are known.
func callSchema(raw *hcl.Block) *hcl.BodySchema {
	arguments := "source!"
	for _, name := range sortedKeys(raw.Body.(*hclsyntax.Body).Attributes) {
		if name != "source" {
			arguments += " " + name
		}
	}
	return bodySchema(arguments)
}

// evalModule builds a module's scope, in which only its own names are visible, and returns its outputs.
func (l *loader) evalModule(inputs map[string]input) cty.Value {
	l.scope = l.base.NewChild()
	l.scope.Variables = map[string]cty.Value{
		"path": cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(filepath.ToSlash(l.dir)), "root": cty.StringVal(".")}),
	}
	l.defineReferences()
	l.evalVariables(inputs)
	l.evalLocalsAndModules()
	outputs := map[string]cty.Value{}
	for _, b := range l.own[kindOutput] {
		outputs[b.name()] = b.evaluate().output()
	}
	return cty.ObjectVal(outputs)
}

func (a args) output() cty.Value {
	a.string("description")
	switch {
	case a.attrs["value"] == nil:
		a.fail(&a.DefRange, "Missing required argument", `An output needs a "value".`)
		return cty.DynamicVal
	case !a.has("value"):
		return cty.NullVal(cty.DynamicPseudoType)
	}
	v := a.values["value"]
	a.remember(v, a.attrs["value"].Expr, a.ctx)
	if a.bool("sensitive") && !v.IsMarked() {
		a.keepSecrets(v)
		return v.Mark(sensitiveMark{})
	}
	return v
}

// callModule loads a module block, and returns its outputs or, under for_each, a map of them.
func (l *loader) callModule(b *block) cty.Value {
	dir, names, ok := l.moduleFiles(b)
	if !ok {
		l.unparsed = true
		return cty.DynamicVal
	}
	outputs := map[string]cty.Value{}
	for _, in := range l.instances(b) {
		prefix := b.fullAddress() + "."
		if b.attrs["for_each"] != nil {
			prefix = fmt.Sprintf("%s[%q].", b.fullAddress(), in.key)
		}
		if len(l.modules) > maxModules {
			l.fail(&b.DefRange, "Too many modules", "A configuration may have %d, counting each instance.", maxModules)
			l.unparsed = true
			return cty.DynamicVal
		}
		child := l.newModule(dir, prefix, new(b.evaluateIn(in.ctx, "source", "for_each")))
		if !child.readFiles(names) {
			l.unparsed = true
			return cty.DynamicVal
		}
		outputs[in.key] = child.evalModule(child.arguments())
	}
	switch {
	case b.attrs["for_each"] == nil:
		return outputs[b.name()]
	case len(outputs) == 0 && l.partial:
		return cty.DynamicVal
	}
	return cty.ObjectVal(outputs)
}

// moduleFiles finds the directory of a module block's source, and the files in it.
func (l *loader) moduleFiles(b *block) (dir string, names []string, ok bool) {
	source, ok := l.moduleSource(b)
	if !ok {
		return "", nil, false
	}
	at := b.attrs["source"].Expr.Range().Ptr()
	dir = filepath.Clean(source)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.dir, dir)
	}
	abs, err := l.files.locate(dir)
	if err == nil {
		names, err = FileNames(abs)
	}
	switch {
	case err != nil:
		l.fail(at, "Unreadable module directory", "%s.", err)
	case len(names) == 0:
		l.fail(at, "Empty module", "There is no *.hcl file in %s.", dir)
	case l.isCalledFrom(abs):
		l.fail(at, "Cycle in modules", "The module in %s would include itself.", dir)
	default:
		return dir, names, true
	}
	return "", nil, false
}

func (l *loader) moduleSource(b *block) (string, bool) {
	attr := b.attrs["source"]
	if attr == nil { // It has been reported as missing.
		return "", false
	}
	v, diags := attr.Expr.Value(nil)
	if diags.HasErrors() || v.IsNull() || v.Type() != cty.String {
		l.fail(attr.Expr.Range().Ptr(), "Invalid module source", `"source" must be written out, as in "../common". It can refer to nothing.`)
		return "", false
	}
	source := strings.ReplaceAll(v.AsString(), `\`, "/")
	if first, _, _ := strings.Cut(source, "/"); first != "." && first != ".." && !filepath.IsAbs(source) {
		l.fail(attr.Expr.Range().Ptr(), "Invalid module source", `A module is a directory, whose path starts with "./", "../" or "/". `+
			"remedy fetches none: bring it in with git, as a submodule or a subtree.")
		return "", false
	}
	return source, true
}

// isCalledFrom reports whether dir is that of this module, or of one that it was called from.
func (l *loader) isCalledFrom(dir string) bool {
	wanted, err := os.Stat(dir)
	own, ownErr := os.Stat(l.files.abs(l.dir))
	return err == nil && ownErr == nil && os.SameFile(wanted, own) || !l.isRoot() && l.call.isCalledFrom(dir)
}

// arguments checks what the module block sets against the module's variables.
func (l *loader) arguments() map[string]input {
	inputs, declared := map[string]input{}, l.variableNames()
	for name, attr := range l.call.attrs {
		switch {
		case isCallArgument(name):
		case !slices.Contains(declared, name):
			l.fail(&attr.NameRange, "Unsupported argument", "The module in %s has no variable %q.%s", l.dir, name, DidYouMean(name, declared))
		case l.call.has(name):
			inputs[name] = input{from: line(attr.NameRange), value: l.call.values[name], at: l.call.at(name)}
		}
	}
	for _, b := range l.own[kindVariable] {
		if isCallArgument(b.name()) {
			l.fail(b.nameRange(), "Invalid name", "%q has a meaning of its own in a module block, so no variable can have that name.", b.name())
		}
	}
	return inputs
}

// passedSecret returns the argument of the module block that a reference to a variable stands for, if that argument
// is sensitive. A plan then shows the argument, which may be a script with one secret in it.
func (l *loader) passedSecret(traversal hcl.Traversal) hcl.Expression {
	n := namedBy(traversal)
	if l.isRoot() || n.root != "var" || !l.call.has(n.name) || !l.call.values[n.name].ContainsMarked() {
		return nil
	}
	return l.call.attrs[n.name].Expr
}
