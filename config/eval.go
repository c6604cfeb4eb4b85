package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// eval returns an unknown value after reporting an error, so that nothing that uses it is reported too.
func (l *loader) eval(expr hcl.Expression, ctx *hcl.EvalContext) cty.Value {
	v, diags := expr.Value(ctx)
	if !diags.HasErrors() {
		return v
	}
	explained := false
	for _, traversal := range expr.Variables() {
		explained = l.explainReference(traversal, ctx) || explained
	}
	if !explained {
		l.add(withoutSensitiveDetail(diags))
	}
	return cty.DynamicVal
}

// withoutSensitiveDetail drops the detail of errors about sensitive values: functions quote their
// arguments, and the argument may be a form of the secret that no search would find.
func withoutSensitiveDetail(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Expression == nil || d.EvalContext == nil {
			continue
		}
		if slices.ContainsFunc(d.Expression.Variables(), func(t hcl.Traversal) bool {
			v, _ := t.TraverseAbs(d.EvalContext)
			return v.ContainsMarked()
		}) {
			d.Detail = "The details are hidden, because the expression uses a sensitive value."
		}
	}
	return diags
}

// explainReference reports a reference to something that does not exist, with the nearest that does.
func (l *loader) explainReference(traversal hcl.Traversal, ctx *hcl.EvalContext) bool {
	at, path := traversal.SourceRange(), traversal.RootName()
	v, diags := traversal[:1].TraverseAbs(ctx)
	if diags.HasErrors() {
		hint, ok := map[string]string{
			"each": "a block with for_each",
			"self": "snapshot and healthcheck blocks, and a rollout's before and after",
			"host": "blocks that are evaluated after the hosts: not in a local, module, output, datastream, profile or host",
		}[path]
		if ok {
			l.fail(&at, "Reference not allowed here", "%q is available only in %s.", path, hint)
		}
		return ok
	}
	for _, step := range traversal[1:] {
		attr, ok := step.(hcl.TraverseAttr)
		if !ok || !v.Type().IsObjectType() || v.IsMarked() || v.IsNull() {
			break
		}
		if !v.Type().HasAttribute(attr.Name) {
			l.fail(&at, "Unknown reference", "There is no %s.%s%s.%s", path, attr.Name, forSelf(traversal, ctx),
				DidYouMean(attr.Name, sortedKeys(v.Type().AttributeTypes())))
			return true
		}
		v, path = v.GetAttr(attr.Name), path+"."+attr.Name
	}
	return false
}

// forSelf names the host that a reference to self or each was evaluated for.
func forSelf(traversal hcl.Traversal, ctx *hcl.EvalContext) string {
	attr, ok := map[string]string{"self": "name", "each": "key"}[traversal.RootName()]
	if v := ctx.Variables[traversal.RootName()]; ok && v.IsKnown() && v.GetAttr(attr).IsKnown() {
		return " for " + quoteAll([]string{v.GetAttr(attr).AsString()})
	}
	return ""
}

func (l *loader) with(name string, v cty.Value) *hcl.EvalContext {
	ctx := l.scope.NewChild()
	ctx.Variables = map[string]cty.Value{name: v}
	return ctx
}

// defineReferences makes datastream.x, profile.x and snapshot.type.x evaluate to their own addresses.
func (l *loader) defineReferences() {
	for _, kind := range []blockKind{kindDatastream, kindProfile} {
		addresses := map[string]cty.Value{}
		for _, b := range l.own[kind] {
			addresses[b.name()] = cty.StringVal(b.fullAddress())
		}
		l.scope.Variables[string(kind)] = cty.ObjectVal(addresses)
	}
	types := map[string]cty.Value{}
	for snapshotType := range snapshotArguments() {
		addresses := map[string]cty.Value{}
		for _, b := range l.own[kindSnapshot] {
			if b.Labels[0] == string(snapshotType) {
				addresses[b.name()] = cty.StringVal(b.fullAddress())
			}
		}
		types[string(snapshotType)] = cty.ObjectVal(addresses)
	}
	l.scope.Variables[string(kindSnapshot)] = cty.ObjectVal(types)
}

// reference returns the block of that kind that the argument names, or nil. A plain name will do for a block of
// the same module, since an inventory can hold nothing else.
func (a args) reference(name string, kind blockKind) *block {
	given, prefix := a.string(name), string(kind)+"."
	if !a.has(name) || !a.known(name) {
		return nil
	}
	for _, address := range []string{given, a.prefix + prefix + strings.TrimPrefix(given, prefix)} {
		if b := a.declared[address]; b != nil && blockKind(b.Type) == kind {
			return b
		}
	}
	given = strings.TrimPrefix(given, prefix)
	var names []string
	for _, b := range a.own[kind] {
		names = append(names, strings.TrimPrefix(b.address(), prefix))
	}
	a.invalid(name, "There is no %s %q.%s", kind, given, DidYouMean(given, names))
	return nil
}

// referenceOrOnly lets the argument be left out where its module has one block of the kind, or has none and the
// whole configuration has one.
func (a args) referenceOrOnly(kind blockKind) *block {
	isFeed := func(b *block) bool { return a.isFeed[b] }
	blocks := slices.DeleteFunc(slices.Clone(a.own[kind]), isFeed)
	if len(blocks) == 0 {
		blocks = slices.DeleteFunc(slices.Clone(a.blocks[kind]), isFeed)
	}
	switch {
	case a.has(string(kind)):
		return a.reference(string(kind), kind)
	case len(blocks) == 1:
		return blocks[0]
	case len(blocks) == 0:
		a.fail(&a.DefRange, "Missing "+string(kind), "This %s needs a %s, and the configuration has none. Add a %[2]s block.", a.Type, kind)
	case blocks[0].module != a.loader:
		a.fail(&a.DefRange, "Missing required argument", "There are %d %ss in other modules, so this %s must choose one. "+
			"Pass it here through a variable or an output, and set %[2]q.", len(blocks), kind, a.Type)
	default:
		a.fail(&a.DefRange, "Missing required argument", "There are %d %ss, so this %s must choose one, as in %[2]s = %[4]s.",
			len(blocks), kind, a.Type, blocks[0].address())
	}
	return nil
}
