package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/providers/lab"
)

// siteDecisions gives every value that a built-in fix asks for. The hash is that of a password that nobody knows.
const siteDecisions = `
  values = {
    remedy_boot_password_hash      = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978"
    remedy_ssh_allow_users         = "deploy root"
    remedy_firewall_allow_in       = "22/tcp 80/tcp"
    remedy_firewall_allow_out      = "53 123/udp"
    remedy_sudo_users              = "deploy"
    var_postfix_root_mail_alias    = "root@localhost"
    var_sudo_dedicated_group       = "sudogrp"
    var_journal_upload_url         = "http://127.0.0.1:19532"
    rsyslog_remote_loghost_address = "127.0.0.1"
  }
`

// A libraryDrill breaks a rule that a built-in fix serves.
type libraryDrill struct {
	rule   scap.RuleID
	breaks string
}

func containerDrills() []libraryDrill {
	return []libraryDrill{
		{"sshd_limit_user_access", "sed -i /^AllowUsers/d /etc/ssh/sshd_config"},
		{"no_empty_passwords_unix", "sed -i 's/pam_unix.so$/& nullok/' /etc/pam.d/common-auth"},
		{"sysctl_net_ipv4_conf_all_log_martians", "echo 'net.ipv4.conf.all.log_martians=0' >/etc/sysctl.d/zz-later.conf"},
		{"audit_rules_dac_modification_chown", "rm /etc/audit/rules.d/perm_mod.rules"},
		{"audit_rules_execution_chcon", "sed -i /chcon/d /etc/audit/rules.d/privileged.rules"},
		{"mount_option_tmp_noexec", "sed -i s/,noexec// /etc/fstab; mount -o remount,exec /tmp"},
		{"systemd_journal_upload_url", "rm /etc/systemd/journal-upload.conf.d/*"},
		{"rsyslog_remote_tls", "rm /etc/rsyslog.d/remedy-remote.conf"},
		{"aide_check_audit_tools", "rm /etc/aide/aide.conf"},
		{"aide_build_database", "rm /var/lib/aide/aide.db"},
		{"ufw_default_outgoing_rule", "ufw default allow outgoing"},
		{"check_ufw_active", "ufw disable"},
		{"sudo_dedicated_group", "chgrp root /usr/bin/sudo; chmod 4755 /usr/bin/sudo"},
		{"file_permissions_sudo", "chmod o+rx /usr/bin/sudo"},
		{"file_groupownerships_var_log", "install -m 0640 -g nogroup /dev/null '/var/log/a b.log'"},
	}
}

// vmDrills need a boot loader, or a clock of their own.
func vmDrills() []libraryDrill {
	return []libraryDrill{
		{"grub2_password", "rm /etc/grub.d/09_remedy_password; update-grub"},
		{"service_chronyd_or_ntpd_enabled", "systemctl disable chrony"},
		{"all_apparmor_profiles_enforced", "echo 'profile drilled /opt/none flags=(complain) {}' >/etc/apparmor.d/drilled; apparmor_parser /etc/apparmor.d/drilled"},
	}
}

// mailDrills need a host that can send mail.
func mailDrills() []libraryDrill {
	return []libraryDrill{{"aide_scan_notification", "sed -i /aide/d /etc/crontab"}}
}

func el9Drills() []libraryDrill {
	return []libraryDrill{
		{"configure_crypto_policy", "update-crypto-policies --set DEFAULT; rm /etc/crypto-policies/policies/modules/STIG.pmod"},
		{"service_usbguard_enabled", "systemctl disable --now usbguard; : >/etc/usbguard/rules.conf"},
		{"fips_custom_stig_sub_policy", "sed -i /^mac/d /etc/crypto-policies/policies/modules/STIG.pmod"},
	}
}

// libraryController selects just the drilled rules, and has the gate demand a drill for each.
func libraryController(t testing.TB, host string, drills []libraryDrill) *controller {
	t.Helper()
	return drillingController(t, "debian13", siteDecisions, host, drills)
}

func el9LibraryController(t testing.TB, host string) *controller {
	t.Helper()
	return drillingController(t, "rhel9", `values = {
		var_system_crypto_policy = "FIPS:STIG"
		sshd_approved_macs       = "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512"
	}
`, host, el9Drills())
}

func drillingController(t testing.TB, product, values, host string, drills []libraryDrill) *controller {
	t.Helper()
	var rules, blocks string
	for _, d := range drills {
		rules += fmt.Sprintf("%q, ", d.rule)
		blocks += fmt.Sprintf("drill %q {\n sid = %[1]q\n break = %q\n}\n", d.rule, d.breaks)
	}
	return newController(t, host, blocks, fmt.Sprintf(
		"datastream \"ssg\" { path = %q }\nprofile \"p\" {\n id = \"(default)\"\n include = [%s]\n%s}\ncoverage { rules = [%[2]s] }",
		lab.Content(t, product), rules, values))
}

func TestEveryBuiltinFixHasADrill(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	const host = `host "none" { address = "none.invalid" }`
	onDebian, used := slices.Concat(containerDrills(), vmDrills(), mailDrills()), ""
	for c, drills := range map[*controller][]libraryDrill{libraryController(t, host, onDebian): onDebian, el9LibraryController(t, host): el9Drills()} {
		for _, d := range drills {
			_, fix, _ := strings.Cut(c.run(t, 0, "explain", "--no-host", string(d.rule)).stdout(), "Fix (builtin)")
			used += fix
		}
	}
	squeezed := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, "|", "")), "") }
	scripts, err := filepath.Glob("../../../planner/fixes/scripts/*.sh")
	if len(scripts) == 0 {
		t.Fatal("no scripts: ", err)
	}
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		must(t, err)
		// The first line is for shellcheck, and update-grub becomes a follow-up.
		if _, body, _ := strings.Cut(strings.TrimSuffix(string(text), "update-grub\n"), "\n"); !strings.Contains(squeezed(used), squeezed(body)) {
			t.Errorf("no drilled rule uses %s", filepath.Base(script))
		}
	}
}

func TestBuiltinFixesPassTheirDrills(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "apt-get -qq install --no-install-recommends aide ufw rsyslog-gnutls systemd-journal-remote"})
	h.Run(t, "useradd outsider; cd /var/log; install -m 0640 -g nogroup /dev/null read.log; install -m 0640 -g nogroup /dev/null messages")
	c := libraryController(t, h.HCL(lab.Deploy, "disposable = true"), containerDrills())
	c.run(t, 0, "apply", "--auto-approve", "--no-rehearse")

	// A pattern that matches is not enough: the programs themselves must agree.
	for proof, command := range map[string]string{
		"sshd has the list":                 "sshd -T | grep -x 'allowusers deploy'",
		"rsyslog takes the action":          "rsyslogd -N1",
		"ufw lets the site's port in":       "ufw status verbose | grep -E '^80/tcp +ALLOW IN'",
		"only the named user has sudo":      "runuser -u deploy -- sudo -V && ! runuser -u outsider -- sudo -V",
		"that outlasts an update":           "apt-get -qq install --reinstall sudo && stat -c '%a %G' /usr/bin/sudo | grep -x '4110 sudogrp'",
		"a log with its own rule is spared": "stat -c %G /var/log/read.log /var/log/messages | xargs | grep -x 'root nogroup'",
		"/tmp is noexec":                    "findmnt -no OPTIONS /tmp | grep noexec && findmnt --verify",
		"the setting outlasts a boot":       "sysctl -w net.ipv4.conf.all.log_martians=0; /usr/lib/systemd/systemd-sysctl --prefix=/net; grep 1 /proc/sys/net/ipv4/conf/all/log_martians",
		"AIDE notices a change":             "cp -p /usr/bin/tac /run; echo >>/usr/bin/tac; { aide -c /etc/aide/aide.conf --limit /usr/bin/tac --check || true; } | grep /usr/bin/tac; cp -p /run/tac /usr/bin",
	} {
		if out, err := h.Exec(t.Context(), command); err != nil {
			t.Errorf("not so that %s: %v\n%s", proof, err, out)
		}
	}
	wantDrillsToPass(t, c)
}

func wantDrillsToPass(t *testing.T, c *controller) {
	t.Helper()
	if out := c.run(t, 0, "drill", "--live").stdout(); !strings.Contains(out, " 0 failed, 0 could not be judged, 0 skipped") {
		t.Errorf("not all drills passed:\n%s", out)
	}
}

// Debian has no update-crypto-policies. Like the real one, this stand-in refuses a policy whose module is missing.
const cryptoPoliciesStandIn = `install /dev/stdin /usr/bin/update-crypto-policies <<'END'
#!/bin/bash -e
cd /etc/crypto-policies
[[ $2 != *:* ]] || ls "policies/modules/${2#*:}.pmod"
echo "$2" | tee config state/current
touch back-ends/nss.config
END`

// The host's USBGuard is a stand-in too. This has it note a start with no policy, at which the real one blocks the keyboard.
const usbGuardStandIn = `dnf -qy install usbguard
install /dev/stdin /usr/bin/usbguard <<<$'#!/bin/sh\necho allow id 1d6b:0002'
install -D /dev/stdin /etc/systemd/system/usbguard.service.d/note.conf <<<$'[Service]\nExecStartPre=sh -c "grep allow /etc/usbguard/rules.conf || touch /run/no-policy"'
systemctl daemon-reload`

func TestRedHatFixesPassTheirDrills(t *testing.T) {
	t.Parallel()
	const module = "/etc/crypto-policies/policies/modules/STIG.pmod"
	h := lab.EL9(t, lab.Options{Setup: usbGuardStandIn + "\n" + cryptoPoliciesStandIn + "\necho 'min_rsa_size = 3072' >" + module})
	c := el9LibraryController(t, h.HCL(lab.Deploy, "disposable = true"))
	c.run(t, 0, "apply", "--auto-approve", "--no-reboot")
	if got := h.Run(t, "sed -n '1p;$p' "+module); got != "min_rsa_size = 3072\nmac@OpenSSH=HMAC-SHA2-256 HMAC-SHA2-512" {
		t.Errorf("the module's first and last lines:\n%s", got)
	}
	wantDrillsToPass(t, c)
	h.Run(t, "systemctl is-active usbguard; test ! -e /run/no-policy")
}

func TestSudoForAGroupIsRolledBack(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	const picture = "stat -c '%a %G' /usr/bin/sudo; id deploy; dpkg-statoverride --list"
	before := h.Run(t, picture)
	c := libraryController(t, h.HCL(lab.Deploy), []libraryDrill{{"file_permissions_sudo", "true"}})
	c.run(t, 0, "apply", "--auto-approve")
	if h.Run(t, picture) == before {
		t.Fatal("the fix changed nothing")
	}
	c.run(t, 0, "rollback", "--auto-approve")
	if after := h.Run(t, picture); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAIDERaisesNoAlarmOverTheRunThatSetItUp(t *testing.T) {
	t.Parallel()
	const (
		siteRules   = "echo '/usr/lib/systemd ftype+p+u+g+n+sha512' >>"
		debianCheck = "aide --config /etc/aide/aide.conf --check"
	)
	for name, tc := range map[string]struct {
		start                          func(testing.TB, lab.Options) *lab.Host
		product, profile, check, setup string
	}{
		"remedy's configuration": {lab.Container, "debian13", "cis_level2_server", debianCheck, ""},
		"the site's configuration": {lab.Container, "debian13", "cis_level2_server", debianCheck, `mkdir -p /etc/aide
			printf 'database_in=file:/var/lib/aide/aide.db\ndatabase_out=file:/var/lib/aide/aide.db.new\n' >/etc/aide/aide.conf
			` + siteRules + "/etc/aide/aide.conf"},
		"RHEL's fix": {lab.EL9, "rhel9", "stig", "/usr/sbin/aide --check", `dnf -qy install aide
			echo '@@define DBDIR /var/lib/aide' >>/etc/aide.conf
			` + siteRules + "/etc/aide.conf"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := tc.start(t, lab.Options{Setup: tc.setup})
			c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(t, tc.product)),
				fmt.Sprintf(`profile %q { only = ["package_aide_installed", "aide_build_database"] }`, tc.profile))
			c.run(t, 0, applyAtOnce()...)
			h.Run(t, tc.check)
			requireText(t, h.Run(t, "touch /usr/lib/systemd/system/planted.service; "+tc.check+" || true"), "planted.service")
		})
	}
}
