package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"remedy/planner/sid"
)

// args is a block's evaluated arguments. A getter reports what is wrong with its argument and then
// returns the zero value or the fallback, so that one pass finds every mistake.
type args struct {
	*loader
	*block
	ctx    *hcl.EvalContext
	values map[string]cty.Value // unknown where evaluation failed; null is left out
}

// item is a string with the place to underline for it.
type item struct {
	text string
	at   *hcl.Range
}

// evaluate evaluates the arguments in the scope of the block's own module.
func (b *block) evaluate(except ...string) args { return b.evaluateIn(b.module.scope, except...) }

// evaluateFor is evaluate for a block that may refer to self.
func (b *block) evaluateFor(self cty.Value, except ...string) args {
	return b.evaluateIn(b.module.with("self", self), except...)
}

func (b *block) evaluateIn(ctx *hcl.EvalContext, except ...string) args {
	a := args{loader: b.module, block: b, ctx: ctx, values: make(map[string]cty.Value, len(b.attrs))}
	for name, attr := range b.attrs {
		if slices.Contains(except, name) {
			continue
		}
		v := a.eval(attr.Expr, ctx)
		if !v.IsNull() {
			a.values[name] = v
		}
		if bare, _ := v.Unmark(); b.required[name] && (v.IsNull() || bare.RawEquals(cty.StringVal(""))) {
			a.invalid(name, "%q is required, and cannot be empty.", name)
			a.values[name] = cty.DynamicVal
		}
	}
	return a
}

func (a args) has(name string) bool {
	_, ok := a.values[name]
	return ok
}

// known reports whether the argument is absent or has a value, as opposed to having failed.
func (a args) known(name string) bool { return !a.has(name) || a.values[name].IsWhollyKnown() }

func (a args) at(name string) *hcl.Range {
	if attr := a.attrs[name]; attr != nil {
		return attr.Expr.Range().Ptr()
	}
	return &a.DefRange
}

func (a args) invalid(name, format string, values ...any) {
	a.fail(a.at(name), "Invalid "+name, format, values...)
	if a.has(name) {
		a.values[name] = cty.DynamicVal
	}
}

// oneOf returns the one of the arguments that is set, or reports that there is not exactly one.
func (a args) oneOf(names ...string) string {
	set := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !a.has(name) })
	switch len(set) {
	case 1:
		return set[0]
	case 0:
		a.fail(&a.DefRange, "Missing required argument", "This %s needs one of %s.", a.Type, quoteAll(names))
	default:
		a.fail(a.at(set[1]), "Conflicting arguments", "This %s takes only one of %s.", a.Type, quoteAll(set))
	}
	return ""
}

// forbid reports each of the arguments that is set.
func (a args) forbid(why string, names ...string) {
	for _, name := range names {
		if a.has(name) {
			a.fail(&a.attrs[name].NameRange, "Argument not allowed here", "%q %s.", name, why)
		}
	}
}

// typed converts the argument, which may be sensitive.
func (a args) typed(name string, want cty.Type) (cty.Value, bool) {
	if !a.has(name) || !a.known(name) {
		return cty.NilVal, false
	}
	v, err := convert.Convert(a.values[name], want)
	if err != nil {
		a.invalid(name, "%q must be a %s: %s.", name, want.FriendlyName(), err)
	}
	return v, err == nil
}

// public converts an argument that is shown as it is, and so must not be sensitive.
func (a args) public(name string, want cty.Type) (cty.Value, bool) {
	v, ok := a.typed(name, want)
	if ok && v.ContainsMarked() {
		a.invalid(name, "%q appears in plans and messages, so it cannot be sensitive. If that is safe, wrap it in nonsensitive().", name)
		return cty.NilVal, false
	}
	return v, ok
}

func (a args) string(name string) string {
	if v, ok := a.public(name, cty.String); ok {
		return v.AsString()
	}
	return ""
}

func (a args) path(name string) string {
	if path := a.string(name); path != "" {
		return a.files.abs(path)
	}
	return ""
}

func (a args) text(name string) Text {
	if v, ok := a.typed(name, cty.String); ok {
		return a.textOf(v, a.attrs[name].Expr, a.ctx)
	}
	return Text{}
}

func (a args) bool(name string) bool {
	v, ok := a.public(name, cty.Bool)
	return ok && v.True()
}

func (a args) int(name string, least, most, fallback int) int {
	v, ok := a.public(name, cty.Number)
	if !ok {
		return fallback
	}
	n, ok := wholeNumber(v, least, most)
	switch {
	case ok:
		return n
	case most == math.MaxInt32:
		a.invalid(name, "%q must be a whole number, at least %d.", name, least)
	default:
		a.invalid(name, "%q must be a whole number from %d to %d.", name, least, most)
	}
	return fallback
}

func wholeNumber(v cty.Value, least, most int) (int, bool) {
	if v.IsNull() {
		return 0, false
	}
	n, accuracy := v.AsBigFloat().Int64()
	return int(n), accuracy == big.Exact && n >= int64(least) && n <= int64(most)
}

func (a args) duration(name string, fallback time.Duration) time.Duration {
	v, ok := a.public(name, cty.String)
	if !ok {
		return fallback
	}
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.AsString(), " ", "")))
	if err != nil || d <= 0 {
		a.invalid(name, `%q is not a length of time. Write one above zero, with a unit: "30s", "10m" or "1h30m".`, v.AsString())
		return fallback
	}
	return d
}

// choice returns one of the options, in any letter case. The first is the default.
func choice[S ~string](a args, name string, options ...S) S {
	v, ok := a.public(name, cty.String)
	if !ok {
		return options[0]
	}
	given := S(strings.ToLower(v.AsString()))
	if !slices.Contains(options, given) {
		a.invalid(name, "%q cannot be %q.%s", name, v.AsString(), DidYouMean(given, options))
		return options[0]
	}
	return given
}

func (a args) list(name string) []item {
	v, ok := a.public(name, cty.List(cty.String))
	if !ok {
		return nil
	}
	var items []item
	for i, element := range v.AsValueSlice() {
		at := a.elementAt(name, i)
		if element.IsNull() || !validName(element.AsString()) {
			a.fail(at, "Invalid "+name, "An element of %q cannot be empty, or hold control characters.", name)
			continue
		}
		items = append(items, item{element.AsString(), at})
	}
	return items
}

// elementAt is the element's own place if the list is written out, and else the whole argument's.
func (a args) elementAt(name string, i int) *hcl.Range {
	if elements, diags := hcl.ExprList(a.attrs[name].Expr); !diags.HasErrors() && i < len(elements) {
		return elements[i].Range().Ptr()
	}
	return a.at(name)
}

// entry finds a key and its value if the map is written out, and else gives the whole argument for both.
func (a args) entry(name, key string) hcl.KeyValuePair {
	whole := a.attrs[name].Expr
	pairs, _ := hcl.ExprMap(whole)
	for _, pair := range pairs {
		if k, _ := pair.Key.Value(a.ctx); k.RawEquals(cty.StringVal(key)) {
			return pair
		}
	}
	return hcl.KeyValuePair{Key: whole, Value: whole}
}

func (a args) sids(name string) []sid.SID {
	v, ok := a.public(name, cty.List(cty.Number))
	if !ok {
		return nil
	}
	var sids []sid.SID
	for i, element := range v.AsValueSlice() {
		n, ok := wholeNumber(element, 1, math.MaxInt32)
		if !ok {
			a.fail(a.elementAt(name, i), "Invalid SID", "A SID is a whole number above zero.")
			continue
		}
		sids = append(sids, sid.SID(n))
	}
	return sortedSet(sids)
}

func validName(name string) bool {
	return strings.TrimSpace(name) != "" && !strings.ContainsFunc(name, unicode.IsControl)
}

func line(at hcl.Range) string { return fmt.Sprintf("%s line %d", at.Filename, at.Start.Line) }

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func sortedSet[E cmp.Ordered](s []E) []E {
	slices.Sort(s)
	return slices.Compact(s)
}

func texts(items []item) []string {
	var out []string
	for _, it := range items {
		out = append(out, it.text)
	}
	return out
}
