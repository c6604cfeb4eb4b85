package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

func TestRulesThatAPackageMakesFailAreFixedInTheSameApply(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`
datastream "ssg" { path = %q }
profile "cis_level2_server" {}`, lab.Content(t, "debian13")))
	only := []string{"--rule", "accounts_password_pam_minlen", "--rule", "package_pam_pwquality_installed", "--rule", "service_cron_enabled"}
	planned, _ := planOf(t, c, only...)
	if got := plannedChange(t, planned, "accounts_password_pam_minlen"); got.Action != plan.Conditional || len(planned.Changes) != 2 {
		t.Errorf("%+v, among %d changes", got, len(planned.Changes))
	}
	run := c.run(t, 0, append([]string{"apply", "plan.json", "--format", "json"}, only...)...)
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"accounts_password_pam_minlen": sid.RuleFixed, "package_pam_pwquality_installed": sid.RuleFixed})
}

func TestFixesAreJudgedByTheirRules(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "wants_on", check: "grep -qsx on /etc/switch || exit 1", fix: "echo on >/etc/switch"},
		trialRule{id: "wants_off", check: "grep -qsx off /etc/switch || exit 1", fix: "echo off >/etc/switch"},
		trialRule{id: "appends", check: "test -s /etc/lines", fix: "echo line >>/etc/lines"},
		trialRule{id: "exits_0", check: "test -e /etc/never", fix: "echo nothing to do"},
		trialRule{id: "exits_1", fix: "exit 1"},
		trialRule{id: "never_ends", check: "test -e /etc/never", fix: "setsid sleep 86399 & sleep 86399", extra: `timeout = "1s"`},
	))
	events := c.run(t, 3, "apply", "--auto-approve", "--format", "json").events(t)
	if conflicts := events.withSID(sid.FixesConflict); len(conflicts) != 1 || strings.Count(string(conflicts[0].Rule)+conflicts[0].Detail, "wants_o") != 2 {
		t.Errorf("conflicts: %+v", conflicts)
	}
	if failing := events.withSID(sid.RuleStillFailing); len(failing) != 1 || failing[0].Rule != "exits_0" || failing[0].Output != "nothing to do" {
		t.Errorf("still failing: %+v", failing)
	}
	if late := events.withSID(sid.FixTimedOut); len(late) != 1 || late[0].Rule != "never_ends" {
		t.Errorf("timed out: %+v", late)
	}
	var fixed []scap.RuleID
	for _, event := range events.withSID(sid.RuleFixed) {
		fixed = append(fixed, event.Rule)
	}
	if !slices.Contains(fixed, "exits_1") || !slices.Contains(fixed, "appends") {
		t.Errorf("fixed: %v", fixed)
	}
	c.run(t, 3, "apply", "--auto-approve", "--no-rehearse")
	if got := h.Run(t, "cat /etc/lines; pgrep -x sleep || true"); got != "line" {
		t.Errorf("a fix ran for a rule that passed, or outlived its time-out: %q", got)
	}
}

func TestRuleWithoutAFixMayBeMetOrBrokenByAnother(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "other"}), `
rule "met" {
  sid   = 1000100
  title = "Met by the other's fix"
  check = "test -e /etc/ran-other"
}
rule "broken" {
  sid   = 1000102
  title = "Broken by the other's fix"
  check = "! test -e /etc/ran-other"
}
rule "unmet" {
  sid   = 1000101
  title = "Fails on the host, and passes in any sandbox"
  check = "! pgrep nginx"
}`)
	planned, text := planOf(t, c)
	if plannedChange(t, planned, "met").Action != plan.Fix || plannedChange(t, planned, "unmet").Action != plan.Manual ||
		plannedChange(t, planned, "broken").Action != plan.Manual {
		t.Error(text)
	}
	c.run(t, 0, "show", "plan.json", "--format", "markdown")
	c.run(t, 3, "apply", "--within", "plan.json", "--auto-approve")
}

func TestApplyReportsWhatTheRehearsalDidNotShow(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "stamp", fix: "date +%N >/etc/stamp"}))
	differences := c.run(t, 0, "apply", "--auto-approve", "--format", "json").events(t).withSID(sid.RehearsalDiffers)
	if len(differences) != 1 || !strings.HasSuffix(differences[0].Detail, ": /etc/stamp") {
		t.Errorf("%+v", differences)
	}
}

func TestSavedRehearsalShowsDiffsWithoutTheHost(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	rule := trialRule{id: "motd", check: "grep -q Example /etc/motd", fix: "printf 'Property of %s\\n' Example >/etc/motd"}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(rule))
	const picture = "find /etc /var/lib/dpkg -printf '%p %C@\n' | sort | sha256sum"
	before := h.Run(t, picture)
	c.run(t, 0, "scan", "--rehearse", "--out", "state.json")
	if h.Run(t, picture) != before {
		t.Error("the rehearsal changed the host")
	}
	h.PowerOff(t)
	if _, text := planOf(t, c, "--state", "state.json"); !strings.Contains(text, "+Property of Example") {
		t.Errorf("no diff:\n%s", text)
	}
	rule.fix = "echo Example >/etc/motd"
	c.write(t, "main.hcl", siteRulesOnly+h.HCL(lab.Deploy)+trialRulesHCL(rule))
	planned, text := planOf(t, c, "--state", "state.json")
	if !slices.Contains(plannedChange(t, planned, "motd").SIDs, sid.NotRehearsed) || !strings.Contains(text, rule.fix) {
		t.Errorf("a fix that was not rehearsed is not shown as such:\n%s", text)
	}
}

func TestPlanShowsScriptsWhereThereIsNoSandbox(t *testing.T) {
	t.Parallel()
	// As in an unprivileged container, sshd's children may not make namespaces.
	h := lab.Container(t, lab.Options{Setup: `mkdir /etc/systemd/system/ssh.service.d
		printf '[Service]\nRestrictNamespaces=yes\n' >/etc/systemd/system/ssh.service.d/test.conf
		systemctl daemon-reload; systemctl restart ssh`})
	c := newController(t, siteRulesOnly, h.HCL(lab.Root), trialRulesHCL(trialRule{id: "motd", fix: "echo Example >/etc/motd"}))
	if planned, text := planOf(t, c); planned.Rehearsed || !strings.Contains(text, "namespaces") || !strings.Contains(text, "echo Example >/etc/motd") {
		t.Errorf("the plan gives no reason, or no script:\n%s", text)
	}
	for _, format := range []string{"text", "markdown"} {
		text := c.run(t, 0, "show", "plan.json", "--format", format).stdout()
		if at := strings.Index(text, "Not rehearsed, so nothing is held"); at < 0 || at > strings.Index(text, "motd") {
			t.Errorf("the %s does not say first that nothing was rehearsed:\n%s", format, text)
		}
	}
	for _, args := range [][]string{{"--auto-approve"}, {"plan.json"}, {"--auto-approve", "--within", "plan.json"}} {
		if said := c.run(t, 1, append([]string{"apply"}, args...)...).stderr(); !strings.Contains(said, "--no-rehearse") {
			t.Errorf("apply %v names no way out: %s", args, said)
		}
	}
	h.Run(t, "test $(grep -c Example /etc/motd) = 0")
	c.run(t, 0, "apply", "plan.json", "--no-rehearse")
	h.Run(t, "grep Example /etc/motd")
}
