package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestARollbackThatWouldLockRemedyOutIsTakenBack(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), loggedDrain, trialRulesHCL(
		trialRule{id: "keys", fix: "cp -p ~deploy/.ssh/authorized_keys ~deploy/.ssh/authorized_keys2"},
		trialRule{id: "banner"},
	))
	c.run(t, 0, applyAtOnce()...)
	// The login comes to rest on a file that the run made.
	h.Run(t, "mv ~deploy/.ssh/authorized_keys /root/old-keys")

	// The rehearsal sees it, so the host is not even drained.
	requireText(t, c.run(t, 0, "rollback", "--dry-run").stdout(), `"deploy" could no longer log in`, "--accept 100102")
	requireText(t, c.run(t, 3, rollBackAtOnce()...).stdout(), "was not begun")
	c.wantBalancer(t, "drain enable")

	run := c.run(t, 3, rollBackAtOnce("--no-rehearse")...)
	if events := run.events(t); len(events.withSID(sid.RolledBack)) > 0 || len(events.withSID(sid.RollbackRefused)) != 1 {
		t.Errorf("the rollback is not said to be refused: %+v", events)
	}
	wantAccess(t, h.Endpoint, lab.Deploy)
	c.wantBalancer(t, "drain enable drain enable")
	h.Run(t, "test -e /etc/ran-keys -a -e /etc/ran-banner")

	h.Run(t, "mv /root/old-keys ~deploy/.ssh/authorized_keys")
	c.run(t, 0, rollBackAtOnce()...)
	if left := h.Run(t, "ls ~deploy/.ssh; echo /etc/ran-*"); left != "authorized_keys\n/etc/ran-*" {
		t.Errorf("left on the host: %s", left)
	}
}

func TestARollbackThatBreaksAHealthcheckNeedsConsent(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "one"}, trialRule{id: "other"}))
	c.run(t, 0, applyAtOnce()...)
	c.write(t, "later.hcl", "healthcheck \"needs\" {\n command = \"test -e /etc/ran-one\"\n timeout = \"1s\"\n}")
	for said, flags := range map[string][]string{"was not begun": nil, "was taken back": {"--no-rehearse"}} {
		refusals := c.run(t, 3, rollBackAtOnce(flags...)...).events(t).withSID(sid.RollbackRefused)
		if len(refusals) != 1 || !strings.Contains(refusals[0].Detail, said) {
			t.Errorf("refusals: %+v", refusals)
		}
	}
	h.Run(t, "test -e /etc/ran-one -a -e /etc/ran-other")
	requireText(t, c.run(t, 1, rollBackAtOnce("--accept", "1")...).stderr(), "not the SID of a hazard")
	c.run(t, 0, rollBackAtOnce("--accept", fmt.Sprint(sid.HealthcheckBroken))...)
	h.Run(t, "test ! -e /etc/ran-one -a ! -e /etc/ran-other")
}

func TestARollbackIsRehearsedAgainstOthersLogins(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "echo 'AllowUsers deploy' >/etc/ssh/sshd_config.d/users.conf"})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "admit", fix: sshdSetting("more", "AllowUsers ann")}))
	c.run(t, 0, applyAtOnce()...)
	h.Run(t, "useradd -m -s /bin/bash ann; cp -r ~deploy/.ssh ~ann; chown -R ann ~ann")
	requireText(t, c.run(t, 3, rollBackAtOnce()...).stdout(), "was not begun", "ann would lose its SSH login by key")
	c.run(t, 0, rollBackAtOnce("--accept", fmt.Sprint(sid.AccountLost))...)
	h.Run(t, "test ! -e /etc/ran-admit")
}

func TestARollbackMayStopTheServiceThatItsRunStarted(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "systemctl stop nginx"})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "web", fix: "systemctl start nginx"}))
	c.run(t, 0, applyAtOnce()...)
	c.run(t, 0, rollBackAtOnce()...)
	h.Run(t, "test $(systemctl is-active nginx) = inactive")
}

func TestAnOlderRunGoesBackFirstOrSaysThatItDidNot(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "printf 'a=0\\nb=0\\n' >/etc/app.conf"})
	set := func(id scap.RuleID, from, to string) trialRule {
		return trialRule{id: id, check: "grep -qx " + to + " /etc/app.conf", fix: fmt.Sprintf("sed -i s/%s/%s/ /etc/app.conf", from, to)}
	}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(set("a", "a=0", "a=1"), set("b", "b=0", "b=1"), set("again", "b=1", "b=2")))
	for _, rule := range []string{"a", "b", "again"} {
		c.run(t, 0, applyAtOnce("--rule", rule)...)
	}
	runs := pastRuns(t, c)
	for _, step := range []struct {
		run, status int
		want        string
	}{{0, 0, "a=0 b=2"}, {1, 3, "a=0 b=2"}, {2, 0, "a=0 b=1"}, {1, 0, "a=0 b=0"}} {
		run := c.run(t, step.status, rollBackAtOnce(string(runs[step.run].ID))...)
		said := len(run.events(t).withSID(sid.RolledBack)) > 0
		if got := strings.Join(strings.Fields(h.Run(t, "cat /etc/app.conf")), " "); got != step.want || said != (step.status == 0) {
			t.Errorf("after the rollback of run %d: %q, want %q; said to be rolled back: %t", step.run, got, step.want, said)
		}
	}
}

func TestTheGuardFindsAHarmfulFixWithoutRunningAnyTwice(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	line := func(id scap.RuleID, text string) trialRule {
		return trialRule{id: id, fix: fmt.Sprintf("echo '%s' >>/etc/ssh/sshd_config", text)}
	}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		line("tries", "MaxAuthTries 4"), line("deny", "DenyUsers deploy"), line("grace", "LoginGraceTime 50"), trialRule{id: "other"},
	))
	run := c.run(t, 3, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"tries": sid.RuleFixed, "deny": sid.RuleUndone, "grace": sid.RuleFixed, "other": sid.RuleFixed})
	if fixes := run.events(t).ofKind(state.Fixing); len(fixes) != 4 {
		t.Errorf("4 fixes ran %d times", len(fixes))
	}
	if end := h.Run(t, "tail -n 2 /etc/ssh/sshd_config; sshd -T | grep -c '^maxauthtries 4'"); end != "MaxAuthTries 4\nLoginGraceTime 50\n1" {
		t.Errorf("sshd's configuration ends:\n%s", end)
	}
	wantAccess(t, h.Endpoint, lab.Deploy)
	c.run(t, 0, rollBackAtOnce()...)
	h.Run(t, "! grep -E '^(MaxAuthTries|LoginGraceTime|DenyUsers)' /etc/ssh/sshd_config")
}
