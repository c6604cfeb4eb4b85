package eval

import (
	"cmp"
	"strings"

	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
)

// maxNodes bounds one definition's explanation, since definitions that extend each other can make
// a tree of any size.
const maxNodes = 2000

// Explain returns a definition's criteria, with what each wants and, given a host, what was found.
func (e *Evaluator) Explain(id oval.ID) state.Criterion {
	budget := maxNodes
	return e.explain(&oval.Criteria{Extends: id}, &budget)
}

func (e *Evaluator) explain(node *oval.Criteria, budget *int) (criterion state.Criterion) {
	comment := meaningful(node.Comment)
	if node.Negate {
		// Such a comment may say what is negated, or the opposite, so it cannot follow a NOT.
		comment = ""
		if definition := e.doc.Definitions[node.Extends]; definition != nil {
			comment = meaningful(definition.Title)
		}
	}
	switch *budget--; {
	case *budget < 0:
		criterion.Comment = "further criteria, too many to show"
	case node.Test != "":
		criterion = e.explainTest(e.doc.Tests[node.Test], comment)
	case node.Extends != "":
		criterion = e.explainDefinition(e.doc.Definitions[node.Extends], comment, budget)
	case len(node.Children) == 1:
		criterion = e.explain(node.Children[0], budget)
		criterion.Comment = cmp.Or(criterion.Comment, comment)
	default:
		criterion = state.Criterion{Operator: operatorOf(node.Operator), Comment: comment}
		for _, child := range node.Children {
			criterion.Children = append(criterion.Children, e.explain(child, budget))
		}
	}
	criterion.Negate = criterion.Negate != node.Negate
	if e.host != nil {
		criterion.Truth = Truth(e.criteria(node).Result)
	}
	return criterion
}

func (e *Evaluator) explainDefinition(definition *oval.Definition, comment string, budget *int) state.Criterion {
	if definition == nil || definition.Criteria == nil {
		return state.Criterion{Comment: cmp.Or(comment, "a definition without criteria")}
	}
	criterion := e.explain(definition.Criteria, budget)
	if criterion.Operator != "" && comment != "" {
		criterion.Comment = comment
	}
	return criterion
}

func (e *Evaluator) explainTest(test *oval.Test, comment string) state.Criterion {
	wants := e.wants(test)
	criterion := state.Criterion{Test: test.ID, Comment: cmp.Or(comment, meaningful(test.Comment), wants[0]), Wants: wants}
	if e.host != nil && test.Object != "" {
		criterion.Found = e.found(test)
	}
	return criterion
}

// Truth spells a result as a state file does.
func Truth(result compare.Result) state.Truth { return state.Truth(result.String()) }

func operatorOf(operator oval.Operator) state.Operator {
	switch operator {
	case oval.Or:
		return state.AnyOf
	case oval.One:
		return state.OneOf
	case oval.Xor:
		return state.OddOf
	default:
		return state.AllOf
	}
}

// meaningful returns a comment on one line, or "" if it is a single word, such as an identifier.
func meaningful(comment string) string {
	comment = oneLine(comment)
	if strings.Contains(comment, " ") {
		return comment
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip shortens text to about limit bytes, and makes it valid UTF-8.
func clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
