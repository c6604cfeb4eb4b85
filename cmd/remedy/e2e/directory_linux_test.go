package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/planner/sid"
	"remedy/providers/lab"
)

func TestAUserFromADirectoryIsRehearsedAndKept(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	h.JoinDirectory(t)
	host := h.HCL(lab.Dana, fmt.Sprintf("sudo_password = %q", lab.DanaPassword))
	wantRoot := func() {
		t.Helper()
		if out, err := h.SSH(t.Context(), lab.Dana, "sudo -S id -un <<<"+lab.DanaPassword); strings.TrimSpace(out) != "root" {
			t.Fatalf("she has lost her login or root: %q, %v", out, err)
		}
	}
	wantRoot()

	rules := []trialRule{
		{id: "no_accounts", hazard: sid.LoginLost, fix: `sed -i '/^passwd/s/ sss//' /etc/nsswitch.conf`},
		{id: "no_sudo_rules", hazard: sid.SudoLost, fix: `sed -i '/^sudoers/s/ sss//' /etc/nsswitch.conf`},
		{id: "no_passwords", hazard: sid.SudoLost, fix: `sed -i 's/pam_sss.*/pam_unix.so/' /etc/pam.d/common-auth`},
		{id: "local_groups", hazard: sid.LoginLost, fix: sshdSetting("groups", "AllowGroups root deploy")},
		{id: "her_group", fix: sshdSetting("groups", "AllowGroups root deploy operators")},
		// A plan must not get this through to the directory.
		{id: "new_password", fix: `printf '%s\n' ` + lab.DanaPassword + ` Heron-under-4-bridges{,} | runuser -u dana passwd || true`},
	}
	planned, text := planOf(t, newController(t, siteRulesOnly, host, trialRulesHCL(rules...)))
	if strings.Contains(text, "before any fix") {
		t.Fatalf("her login was not tried:\n%s", text[:600])
	}
	wantHeldExactly(t, planned, rules)
	wantRoot()

	c := newController(t, host, fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(t, "debian13")),
		`profile "cis_level2_server" {
		  only    = ["cis:5.1", "cis:5.2", "cis:5.3"]
		  exclude = ["sudo_require_authentication"] # deploy has no password
		}`)
	requireRollback := prepareRollback(t, h, c)
	c.run(t, 0, applyAtOnce()...)
	wantRoot()
	if _, err := h.SSH(t.Context(), lab.Dana, "sudo -kS true <<<wrong"); err == nil {
		t.Error("a wrong password is accepted")
	}
	requireRollback()
	wantRoot()

	h.Run(t, rules[len(rules)-1].fix)
	if _, err := h.SSH(t.Context(), lab.Dana, "sudo -kS true <<<"+lab.DanaPassword); err == nil {
		t.Error("new_password changes nothing even on the host, so its rehearsal proved nothing")
	}
}
