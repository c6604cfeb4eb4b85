package executor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// site is an executor on scripted hosts whose rules are a, b, c and d.
type site struct {
	*scripted.World
	t        *testing.T
	cfg      *config.Config
	executor *executor.Executor
	targets  []planner.Target
	// tamper, if set, wraps each new connection, for faults that no script has.
	tamper func(executor.Agent) executor.Agent
	// onCommand, if set, is called for each command on the controller.
	onCommand func()
	// onEvent, if set, is called for each event.
	onEvent func(state.Event)
	// refuse, if set, may fail a login that the script would allow.
	refuse func() error
	opts   executor.Options

	mu       sync.Mutex
	events   []state.Event
	commands []string
}

// newSite configures the host h, each rule with the HCL in extra, and any further blocks.
func newSite(t *testing.T, extra map[scap.RuleID]string, blocks string) *site {
	t.Helper()
	hcl := "datastream \"d\" { path = \"builtin:baseline\" }\nprofile \"baseline\" { exclude = [\"*\"] }\n" + blocks + "\n"
	hcl += fmt.Sprintf("host \"h\" {\n address = \"h.invalid\"\n %s\n}\n", extra["h"])
	for i, rule := range []scap.RuleID{"a", "b", "c", "d"} {
		hcl += fmt.Sprintf("rule %q {\n sid = %d\n title = \"t\"\n check = \"check\"\n fix = \"fix %[1]s\"\n %[3]s\n}\n", rule, 1000001+i, extra[rule])
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(hcl), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, diags := config.Load(t.Context(), dir, config.Options{Confined: true})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	s := &site{World: scripted.NewWorld(time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC), nil), t: t, cfg: cfg}
	s.opts.Rollout = cfg.Rollout
	s.executor = s.newExecutor()
	t.Cleanup(func() {
		if err := s.Misconduct(); err != nil {
			t.Error(err)
		}
	})
	for _, host := range cfg.Hosts {
		s.targets = append(s.targets, planner.Whole(host))
	}
	return s
}

// newExecutor is for a new command on the same controller.
func (s *site) newExecutor() *executor.Executor {
	journalDir := s.t.TempDir()
	if s.executor != nil {
		journalDir = s.executor.JournalDir
	}
	return &executor.Executor{World: s, Planner: planner.New(s.Now()), JournalDir: journalDir, Emit: func(event state.Event) {
		s.mu.Lock()
		s.events = append(s.events, event)
		s.mu.Unlock()
		if s.onEvent != nil {
			s.onEvent(event)
		}
	}}
}

func (s *site) Connect(ctx context.Context, host *config.Host) (executor.Agent, error) {
	agent, err := s.World.Connect(ctx, host)
	if err == nil && s.refuse != nil {
		if err := s.refuse(); err != nil {
			agent.Close()
			return nil, err
		}
	}
	if err != nil || s.tamper == nil {
		return agent, err
	}
	return s.tamper(agent), nil
}

func (s *site) Command(ctx context.Context, host *config.Host, script config.Text) error {
	if s.Sleep(ctx, 0, nil) != nil {
		return errors.New("the controller is dead")
	}
	s.mu.Lock()
	s.commands = append(s.commands, script.Shown()+" "+host.Name)
	s.mu.Unlock()
	if s.onCommand != nil {
		s.onCommand()
	}
	return s.World.Command(ctx, host, script)
}

// follow has every host behave as the script says.
func (s *site) follow(script scripted.Script) {
	s.t.Helper()
	for _, host := range s.cfg.Hosts {
		script.Name = host.Name
		if err := s.Follow(s.cfg, script); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *site) plan() *plan.Plan {
	return s.executor.Planner.Build(s.targets, s.executor.Gather(s.t.Context(), s.targets, executor.GatherOptions{}))
}

// apply returns the result of the first host.
func (s *site) apply(p *plan.Plan) executor.Applied {
	s.t.Helper()
	s.events = nil
	// Run ids are ordered by the second in which they start.
	if err := s.Sleep(s.t.Context(), time.Second, nil); err != nil {
		s.t.Fatal(err)
	}
	return s.executor.Apply(s.t.Context(), p, s.targets, s.opts)[0]
}

// expect checks the outcome, and every finding of the last apply as "RULE NAME", or as "NAME" if it has no rule.
func (s *site) expect(applied executor.Applied, outcome executor.Outcome, findings ...string) {
	s.t.Helper()
	var got []string
	for _, event := range s.events {
		if event.SID != 0 && event.Rule != "" {
			got = append(got, string(event.Rule)+" "+event.SID.Name())
		} else if event.SID != 0 {
			got = append(got, event.SID.Name())
		}
	}
	if applied.Outcome != outcome || !slices.Equal(got, findings) {
		s.t.Errorf("outcome %d with %q\nwant outcome %d with %q", applied.Outcome, got, outcome, findings)
	}
}

func failing(rules ...scap.RuleID) []scap.RuleID { return rules }

func accepts(hazard sid.SID) string { return fmt.Sprintf("accept = [%d]", hazard) }
