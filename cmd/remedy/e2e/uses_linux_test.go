package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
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
