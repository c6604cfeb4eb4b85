package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/executor"
	"remedy/planner"
	"remedy/planner/plan"
)

// planView holds the flags that say how a plan is shown.
type planView struct {
	format  *format
	options view.PlanOptions
	compare string // the path of an older plan
	old     *plan.Plan
}

func planViewFlags(cmd *cobra.Command) *planView {
	v := &planView{format: formatFlag(cmd, formatText, formatJSON, formatMarkdown)}
	cmd.Flags().BoolVar(&v.options.Scripts, "scripts", false, "show the script of every fix")
	cmd.Flags().BoolVar(&v.options.Brief, "brief", false, "list the rules, without criteria, diffs or scripts")
	cmd.Flags().BoolVar(&v.options.ByFile, "by-file", false, "show what the fixes do together, file by file")
	cmd.Flags().BoolVar(&v.options.ByRule, "by-rule", false, "show each rule with its diff, also in a long plan")
	cmd.MarkFlagsMutuallyExclusive("scripts", "brief", "by-file", "by-rule")
	cmd.Flags().StringVar(&v.compare, "compare", "", "show only what differs from `OLD_PLAN`")
	// Read first: --out may name the same file, and a wrong path should not cost a scan.
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if v.compare != "" {
			v.old, err = readFile(v.compare, plan.Read)
		}
		return err
	}
	return v
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plan", Short: "Show what apply would change", Args: cobra.NoArgs}
	sel, look := selectionFlags(cmd), planViewFlags(cmd)
	flags := cmd.Flags()
	states := flags.StringArray("state", nil, "plan from the state saved in `FILE`, and contact no host")
	out := flags.String("out", "", "save the plan in `FILE`")
	noRehearse := flags.Bool("no-rehearse", false, "run no fix in a sandbox, and show scripts in place of diffs")
	noReboot := flags.Bool("no-reboot", false, "plan the fixes that need a reboot with the others, and no reboot")
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are changes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkOut(*out, *states...); err != nil {
			return err
		}
		f, err := a.openFleet(cmd.Context(), sel, len(*states) > 0)
		if err != nil {
			return err
		}
		look.options.ByRule = look.options.ByRule || len(sel.rules) > 0
		if *noReboot {
			f.planWithoutReboots()
		}
		p, err := f.makePlan(cmd.Context(), *states, !*noRehearse)
		if err != nil {
			return err
		}
		if err := errors.Join(saveIf(*out, p.Save), a.showPlan(a.stdout, p, look)); err != nil {
			return err
		}
		status := exitDone
		if *detailed && plan.Count(p.Hosts...).Work() {
			status = exitChanges
		}
		for _, h := range p.Hosts {
			status = status.worse(a.complain(h.Name, h.Status, h.Problem))
		}
		return status
	}
	return cmd
}

func (f *fleet) makePlan(ctx context.Context, statePaths []string, rehearse bool) (*plan.Plan, error) {
	if len(statePaths) == 0 {
		return f.Planner.Build(f.targets, f.gather(ctx, executor.GatherOptions{Rehearse: rehearse})), nil
	}
	st, err := readStates(statePaths)
	if err != nil {
		return nil, err
	}
	if !rehearse {
		for i := range st.Hosts {
			st.Hosts[i].Rehearsal = nil
		}
	}
	return f.Planner.Build(f.targets, st), nil
}

func (a *app) showPlan(to io.Writer, p *plan.Plan, look *planView) error {
	opts := look.options
	opts.Style = a.style(to)
	return buffered(to, func(w io.Writer) error {
		if look.old != nil {
			return showComparison(w, p, planner.Compare(look.old, p), *look.format, opts)
		}
		switch *look.format {
		case formatJSON:
			return p.Write(w)
		case formatMarkdown:
			return view.Markdown(w, p, opts)
		default:
			return view.Plan(w, p, opts)
		}
	})
}

func showComparison(w io.Writer, whole *plan.Plan, c planner.Comparison, f format, opts view.PlanOptions) error {
	opts.ByRule = true
	switch f {
	case formatJSON:
		return view.ComparisonJSON(w, c)
	case formatMarkdown:
		return view.ComparisonMarkdown(w, whole, c, opts)
	default:
		return view.Comparison(w, whole, c, opts)
	}
}
