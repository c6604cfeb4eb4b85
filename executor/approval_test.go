package executor_test

import (
	"context"
	"testing"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
)

func TestAConditionalFixAnswersOnlyThisRunsFixes(t *testing.T) {
	t.Run("another fix breaks its rule", func(t *testing.T) {
		s := newSite(t, nil, "")
		s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{{Rule: "a", Breaks: failing("b")}}})
		s.expect(s.apply(s.plan()), executor.Done, "a rule_fixed", "b rule_fixed")
	})
	t.Run("the same plan is applied again after drift", func(t *testing.T) {
		s := newSite(t, nil, "")
		s.follow(scripted.Script{Failing: failing("a")})
		p := s.plan()
		s.apply(p)
		s.follow(scripted.Script{Failing: failing("b")})
		s.expect(s.apply(p), executor.Done, "b step_not_approved")
	})
	t.Run("the host drifts while it is drained", func(t *testing.T) {
		s := newSite(t, nil, `rollout { before = "drain" }`)
		s.follow(scripted.Script{Failing: failing("a")})
		s.onCommand = func() { s.follow(scripted.Script{Failing: failing("b")}) }
		s.expect(s.apply(s.plan()), executor.Done, "b step_not_approved", "a rule_fixed")
	})
}

func TestNoFlagOfApplyRunsAHeldFix(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a", "b")})
	p := s.plan()
	held := p.Hosts[0].Change("b")
	held.Hold(sid.RebootRuleUncovered.Findingf("no family covers it"))
	held.NoRebootOnly = true
	s.opts.NoReboot = true
	s.expect(s.apply(p), executor.Done, "a rule_fixed")
}

func TestAPlanMadeWithNoRebootNeedsNoFlag(t *testing.T) {
	s := newSite(t, nil, `family "f" { rules = ["a"] }`)
	s.follow(scripted.Script{Failing: failing("a")})
	s.targets[0].NoReboot = true
	approved := s.plan()
	s.targets = planner.Within([]planner.Target{planner.Whole(s.cfg.Hosts[0])}, approved)
	s.expect(s.apply(s.plan()), executor.Done, "a reboot_pending")
}

// otherMachine is at the address that the approved one had.
type otherMachine struct{ executor.Agent }

func (otherMachine) Facts(context.Context) (state.Facts, error) {
	return state.Facts{Hostname: "other"}, nil
}

func TestWithinChangesNoOtherMachine(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a")})
	s.targets = planner.Within(s.targets, s.plan())
	s.tamper = func(inner executor.Agent) executor.Agent { return otherMachine{inner} }
	s.expect(s.apply(s.plan()), executor.Done, "step_not_approved")
}

func TestOscapDecidesWhichFixesRun(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"h": `scanner = "oscap"`}, `family "f" { rules = ["a"] }`)
	s.follow(scripted.Script{
		Verdicts: map[string]scap.Verdict{"a": scap.Error, "b": scap.Error, "c": scap.Fail},
		Oscap:    map[string]scap.Verdict{"a": scap.Fail, "b": scap.Fail, "c": scap.Pass},
	})
	s.expect(s.apply(s.plan()), executor.Done, "family_verified", "a family_verified", "b rule_fixed")
	for _, event := range s.events {
		if event.Kind == state.Fixing && event.Rule == "c" {
			t.Error("a fix ran for a rule that passes by oscap")
		}
	}
	s.expect(s.apply(s.plan()), executor.Done)
}
