package executor_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
)

const (
	onVM      = "snapshot = snapshot.qemu.vm"
	vmFamily  = "snapshot \"qemu\" \"vm\" { socket = \"vm.sock\" }\nfamily \"f\" { rules = [\"a\"] }\n"
	drainBoth = "rollout {\n before = \"drain\"\n after = \"enable\"\n}\nhost \"next\" { address = \"next.invalid\" }\n"
)

func causes(faults ...scripted.Fault) []scripted.Fault { return faults }

func TestPartOfASavedPlanIsNotStale(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a", "b")})
	p := s.plan()
	s.targets[0].Selected = s.targets[0].Rules[1:2]
	s.expect(s.apply(p), executor.Done, "b rule_fixed")
}

func TestAFixNeverRunsWithReferencesForItsSecrets(t *testing.T) {
	s := newSite(t, nil, `
variable "password" {
  sensitive = true
  default   = "hunter22"
}
rule "e" {
  sid   = 1000009
  title = "t"
  check = "check"
  fix   = "set '${var.password}'"
}`)
	s.follow(scripted.Script{Failing: failing("e")})
	p := s.plan()
	older := *p.Hosts[0].Changes[0].Step
	if older.Rule != "e" {
		t.Fatalf("the plan starts with %s", older.Rule)
	}
	older.Script += " # as another version wrote it"
	p.Hosts[0].Changes[0].Step = &older
	s.expect(s.apply(p), executor.Refused, "plan_stale")
	s.expect(s.apply(s.plan()), executor.Done, "e rule_fixed")
}

func TestARunConvergesAfterTheGuardHasUndoneAFix(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("b", "c"), Fixes: []scripted.Fix{
		{Rule: "b", Causes: causes(scripted.BadSSHDConfig)},
		{Rule: "c", Breaks: failing("a")},
	}})
	s.expect(s.apply(s.plan()), executor.Incomplete, "b rule_undone", "a rule_fixed", "c rule_fixed")
}

func TestAPostponedFixStillWaitsForItsPredecessor(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"b": "after = [\"a\"]\n" + accepts(sid.LoginLost)}, "")
	s.follow(scripted.Script{Failing: failing("a", "b"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.BadSSHDConfig)}}})
	p := s.plan()
	p.Hosts[0].Changes[1].Raise(sid.LoginLost.Findingf("as a rehearsal would find"))
	s.expect(s.apply(p), executor.Incomplete, "a rule_undone", "b rule_still_failing")
}

func TestARuleThatOtherFixesWereToMeetGetsAnOutcome(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a", "b")})
	p := s.plan()
	p.Hosts[0].Changes[1].Step = nil
	s.expect(s.apply(p), executor.Incomplete, "a rule_fixed", "b rule_still_failing")
}

// afterFixes does something each time that fixes have run.
type afterFixes struct {
	executor.Agent
	do func(executor.Agent)
}

func (a afterFixes) Converge(ctx context.Context, work agent.Work, progress func(scap.RuleID)) (converge.Result, error) {
	defer a.do(a.Agent)
	return a.Agent.Converge(ctx, work, progress)
}

func (s *site) afterFixes(do func(executor.Agent)) {
	s.tamper = func(inner executor.Agent) executor.Agent { return afterFixes{inner, do} }
}

func TestAPassThatBecomesAnErrorIsARegression(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a")})
	s.afterFixes(func(executor.Agent) { s.follow(scripted.Script{Verdicts: map[string]scap.Verdict{"b": scap.Error}}) })
	s.expect(s.apply(s.plan()), executor.Incomplete, "a rule_fixed", "b rule_regressed")
}

func TestAVerifiedRuleThatBreaksLaterIsReported(t *testing.T) {
	s := newSite(t, nil, "family \"f\" { rules = [\"a\"] }\nfamily \"g\" { rules = [\"b\"] }")
	s.follow(scripted.Script{Failing: failing("a")})
	s.executor.Apply(t.Context(), s.plan(), s.targets, executor.Options{Rollout: s.cfg.Rollout, NoReboot: true})
	// Rule a now owes a reboot, and its fix has nothing to do.
	s.follow(scripted.Script{Failing: failing("b"), Fixes: []scripted.Fix{{Rule: "b", Breaks: failing("a")}}})
	s.expect(s.apply(s.plan()), executor.Incomplete,
		"family_verified", "a family_verified", "family_verified", "b family_verified", "a rule_still_failing")
}

func TestALostHostKeepsNoVerdictsFromBeforeItsFixes(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.Down)}}})
	applied := s.apply(s.plan())
	s.expect(applied, executor.NeedsPerson, "host_lost")
	if applied.State.Status == state.OK || len(applied.State.Results) > 0 {
		t.Errorf("the final state is %s, with %d verdicts", applied.State.Status, len(applied.State.Results))
	}
}

// fullDisk cannot take a checkpoint.
type fullDisk struct {
	executor.Agent
	then func()
}

func (d fullDisk) Checkpoint(context.Context, string, []string) error {
	d.then()
	return errors.New("no space left on device")
}

func TestAFailureNeverDrainsTheFleet(t *testing.T) {
	for name, tc := range map[string]struct {
		faults   []scripted.Fault
		commands []string
		findings []string
	}{
		"a host that is well goes back into service": {nil, []string{"drain h", "enable h", "drain next", "enable next"}, []string{"host_failed", "host_failed"}},
		"one that is not stops the rollout":          {causes(scripted.NoSudo), []string{"drain h"}, []string{"drain_failed", "host_failed", "rollout_stopped"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil, drainBoth)
			s.follow(scripted.Script{Failing: failing("a")})
			s.tamper = func(inner executor.Agent) executor.Agent {
				return fullDisk{inner, func() {
					if err := s.Follow(s.cfg, scripted.Script{Name: "h", Faults: tc.faults}); err != nil {
						t.Error(err)
					}
				}}
			}
			s.expect(s.apply(s.plan()), executor.Refused, tc.findings...)
			if !slices.Equal(s.commands, tc.commands) {
				t.Errorf("the controller ran %q, want %q", s.commands, tc.commands)
			}
		})
	}
}

func TestADroppedConnectionDoesNotCostTheVM(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"h": onVM}, vmFamily)
	s.follow(scripted.Script{Failing: failing("a")})
	s.afterFixes(func(connection executor.Agent) { connection.Close() })
	applied := s.apply(s.plan())
	s.expect(applied, executor.Incomplete, "family_apply_failed", "a family_apply_failed")
	if restoredVM(s.events) {
		t.Error("the VM was restored, though the host answered")
	}
	if verdict := state.VerdictsOf(applied.State.Results)["a"]; verdict != scap.Fail {
		t.Errorf("the family was not undone: its rule is %s", verdict)
	}
}

func TestAnEmptySavedPlanDeletesALeftSnapshot(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"h": onVM}, vmFamily)
	s.follow(scripted.Script{Failing: failing("a"), Faults: causes(scripted.DeleteFails)})
	s.apply(s.plan())
	s.follow(scripted.Script{})
	s.expect(s.apply(s.plan()), executor.Done)
	if left, err := s.Snapshots(s.cfg.Hosts[0]).List(t.Context()); err != nil || len(left) > 0 {
		t.Errorf("snapshots left: %v, %v", left, err)
	}
}

func TestAnEmptySavedPlanIsStaleOnceRecoveryUndoesFixes(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a")})
	s.afterFixes(func(executor.Agent) { s.KillController() })
	s.apply(s.plan())
	s.NewController()
	p := s.plan()
	if plan.Count(p.Hosts...).Work() {
		t.Fatal("the unconfirmed fix is not in place")
	}
	s.expect(s.apply(p), executor.Refused, "run_recovered", "plan_stale")
}

func TestAnAcceptedInvalidConfigurationComesAfterTheReboots(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"b": accepts(sid.SSHDInvalid)}, "family \"f\" { rules = [\"a\"] }")
	s.follow(scripted.Script{Failing: failing("a", "b", "c"), Fixes: []scripted.Fix{{Rule: "b", Causes: causes(scripted.BadSSHDConfig)}}})
	s.expect(s.apply(s.plan()), executor.Done, "family_verified", "a family_verified", "b rule_fixed", "c rule_fixed")
}

func TestAcceptingOneHazardWaivesNoOther(t *testing.T) {
	s := newSite(t, map[scap.RuleID]string{"a": accepts(sid.FstabInvalid)}, "")
	s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.NoSudo)}}})
	p := s.plan()
	p.Hosts[0].Changes[0].Raise(sid.FstabInvalid.Findingf("as a rehearsal would find"))
	s.expect(s.apply(p), executor.Incomplete, "a rule_undone")
}

func TestTheSearchForAFixThatCutsTheConnectionInstallsOnlyOnceMore(t *testing.T) {
	s := newSite(t, nil, "")
	s.follow(scripted.Script{Failing: failing("a", "b", "c", "d"), Fixes: []scripted.Fix{{Rule: "d", Causes: causes(scripted.DropsPackets)}}})
	p := s.plan()
	p.Hosts[0].Changes[0].Step.Install = &plan.Install{Packages: []string{"a"}}
	s.expect(s.apply(p), executor.Incomplete,
		"watchdog_fired", "watchdog_fired", "d rule_undone", "a rule_fixed", "b rule_fixed", "c rule_fixed")
	installs := slices.DeleteFunc(s.events, func(e state.Event) bool { return e.Kind != state.Fixing || e.Rule != "a" })
	if len(installs) != 2 {
		t.Errorf("the package was installed %d times", len(installs))
	}
}
