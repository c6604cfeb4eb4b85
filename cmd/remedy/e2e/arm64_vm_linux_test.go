//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/providers/lab"
)

// The audit rules are some that name calls which this CPU has, and some that name calls which it lacks.
const armRules = `
datastream "ssg" { path = %q }
profile "some" {
  id      = "(default)"
  include = ["sshd_disable_root_login", "sysctl_kernel_randomize_va_space", "sysctl_net_ipv4_conf_all_accept_redirects", "package_cron_installed",
    "audit_rules_dac_modification_*chmod*", "audit_rules_unsuccessful_file_modification_open*", "audit_rules_file_deletion_events_*",
    "audit_rules_time_*", "audit_rules_networkconfig_modification"]
}
rule "sshd_disable_root_login" { accept = [100112] } # the lab has logged in as root`

// armFileCalls makes each kind of call that remedy must see to undo it. The numbers of all of them differ on this CPU.
const armFileCalls = `cd /opt/site; echo more >>appended; sed -i s/a/b/ replaced; rm removed; mv moved renamed; chmod 600 mode; chown deploy owner
	truncate --size 0 cut; mkdir new; rmdir old; ln -s mode symbolic; ln mode hard`

func TestVMOnARM64(t *testing.T) {
	vm := lab.ARM64(t)
	vm.Run(t, `mkdir -p /opt/site/old; cd /opt/site; for f in appended replaced removed moved mode owner cut; do echo a >$f; done`)
	asRoot := func(script string) string {
		t.Helper()
		out, err := vm.SSH(t.Context(), lab.Deploy, "sudo -n sh -ec '"+script+"'")
		must(t, err)
		return out
	}
	const picture = `find /etc /opt /usr/sbin -printf "%p %y %m %u %l\n" | sort; find /etc /opt -type f -exec md5sum {} + | sort; auditctl -l; sysctl net.ipv4.conf.all`
	roundTrip := func(t *testing.T, profile string, applied func()) {
		c := newController(t, vm.Endpoint.HCL(lab.Deploy), profile, trialRulesHCL(trialRule{id: "file_calls", fix: armFileCalls}))
		c.binary = lab.BinaryWithAgent(t, "arm64")
		before := asRoot(picture)
		if planned, text := planOf(t, c); !planned.Rehearsed {
			t.Errorf("the plan is not rehearsed:\n%s", text)
		}
		t.Log(c.run(t, 0, "apply", "plan.json").stdout())
		c.run(t, 0, "scan", "--detailed-exitcode")
		asRoot("test -h /opt/site/symbolic")
		applied()
		c.run(t, 0, rollBackAtOnce()...)
		if diff := cmp.Diff(strings.Split(before, "\n"), strings.Split(asRoot(picture), "\n")); diff != "" {
			t.Errorf("after the rollback (-before +after):\n%s", diff)
		}
	}

	t.Run("with a listener", func(t *testing.T) {
		roundTrip(t, fmt.Sprintf(armRules, lab.Content(t, "debian13")), func() {
			if _, err := vm.SSH(t.Context(), lab.Root, "true"); err == nil {
				t.Error("root can still log in")
			}
			asRoot("systemctl is-active cron; chmod 644 /opt/site/cut; until grep -q /opt/site/cut /var/log/audit/audit.log; do test $((tries += 1)) -lt 30; sleep 1; done")
		})
	})
	t.Run("without", func(t *testing.T) {
		vm.Run(t, `mkdir -p /etc/systemd/system/ssh.service.d
			printf '[Service]\nExecStart=\nExecStart=setarch --uname-2.6 /usr/sbin/sshd -D\n' >/etc/systemd/system/ssh.service.d/old.conf
			systemctl daemon-reload; systemctl restart ssh`)
		requireText(t, asRoot("uname -r"), "2.6.")
		roundTrip(t, siteRulesOnly, func() {})
	})
}
