//go:build long

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/planner/state"
	"remedy/providers/lab"
)

// settingsOf prints each mode, owner and line of /etc. Lines are sorted, since their order follows that of the fixes,
// and accounts go by name, since their numbers do too. Where the order matters, the daemon is asked.
// ufw stays off, so its kernel settings are not in effect.
const settingsOf = `cd /etc
	find . ! -name '*-' ! -name '*.pam-old' ! -name 'audit.rules*' ! -name 'ld.so.cache' -printf '%p %y %m %u:%g %l\n' | sort
	grep -rI . --exclude='*-' --exclude='*.pam-old' --exclude='audit.rules*' --exclude={passwd,group,hostname,hosts,machine-id} \
		--exclude-dir=network | grep -v '^ufw/sysctl.conf:\|^default/grub:GRUB_CMDLINE_LINUX=' | sort
	(. default/grub; printf '%s\n' $GRUB_CMDLINE_LINUX | sort)
	cut -d: -f1,6,7 passwd | sort; cut -d: -f1,4 group | sort
	sshd -T; grep -v '^#' pam.d/common-* | while read -r line; do echo $line; done`

func TestStagesInAnyOrderEndAsTheWholeProfileDoes(t *testing.T) {
	harden := func(t *testing.T, stages ...string) (state.Verdicts, []string) {
		h := lab.Container(t, lab.Options{})
		c := newController(t)
		for _, only := range append(stages, "*") {
			c.write(t, "main.hcl", h.HCL(lab.Deploy)+fmt.Sprintf(`datastream "ssg" { path = %q }
				profile "cis_level2_server" {
				  only    = [%q]
				  exclude = ["sudo_require_authentication", "*nginx*", "*aide*"]
				}`, lab.Content(t, "debian13"), only))
			// Some rules cannot be met in a container.
			if run := c.start(t, "apply", "--auto-approve", "--no-rehearse", "--no-reboot"); run.status() != 0 && run.status() != 3 {
				t.Fatalf("%s: %s", only, run.stderr())
			}
		}
		return state.VerdictsOf(scanResults(t, c)), strings.Split(h.Run(t, settingsOf), "\n")
	}
	verdicts, settings := harden(t)
	for _, stages := range [][]string{
		{"cis:7.*", "cis:6.*", "cis:5.3.3.*", "cis:5.*", "cis:3.*", "cis:2.*", "cis:1.*"},
		{"severity:high", "*pwhistory*", "file_*", "service_*", "sshd_*", "audit_rules_immutable", "package_*"},
	} {
		t.Run(strings.Join(stages, " "), func(t *testing.T) {
			gotVerdicts, gotSettings := harden(t, stages...)
			if diff := cmp.Diff(verdicts, gotVerdicts) + cmp.Diff(settings, gotSettings); diff != "" {
				t.Errorf("(-at once +in stages):\n%s", diff)
			}
		})
	}
}
