package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
)

// excerpt holds the flags that narrow a saved document. With no configuration at hand, it goes by the names in the file.
type excerpt struct{ hosts, rules []string }

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show FILE", Short: "Render a saved plan or state", Args: cobra.ExactArgs(1),
		Example: "  remedy show web.plan --by-file\n  remedy show web.plan --rule 'sshd_*' --scripts",
	}
	look, part := planViewFlags(cmd), &excerpt{}
	cmd.Flags().StringArrayVar(&part.hosts, "host", nil, "only the host with this `NAME`")
	cmd.Flags().StringArrayVar(&part.rules, "rule", nil, "only this `RULE`, by short id or pattern")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// A part must not pass for the whole, in a review or in apply.
		if !part.whole() && (*look.format != formatText || look.old != nil) {
			return errors.New("--host and --rule narrow only the plain text of a saved file: for another form, plan or scan with them")
		}
		p, err := readFile(args[0], plan.Read)
		switch {
		case errors.Is(err, state.ErrOtherKind):
			return a.showSavedState(args[0], *look.format, part)
		case err != nil:
			return err
		case part.whole():
			return a.showPlan(a.stdout, p, look)
		}
		if err := part.narrowPlan(p); err != nil {
			return err
		}
		look.options.ByRule = look.options.ByRule || len(part.rules) > 0
		look.options.Style, look.options.AllCriteria = a.style(a.stdout), len(part.rules) > 0
		return buffered(a.stdout, func(w io.Writer) error { return view.PlanHosts(w, p, look.options) })
	}
	return cmd
}

func (a *app) showSavedState(file string, as format, part *excerpt) error {
	if as == formatMarkdown {
		return fmt.Errorf("%s is a state, and only a plan has a Markdown form: use remedy plan --state", file)
	}
	st, err := readFile(file, state.Read)
	if err != nil {
		return err
	}
	if err := part.narrowState(st); err != nil {
		return err
	}
	return a.showState(st, as, view.StateOptions{All: len(part.rules) > 0})
}

func (x *excerpt) whole() bool { return len(x.hosts)+len(x.rules) == 0 }

func (x *excerpt) narrowPlan(p *plan.Plan) (err error) {
	p.Hosts, err = keepHosts(x, p.Hosts, func(h plan.Host) string { return h.Name })
	if err != nil || len(x.rules) == 0 {
		return err
	}
	for i := range p.Hosts {
		h := &p.Hosts[i]
		h.Changes = slices.DeleteFunc(h.Changes, func(c *plan.Change) bool { return !x.hasRule(c.Rule) })
		otherFamily := func(u state.Update) bool { return !x.hasRule(scap.RuleID("updates_" + u.Family)) }
		h.Updates, h.UpdatesLeft = slices.DeleteFunc(h.Updates, otherFamily), slices.DeleteFunc(h.UpdatesLeft, otherFamily)
		h.Affected = slices.DeleteFunc(h.Affected, func(a plan.Affected) bool { return !slices.ContainsFunc(a.Rules, x.hasRule) })
	}
	p.Hosts = slices.DeleteFunc(p.Hosts, func(h plan.Host) bool { return len(h.Changes) == 0 })
	return x.checkLeft(len(p.Hosts))
}

func (x *excerpt) narrowState(st *state.State) (err error) {
	st.Hosts, err = keepHosts(x, st.Hosts, func(h state.Host) string { return h.Name })
	if err != nil || len(x.rules) == 0 {
		return err
	}
	for i := range st.Hosts {
		h := &st.Hosts[i]
		h.Results = slices.DeleteFunc(h.Results, func(r *state.Result) bool { return !x.hasRule(r.Rule) })
	}
	st.Hosts = slices.DeleteFunc(st.Hosts, func(h state.Host) bool { return len(h.Results) == 0 })
	return x.checkLeft(len(st.Hosts))
}

func (x *excerpt) hasRule(id scap.RuleID) bool {
	return slices.ContainsFunc(x.rules, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(id)) // a malformed pattern matches nothing, which checkLeft reports
		return matched
	})
}

func (x *excerpt) checkLeft(hosts int) error {
	if hosts == 0 {
		return fmt.Errorf("the file holds no rule that matches %q", x.rules)
	}
	return nil
}

func keepHosts[Host any](x *excerpt, hosts []Host, nameOf func(Host) string) ([]Host, error) {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = nameOf(h)
	}
	for _, name := range x.hosts {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the file holds no host %q.%s", name, config.DidYouMean(name, names))
		}
	}
	return slices.DeleteFunc(hosts, func(h Host) bool { return len(x.hosts) > 0 && !slices.Contains(x.hosts, nameOf(h)) }), nil
}
