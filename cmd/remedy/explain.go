package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
)

type explainOptions struct {
	selection
	states []string
	noHost bool
	format *format
}

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RULE|SID",
		Short: "Show what a rule wants, what was found on the hosts, and its fix",
		Args:  cobra.ExactArgs(1),
	}
	opts := &explainOptions{format: formatFlag(cmd, formatText, formatJSON)}
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.hosts, "host", nil, "only the host with this `NAME`")
	flags.StringArrayVar(&opts.tags, "tag", nil, "only hosts with this `TAG`")
	flags.StringArrayVar(&opts.states, "state", nil, "take what was found from the state in `FILE`, and contact nothing")
	flags.BoolVar(&opts.noHost, "no-host", false, "show the criteria alone, and contact nothing")
	cmd.MarkFlagsMutuallyExclusive("state", "no-host")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if number, err := strconv.Atoi(args[0]); err == nil && sid.SID(number) < sid.FirstSite {
			return a.explainSID(sid.SID(number), *opts.format)
		}
		return a.explainRule(cmd.Context(), args[0], opts)
	}
	return cmd
}

func (a *app) explainSID(id sid.SID, as format) error {
	entry, ok := sid.Lookup(id)
	if !ok {
		return fmt.Errorf("there is no SID %d: remedy sids lists them", id)
	}
	return buffered(a.stdout, func(w io.Writer) error {
		if as == formatJSON {
			return writeSIDs(w, as, []sid.Entry{entry})
		}
		view.ExplainSID(w, a.style(a.stdout), entry)
		return nil
	})
}

func (a *app) explainRule(ctx context.Context, name string, opts *explainOptions) error {
	f, err := a.openFleet(ctx, &opts.selection, opts.noHost || len(opts.states) > 0)
	if hostless := f != nil && len(f.cfg.Hosts)+len(opts.hosts)+len(opts.tags) == 0; err != nil && !hostless {
		return err
	}
	book := newExplainer(f.Planner)
	if len(f.cfg.Hosts) == 0 {
		if len(f.cfg.StandIns) == 0 {
			return errors.New("the configuration has no profile, and no rule of its own")
		}
		for _, standIn := range f.cfg.StandIns {
			f.targets = append(f.targets, planner.Whole(standIn))
		}
		opts.noHost, opts.states = true, nil
	}
	f.targets, err = narrowToRule(f.targets, name)
	if err != nil {
		return err
	}
	var st *state.State
	switch {
	case len(opts.states) > 0:
		st, err = readStates(opts.states)
	case !opts.noHost:
		st = f.gather(ctx, executor.GatherOptions{FullEvidence: true})
	}
	err = errors.Join(err, book.addFromTargets(ctx, f.targets, st))
	if err != nil {
		return err
	}
	if err := a.showExplanations(book.explanations, *opts.format); err != nil {
		return err
	}
	status := exitDone
	for _, host := range book.unread {
		status = status.worse(a.complain(host.Name, host.Status, host.Problem))
	}
	return status
}

func (a *app) showExplanations(explanations []*view.Explanation, as format) error {
	return buffered(a.stdout, func(w io.Writer) error {
		if as == formatJSON {
			return state.Encode(w, &struct {
				state.Header
				Rules []*view.Explanation `json:"rules"`
			}{state.Header{FormatVersion: 1}, explanations})
		}
		for i, explanation := range explanations {
			if i > 0 {
				fmt.Fprintln(w)
			}
			view.Explain(w, a.style(a.stdout), *explanation)
		}
		return nil
	})
}
