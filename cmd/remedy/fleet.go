package main

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/executor"
	"remedy/executor/live"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// fleet is a configuration's selected hosts, and the means to reach them.
type fleet struct {
	*executor.Executor
	cfg      *config.Config
	targets  []planner.Target
	world    *live.World
	reporter *reporter
}

// openFleet loads the configuration. If confined, as for a plan from saved state, it contacts nothing.
func (a *app) openFleet(ctx context.Context, sel *selection, confined bool) (*fleet, error) {
	return a.openFleetWithin(ctx, sel, confined, nil)
}

// openFleetWithin is openFleet bounded by an approved plan, which may be nil. Loading a configuration can reach
// hosts, so the bound starts here.
func (a *app) openFleetWithin(ctx context.Context, sel *selection, confined bool, approved *plan.Plan) (*fleet, error) {
	f := &fleet{world: &live.World{Keys: a.keyring()}, reporter: a.newReporter()}
	opts := config.Options{Confined: confined}
	if !confined {
		opts.ReadRemote = f.world.ReadRemote
	}
	if approved != nil {
		opts.MayFetch = func(source string) bool { return planner.ApprovesSource(approved, source) }
		opts.ReadRemote = func(ctx context.Context, host *config.Host, path string) ([]byte, error) {
			if err := planner.CheckConnection(approved, host); err != nil {
				return nil, err
			}
			return f.world.ReadRemote(ctx, host, path)
		}
	}
	var err error
	f.cfg, err = a.loadConfigWith(ctx, opts)
	if err != nil {
		return nil, err
	}
	f.world.Secrets, f.world.SecretsFor = f.cfg.Secrets(), f.cfg.SecretsFor()
	f.world.Planner = planner.New(a.now())
	f.Executor = &executor.Executor{
		World: f.world, Planner: f.world.Planner, Emit: f.reporter.emit,
		JournalDir: filepath.Join(f.cfg.Dir, ".remedy", "journal"), Holder: holder(),
	}
	f.targets, err = sel.targets(f.cfg)
	if approved != nil {
		f.targets = planner.Within(f.targets, approved)
	}
	return f, err
}

// planWithoutReboots has the fixes that need a reboot planned with the others.
func (f *fleet) planWithoutReboots() {
	for i := range f.targets {
		f.targets[i].NoReboot = true
	}
}

func holder() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	machine, _ := os.Hostname() // only for people to read
	return name + "@" + machine
}

func (f *fleet) hosts() []*config.Host {
	hosts := make([]*config.Host, len(f.targets))
	for i, target := range f.targets {
		hosts[i] = target.Host
	}
	return hosts
}

// gather scans the selected hosts.
func (f *fleet) gather(ctx context.Context, opts executor.GatherOptions) *state.State {
	defer f.reporter.clear()
	return f.Gather(ctx, f.targets, opts)
}

// complain puts on stderr why a host has no results, and returns the status that goes with that.
func (a *app) complain(host string, status state.Status, problem *sid.Finding) exitStatus {
	if status == state.OK {
		return exitDone
	}
	lines := view.ProblemLines(view.Style{}, status, problem)
	fmt.Fprintf(a.stderr, "Error: %s: %s\n", view.Line(host), strings.TrimPrefix(strings.Join(lines, "\n"), string(status)+": "))
	return exitError
}

// readStates reads saved states, and merges those of shards.
func readStates(paths []string) (*state.State, error) {
	states := make([]*state.State, len(paths))
	for i, path := range paths {
		var err error
		states[i], err = readFile(path, state.Read)
		if err != nil {
			return nil, err
		}
	}
	return state.Merge(states...), nil
}
