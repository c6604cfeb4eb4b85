package scanner

import (
	"cmp"
	"errors"
	"slices"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// judgement is the result of a check. Without a host it has no verdict.
type judgement struct {
	verdict scap.Verdict
	reason  string
	// byUser says that what keeps the check from a verdict is a file that an ordinary user controls.
	byUser bool
	// criteria is called only where evidence is wanted. It is nil if there is nothing to show.
	criteria func() state.Criterion
}

func (j judgement) explain() *state.Criterion {
	if j.criteria == nil {
		return nil
	}
	return new(j.criteria())
}

func (j judgement) negated() judgement {
	switch j.verdict {
	case scap.Pass:
		j.verdict = scap.Fail
	case scap.Fail:
		j.verdict = scap.Pass
	default:
	}
	if plain := j.criteria; plain != nil {
		j.criteria = func() state.Criterion {
			criterion := plain()
			criterion.Negate, criterion.Truth = !criterion.Negate, truthOf(j.verdict)
			return criterion
		}
	}
	return j
}

func truthOf(verdict scap.Verdict) state.Truth {
	return map[scap.Verdict]state.Truth{
		scap.Pass: state.True, scap.Fail: state.False, scap.Error: state.TruthError, scap.Unknown: state.TruthUnknown,
		scap.NotChecked: state.NotEvaluated, scap.NotApplicable: state.Inapplicable,
	}[verdict]
}

func (p *pass) check(check *scap.Check) (j judgement) {
	switch {
	case check.OVAL != nil:
		j = p.ovalCheck(check.OVAL)
	case check.Complex != nil:
		parts := make([]judgement, len(check.Complex.Children))
		for i := range parts {
			parts[i] = p.check(&check.Complex.Children[i])
		}
		j = joined(check.Complex.Operator, parts)
	case check.Script != nil:
		j = p.scriptCheck(check.Script)
	case check.Shell != nil:
		j = p.shellCheck(check.Shell)
	case check.None != nil:
		j = judgement{verdict: cmp.Or(check.None.Verdict, scap.NotChecked), reason: check.None.Reason}
	default:
		j = judgement{verdict: scap.NotChecked, reason: "the rule has no check"}
	}
	if check.Negate {
		return j.negated()
	}
	return j
}

func (p *pass) ovalCheck(check *scap.OVALCheck) judgement {
	s := p.scopes[check]
	var parts []judgement
	for _, id := range check.Definitions(s.doc) {
		parts = append(parts, p.definition(s, id))
	}
	if len(parts) == 0 {
		return judgement{verdict: scap.Error, reason: string(check.Href) + " has no definitions"}
	}
	return joined(scap.And, parts)
}

func (p *pass) definition(s *scope, id oval.ID) judgement {
	evaluator := p.evaluator(s)
	j := judgement{criteria: func() state.Criterion { return evaluator.Explain(id) }}
	if p.host != nil {
		outcome := evaluator.Definition(id)
		j.verdict, j.reason = verdictOf(outcome.Result), "the criteria are neither true nor false"
		if outcome.Cause != nil && j.verdict.Undecided() {
			j.reason, j.byUser = p.redactor.Output(outcome.Cause.Error()), errors.Is(outcome.Cause, probe.ErrUsersFile)
		}
		if j.verdict.Undecided() && errors.Is(outcome.Cause, probe.ErrOfflineScript) {
			j.verdict, j.reason = scap.NotChecked, probe.ErrOfflineScript.Error()
		}
	}
	// These two classes describe what a host must not have.
	if definition := s.doc.Definitions[id]; definition != nil && (definition.Class == oval.Vulnerability || definition.Class == oval.Patch) {
		return j.negated()
	}
	return j
}

func verdictOf(result compare.Result) scap.Verdict {
	switch result {
	case compare.True:
		return scap.Pass
	case compare.False:
		return scap.Fail
	case compare.Unknown:
		return scap.Unknown
	case compare.NotEvaluated:
		return scap.NotChecked
	case compare.NotApplicable:
		return scap.NotApplicable
	default:
		return scap.Error
	}
}

// joined folds several judgements from left to right.
func joined(operator scap.Operator, parts []judgement) judgement {
	if len(parts) == 0 {
		return judgement{verdict: scap.NotChecked, reason: "the rule's complex check is empty"}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	j := parts[0]
	for _, part := range parts[1:] {
		if !j.verdict.Undecided() || j.verdict == scap.NotChecked {
			j.reason, j.byUser = part.reason, part.byUser
		}
		j.verdict = Fold(operator, j.verdict, part.verdict)
	}
	j.criteria = func() state.Criterion {
		criterion := state.Criterion{Operator: state.AllOf, Truth: truthOf(j.verdict)}
		if operator == scap.Or {
			criterion.Operator = state.AnyOf
		}
		for _, part := range parts {
			if part.criteria != nil {
				criterion.Children = append(criterion.Children, part.criteria())
			}
		}
		return criterion
	}
	return j
}

// Fold joins two verdicts by XCCDF's truth tables, in which the earlier in a fixed order wins.
func Fold(operator scap.Operator, a, b scap.Verdict) scap.Verdict {
	order := []scap.Verdict{
		scap.Fail, scap.Unknown, scap.Error, scap.Pass, scap.NotApplicable, scap.NotChecked, scap.NotSelected, scap.Informational,
	}
	if operator == scap.Or {
		order[0], order[3] = scap.Pass, scap.Fail
	}
	if slices.Index(order, b) < slices.Index(order, a) {
		return b
	}
	return a
}
