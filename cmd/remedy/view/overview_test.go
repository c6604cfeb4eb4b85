package view

import (
	"fmt"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// longPlan has a few changes that matter among many that do not.
func longPlan(boilerplate int) *plan.Plan {
	h := plan.Host{Name: "db1", Status: state.OK, Profile: "cis", Rehearsed: true}
	add := func(rule string, fix state.RehearsedFix) {
		fix.Rule, fix.Prediction = scap.RuleID(rule), state.WillPass
		h.Changes = append(h.Changes, &plan.Change{
			Rule: fix.Rule, Action: plan.Fix, Verdict: scap.Fail, Step: &plan.Step{Rule: fix.Rule, Script: "true"}, Rehearsal: &fix,
		})
	}
	file := func(path string, action state.FileAction, diff string, notes ...string) []state.FileChange {
		return []state.FileChange{{Path: path, Action: action, Diff: diff, Notes: notes}}
	}
	for i := range boilerplate {
		add(fmt.Sprint("audit_", i), state.RehearsedFix{
			Files: file(fmt.Sprintf("/etc/audit/rules.d/%d.rules", i), state.Created, strings.Repeat("+-w /etc/hosts -p wa -k hosts\n", 8)),
		})
	}
	add("ageing", state.RehearsedFix{
		Files:    file("/etc/shadow", state.Modified, "", "contents withheld"),
		Accounts: []state.AccountChange{{Name: "ann", Change: "max age 99999 to 365"}, {Name: "bob\x1b[2J", Change: "max age 99999 to 365"}},
	})
	add("root_login", state.RehearsedFix{
		Files: file("/etc/ssh/sshd_config", state.Modified, "@@ -1 +1,3 @@\n-PermitRootLogin yes\n+PermitRootLogin no\n+# why\n+\n"),
		Harms: []state.Harm{{SID: sid.BehaviourChanges, Detail: "Root can no longer log in.", Use: state.Use{Kind: state.BehaviourUse}}},
	})
	add("sudo", state.RehearsedFix{Files: file("/etc/sudoers", state.Modified, "+#1000 ALL=(ALL) ALL\n")})
	add("backup", state.RehearsedFix{Files: file("/etc/sudoers.bak", state.Created, "", "a copy of /etc/sudoers as it was")})
	add("telnet", state.RehearsedFix{Removed: []string{"telnet:amd64 1.0"}, Files: file("/etc/hosts.equiv", state.Deleted, "-+\n")})
	add("tidy", state.RehearsedFix{Bulk: []string{"/srv: 900 more paths deleted"}})
	add("firewall", state.RehearsedFix{Ports: &state.Ports{Open: []string{"22/tcp"}, Closed: []string{"111/udp"}}})
	shell := func(name, evidence string) plan.Affected {
		use := state.Use{Kind: state.AccountUse, Name: name, Loses: "its shell", Evidence: evidence}
		return plan.Affected{Use: use, Action: plan.ItemHeld, Rules: []scap.RuleID{"no_shell"}}
	}
	h.Affected = []plan.Affected{
		shell("postgres", "a key"), shell("nagios", "a crontab"), {Use: state.Use{Loses: "/etc/cron.allow lists nagios."}, Action: plan.Adapted},
	}
	return &plan.Plan{Hosts: []plan.Host{h}}
}

// whatMatters is in the order in which a reviewer should meet it.
func whatMatters() []string {
	return []string{
		"no_shell is fixed for all else: postgres (a key), nagios (a crontab) would each lose its shell",
		"/etc/cron.allow lists nagios.", "Root can no longer log in.", "Removed: telnet.",
		`ann, bob\x1b[2J: max age 99999 to 365`, "/etc/sudoers: +#1000 ALL=(ALL) ALL", "/etc/ssh/sshd_config: PermitRootLogin yes → no\n",
		"packages: telnet", "files: /etc/hosts.equiv", "/srv: 900 more paths deleted, by tidy",
		"open: 22/tcp", "closed: 111/udp", "/etc/audit/rules.d/: ",
	}
}

func wantInOrder(t *testing.T, text string, parts []string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or out of order:\n%s", part, text)
		}
		rest = after
	}
}

func TestALongPlanIsAnOverview(t *testing.T) {
	shown := func(o PlanOptions) string {
		var out strings.Builder
		if err := Plan(&out, longPlan(300), o); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	text := shown(PlanOptions{})
	wantInOrder(t, text, append(whatMatters(), "(2400 lines)", "1 path not listed"))
	if strings.Count(text, "\n") > 40 || strings.Contains(text, "sudoers.bak") {
		t.Errorf("boilerplate is not folded:\n%s", text)
	}
	for _, o := range []PlanOptions{{ByRule: true}, {ByFile: true}, {Scripts: true}} {
		text := shown(o)
		wantInOrder(t, text, whatMatters()[:4])
		if strings.Count(text, "-k hosts") != 2400 || !strings.Contains(text, "sudoers.bak") || !strings.Contains(text, "max age 99999") {
			t.Errorf("%+v leaves something out", o)
		}
	}
}

func TestMarkdownGivesUpBoilerplateFirst(t *testing.T) {
	var out strings.Builder
	if err := Markdown(&out, longPlan(5000), PlanOptions{}); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, out.String(), append([]string{"Shortened"}, whatMatters()...))
	if out.Len() > commentLimit {
		t.Errorf("%d bytes", out.Len())
	}
}
