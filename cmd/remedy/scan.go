package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
)

func (a *app) scanCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "scan", Short: "Read the hosts, and give each rule's verdict", Args: cobra.NoArgs}
	sel, format := selectionFlags(cmd), formatFlag(cmd, formatText, formatJSON)
	var opts executor.GatherOptions
	out := cmd.Flags().String("out", "", "save the state in `FILE`")
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 2 if a rule that is not waived fails, or cannot be judged")
	cmd.Flags().BoolVar(&opts.Rehearse, "rehearse", false, "also rehearse the fixes, so that plan --state can show diffs")
	cmd.Flags().BoolVar(&opts.CrossCheck, "cross-check", false, "also scan with the host's OpenSCAP, and exit 3 if it disagrees")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkOut(*out); err != nil {
			return err
		}
		f, err := a.openFleet(cmd.Context(), sel, false)
		if err != nil {
			return err
		}
		opts.FullEvidence = *out != "" // Reports are made from a saved state, and show what a pass found too.
		st := f.gather(cmd.Context(), opts)
		look := view.StateOptions{Label: f.label, All: len(sel.rules) > 0}
		if err := errors.Join(saveIf(*out, st.Save), a.showState(st, *format, look)); err != nil {
			return err
		}
		status := exitDone
		for i, h := range st.Hosts {
			status = status.worse(a.complain(h.Name, h.Status, h.Problem))
			if slices.ContainsFunc(h.Findings, func(f sid.Finding) bool { return f.SID == sid.ScannersDisagree }) {
				status = status.worse(exitIncomplete)
			}
			if *detailed && anyOpen(f.Planner, f.targets[i], h.Results) {
				status = status.worse(exitChanges)
			}
		}
		return status
	}
	return cmd
}

func anyOpen(p *planner.Planner, target planner.Target, results []*state.Result) bool {
	return slices.ContainsFunc(results, func(r *state.Result) bool {
		return (r.Verdict() == scap.Fail || r.Result == scap.Error || r.Result == scap.Unknown) && !p.Waived(target.Rule(r.Rule))
	})
}

func (f *fleet) label(host string, id scap.RuleID) view.RuleLabel {
	rule := f.cfg.Host(host).Rule(id)
	return view.RuleLabel{Title: rule.Title, Severity: rule.Severity, Waived: f.Planner.Waived(rule), Attested: f.Planner.Attested(rule)}
}

func (a *app) showState(st *state.State, format format, look view.StateOptions) error {
	if format == formatJSON {
		return buffered(a.stdout, st.Write)
	}
	look.Style = a.style(a.stdout)
	return buffered(a.stdout, func(w io.Writer) error { return view.State(w, st, look) })
}
