package fixes

import (
	"cmp"
	"regexp"
	"strconv"

	"remedy/config"
	"remedy/planner/edit"
)

// byName holds the fixes that each serve a rule or two.
func byName(rule Rule) *Fix {
	switch rule.ID {
	case "sshd_limit_user_access":
		return builtin("ssh_access", arg{"groups", rule.Value(config.SSHAllowGroups)}, arg{"users", rule.Value(config.SSHAllowUsers)})
	case "grub2_password", "grub2_uefi_password":
		return builtin("boot_password", arg{"user", cmp.Or(rule.Value(config.BootUser), "bootadmin")}, arg{"hash", rule.Value(config.BootPasswordHash)})
	case "sudo_dedicated_group", "file_permissions_sudo":
		return sudoForGroup(rule)
	case "all_apparmor_profiles_enforced":
		return builtin("apparmor_enforce")
	case "check_ufw_active":
		return builtin("ufw_enable", arg{"allow_in", rule.Value(config.FirewallAllowIn)})
	case "ufw_default_outgoing_rule":
		return builtin("ufw_outgoing", arg{"allow_out", rule.Value(config.FirewallAllowOut)})
	case "systemd_journal_upload_url":
		return builtin("journal_upload", arg{"url", rule.Value(journalServer)})
	}
	switch {
	case forwardsSyslog(rule):
		return builtin("rsyslog_tls", arg{"server", rule.Value(syslogServer)})
	case rule.ID == "accounts_password_pam_pwquality_enabled" && rule.debian():
		return edited([]edit.Edit{{PAM: &edit.PAM{Module: edit.Pwquality, Enable: true}}})
	case rule.ID == "service_usbguard_enabled":
		return builtin("usbguard_enable")
	case rule.ID == "apparmor_configured" && rule.Script == "":
		return edited(running("apparmor.service"))
	case rule.ID == "service_chronyd_or_ntpd_enabled" && rule.Script == "" && rule.debian():
		return edited(running("chrony.service"))
	}
	return nil
}

var sudoMode = regexp.MustCompile(`(?m)^\s*chmod (\d+) /usr/bin/sudo$`)

// sudoForGroup gives sudo to a group before it takes sudo from everyone else.
func sudoForGroup(rule Rule) *Fix {
	group, mode := rule.Value(sudoGroup), ""
	if group == "" || group == "root" {
		group = "sudogrp"
	}
	if m := sudoMode.FindStringSubmatch(rule.Script); m != nil {
		mode = m[1]
	}
	return builtin("sudo_group", arg{"group", group}, arg{"users", rule.Value(config.SudoUsers)}, arg{"mode", mode}, arg{"debian", strconv.FormatBool(rule.debian())})
}

// forwardsSyslog reports whether the rule is one of three that a single rsyslog action meets.
func forwardsSyslog(rule Rule) bool {
	return rule.ID == "rsyslog_remote_tls" || rule.Script == "" && (rule.ID == "rsyslog_remote_loghost" || rule.ID == "rsyslog_remote_tls_cacert")
}
