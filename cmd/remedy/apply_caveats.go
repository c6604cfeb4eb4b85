package main

import (
	"fmt"
	"slices"

	"remedy/cmd/remedy/view"
	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/executor/window"
	"remedy/planner/plan"
)

// printCaveats says where this apply will differ from the plan just shown, before anyone approves it.
func (c *applyCall) printCaveats(p *plan.Plan) {
	var closed []string
	for _, h := range p.Hosts {
		if _, open := window.Open(c.cfg.Host(h.Name).Windows, c.now()); !open && h.HasWork() {
			closed = append(closed, h.Name)
		}
	}
	if c.opts.NoReboot && plan.Count(p.Hosts...).Reboots > 0 {
		c.note("With --no-reboot, the fixes of families run with the others, and no host is rebooted.")
	}
	if len(closed) > 0 && !c.opts.Wait && c.opts.IgnoreWindow == "" {
		c.note("The change window is closed, so apply will refuse " + phrase.Some(closed, mostNamed) + ". Use --wait, or --ignore-window REASON.")
	}
}

// noteStillHeld tells whoever gives --no-reboot with a plan that was made without it which rules that leaves out.
func (c *applyCall) noteStillHeld(p *plan.Plan) {
	var held []scap.RuleID
	for _, h := range p.Hosts {
		for _, change := range h.Changes {
			if change.Action == plan.Hold && change.NoRebootOnly && !slices.Contains(held, change.Rule) {
				held = append(held, change.Rule)
			}
		}
	}
	if c.opts.NoReboot && len(held) > 0 {
		c.note("The plan holds back " + phrase.Some(held, mostNamed) + ". To fix those too, make it with plan --no-reboot.")
	}
}

func (c *applyCall) note(text string) {
	fmt.Fprintln(c.stderr, c.style(c.stderr).Yellow("Note:"), view.Line(text))
}

const mostNamed = 10
