package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestWithinRunsNoCheckThatWasNotApproved(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	configure := func(rules ...trialRule) *controller {
		return newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(rules...))
	}
	kept, follower := trialRule{id: "kept"}, trialRule{id: "follower", extra: `after = ["edited"]`}
	approved := configure(kept, follower, trialRule{id: "edited", check: "false", fix: "true"})
	planOf(t, approved, "--no-rehearse")

	since := configure(kept, follower,
		trialRule{id: "edited", check: "touch /etc/ran-edited; false", fix: "true"},
		trialRule{id: "added", check: "touch /etc/ran-added", fix: "true"})
	run := since.run(t, 0, "apply", "--within", filepath.Join(approved.dir, "plan.json"), "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"kept": sid.RuleFixed, "edited": sid.StepNotApproved, "added": sid.StepNotApproved})
	if ran := h.Run(t, "echo /etc/ran-*"); ran != "/etc/ran-kept" {
		t.Errorf("these ran: %s", ran)
	}
	requireText(t, since.run(t, 0, "apply", "--within", filepath.Join(approved.dir, "plan.json"), "--auto-approve").stdout(), "the check was not run")
}

func TestWithinRunsAndRehearsesNothingElse(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "mkdir /srv/uploads"})
	// A fix in the sandbox leaves no trace on the host, but a rehearsal names each that it starts.
	rules := trialRulesHCL(trialRule{id: "banner"}, trialRule{id: "tidy", check: "test ! -e /srv/uploads/a.tar", fix: "rm /srv/uploads/a.tar"})
	approved := newController(t, siteRulesOnly, h.HCL(lab.Deploy), rules)
	planOf(t, approved, "--no-rehearse")
	within := []string{"apply", "--within", filepath.Join(approved.dir, "plan.json"), "--auto-approve", "--format", "json"}

	for name, blocks := range map[string]string{
		"password command": siteRulesOnly + h.HCL(lab.Deploy, `sudo_password_command = "touch ran; echo x"`),
		"agent":            siteRulesOnly + h.HCL(lab.Deploy, `agent_path = "/usr/bin/false"`),
		"healthcheck":      siteRulesOnly + h.HCL(lab.Deploy) + `healthcheck "new" { command = "touch /etc/ran-healthcheck" }`,
		"drain":            siteRulesOnly + h.HCL(lab.Deploy) + `rollout { before = "touch ran" }`,
	} {
		c := newController(t, blocks, rules)
		events := c.run(t, 0, within...).events(t)
		if _, err := os.Stat(filepath.Join(c.dir, "ran")); err == nil || len(events.ofKind(state.Scanning)) > 0 || len(events.withSID(sid.StepNotApproved)) != 1 {
			t.Errorf("%s: something ran, or the host was not reported: %+v", name, events)
		}
	}
	c := newController(t, `datastream "new" { remote_path = "/etc/hostname" }`+"\n"+`profile "p" {}`, h.HCL(lab.Deploy, `sudo_password_command = "touch ran; echo x"`))
	requireText(t, c.run(t, 1, within...).stderr(), "Datastream not approved")
	if _, err := os.Stat(filepath.Join(c.dir, "ran")); err == nil {
		t.Error("the password command ran to fetch a datastream")
	}

	h.Run(t, "touch /srv/uploads/a.tar")
	run := approved.run(t, 0, within...)
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"banner": sid.RuleFixed, "tidy": sid.StepNotApproved})
	if rehearsed := run.events(t).ofKind(state.Rehearsing).where(func(e state.Event) bool { return e.Rule != "" }); len(rehearsed) != 1 || rehearsed[0].Rule != "banner" {
		t.Errorf("rehearsed: %+v", rehearsed)
	}
	if left := h.Run(t, "echo /etc/ran-* /srv/uploads/*"); left != "/etc/ran-banner /srv/uploads/a.tar" {
		t.Errorf("on the host: %s", left)
	}
}

func TestAFailingCheckShowsWhatItSaidWithoutSecrets(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "echo deploy:First-pass-1 | chpasswd"})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "fails", check: "grep ^deploy: /etc/shadow; cat /etc/ssh/ssh_host_ecdsa_key; false", fix: "true"},
		trialRule{id: "errs", check: "no-such-tool", fix: "true"},
	))
	_, text := planOf(t, c, "--no-rehearse")
	requireText(t, text, "deploy:$y$(sensitive)")
	requireText(t, text, "no-such-tool: command not found")
	saved, err := os.ReadFile(filepath.Join(c.dir, "plan.json"))
	must(t, err)
	if key := h.Run(t, "sed -n 5p /etc/ssh/ssh_host_ecdsa_key"); strings.Contains(text+string(saved), key) {
		t.Errorf("the plan holds the host's key:\n%s", text)
	}
}
