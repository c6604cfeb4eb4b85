package redact

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Withheld reports whether the contents of the file at the absolute path name must stay on the
// host: it is a store of secrets whatever its mode, or others may not read it and it is not known to
// be plain configuration. The caller that knows of a directory above it that others may not enter
// passes mode 0. What is not withheld is still elided.
func Withheld(name string, mode fs.FileMode) bool {
	name = path.Clean(name)
	if HoldsSecrets(name) {
		return true
	}
	return mode.Perm()&0o004 == 0 && !plain(name)
}

// HoldsSecrets reports whether the file is a store of keys or passwords, of which not even an elided diff is shown.
func HoldsSecrets(name string) bool {
	base := strings.TrimRight(path.Base(name), "-~")
	return matchesAny(base, "shadow", "shadow.*", "gshadow", "gshadow.*", "opasswd", "opasswd.*", "*.key", "*.keytab", "*.p12", "*.pfx",
		"ssh_host_*_key", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", "*.secrets") &&
		!strings.HasPrefix(name, "/etc/pam.d/")
}

// plain lists configuration that hardening makes unreadable, though it holds no credentials.
func plain(name string) bool {
	for dir := path.Dir(name); len(dir) > 1; dir = path.Dir(dir) {
		if matchesAny(dir,
			"/etc/audit", "/etc/audisp", "/etc/sudoers.d", "/etc/ssh/sshd_config.d", "/etc/ssh/ssh_config.d",
			"/etc/pam.d", "/etc/security", "/etc/authselect", "/etc/sysctl.d", "/etc/modprobe.d", "/etc/profile.d",
			"/etc/default/grub.d", "/etc/grub.d", "/boot/loader/entries", "/etc/crypto-policies", "/etc/selinux",
			"/etc/apparmor.d", "/etc/aide", "/etc/fapolicyd", "/etc/usbguard", "/etc/firewalld", "/etc/nftables",
			"/etc/iptables", "/etc/ufw", "/etc/rsyslog.d", "/etc/logrotate.d", "/etc/dconf", "/etc/issue.d",
			"/etc/systemd/*.conf.d", "/etc/chrony/*.d", "/proc/sys") {
			return true
		}
	}
	return matchesAny(name,
		"/etc/sudoers", "/etc/sudo.conf", "/etc/ssh/sshd_config", "/etc/ssh/ssh_config", "/etc/login.defs",
		"/etc/default/grub", "/etc/default/useradd", "/boot/grub*/grub.cfg", "/boot/grub*/grubenv", "/boot/efi/EFI/*/grub.cfg",
		"/etc/crontab", "/etc/cron.allow", "/etc/cron.deny", "/etc/at.allow", "/etc/at.deny", "/etc/securetty",
		"/etc/sysctl.conf", "/etc/fstab", "/etc/aide.conf", "/etc/rsyslog.conf", "/etc/nftables.conf",
		"/etc/sysconfig/nftables.conf", "/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables", "/etc/sysconfig/sshd",
		"/etc/chrony.conf", "/etc/chrony/chrony.conf", "/etc/systemd/*.conf", "/etc/libaudit.conf",
		"/etc/passwd", "/etc/passwd-", "/etc/group", "/etc/group-", "/etc/issue", "/etc/issue.net", "/etc/motd")
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}
