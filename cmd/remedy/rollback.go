package main

import (
	"slices"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/state"
	"remedy/providers/journal"
)

func (a *app) rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rollback [RUN]", Short: "Undo a run, by default the hosts' last apply", Args: cobra.MaximumNArgs(1)}
	open, output := a.hostFlags(cmd), formatFlag(cmd, formatText, formatJSON)
	var dryRun, autoApprove bool
	var opts executor.Options
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list all that would be undone, and change nothing")
	cmd.Flags().BoolVar(&autoApprove, "auto-approve", false, "do not ask")
	cmd.Flags().BoolVar(&opts.RestoreOld, "restore-old-snapshot", false, restoreOldUsage)
	cmd.Flags().StringVar(&opts.IgnoreWindow, "ignore-window", "", "let recovery reboot or restore outside the window, and journal the `REASON`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := runArgument(args)
		if err != nil {
			return err
		}
		f, hosts, err := open()
		if err != nil {
			return err
		}
		opts.Rollout = f.cfg.Rollout
		p, err := f.PlanRollback(cmd.Context(), hosts, run)
		if err != nil {
			return err
		}
		// With JSON, stdout holds events alone.
		to, status := a.stdout, exitDone
		f.reporter.json = *output == formatJSON
		if f.reporter.json {
			to = a.stderr
		}
		for _, h := range p.Hosts {
			if h.Problem != nil {
				status = a.complain(h.Host.Name, state.Failed, h.Problem)
			}
		}
		if dryRun && f.reporter.json {
			err = view.RollbackJSON(a.stdout, p)
		} else {
			err = view.Rollback(to, p, dryRun, a.style(to))
		}
		if err != nil {
			return err
		}
		if dryRun || !slices.ContainsFunc(p.Hosts, executor.HostRollback.HasWork) {
			return status
		}
		if !autoApprove {
			if err := a.confirm("Roll back?"); err != nil {
				return err
			}
		}
		a.stopRequests() // the next safe point of a rollback is its end
		defer f.reporter.clear()
		for _, outcome := range f.Rollback(cmd.Context(), p, opts) {
			status = status.worse(statusOf(outcome))
		}
		return status
	}
	return cmd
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
