package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
)

// rollbackCall is one invocation of rollback.
type rollbackCall struct {
	*app
	*fleet
	sel                             *selection
	format                          *format
	opts                            executor.Options
	accept                          []int
	dryRun, autoApprove, noRehearse bool
}

func (a *app) rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rollback [RUN]", Short: "Undo a run, by default the last apply, or some of its rules", Args: cobra.MaximumNArgs(1)}
	c := &rollbackCall{app: a, sel: selectionFlags(cmd), format: formatFlag(cmd, formatText, formatJSON)}
	flags := cmd.Flags()
	flags.BoolVar(&c.dryRun, "dry-run", false, "list all that would be undone, and change nothing")
	flags.BoolVar(&c.autoApprove, "auto-approve", false, "do not ask")
	flags.BoolVar(&c.noRehearse, "no-rehearse", false, "do not try the rollback in a sandbox first; the guard still judges it")
	flags.IntSliceVar(&c.accept, "accept", nil, "keep the rollback even if it causes the hazard with this `SID`")
	flags.BoolVar(&c.opts.RestoreOld, "restore-old-snapshot", false, restoreOldUsage)
	flags.StringVar(&c.opts.IgnoreWindow, "ignore-window", "", "let recovery reboot or restore outside the window, and journal the `REASON`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := c.plan(cmd.Context(), args)
		if err != nil {
			return err
		}
		status, err := c.show(p)
		if err != nil {
			return err
		}
		if c.dryRun || !slices.ContainsFunc(p.Hosts, executor.HostRollback.HasWork) {
			return status
		}
		return c.carryOut(cmd.Context(), p, status)
	}
	return cmd
}

func (c *rollbackCall) plan(ctx context.Context, args []string) (p executor.RollbackPlan, err error) {
	for _, number := range c.accept {
		if entry, _ := sid.Lookup(sid.SID(number)); entry.Engine != sid.Hazard {
			return p, fmt.Errorf("--accept %d: that is not the SID of a hazard; \"remedy sids\" lists them", number)
		}
		c.opts.Accept = append(c.opts.Accept, sid.SID(number))
	}
	// The hosts' journals may know rules that the configuration no longer has, so the executor resolves the names.
	request, hosts := executor.RollbackRequest{Rules: c.sel.rules, Rehearse: !c.noRehearse, Accept: c.opts.Accept}, *c.sel
	hosts.rules = nil
	request.Run, err = runArgument(args)
	if err != nil {
		return p, err
	}
	c.fleet, err = c.openFleet(ctx, &hosts, false)
	if err != nil {
		return p, err
	}
	c.reporter.json, c.opts.Rollout = *c.format == formatJSON, c.cfg.Rollout
	return c.PlanRollback(ctx, c.targets, request)
}

// prose is where text for people goes. With JSON, stdout holds events alone.
func (c *rollbackCall) prose() io.Writer {
	if c.reporter.json {
		return c.stderr
	}
	return c.stdout
}

func (c *rollbackCall) show(p executor.RollbackPlan) (exitStatus, error) {
	status := exitDone
	for _, h := range p.Hosts {
		if h.Problem != nil {
			status = c.complain(h.Host.Name, state.Failed, h.Problem)
		}
	}
	if c.dryRun && c.reporter.json {
		return status, view.RollbackJSON(c.stdout, p)
	}
	return status, view.Rollback(c.prose(), p, c.dryRun, c.style(c.prose()))
}

func (c *rollbackCall) carryOut(ctx context.Context, p executor.RollbackPlan, status exitStatus) error {
	if !c.autoApprove {
		if err := c.confirm("Roll back?"); err != nil {
			return err
		}
	}
	c.opts.Stop = c.stopRequests()
	results := c.Rollback(ctx, p, c.opts)
	c.reporter.clear()
	for _, result := range results {
		status = status.worse(statusOf(result.Outcome))
	}
	if len(p.Rules) == 0 {
		return status
	}
	return status.worse(c.report(view.Waivers(c.prose(), c.toWaive(results), c.now())))
}

// toWaive has the rules that the next apply would fix again, each with its hosts unless that is all of them.
func (c *rollbackCall) toWaive(results []executor.RolledBack) map[scap.RuleID][]string {
	hosts := map[scap.RuleID][]string{}
	for _, result := range results {
		for _, id := range result.Rules {
			if rule := result.Host.Rule(id); rule != nil && !c.Planner.Waived(rule) {
				hosts[id] = append(hosts[id], result.Host.Name)
			}
		}
	}
	for id, names := range hosts {
		if len(names) == len(c.cfg.Hosts) {
			hosts[id] = nil
		}
	}
	return hosts
}

// runArgument is the optional RUN of a verb.
func runArgument(args []string) (journal.RunID, error) {
	if len(args) == 0 {
		return "", nil
	}
	return journal.RunID(args[0]), journal.RunID(args[0]).Check()
}

// hostFlags adds the selection flags to a verb that deals with runs, and returns what opens them. Under --rule, it
// leaves out the hosts that have none of the rules.
func (a *app) hostFlags(cmd *cobra.Command) (open func() (*fleet, []planner.Target, error)) {
	sel := selectionFlags(cmd)
	return func() (*fleet, []planner.Target, error) {
		f, err := a.openFleet(cmd.Context(), sel, false)
		if err != nil {
			return nil, nil, err
		}
		return f, slices.DeleteFunc(f.targets, func(t planner.Target) bool { return t.Narrowed() && len(t.Selected) == 0 }), nil
	}
}
