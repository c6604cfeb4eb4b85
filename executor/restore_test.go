package executor_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/transport"
)

const healthcheck = "healthcheck \"site\" { service = \"nginx\" }\n"

func vmSite(t *testing.T, blocks string, fix scripted.Fix) *site {
	t.Helper()
	s := newSite(t, map[scap.RuleID]string{"h": onVM}, vmFamily+healthcheck+blocks)
	fix.Rule = "a"
	s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{fix}})
	return s
}

// at does something at the first event of a kind.
func (s *site) at(kind state.EventKind, do func()) {
	done := false
	s.onEvent = func(event state.Event) {
		if event.Kind == kind && !done {
			done = true
			do()
		}
	}
}

func (s *site) wantRestored(want bool) {
	s.t.Helper()
	if got := restoredVM(s.events); got != want {
		s.t.Errorf("the snapshot was restored: %t, want %t", got, want)
	}
}

func TestOnlyASilentMachineIsRestored(t *testing.T) {
	undone := func(outcome string) []string { return []string{outcome, "a " + outcome} }
	byWatchdog := func(outcome string) []string { return append(undone(outcome), "watchdog_fired") }
	for fault, want := range map[scripted.Fault][]string{
		scripted.Down:         undone("family_reboot_timeout"),
		scripted.ServiceDown:  undone("family_health_failed"),
		scripted.DropsPackets: byWatchdog("family_reboot_timeout"),
		scripted.RejectsKey:   byWatchdog("family_reboot_timeout"),
		scripted.NoSudo:       byWatchdog("family_reboot_timeout"),
		scripted.AgentCrashes: byWatchdog("family_reboot_timeout"),
		scripted.NewKey:       byWatchdog("family_host_key_changed"),
	} {
		t.Run(string(fault), func(t *testing.T) {
			s := vmSite(t, "", scripted.Fix{CausesAtBoot: causes(fault)})
			s.expect(s.apply(s.plan()), executor.Incomplete, want...)
			s.wantRestored(fault == scripted.Down)
		})
	}
}

func TestAMachineThatNoUndoMendsIsLeftToAPerson(t *testing.T) {
	for _, fault := range causes(scripted.ServiceDown, scripted.RejectsKey, scripted.NoSudo, scripted.NewKey) {
		t.Run(string(fault), func(t *testing.T) {
			s := vmSite(t, "", scripted.Fix{})
			s.at(state.Rebooting, func() { s.follow(scripted.Script{Faults: causes(fault)}) })
			if applied := s.apply(s.plan()); applied.Outcome != executor.NeedsPerson {
				t.Errorf("outcome %d", applied.Outcome)
			}
			s.wantRestored(false)
		})
	}
}

func TestSignsOfLifeWithoutALoginForbidARestore(t *testing.T) {
	for name, tc := range map[string]struct {
		login    error
		check    string
		restored bool
	}{
		"nothing":               {login: transport.ErrUnreachable, restored: true},
		"a closed port":         {login: fmt.Errorf("%w: %w", transport.ErrUnreachable, transport.ErrPortClosed)},
		"no route from here":    {login: fmt.Errorf("%w: %w", transport.ErrUnreachable, transport.ErrNoRoute)},
		"its web server":        {login: transport.ErrUnreachable, check: `http = "http://${self.address}/"`},
		"its database":          {login: transport.ErrUnreachable, check: `tcp = "${self.address}:5432"`},
		"another host's answer": {login: transport.ErrUnreachable, check: `http = "http://balancer.invalid/"`, restored: true},
	} {
		t.Run(name, func(t *testing.T) {
			blocks := ""
			if tc.check != "" {
				blocks = "healthcheck \"outside\" { " + tc.check + " }"
			}
			s := vmSite(t, blocks, scripted.Fix{})
			s.onEvent = func(event state.Event) {
				switch event.Kind {
				case state.Rebooting:
					s.refuse = func() error { return tc.login }
				case state.Restoring:
					s.refuse = nil
					s.follow(scripted.Script{Faults: causes(scripted.Down)}) // the host is taken to be as silent as it seemed
				default:
				}
			}
			s.apply(s.plan())
			s.wantRestored(tc.restored)
		})
	}
}

// Just after a boot, a directory service may not be able to check the password yet.
func TestARefusedSudoPasswordIsTriedAgainButLocksNoAccount(t *testing.T) {
	for refusals, want := range map[int]executor.Outcome{1: executor.Done, 2: executor.Incomplete, 99: executor.NeedsPerson} {
		t.Run(fmt.Sprint(refusals), func(t *testing.T) {
			s, refused := vmSite(t, "", scripted.Fix{}), 0
			s.at(state.Rebooting, func() {
				s.refuse = func() error {
					if refused == refusals {
						return nil
					}
					refused++
					return fmt.Errorf("%w: %w", agent.ErrNoSudo, agent.ErrSudoPassword)
				}
			})
			if applied := s.apply(s.plan()); applied.Outcome != want || refused > 3 {
				t.Errorf("outcome %d, want %d, after %d refusals", applied.Outcome, want, refused)
			}
			s.wantRestored(false)
		})
	}
}

// lockedPackages cannot complete an undo while another program holds the package manager's lock.
type lockedPackages struct {
	executor.Agent
	triesLeft *int
}

func (l lockedPackages) Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error) {
	if *l.triesLeft > 0 {
		*l.triesLeft--
		return wire.Report{Incomplete: true}, nil
	}
	return l.Agent.Restore(ctx, to)
}

func TestAnIncompleteUndoIsRepeated(t *testing.T) {
	for tries, want := range map[int]executor.Outcome{20: executor.Incomplete, 1 << 20: executor.NeedsPerson} {
		s := vmSite(t, "", scripted.Fix{CausesAtBoot: causes(scripted.ServiceDown)})
		s.tamper = func(inner executor.Agent) executor.Agent { return lockedPackages{inner, &tries} }
		if applied := s.apply(s.plan()); applied.Outcome != want {
			t.Errorf("outcome %d, want %d", applied.Outcome, want)
		}
		s.wantRestored(false)
	}
}

// The world checks the time of each reboot and restore. What is left to show is that some families did start.
func TestAFamilyThatStartsLateIsBackBeforeTheWindowCloses(t *testing.T) {
	t.Parallel()
	for _, fault := range causes(scripted.Down, scripted.DropsPackets, scripted.RejectsKey, scripted.ServiceDown) {
		started := 0
		for late := 6 * time.Minute; late < 12*time.Minute; late += time.Minute {
			s := vmSite(t, noon, scripted.Fix{CausesAtBoot: causes(fault)})
			s.sleep(late)
			s.apply(s.plan())
			if rebooted(s.events) {
				started++
			}
			if closes := time.Date(2030, 6, 15, 12, 35, 0, 0, time.UTC); s.Now().After(closes) {
				t.Errorf("%s, %s late: the run ended at %s", fault, late, s.Now())
			}
		}
		if started == 0 || started == 6 {
			t.Errorf("%s: %d of 6 families started, so the last moment for one was not tried", fault, started)
		}
	}
}
