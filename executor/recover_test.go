package executor_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

const (
	drain = "rollout {\n before = \"drain\"\n after = \"enable\"\n}\n"
	// noon is open when a site starts, and for 35 minutes each day.
	noon = "window \"noon\" {\n cron = \"0 12 * * *\"\n duration = \"35m\"\n}\n"
)

// killAt applies the plan with a controller that dies at the first event of a kind.
func (s *site) killAt(kind state.EventKind) {
	// The executor runs on in the test, and must leave no more in the controller's journal than a dead process would.
	atDeath := s.t.TempDir()
	s.at(kind, func() {
		s.KillController()
		if err := os.CopyFS(atDeath, os.DirFS(s.executor.JournalDir)); err != nil {
			s.t.Error(err)
		}
	})
	s.apply(s.plan())
	s.executor.JournalDir = atDeath
	s.onEvent, s.events, s.commands = nil, nil, nil
	s.NewController()
}

// freshRunner has no copy of the journal, as a new CI job has none.
func (s *site) freshRunner() { s.executor.JournalDir = s.t.TempDir() }

func (s *site) sleep(d time.Duration) {
	s.t.Helper()
	if err := s.Sleep(s.t.Context(), d, nil); err != nil {
		s.t.Fatal(err)
	}
}

// applyAfresh is an apply without a saved plan. It returns the worst outcome.
func (s *site) applyAfresh() executor.Outcome {
	s.t.Helper()
	s.events = nil
	s.sleep(time.Second)
	prepared, err := s.executor.Prepare(s.t.Context(), s.targets, executor.GatherOptions{}, s.opts, func([]string) error { return nil })
	if err != nil {
		s.t.Fatal(err)
	}
	return max(prepared.Recovered, s.executor.Apply(s.t.Context(), prepared.Plan, s.targets, s.opts)[0].Outcome)
}

func (s *site) recover() executor.Outcome {
	s.events = nil
	s.sleep(time.Second)
	return s.executor.Recover(s.t.Context(), s.targets, s.opts)
}

func rebooted(events []state.Event) bool {
	return slices.ContainsFunc(events, func(e state.Event) bool { return e.Kind == state.Rebooting })
}

func TestRecoveryRebootsOnlyIfItMay(t *testing.T) {
	for name, tc := range map[string]struct {
		fault   scripted.Fault
		killAt  state.EventKind
		drastic func([]state.Event) bool
	}{
		"a host that came back unwell": {scripted.ServiceDown, state.Returned, rebooted},
		"a host that stays down":       {scripted.Down, state.Restoring, restoredVM},
	} {
		for noReboot, want := range map[bool]executor.Outcome{false: executor.Done, true: executor.NeedsPerson} {
			t.Run(fmt.Sprint(name, ", no reboot: ", noReboot), func(t *testing.T) {
				s := vmSite(t, "", scripted.Fix{CausesAtBoot: causes(tc.fault)})
				s.killAt(tc.killAt)
				s.opts.NoReboot = noReboot
				got := s.recover()
				// A watchdog that was left armed would reboot the host by now.
				s.sleep(time.Hour)
				well := s.Probe(t.Context(), plan.Healthcheck{}) == nil
				if got != want || tc.drastic(s.events) == noReboot || well == noReboot {
					t.Errorf("outcome %d, want %d; well: %t; events: %v", got, want, well, s.events)
				}
			})
		}
	}
}

// editedWindow gives the hosts a window that is closed, or soon will be, at the moment of a recovery.
func (s *site) editedWindow(duration string) {
	other := newSite(s.t, nil, strings.Replace(noon, "35m", duration, 1))
	s.cfg.Hosts[0].Windows = other.cfg.Hosts[0].Windows
}

func TestRecoveryHeedsTheWindow(t *testing.T) {
	unwell := func(t *testing.T, window string) *site {
		s := vmSite(t, drain, scripted.Fix{CausesAtBoot: causes(scripted.ServiceDown)})
		s.killAt(state.Returned)
		s.freshRunner()
		s.editedWindow(window)
		return s
	}
	t.Run("closed", func(t *testing.T) {
		s := unwell(t, "10s")
		if got := s.applyAfresh(); got != executor.Refused || rebooted(s.events) || len(s.commands) > 0 {
			t.Errorf("outcome %d, commands %q, events %v", got, s.commands, s.events)
		}
		s.expect(s.apply(s.plan()), executor.Refused, "outside_window")
	})
	t.Run("about to close", func(t *testing.T) {
		s := unwell(t, "2m")
		if got := s.recover(); got != executor.NeedsPerson || rebooted(s.events) {
			t.Errorf("outcome %d, events %v", got, s.events)
		}
	})
	t.Run("ignored", func(t *testing.T) {
		s := unwell(t, "10s")
		s.opts.IgnoreWindow = "an outage"
		s.IgnoreWindows()
		if got := s.recover(); got != executor.Done || !rebooted(s.events) || !slices.Equal(s.commands, []string{"drain h", "enable h"}) {
			t.Errorf("outcome %d, commands %q, events %v", got, s.commands, s.events)
		}
	})
	t.Run("a host that is down", func(t *testing.T) {
		s := vmSite(t, noon, scripted.Fix{CausesAtBoot: causes(scripted.Down)})
		s.killAt(state.Restoring)
		s.sleep(25 * time.Minute)
		if got := s.applyAfresh(); got != executor.NeedsPerson {
			t.Errorf("outcome %d", got)
		}
		s.wantRestored(false)
	})
}

func TestRecoveryHeedsMaxReboots(t *testing.T) {
	blocks := vmFamily + healthcheck + "rollout {\n canary = 0\n max_failures = 9\n max_reboots = { web = 1 }\n}\n"
	for _, name := range []string{"i", "j", "k"} {
		blocks += fmt.Sprintf("host %q {\n address = \"%[1]s.invalid\"\n tags = [\"web\"]\n}\n", name)
	}
	s := newSite(t, nil, blocks)
	s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{{Rule: "a", CausesAtBoot: causes(scripted.ServiceDown)}}})
	all := s.targets[1:]
	for i := range all {
		s.targets = all[i : i+1]
		s.executor = s.newExecutor()
		s.killAt(state.Returned)
	}
	s.targets, s.executor = all, s.newExecutor()
	var down, reboots atomic.Int64
	s.onEvent = func(event state.Event) {
		switch event.Kind {
		case state.Rebooting:
			reboots.Add(1)
			if down.Add(1) > 1 {
				t.Error("two hosts are down at once")
			}
		case state.Returned:
			down.Add(-1)
		default:
		}
	}
	if got := s.recover(); got != executor.Done || reboots.Load() < 2 {
		t.Errorf("outcome %d after %d reboots", got, reboots.Load())
	}
}

func TestALeftSnapshotIsRestoredUnaskedOnlyIfTheJournalShowsItAbandoned(t *testing.T) {
	for name, leave := range map[string]func(*site){
		"left for a person": func(s *site) {
			s.follow(scripted.Script{Faults: causes(scripted.RestoreFails), Fixes: []scripted.Fix{{Rule: "a", CausesAtBoot: causes(scripted.Down)}}})
			s.apply(s.plan())
			s.follow(scripted.Script{})
			s.freshRunner()
		},
		"not deleted after a good family": func(s *site) {
			s.follow(scripted.Script{Faults: causes(scripted.DeleteFails)})
			s.apply(s.plan())
			s.follow(scripted.Script{Faults: causes(scripted.Down)})
			s.freshRunner()
		},
		"abandoned, but a recovery has called a person": func(s *site) {
			s.follow(scripted.Script{Fixes: []scripted.Fix{{Rule: "a", CausesAtBoot: causes(scripted.Down)}}})
			s.killAt(state.Restoring)
			s.executor.Recover(s.t.Context(), s.targets, executor.Options{NoReboot: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := vmSite(t, "", scripted.Fix{})
			leave(s)
			s.executor = s.newExecutor()
			if got := s.applyAfresh(); got != executor.NeedsPerson {
				t.Errorf("outcome %d", got)
			}
			s.wantRestored(false)
			s.opts.RestoreOld = true
			s.recover()
			s.wantRestored(true)
		})
	}
}

// Whatever the controller was doing when it died, the next one leaves the host in service.
func TestAKilledRunsHostIsPutBack(t *testing.T) {
	for name, saved := range map[string]bool{"a fresh plan": false, "a saved plan": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for point, reached := int64(1), true; reached; point++ {
				reached = false
				t.Run(fmt.Sprint(point), func(t *testing.T) { reached = killAtPoint(t, point, saved) })
			}
		})
	}
}

func killAtPoint(t *testing.T, point int64, saved bool) (reached bool) {
	s := newSite(t, nil, `family "f" { rules = ["a"] }`+"\n"+drain)
	s.follow(scripted.Script{Failing: failing("a", "b")})
	p, left := s.plan(), new(atomic.Int64)
	left.Store(point)
	s.tamper = func(inner executor.Agent) executor.Agent { return dropping{inner, left, s.KillController} }
	s.apply(p)
	s.tamper = nil
	s.NewController()
	s.freshRunner()
	s.sleep(time.Minute) // for a reboot that was under way
	if saved {
		s.apply(s.plan())
	} else if got := s.applyAfresh(); got != executor.Done {
		t.Errorf("outcome %d: %v", got, s.events)
	}
	if last := s.commands[len(s.commands)-1]; last != "enable h" {
		t.Errorf("the controllers ran %q", s.commands)
	}
	host := s.executor.Gather(t.Context(), s.targets, executor.GatherOptions{}).Hosts[0]
	if slices.ContainsFunc(host.Findings, func(f sid.Finding) bool { return f.SID == sid.RunUnfinished }) {
		t.Errorf("left: %v", host.Findings)
	}
	return left.Load() <= 0
}

func TestAHostIsPutBackOnlyWhenWellAndNobodysCharge(t *testing.T) {
	t.Run("unwell at first", func(t *testing.T) {
		s := newSite(t, nil, healthcheck+drain)
		s.follow(scripted.Script{Failing: failing("a")})
		s.at(state.Verifying, func() { s.at(state.Scanning, s.KillController) })
		s.apply(s.plan())
		s.NewController()
		s.follow(scripted.Script{Faults: causes(scripted.ServiceDown)})
		if got := s.applyAfresh(); got != executor.Refused || slices.Contains(s.commands, "enable h") {
			t.Errorf("outcome %d, commands %q", got, s.commands)
		}
		s.follow(scripted.Script{})
		if got := s.applyAfresh(); got != executor.Done || !slices.Equal(s.commands, []string{"drain h", "enable h"}) {
			t.Errorf("outcome %d, commands %q", got, s.commands)
		}
	})
	t.Run("left for a person", func(t *testing.T) {
		s := newSite(t, nil, "family \"f\" {\n rules = [\"a\"]\n on_failure = \"stop\"\n}\n"+healthcheck+drain)
		s.follow(scripted.Script{Failing: failing("a")})
		s.at(state.Rebooting, func() { s.follow(scripted.Script{Faults: causes(scripted.ServiceDown)}) })
		s.apply(s.plan())
		s.follow(scripted.Script{})
		if got := s.applyAfresh(); got != executor.Done || !slices.Equal(s.commands, []string{"drain h"}) {
			t.Errorf("outcome %d, commands %q", got, s.commands)
		}
	})
}
