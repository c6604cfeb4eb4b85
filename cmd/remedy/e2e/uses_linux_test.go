package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/hazard"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// site is a configuration with a few rules of the CIS profile.
type site struct {
	*controller
	content, host, values, more string
	rules                       []string
}

func newSite(t *testing.T, h *lab.Host, rules ...string) *site {
	return &site{controller: newController(t), content: lab.Content(t, "debian13"), host: h.HCL(lab.Deploy), rules: rules}
}

func (s *site) plan(t *testing.T) *plan.Host {
	t.Helper()
	s.write(t, "main.hcl", fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile \"cis_level2_server\" {\n%s\n}\n%s\n%s", s.content, s.values, s.host, s.more))
	var args []string
	for _, rule := range s.rules {
		args = append(args, "--rule", rule)
	}
	planned, _ := planOf(t, s.controller, args...)
	return planned
}

// wayOut returns the part of a rule's printed ways out that matches.
func wayOut(t *testing.T, planned *plan.Host, rule scap.RuleID, pattern string) string {
	t.Helper()
	findings := plannedChange(t, planned, rule).Findings
	for _, f := range findings {
		if found := regexp.MustCompile(pattern).FindString(f.WayOut); found != "" {
			return found
		}
	}
	t.Fatalf("%s has no way out like %s: %+v", rule, pattern, findings)
	return ""
}

func TestAnItemInUseIsHeldAndTheRestIsFixed(t *testing.T) {
	t.Parallel()
	const shells = "no_shelllogin_for_systemaccounts"
	h := lab.Container(t, lab.Options{Setup: `for name in idle monitor; do useradd -rm -s /bin/bash $name; done
		cp -r ~deploy/.ssh ~monitor; chown -R monitor ~monitor`})
	wantShells := func(want string) {
		t.Helper()
		if got := h.Run(t, "getent passwd idle monitor | cut -d: -f7 | xargs -n1 basename | xargs"); got != want {
			t.Errorf("the shells of idle and monitor are %s, want %s", got, want)
		}
	}
	s := newSite(t, h, shells)
	planned := s.plan(t)
	if a := planned.Affected; len(a) != 1 || a[0].Name != "monitor" || a[0].Loses != "its shell" || a[0].Action != plan.ItemHeld {
		t.Fatalf("affected: %+v", a)
	}
	// The approved plan's hold also binds a run that could not find it for itself.
	s.run(t, 0, "apply", "--within", "plan.json", "--no-rehearse", "--auto-approve", "--rule", shells)
	wantShells("nologin bash")

	planned = s.plan(t)
	if planned.HasWork() {
		t.Errorf("a second plan has work: %+v", planned.Changes)
	}
	held := plannedChange(t, planned, shells)
	// The second is what a long plan prints.
	for _, s.more = range []string{wayOut(t, planned, shells, `(?s)waiver ".*`), hazard.Waivers(map[scap.RuleID][]edit.Item{shells: held.ItemsLeft()})} {
		if waived := s.plan(t); len(waived.Affected) > 0 || plan.Count(*waived).Hold > 0 {
			t.Errorf("with the printed waiver: %+v", waived.Changes)
		}
	}
	s.more = fmt.Sprintf("rule %q { %s }", shells, wayOut(t, planned, shells, `accept = \[.*?\]`))
	s.plan(t)
	s.run(t, 0, "apply", "plan.json")
	wantShells("nologin nologin")
}

func TestThePrintedWaysOutWork(t *testing.T) {
	t.Parallel()
	const sudo, nginx, firewall, users = "sudo_require_authentication", "package_nginx_removed", "check_ufw_active", "sshd_limit_user_access"
	h := lab.Container(t, lab.Options{Setup: `useradd -m -s /bin/bash ann; cp -r ~deploy/.ssh ~ann; chown -R ann ~ann; apt-get -qq install ufw
		systemd-run --unit files python3 -m http.server 8080; until curl -so /dev/null localhost:8080; do sleep 0.1; done`})
	s := newSite(t, h, sudo, nginx, firewall, users)
	planned := s.plan(t)

	wayOut(t, planned, sudo, "Give the user a password and set sudo_password")
	h.Run(t, "echo deploy:Correct-horse-7 | chpasswd")
	s.host = h.HCL(lab.Deploy, `sudo_password = "Correct-horse-7"`)
	wayOut(t, planned, nginx, "Stop and disable nginx.service first")
	h.Run(t, "systemctl disable --now nginx.service")
	const value = `\w+ = ".*"`
	s.values = fmt.Sprintf("values = { %s, %s }", wayOut(t, planned, firewall, value), wayOut(t, planned, users, value))
	requireText(t, s.values, `"22/tcp 80/tcp 8080/tcp"`)
	requireText(t, s.values, `"deploy ann"`)

	planned = s.plan(t)
	for _, rule := range s.rules {
		if c := plannedChange(t, planned, scap.RuleID(rule)); c.Action != plan.Fix {
			t.Errorf("%s is %s: %+v", rule, c.Action, c.Findings)
		}
	}
	s.run(t, 0, "apply", "plan.json")
	if _, err := h.SSH(t.Context(), "ann", "true"); err != nil {
		t.Error(err)
	}
}

func TestTheGuardKeepsUsesWithoutARehearsal(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: `useradd -m -s /bin/bash ann; cp -r ~deploy/.ssh ~ann; chown -R ann ~ann
		printf '[Service]\nExecStart=sleep infinity\n' >/etc/systemd/system/worker.service; systemctl start worker`})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "silent_service", fix: "systemctl stop worker"},
		trialRule{id: "port", fix: "sed -i 's/80 default/8000 default/' /etc/nginx/sites-available/default; systemctl restart nginx"},
		trialRule{id: "account", fix: sshdSetting("users", "AllowUsers deploy")},
		trialRule{id: "accepted", fix: "echo 'blacklist tmpfs' >/etc/modprobe.d/tmpfs.conf", extra: "accept = [100116]"},
	))
	run := c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{
		"silent_service": sid.RuleUndone, "port": sid.RuleUndone, "account": sid.RuleUndone, "accepted": sid.RuleFixed,
	})
	requireText(t, run.stdout(), "ann lost its SSH login by key, since AllowUsers leaves it out")
	h.Run(t, "systemctl is-active worker")
	wantAccess(t, h.Endpoint, lab.Deploy)
}

func TestAServiceThatFailsOnlyAtItsNextStartUndoesTheFamily(t *testing.T) {
	h := familyHost(t, markFamily("bad", "chmod 600 /opt/licence"))
	// Nothing names the file, so only the reboot can tell.
	h.Run(t, `touch /opt/licence
		printf '[Service]\nUser=nobody\nExecStart=sh -c "cd /opt && cat licence && exec sleep infinity"\n[Install]\nWantedBy=multi-user.target\n' \
			>/etc/systemd/system/worker.service
		systemctl enable --now worker`)
	run := h.apply(t, 3)
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"bad": sid.FamilyHealthFailed})
	requireText(t, run.stdout(), "after the reboot, worker.service lost its running process")
	h.want(t, 2, "")
	h.Run(t, "systemctl is-active worker")
}

func TestTheUserWhoCalledSudoIsProtected(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	h.Copy(t, lab.Binary(t), "/usr/local/bin/remedy")
	h.WriteFile(t, "/home/deploy/site/main.hcl", siteRulesOnly+"host \"this\" { local = true }\n"+trialRulesHCL(
		trialRule{id: "no_sudo", fix: "rm /etc/sudoers.d/deploy"}, trialRule{id: "no_login", fix: sshdSetting("users", "DenyUsers deploy")},
	), 0o644)
	text, err := h.SSH(t.Context(), lab.Deploy, "sudo remedy -C site plan")
	must(t, err)
	for _, want := range []string{"accept = [100101]", "accept = [100102]", "it started remedy through sudo"} {
		if !strings.Contains(text, want) {
			t.Errorf("the plan lacks %q:\n%s", want, text)
		}
	}
}

func TestANewTimeDaemonTakesOverTheSitesServers(t *testing.T) {
	t.Parallel()
	const timesyncd = "package_timesyncd_installed"
	h := lab.Container(t, lab.Options{Setup: `apt-get -qq install chrony; echo 'DAEMON_OPTS="-x"' >/etc/default/chrony
		install -D -m 644 /dev/stdin /etc/systemd/system/chrony.service.d/lab.conf <<<$'[Unit]\nConditionCapability=\nConditionVirtualization='
		echo 'server 127.0.0.2 iburst nts' >/etc/chrony/chrony.conf; systemctl daemon-reload; systemctl restart chrony`})
	s := newSite(t, h, timesyncd)
	// timesyncd cannot authenticate a server.
	if c := plannedChange(t, s.plan(t), timesyncd); c.Action != plan.Hold {
		t.Errorf("with NTS: %s", c.Action)
	}
	h.Run(t, "printf 'server 127.0.0.2 iburst\\npool 127.0.0.3\\n' >/etc/chrony/chrony.conf")
	if a := s.plan(t).Affected; len(a) != 1 || a[0].Action != plan.Adapted {
		t.Fatalf("affected: %+v", a)
	}
	// The profile also has a rule that wants chrony, which now fails.
	s.run(t, 3, "apply", "plan.json")
	h.Run(t, "systemctl is-enabled systemd-timesyncd; systemd-analyze cat-config systemd/timesyncd.conf | grep -x 'NTP=127.0.0.2 127.0.0.3'")
	s.run(t, 0, rollBackAtOnce()...)
	h.Run(t, "systemctl is-active chrony; test ! -e /etc/systemd/timesyncd.conf.d")
}
