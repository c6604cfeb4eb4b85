package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// A deception makes a rule pass its check, and do nothing.
type deception struct {
	rule          scap.RuleID
	setup, reason string
	// proof succeeds once the host obeys the rule. It is empty where no fix can help.
	proof string
}

func deceptions() []deception {
	return []deception{
		{"sshd_set_max_auth_tries", `printf 'MaxAuthTries 4\nInclude /etc/ssh/site.conf\n' >>/etc/ssh/sshd_config
			printf 'Match Address 10.8.0.0/16\n MaxAuthTries 30\n' >/etc/ssh/site.conf`,
			"under Match Address 10.8.0.0/16 sshd has MaxAuthTries 30, from /etc/ssh/site.conf:2",
			"sshd -T -C user=a,host=a,addr=10.8.0.9 | grep -qx 'maxauthtries 4'"},
		{"sshd_set_max_sessions", `sed -i '1i Include /etc/ssh/first.conf\nMaxSessions 10' /etc/ssh/sshd_config; echo 'maxsessions=99' >/etc/ssh/first.conf`,
			"sshd has MaxSessions 99, from /etc/ssh/first.conf:1", "sshd -T | grep -qx 'maxsessions 10'"},
		{"sshd_disable_empty_passwords", `sed -i '1i PermitEmptyPasswords no' /etc/ssh/sshd_config
			echo 'SSHD_OPTS="-o PermitEmptyPasswords=yes"' >/etc/default/ssh`, "from an option that it is started with", ""},
		{"journald_storage", `printf 'Storage=persistent\n' >>/etc/systemd/journald.conf; mkdir -p /run/systemd/journald.conf.d
			printf '[Journal]\nStorage=volatile\n' >/run/systemd/journald.conf.d/50-image.conf`,
			"/run/systemd/journald.conf.d/50-image.conf:2 has the last word, with Storage=volatile",
			"systemd-analyze cat-config systemd/journald.conf | grep ^Storage= | tail -1 | grep -q persistent"},
		{"sysctl_net_ipv4_conf_all_log_martians", `echo net.ipv4.conf.all.log_martians=1 >/etc/sysctl.d/50-site.conf; sysctl -qp /etc/sysctl.d/50-site.conf
			mkdir -p /etc/ufw; echo ENABLED=yes >/etc/ufw/ufw.conf; echo IPT_SYSCTL=/etc/ufw/sysctl.conf >/etc/default/ufw
			echo net/ipv4/conf/all/log_martians=0 >/etc/ufw/sysctl.conf`,
			"at boot, /etc/ufw/sysctl.conf:1 sets", "! grep -q '^net.*=0' /etc/ufw/sysctl.conf"},
		{"kernel_module_cramfs_disabled", `printf 'install cramfs /bin/false\nblacklist cramfs\n' >/etc/modprobe.d/cramfs.conf
			echo 'install cramfs /sbin/modprobe --ignore-install cramfs' >/etc/modprobe.d/00-vendor.conf`,
			"modprobe obeys an earlier line for cramfs", "modprobe -c | grep -m1 '^install cramfs' | grep -q false"},
		{"mount_option_dev_shm_noexec", `echo 'tmpfs /dev/shm tmpfs noexec,nodev,exec 0 0' >>/etc/fstab; mount -o remount,noexec /dev/shm`,
			"mounts /dev/shm without noexec", "findmnt --fstab -O noexec /dev/shm && ! grep -qw exec /etc/fstab"},
		{"audit_rules_usergroup_modification_passwd", `cd /etc/audit/rules.d; echo '-w /etc/hosts -p wa -k site' | tee 2-site.rules >10-vendor.rules
			echo '-w /etc/passwd -p wa -k identity' >50-identity.rules`,
			"auditctl stops before this rule, at /etc/audit/rules.d/10-vendor.rules:1", "grep -qx -e -c /etc/audit/rules.d/00-*"},
		{"sudo_custom_logfile", `echo 'Defaults logfile=/var/log/sudo.log' >/etc/sudoers.d/log.conf`,
			"sudo reads no Defaults line with logfile", "sudo true && test -s /var/log/sudo.log"},
		{"sudo_add_use_pty", `echo 'Defaults:deploy !use_pty' >/etc/sudoers.d/pty`, "sudoers takes use_pty back for deploy", ""},
		{"use_pam_wheel_group_for_su", `groupadd sugroup; useradd -m pat; echo 'auth sufficient pam_unix.so' >/tmp/line
			sed -i '/pam_rootok/r /tmp/line' /etc/pam.d/su; echo 'auth required pam_wheel.so group=sugroup use_uid' >>/etc/pam.d/su
			useradd -m sam; echo sam:Gq7-first-Xw29 | chpasswd; echo Gq7-first-Xw29 | runuser -u pat -- su sam -c true`,
			"su can succeed without the consent of pam_wheel.so", "! echo Gq7-first-Xw29 | runuser -u pat -- su sam -c true"},
	}
}

func TestRulesThatPassAndAreNotInEffect(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	var only []string
	for _, d := range deceptions() {
		h.Run(t, "set -e; "+d.setup)
		only = append(only, fmt.Sprintf("%q", d.rule))
	}
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "d" { path = %q }
		profile "some" {
		  id      = "(default)"
		  include = [%s]
		  values  = { var_pam_wheel_group_for_su = "sugroup" }
		}`, lab.Content(t, "debian13"), strings.Join(only, ", ")))

	requireAll(t, c.run(t, 2, "scan", "--detailed-exitcode", "--out", "before.json").stdout(), "0 pass, 11 fail (11 not in effect)")
	before := savedResults(t, c, "before.json")
	planned, text := planOf(t, c)
	for _, d := range deceptions() {
		if r := before[d.rule]; r.Result != scap.Pass || !r.Ineffective() || !strings.Contains(r.Reason, d.reason) {
			t.Errorf("%s: %s, %q", d.rule, r.Result, r.Reason)
		}
		if change := plannedChange(t, planned, d.rule); (change.Action == plan.Manual) != (d.proof == "") || !strings.Contains(text, d.reason) {
			t.Errorf("%s is planned as %s, or the plan lacks the reason", d.rule, change.Action)
		}
	}
	if planned.Met != 0 {
		t.Errorf("the plan counts %d rules as met", planned.Met)
	}
	for _, format := range []string{"html", "xccdf", "junit", "sarif", "cklb"} {
		c.run(t, 0, "report", "--state", "before.json", "--format", format, "--out", "report")
		if report, _ := os.ReadFile(filepath.Join(c.dir, "report")); !strings.Contains(string(report), "sudoers takes use_pty back") {
			t.Errorf("the %s report lacks the reason", format)
		}
		must(t, os.RemoveAll(filepath.Join(c.dir, "report")))
	}

	c.run(t, 0, "apply", "plan.json", "--out", "after.json")
	after := savedResults(t, c, "after.json")
	for _, d := range deceptions() {
		if r := after[d.rule]; r.InEffect == nil || *r.InEffect != (d.proof != "") {
			t.Errorf("%s after the apply: %s, %q", d.rule, r.Result, r.Reason)
		}
		if d.proof != "" {
			h.Run(t, d.proof)
		}
	}
	if again, _ := planOf(t, c); slices.ContainsFunc(again.Changes, func(c *plan.Change) bool { return c.Runs() }) {
		t.Error("the next plan has fixes to run")
	}
}

func savedResults(t *testing.T, c *controller, name string) map[scap.RuleID]state.Result {
	t.Helper()
	file, err := os.Open(filepath.Join(c.dir, name))
	must(t, err)
	defer file.Close()
	saved, err := state.Read(file)
	must(t, err)
	results := map[scap.RuleID]state.Result{}
	for _, r := range saved.Hosts[0].Results {
		results[r.Rule] = *r
	}
	return results
}
