package view_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

func editing(rule string, action state.FileAction, path, diff string) *plan.Change {
	return &plan.Change{
		Rule: scap.RuleID(rule), Action: plan.Fix, Step: &plan.Step{Source: plan.FromDatastream},
		Rehearsal: &state.RehearsedFix{Prediction: state.WillPass, Files: []state.FileChange{{Path: path, Action: action, Diff: diff}}},
	}
}

func rehearsedPlan(changes ...*plan.Change) *plan.Plan {
	return &plan.Plan{Hosts: []plan.Host{{Name: "web1", Profile: "p", Status: state.OK, Rehearsed: true, Changes: changes}}}
}

func TestByFileShowsWhatIsLeftOfAllEdits(t *testing.T) {
	install := editing("auditd", state.Created, "/etc/rules", "@@ -0,0 +1 @@\n+-D\n")
	install.Rehearsal.Installed, install.Rehearsal.Effects = []string{"auditd 4"}, []state.Effect{{Kind: state.UnitEffect, Detail: "start auditd"}}
	held := editing("sudo", state.Modified, "/etc/sudoers", "@@ -1 +0,0 @@\n-NOPASSWD\n")
	held.Hold(sid.SudoLost.Findingf("sudo would be lost."))
	p := rehearsedPlan(
		editing("chmod", state.Modified, "/etc/rules", "@@ -1 +1,2 @@\n -D\n+-S chmod\n"),
		editing("chown", state.Modified, "/etc/rules", "@@ -1,2 +1,2 @@\n -D\n--S chmod\n+-S chmod,chown\n"),
		editing("order", state.Modified, "/etc/pam", "@@ -1,2 +1,2 @@\n+deny\n permit\n-deny\n"),
		&plan.Change{Rule: "enrol", Action: plan.Fix, Step: &plan.Step{}, Rehearsal: &state.RehearsedFix{Prediction: state.AfterApply}},
		install, held)
	var out strings.Builder
	if err := view.PlanHosts(&out, p, view.PlanOptions{ByFile: true}); err != nil {
		t.Fatal(err)
	}
	const want = `web1  (p)

  + package auditd 4
  ~ /etc/pam  order
      +deny
      -deny
  + /etc/rules  auditd, chmod and 1 more
      +-D
      +-S chmod,chown
  > unit: start auditd
  Not shown here, since only their scripts tell what they do: enrol

  ! sudo  held  [SID 100101]
      sudo would be lost.

`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownOfALongPlanKeepsEveryRuleAndChangedLine(t *testing.T) {
	const rules = 300
	var changes []*plan.Change
	for i := range rules {
		diff := fmt.Sprintf("@@ -1,6 +1,7 @@\n%s+setting%d = on\n", strings.Repeat(" a line that stays as it is, shown for context\n", 6), i)
		changes = append(changes, editing(fmt.Sprint("rule", i), state.Modified, fmt.Sprint("/etc/file", i%40), diff))
	}
	markdown := markdownOf(t, rehearsedPlan(changes...))
	for i := range rules {
		if !strings.Contains(markdown, fmt.Sprintf("setting%d = on\n", i)) || !strings.Contains(markdown, fmt.Sprintf("~ rule%d\n", i)) {
			t.Fatalf("rule%d or its line is missing from:\n%s", i, markdown)
		}
	}
}

func TestLikeHostsAreShownByHowTheyDiffer(t *testing.T) {
	var changes []*plan.Change
	for i := range 30 {
		changes = append(changes, editing(fmt.Sprint("rule", i), state.Modified, "/etc/file", fmt.Sprint("+setting", i)))
	}
	p := rehearsedPlan(changes...)
	other := p.Hosts[0]
	other.Name, other.Changes = "web2", append([]*plan.Change{editing("rule1", state.Modified, "/etc/file", "+its own")}, changes[2:]...)
	p.Hosts = append(p.Hosts, other)
	var out strings.Builder
	if err := view.PlanHosts(&out, p, view.PlanOptions{}); err != nil {
		t.Fatal(err)
	}
	const overview = "  (p)\n\n  = 28 rules as on web1, but not rule0\n\n  Other files\n    ~ /etc/file: +its own\n\n"
	if _, got, _ := strings.Cut(out.String(), "web2"); got != overview {
		t.Error(cmp.Diff(overview, got))
	}
	out.Reset()
	if err := view.PlanHosts(&out, p, view.PlanOptions{ByRule: true}); err != nil {
		t.Fatal(err)
	}
	const want = `  (p)

  = 28 rules as on web1, but not rule0

  ~ rule1
      ~ /etc/file
          +its own
      will pass

`
	if _, got, _ := strings.Cut(out.String(), "web2"); got != want {
		t.Error(cmp.Diff(want, got))
	}
}
