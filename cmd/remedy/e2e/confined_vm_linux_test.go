//go:build vm

package e2e

import (
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// wantRoundTrip plans, applies and rolls back rules that all fail, and demands that what the picture
// script prints is then as it was. It calls applied in between.
func wantRoundTrip(t *testing.T, vm *lab.Machine, c *controller, picture string, applied func()) {
	t.Helper()
	before := vm.Run(t, picture)
	c.run(t, 0, "plan", "--out", "vm.plan")
	c.run(t, 0, "apply", "vm.plan")
	c.run(t, 0, "scan", "--detailed-exitcode")
	if vm.Run(t, picture) == before {
		t.Errorf("the apply changed nothing of:\n%s", before)
	}
	applied()
	c.run(t, 0, rollBackAtOnce()...)
	if after := vm.Run(t, picture); after != before {
		t.Errorf("before:\n%s\nafter the rollback:\n%s", before, after)
	}
}

// The rules are fapolicyd's "known-libs" set.
const prepareFapolicyd = `
mkdir -p /etc/fapolicyd/rules.d
cp /usr/share/fapolicyd/sample-rules/{10,20,21,30,40,41,42,70,72,90,95}-* /etc/fapolicyd/rules.d
sed -i "s/^trust = .*/&,file/" /etc/fapolicyd/fapolicyd.conf
fapolicyd-cli --file add /usr/local/bin/remedy
install /usr/bin/true /opt/untrusted
systemd-tmpfiles --create fapolicyd.conf`

// The daemon is ready once it stops a user's own program. It then keeps an untrusted agent from reading the script.
const startFapolicyd = `
printf '#!/usr/bin/perl\n' >/opt/untrusted.pl
systemctl start fapolicyd
while runuser -u deploy -- /opt/untrusted; do systemctl --quiet is-active fapolicyd; sleep 2; done`

// removeAndDistrust ends once the daemon refuses a program in the package's place.
const removeAndDistrust = `
dpkg --remove less
fapolicyd-cli --update
install /usr/bin/true /usr/bin/less
while runuser -u deploy -- less; do sleep 2; done
rm /usr/bin/less`

// The dracut rules let root's trusted programs run anything.
const bindRootToo = `
rm /etc/fapolicyd/rules.d/20-dracut.rules
fagenrules
fapolicyd-cli --reload-rules
while /opt/untrusted; do sleep 1; done`

// The rule is the one in docs/security.md. Rules are loaded in the background, so a second one shows when.
const letRemedyRead = `
echo 'allow perm=open uid=0 exe=/usr/local/bin/remedy : all' >/etc/fapolicyd/rules.d/22-remedy.rules
echo 'allow perm=any all : path=/opt/untrusted' >/etc/fapolicyd/rules.d/23-loaded.rules
fagenrules
fapolicyd-cli --reload-rules
until /opt/untrusted; do sleep 1; done`

func TestVMUnderFapolicyd(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Install(t, "fapolicyd")
	vm.Copy(t, lab.Binary(t), "/usr/local/bin/remedy")
	vm.Run(t, prepareFapolicyd)
	starter := trialRulesHCL(trialRule{id: "starter", fix: startFapolicyd})
	started := newController(t, siteRulesOnly, vm.Endpoint.HCL(lab.Deploy), starter).run(t, 0, applyAtOnce()...)
	wantRuleOutcomes(t, started, map[scap.RuleID]sid.SID{"starter": sid.RuleFixed})
	rules := fewRulesHCL("45s", "accounts_logon_fail_delay")
	roundTrip := func(t *testing.T, attributes ...string) {
		wantRoundTrip(t, vm, newController(t, vm.Endpoint.HCL(lab.Deploy, attributes...), rules), "sha256sum /etc/login.defs", func() {})
	}

	t.Run("the stock rules allow an uploaded agent", func(t *testing.T) {
		if planned, text := planOf(t, newController(t, vm.Endpoint.HCL(lab.Deploy), rules)); !planned.Rehearsed {
			t.Errorf("the plan is not rehearsed:\n%s", text)
		}
		roundTrip(t)
	})
	t.Run("a package that is put back is trusted again", func(t *testing.T) {
		c := newController(t, siteRulesOnly, vm.Endpoint.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "no_less", fix: removeAndDistrust}))
		c.run(t, 0, applyAtOnce()...)
		c.run(t, 0, rollBackAtOnce("--no-rehearse")...)
		vm.Await(t, "runuser -u deploy -- less --version")
	})
	vm.Run(t, bindRootToo)
	t.Run("stricter ones refuse it", func(t *testing.T) {
		requireText(t, newController(t, vm.Endpoint.HCL(lab.Deploy), rules).run(t, 1, "scan").stderr(), "fapolicyd", "agent_path")
	})
	const installed = `agent_path = "/usr/local/bin/remedy"`
	t.Run("a trusted copy works though it may not read scripts", func(t *testing.T) { roundTrip(t, installed) })
	vm.Run(t, letRemedyRead)
	t.Run("one that may read works", func(t *testing.T) { roundTrip(t, installed) })
}

const selinuxRules = `
rule "relabel" {
  sid   = 1000001
  title = "Files are replaced, removed and relabelled, and a boolean is set"
  check = "test ! -e /etc/crontab"
  fix   = <<-EOT
    rm -r /etc/crontab /etc/cron.daily
    cp /etc/hosts /tmp/hosts && mv /tmp/hosts /etc/hosts
    chcon --type tmp_t /etc/fstab
    setsebool allow_ptrace on
  EOT
}
`

const addPolicyModule = `echo '(type site_t) (roletype object_r site_t)' >/var/lib/selinux/site.cil; semodule --install /var/lib/selinux/site.cil`

// confineDeploy sets the role that the STIG asks for. Debian's policy lets it trace its own programs only by that boolean.
const confineDeploy = `
echo deploy:staff_u:s0-s0:c0.c1023 >>/etc/selinux/default/seusers
sed -i 's/NOPASSWD/TYPE=sysadm_t ROLE=sysadm_r &/' /etc/sudoers.d/deploy
rm -rf /var/lib/remedy
restorecon -RF /boot /etc
setsebool allow_ptrace on
mkdir /srv/data; cp /usr/bin/true /srv/data; mount --bind /srv/data /srv/data`

func TestVMInFIPSModeWithSELinux(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Install(t, "selinux-policy-default")
	vm.Run(t, "setfiles -F /etc/selinux/default/contexts/files/file_contexts /")
	vm.Reboot(t, "fips=1 security=selinux")
	if got := vm.Run(t, "setenforce 1; cat /proc/sys/crypto/fips_enabled; getenforce"); got != "1\nEnforcing" {
		t.Fatalf("FIPS mode and SELinux: %q", got)
	}
	t.Run("labels and booleans go back", func(t *testing.T) {
		c := newController(t, vm.Endpoint.HCL(lab.Deploy), selinuxRules,
			fewRulesHCL("45s", "accounts_logon_fail_delay", "accounts_tmout", "sshd_set_max_auth_tries"))
		c.env = []string{"GODEBUG=fips140=on"}
		const picture = `getsebool allow_ptrace; find /etc -printf '%p %m %Z\n' | sort; sha256sum /etc/login.defs /etc/ssh/sshd_config`
		wantRoundTrip(t, vm, c, picture, func() {
			if wrong := vm.Run(t, "restorecon -nvR /etc/login.defs /etc/profile.d /etc/ssh"); wrong != "" {
				t.Errorf("the fixes left wrong labels:\n%s", wrong)
			}
		})
	})
	t.Run("the kernel's policy goes back", func(t *testing.T) {
		const known = "printf system_u:object_r:site_t:s0 >/sys/fs/selinux/context"
		c := newController(t, siteRulesOnly, vm.Endpoint.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "module", fix: addPolicyModule, extra: `timeout = "20m"`}))
		c.run(t, 0, applyAtOnce()...)
		vm.Run(t, known)
		c.run(t, 0, rollBackAtOnce("--no-rehearse")...)
		vm.Run(t, "! "+known)
	})
	t.Run("a confined administrator", func(t *testing.T) {
		vm.Run(t, confineDeploy)
		c := newController(t, siteRulesOnly, vm.Endpoint.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "noexec", fix: "mount -o remount,bind,noexec /srv/data"}))
		requireText(t, c.run(t, 0, "plan").stdout(), "Not rehearsed", "the role sysadm_r")
		c.run(t, 0, applyAtOnce()...)
		vm.Run(t, "! /srv/data/true")
		c.run(t, 0, rollBackAtOnce("--no-rehearse")...)
		vm.Run(t, "/srv/data/true")
	})
}
