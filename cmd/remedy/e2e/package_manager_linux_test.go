package e2e

import (
	"fmt"
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// aptRemountsVar is the hook that docs/uses.md gives.
const aptRemountsVar = `printf 'DPkg::Pre-Invoke { "mount -o remount,exec /var"; };\nDPkg::Post-Invoke { "mount -o remount /var"; };\n' >/etc/apt/apt.conf.d/50remount`

// separateVar gives a container a /var with a file system of its own.
const separateVar = `cp -a /var /root/var; mount -t tmpfs tmpfs /var; cp -a /root/var/. /var; rm -r /root/var
	echo 'tmpfs /var tmpfs %s 0 0' >>/etc/fstab; systemctl daemon-reload; mount -o remount /var`

func someRules(t testing.TB, rules ...scap.RuleID) string {
	list := ""
	for _, rule := range rules {
		list += fmt.Sprintf("%q, ", rule)
	}
	return fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile \"some\" {\n id = \"(default)\"\n include = [%s]\n}", lab.Content(t, "debian13"), list)
}

func TestVarGetsNoexecOnlyWhereAptGoesOnWorking(t *testing.T) {
	t.Parallel()
	const noexec = "mount_option_var_noexec"
	h := lab.Container(t, lab.Options{Setup: fmt.Sprintf(separateVar, "defaults")})
	c := newController(t, h.HCL(lab.Deploy), someRules(t, noexec))
	planned, _ := planOf(t, c)
	wantHeldExactly(t, planned, []trialRule{{id: noexec, hazard: sid.PackageManagerBroken}})
	wantRuleOutcomes(t, c.run(t, 3, applyAtOnce()...), map[scap.RuleID]sid.SID{noexec: sid.RuleUndone})
	h.Run(t, "apt-get -qq install rsync")

	h.Run(t, aptRemountsVar)
	c.run(t, 0, "apply", "--auto-approve")
	h.Run(t, "apt-get -qq install chrony; findmnt -no OPTIONS /var | grep noexec")
}

func TestNoPackageIsLeftHalfInstalled(t *testing.T) {
	t.Parallel()
	const rsyslog, harmless = "package_rsyslog_installed", "sshd_set_max_auth_tries"
	for name, obstacle := range map[string]string{
		"its scripts cannot run": fmt.Sprintf(separateVar, "noexec"),
		"its set-up fails": `cd /srv/lab/apt; dpkg-deb -R rsyslog_*.deb /root/deb; printf '#!/bin/sh\nexit 1\n' >/root/deb/DEBIAN/postinst
			dpkg-deb -b /root/deb rsyslog_*.deb; apt-ftparchive packages . >Packages; apt-get -qq update`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := lab.Container(t, lab.Options{Setup: obstacle})
			run := newController(t, h.HCL(lab.Deploy), someRules(t, rsyslog, harmless)).run(t, 3, "apply", "--auto-approve", "--format", "json")
			wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{rsyslog: sid.RuleUndone, harmless: sid.RuleFixed})
			if broken := h.Run(t, "dpkg --audit; apt-get -qq check"); broken != "" {
				t.Error(broken)
			}
		})
	}
}

func TestAHalfInstalledPackageIsNotInEffect(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "apt-get -qq install rsyslog; dpkg --unpack /srv/lab/apt/rsyslog_*.deb"})
	c := newController(t, h.HCL(lab.Deploy), someRules(t, "package_rsyslog_installed"))
	requireText(t, c.run(t, 2, "scan", "--detailed-exitcode").stdout(), "rsyslog is only half installed")
	c.run(t, 0, "apply", "--auto-approve")
	if broken := h.Run(t, "dpkg --audit"); broken != "" {
		t.Error(broken)
	}
}
