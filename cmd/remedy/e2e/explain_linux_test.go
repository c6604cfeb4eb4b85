package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/providers/lab"
)

func requireAll(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}

func TestExplainRealRules(t *testing.T) {
	t.Parallel()
	h := lab.EL9(t, lab.Options{Setup: `
		echo 'typeset -xr TMOUT=99999' >/etc/profile.d/idle.sh
		echo 'FAIL_DELAY 1' >>/etc/login.defs
		mount -t tmpfs -o nodev /dev/boot /boot
		echo '/dev/boot /boot tmpfs nodev,noauto 0 0' >>/etc/fstab
		usermod --password '$6$pepper$abcdefghijklmnopqrstuvwxyz' deploy`})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`
		datastream "ssg" { path = %q }
		profile "stig" {
		  values = { var_accounts_tmout = 777, var_accounts_fail_delay = 7 }
		}`, lab.Content(t, "rhel9")))
	for rule, wanted := range map[string][]string{
		"accounts_tmout":                     {"subexpression <= 777", "found: /etc/profile.d/idle.sh: typeset -xr TMOUT=99999"},
		"accounts_logon_fail_delay":          {"subexpression >= 7", "found: /etc/login.defs: FAIL_DELAY 1"},
		"mount_option_boot_nosuid":           {"ANY of:", "NOT ", "mount_options = nosuid", "found: /boot: mount_options rw, nodev"},
		"audit_rules_dac_modification_chown": {"ALL of:", "arch=b64", "auid>=1000", `/etc/audit/rules\.d/`, "found: nothing"},
	} {
		t.Run(rule, func(t *testing.T) {
			output := c.run(t, 0, "explain", rule).stdout()
			requireAll(t, output, append(wanted, "On web1: fail", "\nDescription\n", "\nFix (", "\nReferences\n")...)
			if strings.Contains(output, "oval:") {
				t.Error("a criterion is named by its id")
			}
		})
	}
	output := c.run(t, 0, "explain", "*", "--format", "json").stdout()
	requireAll(t, output, "(withheld)")
	if strings.Contains(output, "pepper") {
		t.Error("a password hash is among what was found")
	}
}
