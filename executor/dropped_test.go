package executor_test

import (
	"context"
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
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/scanner"
	"remedy/providers/transport"
)

// dropping loses the connection at one point of a run. Each call has two: before the host acts, and before it answers.
type dropping struct {
	executor.Agent
	pointsLeft *atomic.Int64
	drop       func()
}

func (d dropping) around(call func() error) error {
	if d.pointsLeft.Add(-1) == 0 {
		d.drop()
	}
	err := call()
	if d.pointsLeft.Add(-1) == 0 {
		d.drop()
		return agent.ErrLost
	}
	return err
}

func ask[T any](d dropping, call func() (T, error)) (answer T, err error) {
	if err := d.around(func() (err error) { answer, err = call(); return err }); err != nil {
		return *new(T), err
	}
	return answer, nil
}

func (d dropping) Begin(ctx context.Context, start wire.Start) (wire.Status, error) {
	return ask(d, func() (wire.Status, error) { return d.Agent.Begin(ctx, start) })
}

func (d dropping) Attach(ctx context.Context, run journal.RunID) (wire.Status, error) {
	return ask(d, func() (wire.Status, error) { return d.Agent.Attach(ctx, run) })
}

func (d dropping) Scan(ctx context.Context, request scanner.Request) (state.Scan, error) {
	return ask(d, func() (state.Scan, error) { return d.Agent.Scan(ctx, request) })
}

func (d dropping) Record(ctx context.Context, record journal.Record) (journal.Record, error) {
	return ask(d, func() (journal.Record, error) { return d.Agent.Record(ctx, record) })
}

func (d dropping) Converge(ctx context.Context, work agent.Work, progress func(scap.RuleID)) (converge.Result, error) {
	return ask(d, func() (converge.Result, error) { return d.Agent.Converge(ctx, work, progress) })
}

func (d dropping) Settle(ctx context.Context, request wire.Settling) (wire.Settled, error) {
	return ask(d, func() (wire.Settled, error) { return d.Agent.Settle(ctx, request) })
}

func (d dropping) Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error) {
	return ask(d, func() (wire.Report, error) { return d.Agent.Restore(ctx, to) })
}

func (d dropping) Checkpoint(ctx context.Context, name string, rehearsed []string) error {
	return d.around(func() error { return d.Agent.Checkpoint(ctx, name, rehearsed) })
}

func (d dropping) Arm(ctx context.Context, alarm wire.Alarm) error {
	return d.around(func() error { return d.Agent.Arm(ctx, alarm) })
}

func (d dropping) Confirm(ctx context.Context, checkpoint wire.Checkpoint) error {
	return d.around(func() error { return d.Agent.Confirm(ctx, checkpoint) })
}

func (d dropping) Disarm(ctx context.Context) error {
	return d.around(func() error { return d.Agent.Disarm(ctx) })
}

// The host answers throughout, so no point is an excuse for a person, a VM restore, or an untrue outcome.
func TestTheConnectionDropsAtEachPoint(t *testing.T) {
	for name, fixes := range map[string][]scripted.Fix{
		"good fixes":   {{Rule: "a", NeedsBoot: true}},
		"harmful ones": {{Rule: "a", CausesAtBoot: causes(scripted.ServiceDown)}, {Rule: "b", Causes: causes(scripted.BadSSHDConfig)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for point, reached := int64(1), true; reached; point++ {
				reached = false
				t.Run(fmt.Sprint(point), func(t *testing.T) { reached = dropAt(t, point, fixes) })
			}
		})
	}
}

func dropAt(t *testing.T, point int64, fixes []scripted.Fix) (reached bool) {
	s := newSite(t, map[scap.RuleID]string{"h": onVM}, vmFamily+"healthcheck \"site\" { service = \"nginx\" }")
	s.follow(scripted.Script{Failing: failing("a", "b", "c"), Fixes: fixes})
	p, left := s.plan(), new(atomic.Int64)
	left.Store(point)
	s.tamper = func(inner executor.Agent) executor.Agent { return dropping{inner, left, func() { inner.Close() }} }
	applied := s.apply(p)
	s.tamper = nil
	story := s.events
	defer func() {
		for _, event := range story {
			if t.Failed() {
				t.Log(event.Kind, event.Rule, event.Detail)
			}
		}
	}()
	if applied.Outcome == executor.NeedsPerson {
		t.Error("a person was called")
	}
	if restoredVM(story) {
		t.Error("the VM was restored")
	}
	for _, event := range story {
		harmful := slices.ContainsFunc(fixes, func(fix scripted.Fix) bool {
			return fix.Rule == string(event.Rule) && len(fix.Causes)+len(fix.CausesAtBoot) > 0
		})
		if event.Rule != "" && !harmful && slices.Contains([]sid.SID{sid.RuleUndone, sid.FamilyApplyFailed, sid.FamilyHealthFailed, sid.FamilyRebootTimeout}, event.SID) {
			t.Errorf("%s was blamed", event.Rule)
		}
	}

	s.recover()
	host := s.executor.Gather(t.Context(), s.targets, executor.GatherOptions{}).Hosts[0]
	verdicts := state.VerdictsOf(host.Results)
	unfinished := slices.ContainsFunc(host.Findings, func(f sid.Finding) bool { return f.SID == sid.RunUnfinished })
	if unfinished || host.Status != state.OK || applied.Outcome == executor.Done && verdicts.Count(scap.Fail) > 0 {
		t.Errorf("after outcome %d and a recovery, the host has %v and %v", applied.Outcome, verdicts, host.Findings)
	}
	for _, fix := range fixes {
		if harmful := len(fix.Causes)+len(fix.CausesAtBoot) > 0; harmful && verdicts[scap.RuleID(fix.Rule)] != scap.Fail {
			t.Errorf("the harmful fix of %s was kept", fix.Rule)
		}
	}
	if snapshots, err := s.Snapshots(s.cfg.Hosts[0]).List(t.Context()); err != nil || len(snapshots) > 0 {
		t.Errorf("snapshots left: %v, %v", snapshots, err)
	}
	return left.Load() <= 0
}

func TestAnOutageIsNotBlamedOnTheRuleThatItMeets(t *testing.T) {
	for name, tc := range map[string]struct {
		outage time.Duration
		want   []string
	}{
		"a short one":                    {20 * time.Second, []string{"a rule_fixed"}},
		"one that outlasts the watchdog": {200 * time.Second, []string{"watchdog_fired", "a rule_fixed"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil, "")
			s.follow(scripted.Script{Failing: failing("a")})
			s.afterFixes(func(connection executor.Agent) {
				connection.Close()
				ends := s.Now().Add(tc.outage)
				s.tamper, s.refuse = nil, func() error {
					if s.Now().Before(ends) {
						return transport.ErrUnreachable
					}
					return nil
				}
			})
			s.expect(s.apply(s.plan()), executor.Done, tc.want...)
		})
	}
	t.Run("a fix that does cut the host off", func(t *testing.T) {
		s := newSite(t, nil, "")
		s.follow(scripted.Script{Failing: failing("a"), Fixes: []scripted.Fix{{Rule: "a", Causes: causes(scripted.DropsPackets)}}})
		s.expect(s.apply(s.plan()), executor.Incomplete, "watchdog_fired", "a rule_undone")
	})
	t.Run("a connection that breaks every time", func(t *testing.T) {
		s := newSite(t, nil, "")
		s.follow(scripted.Script{Failing: failing("a")})
		s.afterFixes(func(connection executor.Agent) { connection.Close() })
		s.expect(s.apply(s.plan()), executor.Incomplete, "a host_failed")
	})
}

func restoredVM(events []state.Event) bool {
	return slices.ContainsFunc(events, func(e state.Event) bool { return e.Kind == state.Restoring && strings.HasPrefix(e.Detail, "snapshot") })
}

func (d dropping) Undo(ctx context.Context, selection wire.Selection) (wire.Report, error) {
	return ask(d, func() (wire.Report, error) { return d.Agent.Undo(ctx, selection) })
}
