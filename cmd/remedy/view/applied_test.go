package view_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner/sid"
	"remedy/planner/state"
)

func TestAppliedEndsWithWhatToDoNext(t *testing.T) {
	changed := func(name string) executor.Applied {
		return executor.Applied{Changed: true, State: state.Host{
			Name: name, Status: state.OK, Results: []*state.Result{{Rule: "a", Result: scap.Pass}, {Rule: "b", Result: scap.Fail}},
			LastRun: &state.Run{
				ID: "RUN", Before: state.Verdicts{"a": scap.Fail, "b": scap.Fail},
				Events: []state.Event{{Rule: "b", SID: sid.RuleStillFailing}, {Rule: "a", SID: sid.RuleFixed}},
			},
		}}
	}
	refused := executor.Applied{State: state.Host{Name: "db1", LastRun: &state.Run{ID: "RUN", Events: []state.Event{{SID: sid.OutsideWindow}}}}}
	var out strings.Builder
	if err := view.Applied(&out, []executor.Applied{changed("web1"), changed("web2"), refused}, view.Style{}); err != nil {
		t.Fatal(err)
	}
	entry, _ := sid.Lookup(sid.RuleStillFailing)
	want := `
still failing: b  [SID 100321]
    ` + entry.Advice + `

web1: 1 rule fixed, 1 failing (1 still failing)
web2: 1 rule fixed, 1 failing (1 still failing)
db1: nothing applied (outside window)
To take this run back: remedy rollback RUN
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
