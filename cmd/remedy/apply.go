package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

const restoreOldUsage = "let recovery restore a snapshot that is over an hour old, or that another controller took"

// applyCall is one invocation of apply.
type applyCall struct {
	*app
	*fleet
	sel                     *selection
	format                  *format
	opts                    executor.Options
	within, out             string
	autoApprove, noRehearse bool
	image                   bool
	status                  exitStatus
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "apply [PLAN]", Short: "Carry out a saved plan, or plan and ask", Args: cobra.MaximumNArgs(1)}
	c := &applyCall{app: a, sel: selectionFlags(cmd), format: formatFlag(cmd, formatText, formatJSON)}
	flags := cmd.Flags()
	flags.StringVar(&c.within, "within", "", "plan afresh, and carry out only what the approved `PLAN` holds")
	flags.StringVar(&c.out, "out", "", "save the final state, with the run's before and after, in `FILE`")
	flags.BoolVar(&c.autoApprove, "auto-approve", false, "do not ask")
	flags.BoolVar(&c.noRehearse, "no-rehearse", false, "do without the sandbox, also where the host can give none; the guard stays on")
	flags.BoolVar(&c.opts.NoReboot, "no-reboot", false, "apply fixes that need a reboot, and leave the reboot pending")
	flags.BoolVar(&c.image, "image", false, "for a machine that becomes an image: do not reboot, and remove its identity and remedy's records")
	flags.BoolVar(&c.opts.RetryFailed, "retry-failed", false, "try again a family that has failed on a host")
	flags.BoolVar(&c.opts.RestoreOld, "restore-old-snapshot", false, restoreOldUsage)
	flags.BoolVar(&c.opts.Wait, "wait", false, "wait for the change window to open")
	flags.StringVar(&c.opts.IgnoreWindow, "ignore-window", "", "apply outside the window, and journal the `REASON`")
	flags.StringVar(&c.opts.Ticket, "ticket", "", "journal the change `TICKET`")
	cmd.MarkFlagsMutuallyExclusive("wait", "ignore-window")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case len(args) > 0 && c.within != "":
			return errors.New("give a saved plan or --within, not both")
		case flags.Changed("ignore-window") && strings.TrimSpace(c.opts.IgnoreWindow) == "":
			return errors.New("--ignore-window needs a reason")
		}
		if err := checkOut(c.out, append(args, c.within)...); err != nil {
			return err
		}
		if err := c.open(cmd.Context()); err != nil {
			return err
		}
		if c.image {
			c.JournalDir, err = os.MkdirTemp("", "remedy-journal-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(c.JournalDir)
			for i := range c.targets {
				c.targets[i].Image = true
			}
		}
		c.reporter.json, c.opts.Rollout = *c.format == formatJSON, c.cfg.Rollout
		var p *plan.Plan
		if len(args) > 0 {
			p, err = c.savedPlan(args[0])
		} else {
			p, err = c.freshPlan(cmd.Context())
		}
		if err != nil {
			return err
		}
		return c.carryOut(cmd.Context(), p)
	}
	return cmd
}

// open loads the configuration, within the approved plan if there is one.
func (c *applyCall) open(ctx context.Context) (err error) {
	var approved *plan.Plan
	if c.within != "" {
		approved, err = readFile(c.within, plan.Read)
		if err != nil {
			return err
		}
		c.noteStillHeld(approved)
	}
	c.fleet, err = c.openFleetWithin(ctx, c.sel, false, approved)
	return err
}

// savedPlan reads a plan, and narrows the targets to its hosts. Saving and naming it was the approval.
func (c *applyCall) savedPlan(path string) (*plan.Plan, error) {
	p, err := readFile(path, plan.Read)
	if err != nil {
		return nil, err
	}
	for _, h := range p.Hosts {
		if c.cfg.Host(h.Name) == nil && len(c.sel.hosts)+len(c.sel.tags) == 0 {
			c.status = c.status.worse(c.complain(h.Name, state.Failed, new(sid.PlanStale.Findingf("the plan is stale: the configuration no longer has this host"))))
		}
	}
	for _, name := range c.sel.hosts {
		if c.cfg.Host(name) != nil && p.Host(name) == nil {
			return nil, fmt.Errorf("%s does not hold host %q", path, name)
		}
	}
	c.targets = slices.DeleteFunc(c.targets, func(t planner.Target) bool { return p.Host(t.Name) == nil })
	c.noteStillHeld(p)
	c.leaveUnrehearsed(p)
	return p, nil
}

func (c *applyCall) freshPlan(ctx context.Context) (*plan.Plan, error) {
	// An approved plan says for itself what is held. The flag then only leaves the reboots out.
	if c.opts.NoReboot && c.within == "" {
		c.planWithoutReboots()
	}
	prepared, err := c.Prepare(ctx, c.targets, executor.GatherOptions{Rehearse: !c.noRehearse}, c.opts, c.approveRecovery)
	c.reporter.clear()
	if err != nil {
		return nil, err
	}
	p := prepared.Plan
	c.status = c.status.worse(statusOf(prepared.Recovered))
	// With JSON, stdout holds events alone.
	to := c.stdout
	if c.reporter.json {
		to = c.stderr
	}
	if !c.reporter.json || !c.autoApprove {
		if err := c.showPlan(to, p, &planView{format: new(formatText)}); err != nil {
			return nil, err
		}
		c.printCaveats(p)
	}
	c.leaveUnrehearsed(p)
	if !c.autoApprove && c.image {
		return p, c.confirm("Apply this plan, and then remove each machine's id, SSH host keys and every way to roll back?")
	}
	if !c.autoApprove && slices.ContainsFunc(c.targets, func(t planner.Target) bool { return p.Host(t.Name).HasWork() }) {
		return p, c.confirm("Apply this plan?")
	}
	return p, nil
}

func (c *applyCall) approveRecovery(hosts []string) error {
	if c.autoApprove {
		return nil
	}
	c.reporter.clear()
	return c.confirm("An earlier run did not end on " + view.Line(strings.Join(hosts, ", ")) +
		". Undo what it left unconfirmed, with a reboot or the restore of a snapshot if need be?")
}

func (c *applyCall) carryOut(ctx context.Context, p *plan.Plan) error {
	c.opts.Stop, c.opts.FullEvidence = c.stopRequests(), c.out != ""
	st, hosts := &state.State{}, c.Apply(ctx, p, c.targets, c.opts)
	for _, applied := range hosts {
		st.Hosts = append(st.Hosts, applied.State)
		c.status = c.status.worse(statusOf(applied.Outcome))
	}
	c.reporter.clear()
	err := saveIf(c.out, st.Save)
	if !c.reporter.json {
		err = errors.Join(err, view.Applied(c.stdout, hosts, c.style(c.stdout)))
	}
	return c.status.worse(c.report(err))
}

func statusOf(outcome executor.Outcome) exitStatus {
	switch outcome {
	case executor.Done:
		return exitDone
	case executor.Incomplete:
		return exitIncomplete
	case executor.NeedsPerson:
		return exitNeedPerson
	default:
		return exitError
	}
}
