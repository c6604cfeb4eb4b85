package scanner

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/eval"
	"remedy/providers/scanner/probe"
)

// pass is one scan. Its host is nil where criteria are only described.
type pass struct {
	*Scanner
	ctx  context.Context
	host *probe.Host
	pins map[scap.RuleID][]edit.Pin

	mu         sync.Mutex
	evaluators map[*scope]*eval.Evaluator
}

func (s *Scanner) newPass(ctx context.Context, host *probe.Host) *pass {
	return &pass{Scanner: s, ctx: redact.With(ctx, s.redactor), host: host, evaluators: map[*scope]*eval.Evaluator{}}
}

func (p *pass) evaluator(s *scope) *eval.Evaluator {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.evaluators[s] == nil {
		p.evaluators[s] = eval.New(p.ctx, s.doc, s.bindings, p.host, &p.compiler)
	}
	return p.evaluators[s]
}

func (p *pass) expect(rules []*scap.RuleCheck) {
	definitions := map[*scope][]oval.ID{}
	for _, rule := range rules {
		rule.Check.EachOVAL(func(check *scap.OVALCheck) {
			s := p.scopes[check]
			definitions[s] = append(definitions[s], check.Definitions(s.doc)...)
		})
	}
	for s, ids := range definitions {
		p.evaluator(s).Expect(ids)
	}
}

// unchecked gives the result of a rule whose check is not to be run, and otherwise one without a verdict.
func (p *pass) unchecked(rule *scap.RuleCheck, evidence Evidence) state.Result {
	result := state.Result{Rule: rule.ID}
	if rule.Role == scap.RoleUnchecked {
		result.Result, result.Reason = scap.NotChecked, "the profile gives this rule the role unchecked"
		return result
	}
	if rule.Pinned {
		return result
	}
	for _, platforms := range append([][]scap.PlatformID{p.checks.Benchmark}, rule.Platforms...) {
		switch holds := p.anyPlatform(platforms); holds.Result {
		case compare.True:
		case compare.False:
			result.Result, result.Reason = scap.NotApplicable, ""
			if evidence == EvidenceAll {
				result.Reason = "it applies only to " + platformNames(platforms)
			}
			return result
		default:
			result.Result, result.Reason = scap.Error, "cannot tell whether it applies: "+p.redactor.Output(fmt.Sprint(holds.Cause))
		}
	}
	return result
}

func platformNames(platforms []scap.PlatformID) string {
	names := make([]string, len(platforms))
	for i, id := range platforms {
		names[i] = strings.TrimPrefix(string(id), "#")
	}
	return strings.Join(names, " or ")
}

func (p *pass) benchmark() compare.Outcome { return p.anyPlatform(p.checks.Benchmark) }

func (p *pass) anyPlatform(ids []scap.PlatformID) compare.Outcome {
	if len(ids) == 0 {
		return compare.Bool(true)
	}
	either := scap.Platform{Operator: scap.Or}
	for _, id := range ids {
		if platform, ok := p.checks.Platforms[id]; ok {
			either.Children = append(either.Children, platform)
		}
	}
	return p.platform(either)
}

// platform is true or false, or an error where the scanner could not see enough to tell.
func (p *pass) platform(platform scap.Platform) (holds compare.Outcome) {
	if platform.OVAL != nil {
		holds = p.evaluator(p.scopes[platform.OVAL]).Definition(platform.OVAL.Definition)
		if !eval.Blind(holds.Cause) {
			holds = compare.Bool(holds.Result == compare.True)
		}
	} else {
		operator := oval.Operator(platform.Operator)
		var tally compare.Tally
		tally.Add(compare.Bool(operator == oval.And))
		for i := 0; i < len(platform.Children) && !tally.Settled(operator); i++ {
			tally.Add(p.platform(platform.Children[i]))
		}
		holds = tally.Operator(operator)
	}
	if platform.Negate {
		return holds.Not()
	}
	return holds
}

func (p *pass) rule(rule *scap.RuleCheck, evidence Evidence) state.Result {
	if rule.Pinned {
		return p.pinned(rule.ID)
	}
	judged := p.check(&rule.Check)
	result := state.Result{Rule: rule.ID, Result: judged.verdict}
	if judged.verdict.Undecided() {
		result.Reason = judged.reason
		if judged.byUser {
			result.Result = scap.Fail
		}
	}
	if rule.Role == scap.RoleUnscored && rule.Check.Complex == nil && rule.Check.None == nil {
		result.Result = scap.Informational
	}
	if evidence.covers(result.Result) {
		result.Criteria = judged.explain()
	}
	return result
}
