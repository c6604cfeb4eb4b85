package executor_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
)

// rollBack returns the result of the first host.
func (s *site) rollBack(run journal.RunID, rules ...string) executor.Applied {
	s.t.Helper()
	s.sleep(time.Second)
	p, err := s.executor.PlanRollback(s.t.Context(), s.targets, executor.RollbackRequest{Run: run, Rules: rules})
	if err != nil {
		s.t.Fatal(err)
	}
	s.events, s.commands = nil, nil
	return executor.Applied{Outcome: s.executor.Rollback(s.t.Context(), p, s.opts)[0].Outcome}
}

// wantFailing checks the rules that fail on each host, as in "a b, a".
func (s *site) wantFailing(want string) {
	s.t.Helper()
	var hosts []string
	for _, host := range s.executor.Gather(s.t.Context(), s.targets, executor.GatherOptions{}).Hosts {
		var rules []string
		for _, result := range host.Results {
			if result.Result == scap.Fail {
				rules = append(rules, string(result.Rule))
			}
		}
		if host.Status != state.OK || len(host.Findings) > 0 {
			s.t.Errorf("%s: %v, %v", host.Name, host.Problem, host.Findings)
		}
		hosts = append(hosts, strings.Join(rules, " "))
	}
	if got := strings.Join(hosts, ", "); got != want {
		s.t.Errorf("failing: %q, want %q", got, want)
	}
}

func (s *site) applyEach(failures ...[]scap.RuleID) (runs []journal.RunID) {
	for _, rules := range failures {
		s.follow(scripted.Script{Failing: rules})
		runs = append(runs, journal.RunID(s.apply(s.plan()).State.LastRun.ID))
	}
	return runs
}

func TestRulesAndRunsGoBackInAnyOrder(t *testing.T) {
	s := newSite(t, nil, "")
	runs := s.applyEach(failing("a", "b"), failing("c"), failing("d"))
	s.expect(s.rollBack(runs[2], "a"), executor.Done)
	s.wantFailing("")
	s.expect(s.rollBack("", "a", "c"), executor.Done, "rolled_back")
	s.wantFailing("a c")
	s.expect(s.rollBack("", "a"), executor.Done)
	s.expect(s.rollBack(runs[0]), executor.Done, "rolled_back")
	s.wantFailing("a b c")
	s.expect(s.rollBack(""), executor.Done, "rolled_back")
	s.wantFailing("a b c d")

	all := s.executor.Journals(t.Context(), s.targets)[0].Runs()
	s.expect(s.rollBack(all[len(all)-1].ID), executor.Done)
	s.wantFailing("a b c d")
}

func TestARuleThatLeftTheConfigurationCanBeTakenBack(t *testing.T) {
	s := newSite(t, nil, "rule \"e\" {\n sid = 1000009\n check = \"check\"\n fix = \"fix\"\n}")
	s.applyEach(failing("a", "e"))
	now := newSite(t, nil, "")
	for name, known := range map[string]bool{"e": true, "f": false} {
		p, err := s.executor.PlanRollback(t.Context(), now.targets, executor.RollbackRequest{Rules: []string{name}})
		if (err == nil) != known || known && fmt.Sprint(p.Hosts[0].Report.Rules) != "[{e }]" {
			t.Errorf("%s: %+v, %v", name, p, err)
		}
	}
}

func TestARollbackThatHurtsTheCanaryGoesNoFurther(t *testing.T) {
	for fault, first := range map[scripted.Fault][]string{
		scripted.RejectsKey: nil, scripted.NoSudo: nil, scripted.ServiceDown: nil, scripted.BadSSHDConfig: nil,
		scripted.DropsPackets: {"watchdog_fired"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			s := newSite(t, nil, drainBoth+healthcheck)
			s.applyEach(failing("a", "b"))
			s.follow(scripted.Script{Fixes: []scripted.Fix{{Rule: "a", CausesWhenUndone: causes(fault)}}})
			s.expect(s.rollBack(""), executor.Incomplete, append(first, "rollback_refused", "rollout_stopped")...)
			if !slices.Equal(s.commands, []string{"drain h", "enable h"}) {
				t.Errorf("the controller ran %q", s.commands)
			}
			s.wantFailing(", ")
			s.expect(s.rollBack("", "b"), executor.Done, "rolled_back", "rolled_back")
			s.wantFailing("b, b")
		})
	}
}

func TestARollbackMayCauseWhatIsAccepted(t *testing.T) {
	s := newSite(t, nil, healthcheck)
	s.applyEach(failing("a"))
	s.follow(scripted.Script{Fixes: []scripted.Fix{{Rule: "a", CausesWhenUndone: causes(scripted.ServiceDown)}}})
	s.opts.Accept = []sid.SID{sid.HealthcheckBroken}
	s.expect(s.rollBack(""), executor.Done, "rolled_back")
	s.wantFailing("a")
}

func TestAnUnhealthyHostCanBeRolledBack(t *testing.T) {
	s := newSite(t, nil, healthcheck+drain)
	s.applyEach(failing("a", "b"))
	s.follow(scripted.Script{Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.ServiceDown)}}})
	s.expect(s.rollBack("", "b"), executor.NeedsPerson, "rolled_back", "drain_failed", "host_lost")
	s.expect(s.rollBack("", "a"), executor.Done, "rolled_back")
	if !slices.Equal(s.commands, []string{"drain h", "enable h"}) {
		t.Errorf("the controller ran %q", s.commands)
	}
	s.wantFailing("a b")
}

func TestARollbackIsKilledOrCutOffAtEachPoint(t *testing.T) {
	for name, kill := range map[string]bool{"killed": true, "cut off": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for point, left := int64(1), new(atomic.Int64); left.Load() <= 0; point++ {
				s := newSite(t, nil, drain)
				s.applyEach(failing("a", "b"))
				left.Store(point)
				s.tamper = func(inner executor.Agent) executor.Agent {
					if kill {
						return dropping{inner, left, s.KillController}
					}
					return dropping{inner, left, func() { inner.Close() }}
				}
				s.rollBack("", "a")
				s.tamper = nil
				s.NewController()
				s.freshRunner()
				before := s.commands
				if got := s.rollBack("", "a").Outcome; got != executor.Done {
					t.Errorf("at point %d: outcome %d: %v", point, got, s.events)
				}
				if all := append(before, s.commands...); all[len(all)-1] != "enable h" {
					t.Errorf("at point %d, the controllers ran %q", point, all)
				}
				s.wantFailing("a")
			}
		})
	}
}

func TestTheGuardUndoesHarmfulFixesWithoutRunningOthersAgain(t *testing.T) {
	all := failing("a", "b", "c", "d")
	for harmful := 1; harmful < 1<<len(all); harmful++ {
		s, script := newSite(t, nil, ""), scripted.Script{Failing: all}
		var guilty, undone, fixed []string
		for i, rule := range all {
			if harmful&(1<<i) == 0 {
				fixed = append(fixed, string(rule)+" rule_fixed")
				continue
			}
			fault := causes(scripted.BadSSHDConfig, scripted.NoSudo)[i%2]
			script.Fixes = append(script.Fixes, scripted.Fix{Rule: string(rule), Causes: causes(fault)})
			guilty, undone = append(guilty, string(rule)), append(undone, string(rule)+" rule_undone")
		}
		s.follow(script)
		s.expect(s.apply(s.plan()), executor.Incomplete, append(undone, fixed...)...)
		if runs := slices.DeleteFunc(s.events, func(e state.Event) bool { return e.Kind != state.Fixing }); len(runs) != len(all) {
			t.Errorf("with %v at fault, fixes ran %d times", guilty, len(runs))
		}
		s.wantFailing(strings.Join(guilty, " "))
	}
}

func TestTheGuardUndoesWhatMustFollowAHarmfulFix(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"c": `after = ["a"]`}, "")
	s.follow(scripted.Script{Failing: failing("a", "b", "c"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.NoSudo)}}})
	s.expect(s.apply(s.plan()), executor.Incomplete, "a rule_undone", "b rule_fixed", "c rule_still_failing")
	s.wantFailing("a c")
}

// While the guard searches, the harmful fix is in place most of the time.
func TestTheWatchdogCoversTheWholeSearch(t *testing.T) {
	t.Parallel()
	for point, left := int64(1), new(atomic.Int64); left.Load() <= 0; point++ {
		s := newSite(t, nil, "")
		s.follow(scripted.Script{Failing: failing("a", "b", "c"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.RejectsKey)}}})
		p := s.plan()
		left.Store(point)
		s.tamper = func(inner executor.Agent) executor.Agent { return dropping{inner, left, s.KillController} }
		s.apply(p)
		s.tamper = nil
		s.NewController()
		s.sleep(time.Hour)
		if got := s.recover(); got != executor.Done {
			t.Fatalf("after a kill at point %d: outcome %d: %v", point, got, s.events)
		}
	}
}
