package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

func (l *loader) declareLocals(raw *hcl.Block) {
	attrs, diags := raw.Body.JustAttributes()
	l.add(diags)
	for name, attr := range attrs {
		if first := l.locals[name]; first != nil {
			l.fail(&attr.NameRange, "Duplicate local", "local.%s is already declared at %s.", name, line(first.NameRange))
			continue
		}
		l.locals[name] = attr
	}
}

// named is a local or a module block. Each of them may refer to the others.
type named struct {
	root string // "local" or "module"
	name string
}

func (n named) String() string { return n.root + "." + n.name }

// definition is where a named value is declared, what it refers to, and how to evaluate it.
type definition struct {
	at    *hcl.Range
	uses  []hcl.Traversal
	value func() cty.Value
}

func (l *loader) definitions() (order []named, all map[named]definition) {
	all = map[named]definition{}
	for _, name := range sortedKeys(l.locals) {
		attr, n := l.locals[name], named{"local", name}
		order, all[n] = append(order, n), definition{&attr.NameRange, attr.Expr.Variables(), func() cty.Value {
			v := l.eval(attr.Expr, l.scope)
			l.remember(v, attr.Expr, l.scope)
			return v
		}}
	}
	for _, b := range l.own[kindModule] {
		var uses []hcl.Traversal
		for _, name := range sortedKeys(b.attrs) {
			uses = append(uses, b.attrs[name].Expr.Variables()...)
		}
		n := named{string(kindModule), b.name()}
		order, all[n] = append(order, n), definition{b.nameRange(), uses, func() cty.Value { return l.callModule(b) }}
	}
	return order, all
}

// evalLocalsAndModules evaluates each local and each module after those that it refers to.
func (l *loader) evalLocalsAndModules() {
	order, definitions := l.definitions()
	values, done := map[string]map[string]cty.Value{"local": {}, string(kindModule): {}}, map[named]bool{}
	for _, n := range order {
		values[n.root][n.name] = cty.DynamicVal
	}
	for root := range values {
		l.scope.Variables[root] = cty.ObjectVal(values[root])
	}
	var visit func(n named, path []string)
	visit = func(n named, path []string) {
		def, defined := definitions[n]
		if !defined || done[n] {
			return
		}
		step := strings.TrimPrefix(n.String(), "local.")
		if i := slices.Index(path, step); i >= 0 {
			l.fail(def.at, "Cycle in "+n.root+"s", "%s refers to itself: %s.", n, strings.Join(append(path[i:], step), " → "))
			return
		}
		for _, traversal := range def.uses {
			visit(namedBy(traversal), append(slices.Clip(path), step))
		}
		values[n.root][n.name], done[n] = def.value(), true
		l.scope.Variables[n.root] = cty.ObjectVal(values[n.root])
	}
	for _, n := range order {
		visit(n, nil)
	}
}

// namedBy gives the first two steps of a reference, as in local.name or local["name"].
func namedBy(traversal hcl.Traversal) named {
	n := named{root: traversal.RootName()}
	if len(traversal) < 2 {
		return n
	}
	switch step := traversal[1].(type) {
	case hcl.TraverseAttr:
		n.name = step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			n.name = step.Key.AsString()
		}
	}
	return n
}
