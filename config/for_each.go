package config

import (
	"iter"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// instance is a block that has no for_each, or one of the copies that for_each makes.
type instance struct {
	key string
	ctx *hcl.EvalContext
}

func (l *loader) instances(b *block) []instance {
	attr := b.attrs["for_each"]
	if attr == nil {
		return []instance{{b.name(), l.scope}}
	}
	v := l.eval(attr.Expr, l.scope)
	if problem := forEachProblem(v); problem != "" {
		l.fail(attr.Expr.Range().Ptr(), "Invalid for_each", "%s", problem)
		v = cty.DynamicVal
	}
	if !v.IsKnown() || v.Type().IsSetType() && !v.IsWhollyKnown() {
		l.partial = true
		return nil
	}
	var instances []instance
	for key, value := range v.Elements() {
		if key.IsNull() {
			l.fail(attr.Expr.Range().Ptr(), "Invalid for_each", "The set holds a null.")
			continue
		}
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})
		instances = append(instances, instance{key.AsString(), l.with("each", each)})
	}
	return instances
}

func forEachProblem(v cty.Value) string {
	switch t := v.Type(); {
	case !v.IsKnown():
		return ""
	case v.IsMarked():
		return "The keys become names, so for_each cannot be sensitive."
	case v.IsNull():
		return "for_each cannot be null. For no blocks, use {}."
	case t.IsMapType(), t.IsObjectType(), t.IsSetType() && (t.ElementType() == cty.String || v.LengthInt() == 0):
		return ""
	}
	return "for_each takes a map or a set of strings, and this is a " + v.Type().FriendlyName() +
		". Use toset() on a list of names, or { for h in LIST : h.name => h }."
}

// eachAboutRule evaluates each instance of the blocks of a kind whose label names a rule. As with a host,
// the name is the argument if that is set, and else each.key or the label.
func (l *loader) eachAboutRule(kind blockKind, argument string) iter.Seq[args] {
	return func(yield func(args) bool) {
		for _, b := range l.blocks[kind] {
			for _, in := range b.module.instances(b) {
				a := b.evaluateIn(in.ctx, "for_each")
				if a.nameInstance(in.key, argument) && !yield(a) {
					return
				}
			}
		}
	}
}

// nameInstance puts the instance's name in place of the label, and reports whether it has one.
func (a *args) nameInstance(name, argument string) bool {
	at := a.nameRange()
	switch {
	case a.has(argument):
		name, at = a.string(argument), a.at(argument)
	case a.attrs["for_each"] != nil:
		at = a.at("for_each")
	}
	if !a.known(argument) {
		a.partial = true
		return false
	}
	if !validName(name) {
		a.fail(at, "Invalid name", "A name cannot be empty, or hold control characters.")
		return false
	}
	header, renamed := *a.Block, *a.block
	header.Labels, header.LabelRanges = []string{name}, []hcl.Range{*at}
	renamed.Block = &header
	a.block = &renamed
	return true
}
