package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/executor/drill"
	"remedy/executor/drill/fixture"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/exercise"
)

// drillCall is one invocation of drill.
type drillCall struct {
	*app
	sel              *selection
	live, noCoverage bool
	scenarios, junit string

	results []drill.Result
	// coverage is nil if the gate is not applied.
	coverage *drill.Coverage
	status   exitStatus
}

func (a *app) drillCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drill [NAME | FIXTURE]...", Short: "Provoke findings for real, and check that each one has a drill"}
	c := &drillCall{app: a, sel: selectionFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&c.live, "live", false, "run on disposable hosts themselves, not in sandboxes")
	flags.BoolVar(&c.noCoverage, "no-coverage", false, "do not require that everything has a drill")
	flags.StringVar(&c.scenarios, "scenarios", "", "also run the ComplianceAsCode-style test scripts below `DIR`")
	flags.StringVar(&c.junit, "junit", "", "write the results as JUnit XML to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var names, fixtures []string
		gated := false
		for _, arg := range args {
			dirs, collection := fixture.Find(arg)
			fixtures, gated = append(fixtures, dirs...), gated || collection
			if len(dirs) == 0 {
				names = append(names, arg)
			}
		}
		switch {
		case len(fixtures) == 0:
			if err := c.runOnHosts(cmd.Context(), names); err != nil {
				return err
			}
		case len(names) > 0:
			return fmt.Errorf("%q is not a fixture, and drills of the configuration cannot run along with fixtures", names[0])
		case c.live || c.scenarios != "":
			return errors.New("fixtures run on no host, so they take neither --live nor --scenarios")
		default:
			c.results = fixture.RunAll(cmd.Context(), fixtures)
			if gated && !c.noCoverage {
				c.coverage = new(fixture.Cover(sid.Registry(), c.results))
			}
		}
		return c.conclude(len(args) > 0)
	}
	return cmd
}

func (c *drillCall) runOnHosts(ctx context.Context, names []string) error {
	f, err := c.openFleet(ctx, c.sel, false)
	if err != nil {
		return err
	}
	hosts := f.hosts()
	jobs, err := c.jobs(f, hosts, names)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func(stop <-chan struct{}) {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}(c.stopRequests())
	runner := drill.Runner{Live: c.live, Holder: holder(), Now: c.now, Connect: func(ctx context.Context, host *config.Host) (*agent.Client, func(), error) {
		conn, err := f.world.Dial(ctx, host)
		if err != nil {
			return nil, nil, err
		}
		return conn.Client, func() { _ = conn.Close() }, nil
	}}
	var failures []error
	c.results, failures = runner.Run(ctx, jobs)
	for _, err := range failures {
		c.status = c.status.worse(c.report(err))
	}
	if !c.noCoverage && len(names) == 0 && len(c.sel.rules) == 0 {
		c.coverage = new(drill.Cover(f.cfg, hosts, c.results))
	}
	return nil
}

func (c *drillCall) jobs(f *fleet, hosts []*config.Host, names []string) ([]drill.Job, error) {
	blocks, err := drill.Named(f.cfg, names)
	if err != nil {
		return nil, err
	}
	stages, err := drill.Stages(hosts, c.live)
	if err != nil {
		return nil, err
	}
	jobs := drill.Blocks(f.Planner, blocks, stages)
	if c.scenarios != "" {
		scenarios, err := drill.ReadScenarios(c.scenarios)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, drill.Scenarios(scenarios, stages)...)
	}
	return slices.DeleteFunc(jobs, func(job drill.Job) bool {
		return len(c.sel.rules) > 0 && (job.Host == nil ||
			!slices.ContainsFunc(job.Host.Match(c.sel.rules...), func(rule *config.Rule) bool { return rule.ID == job.Subject.Rule }))
	}), nil
}

// conclude reports. Drills that were asked for by name must pass: it is not enough that they do not fail.
func (c *drillCall) conclude(named bool) error {
	style := c.style(c.stdout)
	err := buffered(c.stdout, func(w io.Writer) error {
		view.Drills(w, style, c.results)
		if c.coverage != nil {
			view.Coverage(w, style, *c.coverage)
		}
		return nil
	})
	err = errors.Join(err, saveIf(c.junit, func(w io.Writer) error { return writeDrillJUnit(w, c.results, c.coverage) }))
	if c.coverage != nil && !c.coverage.Complete() || slices.ContainsFunc(c.results, func(r drill.Result) bool {
		return r.Status == exercise.Failed || named && r.Status != exercise.Passed
	}) {
		c.status = c.status.worse(exitIncomplete)
	}
	return c.status.worse(c.report(err))
}
