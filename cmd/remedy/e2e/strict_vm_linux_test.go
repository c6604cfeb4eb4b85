//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// strictProfile is all of CIS level 2, but for what is too slow under emulation or is the rival of SELinux.
const strictProfile = `
datastream "ssg" { path = %q }
profile "cis_level2_server" {
  exclude = ["*aide*", "*apparmor*"]
  values  = { remedy_boot_password_hash = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978" }
}
family "boot" {
  rules = ["grub2_audit_*", "audit_rules_immutable"]
  wait  = "10m"
}`

// describeStrict leaves out the files that daemons write for themselves.
const describeStrict = `dirs='/etc /boot /usr/lib/systemd/system /home'
	{
		find $dirs /usr/bin /usr/sbin -printf '%p %y %m %U %G %l %Z\n' | sort
		find $dirs -type f -print0 | sort -z | xargs -0 cksum
	} | grep -v '/etc/resolv.conf\|/etc/fapolicyd/compiled.rules'
	dpkg-query -W -f '${Package} ${Version} ${Status}\n'; dpkg --audit
	findmnt -rno TARGET,VFS-OPTIONS -t xfs; findmnt -no VFS-OPTIONS /dev/shm
	firewall-cmd --list-services; firewall-cmd --get-zone-of-interface eth1; auditctl -l; cut -d' ' -f2- /proc/cmdline`

// strictControls are tried as root after the last reboot.
const strictControls = `
grep -w audit=1 /proc/cmdline; grep -q superusers /boot/grub/grub.cfg; auditctl -s | grep -x 'enabled 2'
systemctl is-active rsyslog fapolicyd firewalld NetworkManager sssd; test -e /run/cloud-init-ran; test "$(getenforce)" = Enforcing
cp /usr/bin/true /dev/shm; refused /dev/shm/true; findmnt -no OPTIONS /home | grep nosuid
refused modprobe udf; refused runuser -u deploy -- /opt/untrusted
firewall-cmd --list-services | grep -x ssh; sshd -T | grep -x 'maxauthtries 4'
refused runuser -u deploy -- su dana -c true <<<` + lab.DanaPassword

// remedysDenials are those in which remedy, or a file of its own, has a part.
const remedysDenials = `cat /var/log/audit/audit.log* | grep -a 'avc: *denied' | grep -a 'remedy\|comm="agent-\|comm="exe"' || true`

// slowDisks keeps a boot out of emergency mode, where the emulated udev takes longer to find a disk than systemd waits.
const slowDisks = `mkdir -p /etc/systemd/system.conf.d; printf '[Manager]\nDefaultDeviceTimeoutSec=5min\n' >/etc/systemd/system.conf.d/slow.conf
`

func TestVMBuiltAsAStigDemands(t *testing.T) {
	vm := lab.Strict(t)
	vm.Copy(t, lab.Binary(t), "/usr/local/bin/remedy")
	vm.Run(t, slowDisks+aptRemountsVar+prepareFapolicyd)
	before := vm.Run(t, describeStrict)
	host := vm.Endpoint.HCL(lab.Dana, fmt.Sprintf("sudo_password = %q", lab.DanaPassword))
	wantRoot := func() {
		t.Helper()
		if out, err := vm.SSH(t.Context(), lab.Dana, "sudo -S id -un <<<"+lab.DanaPassword); strings.TrimSpace(out) != "root" {
			t.Fatalf("she has lost her login or root: %q, %v", out, err)
		}
	}

	// No rehearsal knows what NetworkManager will do, so this one is for the guard.
	lockOut := trialRulesHCL(trialRule{id: "zone", fix: "auditctl -w /etc/hosts; nmcli connection modify eth1 connection.zone drop"})
	wantRuleOutcomes(t, newController(t, siteRulesOnly, host, lockOut).run(t, 3, applyAtOnce()...), map[scap.RuleID]sid.SID{"zone": sid.RuleUndone})
	wantRoot()

	rules := []trialRule{
		{id: "no_ssh", hazard: sid.FirewallShutsOut, fix: "firewall-cmd --permanent --remove-service ssh; firewall-cmd --reload"},
		{id: "no_dhcp", fix: "firewall-cmd --permanent --remove-service dhcpv6-client; firewall-cmd --reload"},
		{id: "fapolicyd", fix: "systemctl enable --now fapolicyd"},
	}
	c := newController(t, host, fmt.Sprintf(strictProfile, lab.Content(t, "debian13")), trialRulesHCL(rules...))
	planned, _ := planOf(t, c)
	wantHeldExactly(t, planned, rules)
	applied := c.run(t, 3, "apply", "plan.json", "--format", "json") // some rules need other partitions
	// The content's check of the password under UEFI reads /boot/grub2, which Debian does not have.
	wantFamilies(t, applied, "next-boot family_still_failing", "next-boot family_verified", "boot family_verified")
	if undone := applied.events(t).withSID(sid.RuleUndone); len(undone) > 0 {
		t.Errorf("the guard met harm that the rehearsal missed: %+v", undone)
	}
	wantRoot()
	vm.Run(t, person+strictControls)

	next := newController(t, siteRulesOnly, host, trialRulesHCL(trialRule{id: "next"}))
	if planned, text := planOf(t, next); !planned.Rehearsed {
		t.Errorf("under fapolicyd, the next plan is not rehearsed:\n%s", text)
	}
	panics := newController(t, siteRulesOnly, host, argumentFamily("unbootable", 1000001, "init=/no/such/program", "4m"))
	wantFamilies(t, panics.run(t, 3, applyAtOnce()...), "unbootable family_reboot_timeout")
	wantNoTrialLeft(t, vm)

	// The audit rules are locked until a reboot, so the rollback is complete only after one.
	rollBack := rollBackAtOnce(strings.TrimPrefix(applied.events(t).ofKind("started")[0].Detail, "run "))
	requireText(t, c.run(t, 3, rollBack...).stdout(), "only a reboot makes audit rules changeable again")
	vm.RebootAs(t, lab.Root, func(command string) string { return command })
	c.run(t, 0, rollBack...)
	wantRoot()
	if diff := cmp.Diff(strings.Split(before, "\n"), strings.Split(vm.Run(t, describeStrict), "\n")); diff != "" {
		t.Errorf("after the rollback and a reboot (-want +got):\n%s", diff)
	}
	if denials := vm.Run(t, remedysDenials); denials != "" {
		t.Errorf("SELinux denied:\n%s", denials)
	}
}
