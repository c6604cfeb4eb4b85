package config

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// sensitiveMark is the cty mark that follows a sensitive variable through every expression.
type sensitiveMark struct{}

// textOf makes a Text of v, a string that expr gave.
//
// Shown is built from source text and from values without the mark, never by searching the result
// for the secret. So it cannot leak what a function has made of one, as upper() or base64encode() do.
func (l *loader) textOf(v cty.Value, expr hcl.Expression, ctx *hcl.EvalContext) Text {
	bare, _ := v.Unmark()
	real := bare.AsString()
	if !v.IsMarked() {
		return Plain(real)
	}
	return Text{shown: l.shown(real, expr, ctx), real: &real}
}

func (l *loader) shown(real string, expr hcl.Expression, ctx *hcl.EvalContext) string {
	switch e := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return l.shown(real, e.Wrapped, ctx)
	case *hclsyntax.TemplateExpr:
		return l.shownParts(e.Parts, ctx)
	case *hclsyntax.ScopeTraversalExpr:
		if passed := l.passedSecret(e.Traversal); passed != nil && len(e.Traversal) == 2 {
			return l.call.shown(real, passed, l.call.ctx)
		}
	}
	if composed, ok := l.composed[real]; ok && !l.isVariable(expr) {
		return composed
	}
	l.keepSecret(real)
	return "${" + l.spelledOut(expr, ctx) + "}"
}

// isVariable tells a direct reference, which keeps its own name even if another secret has the same value.
func (l *loader) isVariable(expr hcl.Expression) bool {
	traversal, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok && traversal.Traversal.RootName() == "var" && l.passedSecret(traversal.Traversal) == nil
}

// spelledOut is the expression's source, with values in place of the calls and references that are not
// sensitive. So in replace(file("fix.sh"), "TOKEN", var.token) the script is still reviewed and digested.
func (l *loader) spelledOut(expr hcl.Expression, ctx *hcl.EvalContext) string {
	node, ok := expr.(hclsyntax.Node)
	if !ok {
		return hidden
	}
	whole := expr.Range()
	source, done := l.sources[whole.Filename], whole.Start.Byte
	var b strings.Builder
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics { // parents first, then left to right
		if at := n.Range(); at.Start.Byte >= done {
			if literal, ok := l.literalFor(n, ctx); ok {
				b.Write(source[done:at.Start.Byte])
				b.WriteString(literal)
				done = at.End.Byte
			}
		}
		return nil
	})
	b.Write(source[done:whole.End.Byte])
	return b.String()
}

func (l *loader) literalFor(n hclsyntax.Node, ctx *hcl.EvalContext) (string, bool) {
	var expr hclsyntax.Expression
	switch e := n.(type) {
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "sensitive" { // the secret may be in the source itself
			return hidden, true
		}
		expr = e
	case *hclsyntax.ScopeTraversalExpr:
		expr = e
	default:
		return "", false
	}
	v, diags := expr.Value(ctx)
	if diags.HasErrors() || !v.IsWhollyKnown() { // it uses a name that a "for" around it gives
		return "", false
	}
	if bare, _ := v.Unmark(); v.IsMarked() && v.Type() == cty.String && !v.IsNull() && !l.isVariable(expr) {
		if composed, ok := l.composed[bare.AsString()]; ok {
			return strconv.Quote(composed), true
		}
	}
	if v.ContainsMarked() {
		return l.spelledArgument(expr)
	}
	return string(hclwrite.TokensForValue(v).Bytes()), true
}

// spelledArgument spells a reference to a module's variable with what the module block passes for it.
func (l *loader) spelledArgument(expr hcl.Expression) (string, bool) {
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || l.passedSecret(reference.Traversal) == nil {
		return "", false
	}
	steps := reference.Traversal
	rest := l.sources[reference.SrcRange.Filename][steps[1].SourceRange().End.Byte:reference.SrcRange.End.Byte]
	return "(" + l.call.spelledOut(l.passedSecret(steps), l.call.ctx) + ")" + string(rest), true
}

func (l *loader) shownParts(parts []hclsyntax.Expression, ctx *hcl.EvalContext) string {
	var b strings.Builder
	for _, part := range parts {
		v, _ := part.Value(ctx) // the whole template has been evaluated, and so can its parts be
		if s, err := convert.Convert(v, cty.String); err == nil && s.IsKnown() && !s.IsNull() {
			b.WriteString(l.textOf(s, part, ctx).Shown())
		}
	}
	return b.String()
}

// remember keeps how a text with sensitive parts is shown, so that a script that reaches an
// argument through a local or templatefile() can still be read in a plan.
func (l *loader) remember(v cty.Value, expr hcl.Expression, ctx *hcl.EvalContext) {
	if v.IsMarked() && v.IsKnown() && !v.IsNull() && v.Type() == cty.String && !l.isVariable(expr) {
		text := l.textOf(v, expr, ctx)
		l.composed[text.Reveal()] = text.Shown()
	}
}

func (r *report) keepSecret(secret string) {
	if strings.TrimSpace(secret) != "" {
		r.secrets[secret] = true
	}
}

// keepSecrets records every string and number in v.
func (r *report) keepSecrets(v cty.Value) {
	bare, _ := v.UnmarkDeep()
	for _, leaf := range cty.DeepValues(bare) {
		if !leaf.IsKnown() || leaf.IsNull() || leaf.Type() == cty.Bool {
			continue
		}
		if s, err := convert.Convert(leaf, cty.String); err == nil {
			r.keepSecret(s.AsString())
		}
	}
}
