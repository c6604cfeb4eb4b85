package fixes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/sid"
)

// The content's values that the library's fixes use.
const (
	journalServer    scap.ValueID = "var_journal_upload_url"
	syslogServer     scap.ValueID = "rsyslog_remote_loghost_address"
	timeService      scap.ValueID = "var_timesync_service"
	sudoGroup        scap.ValueID = "var_sudo_dedicated_group"
	cryptoPolicyName scap.ValueID = "var_system_crypto_policy"
	approvedMACs     scap.ValueID = "sshd_approved_macs"
)

func needsReinstall(rule Rule) *sid.Finding {
	switch {
	case strings.HasPrefix(string(rule.ID), "partition_for_") && rule.Script == "":
		return new(sid.ReinstallNeeded.Findingf("The directory needs a file system of its own, which is laid out when a host is installed."))
	case strings.HasPrefix(string(rule.ID), "kernel_config_") && rule.Script == "":
		return new(sid.ReinstallNeeded.Findingf("The option is chosen when a kernel is compiled, so the host needs another kernel."))
	case slices.Contains([]scap.RuleID{"enable_fips_mode", "sysctl_crypto_fips_enabled", "system_booted_in_fips_mode"}, rule.ID):
		// Older content switches a running system over. Current content acts only while an image is built.
		if script, _ := rule.Other("enable_fips_mode"); !rule.debian() && !strings.Contains(script, "fips-mode-setup") {
			return new(sid.ReinstallNeeded.Findingf("FIPS mode is chosen when a host is installed, so that all its keys are made in that mode."))
		}
	}
	return nil
}

// needsPerson gives the reason why a rule that has no fix in the content has none of ours either.
func needsPerson(rule Rule) *sid.Finding {
	if rule.Script != "" {
		return nil
	}
	switch rule.ID {
	case "sudoers_explicit_command_args", "sudoers_no_root_target":
		return new(sid.FixMissing.Findingf("The rule allows nobody to run any command as root through sudo, which remedy needs unless it logs in as root."))
	case "sysctl_kernel_modules_disabled":
		return new(sid.FixMissing.Findingf("Every module that the host will ever need must be loaded before this is set, or it may boot without its disks or network."))
	}
	return nil
}

// placeholder reports whether a value is one of the content's examples, which name nothing real.
func placeholder(value string) bool {
	return slices.Contains([]string{
		"logcollector", "remotelogserver", "change_me@localhost", "system.administrator@mail.mil", "myhost.mydomain.com", "smtp.$mydomain",
	}, value)
}

// decision is something that a fix must be told.
type decision struct {
	what string
	// anyOf lists values of which one must be set. The first is suggested.
	anyOf    []scap.ValueID
	example  string
	optional []scap.ValueID
}

func decisionFor(rule Rule) *decision {
	switch rule.ID {
	case "grub2_password", "grub2_uefi_password":
		return &decision{what: "the boot loader's password, as grub-mkpasswd-pbkdf2 prints it", anyOf: []scap.ValueID{config.BootPasswordHash}, example: "var.boot_password_hash", optional: []scap.ValueID{config.BootUser}}
	case "sshd_limit_user_access":
		return &decision{what: "who may log in", anyOf: []scap.ValueID{config.SSHAllowGroups, config.SSHAllowUsers}, example: `"sudo deploy"`}
	case "sudo_dedicated_group", "file_permissions_sudo":
		return &decision{what: "who may still run sudo", anyOf: []scap.ValueID{config.SudoUsers}, example: `"deploy admin"`}
	case "check_ufw_active":
		return &decision{what: "which ports stay open, SSH among them", anyOf: []scap.ValueID{config.FirewallAllowIn}, example: `"22/tcp 443/tcp"`}
	case "ufw_default_outgoing_rule":
		return &decision{what: "which ports the host may connect to", anyOf: []scap.ValueID{config.FirewallAllowOut}, example: `"53 123/udp 443/tcp"`}
	case "systemd_journal_upload_url", "systemd_journal_upload_server_tls", "service_systemd-journal-upload_enabled":
		return &decision{what: "the log server", anyOf: []scap.ValueID{journalServer}, example: `"https://logs.example.com"`}
	}
	if forwardsSyslog(rule) {
		return &decision{what: "the log server", anyOf: []scap.ValueID{syslogServer}, example: `"logs.example.com"`}
	}
	for _, id := range rule.Uses {
		if value := rule.Value(id); placeholder(value) && strings.Contains(rule.Script, value) {
			return &decision{what: fmt.Sprintf("a real value in place of the content's example, %q", value), anyOf: []scap.ValueID{id}, example: `"..."`}
		}
	}
	return nil
}

// plainValue matches what stays one word, or a list of them, in any configuration file. It admits the references
// that stand for sensitive values.
var plainValue = regexp.MustCompile(`^(?:[\w .,:/@*?!\[\]+-]|\$\{[\w.]+\})*$`)

func needsValue(rule Rule) *sid.Finding {
	if id := noticeOf(rule); id != "" && !isNotice(rule.Value(id)) {
		return new(sid.ValueNeeded.Findingf("The fix needs a notice to show, and the profile gives none.").
			WithWayOut(fmt.Sprintf(`Set it in the profile: values = { %s = "Authorized use only." }`, id)))
	}
	d := decisionFor(rule)
	if d == nil {
		return nil
	}
	decided := false
	for _, id := range slices.Concat(d.anyOf, d.optional) {
		value := rule.Value(id)
		if !plainValue.MatchString(value) {
			return new(sid.ValueNeeded.Findingf("The value of %s has characters that cannot be part of a name, address or port.", id))
		}
		decided = decided || value != "" && !placeholder(value) && slices.Contains(d.anyOf, id)
	}
	if decided {
		return nil
	}
	wayOut := fmt.Sprintf("Set it in the profile: values = { %s = %s }", d.anyOf[0], d.example)
	for _, other := range d.anyOf[1:] {
		wayOut += ", or set " + string(other)
	}
	return new(sid.ValueNeeded.Findingf("The fix needs %s.", d.what).WithWayOut(wayOut))
}

// losesToRival finds the rules that a profile selects together although no host can meet both. The one that goes
// against the rest of the profile is left alone, so that the two fixes do not undo each other on every run.
func losesToRival(rule Rule) *sid.Finding {
	_, rsyslog := rule.Other("service_rsyslog_enabled")
	timesyncd := rule.Value(timeService) == "systemd-timesyncd"
	ufw := rule.Value(config.FirewallAllowIn) != ""
	var rival scap.RuleID
	var why string
	switch {
	case rule.ID == "journald_disable_forward_to_syslog" && rsyslog:
		rival, why = "journald_forward_to_syslog", "the profile runs rsyslog, which needs the messages"
	case rule.ID == "journald_forward_to_syslog" && !rsyslog:
		rival, why = "journald_disable_forward_to_syslog", "the profile does not run rsyslog"
	case rule.ID == "package_chrony_installed" && rule.debian() && timesyncd:
		rival, why = "package_timesyncd_installed", string(timeService)+" is systemd-timesyncd"
	case rule.ID == "package_ufw_installed" && !ufw:
		rival, why = "package_ufw_removed", string(config.FirewallAllowIn)+" is not set"
	case rule.ID == "package_ufw_removed" && ufw:
		rival, why = "package_ufw_installed", string(config.FirewallAllowIn)+" is set"
	default:
		return nil
	}
	if _, wanted := rule.Other(rival); !wanted {
		return nil
	}
	return new(sid.FixesConflict.Findingf("No host can meet both this rule and %s, which is kept since %s.", rival, why).
		WithWayOut("Waive this rule, or exclude the other from the profile."))
}
