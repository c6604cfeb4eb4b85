package planner_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// reviewedPlan has one host, with the fixes a and b, and c in a family.
func reviewedPlan() *plan.Plan {
	change := func(rule scap.RuleID, action plan.Action, family string) *plan.Change {
		return &plan.Change{Rule: rule, Action: action, Family: family, Verdict: scap.Fail, Step: &plan.Step{Rule: rule, Script: "fix"}}
	}
	p := &plan.Plan{Hosts: []plan.Host{{
		Name: "web1", Status: state.OK,
		Changes:      []*plan.Change{change("a", plan.Fix, ""), change("b", plan.Fix, ""), change("c", plan.Defer, "boot")},
		Families:     []plan.Family{{Name: "boot", Rules: []scap.RuleID{"c"}, Wait: plan.Duration(60e9)}},
		Healthchecks: []plan.Healthcheck{{Name: "site", Kind: plan.ServiceCheck, Target: "nginx", Timeout: plan.Duration(30e9)}},
	}}}
	p.Hosts[0].Changes[1].Step.After = []scap.RuleID{"a"}
	return p
}

func TestCompare(t *testing.T) {
	for name, tc := range map[string]struct {
		alter func(*plan.Host)
		want  []string // the altered rules, then the notes
	}{
		"nothing":        {func(*plan.Host) {}, nil},
		"other evidence": {func(h *plan.Host) { h.Changes[0].Criteria = &state.Criterion{Comment: "x"} }, nil},
		"new rule":       {func(h *plan.Host) { h.Changes = append(h.Changes, &plan.Change{Rule: "d", Action: plan.Manual}) }, []string{"d"}},
		"excluded":       {func(h *plan.Host) { h.Changes = h.Changes[1:] }, []string{"a is no longer in the plan (it was: fix)."}},
		"waived":         {func(h *plan.Host) { h.Changes[0].Action = plan.Waive }, []string{"a", "a goes from fix to waive."}},
		"script":         {func(h *plan.Host) { h.Changes[1].Step.Script = "other" }, []string{"b", "b has another fix, or other settings for it."}},
		"accept":         {func(h *plan.Host) { h.Changes[1].Step.Accept = []sid.SID{sid.SudoLost} }, []string{"b", "b has another fix, or other settings for it."}},
		"family":         {func(h *plan.Host) { h.Families[0].StopOnFailure = true }, []string{`The family "boot" is now: wait 1m, stop on failure (it was: wait 1m).`}},
		"healthcheck":    {func(h *plan.Host) { h.Healthchecks = nil }, []string{`The healthcheck "site" is gone (it was: service "nginx" within 30s).`}},
		"command":        {func(h *plan.Host) { h.Commands = []plan.Command{{Purpose: "before", Script: "drain"}} }, []string{`The command "before" is new: "drain".`}},
		"renamed":        {func(h *plan.Host) { h.Name = "web2" }, []string{"a", "b", "c", "The host is new.", "The host is no longer in the plan."}},
		"unreachable": {
			func(h *plan.Host) { *h = plan.Host{Name: h.Name, Status: state.Unreachable, Problem: &sid.Finding{}} },
			[]string{"Not compared, since one of the plans has no result for the host."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			current := reviewedPlan()
			tc.alter(&current.Hosts[0])
			c := planner.Compare(reviewedPlan(), current)
			var got []string
			for _, h := range c.Altered.Hosts {
				for _, change := range h.Changes {
					got = append(got, string(change.Rule))
				}
			}
			for _, note := range c.Notes {
				got = append(got, note.Text)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" || c.Same() != (tc.want == nil) {
				t.Errorf("same: %t (-want +got):\n%s", c.Same(), diff)
			}
		})
	}
}
