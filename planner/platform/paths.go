package platform

import (
	"path"
	"slices"
	"strings"
)

// Class is a set of things that a path can mean. The files of a package manager are that manager's to name.
type Class uint

// The classes.
const (
	// DecidesBoot paths can, if wrong, leave a host that does not boot.
	DecidesBoot Class = 1 << iota
	// ReadAtBoot paths take effect at the next boot, and the running system keeps what they said at the last.
	ReadAtBoot
	// BootLoader paths are programs that must match what is in the firmware or at the start of the disk.
	BootLoader
	// Systemd paths need a daemon-reload.
	Systemd
	// Delegated paths are written by a daemon when a fix asks it to.
	Delegated
	// Volatile paths change by themselves.
	Volatile
	// Config paths are settings, and what tools derive from them outside /etc.
	Config
	// Software paths are what packages install.
	Software
	// Log paths are history.
	Log
	// Cache paths can be made again from others, or are a tool's backup of its last change.
	Cache
	// MadeAtBoot paths are caches that a boot writes anew from other configuration.
	MadeAtBoot
	// Temporary paths are scratch files.
	Temporary
	// Virtual paths are not on a disk.
	Virtual
)

// row gives a class to paths and all that is below them. Paths may hold the wildcards of path.Match.
type row struct {
	class Class
	paths []string
}

var table = []row{
	{DecidesBoot, []string{"/efi", "/etc/grub.d", "/etc/crypttab*", "/etc/dracut.conf*", "/etc/initramfs-tools",
		"/etc/modules-load.d", "/usr/lib/modules", "/lib/modules"}},
	{DecidesBoot | ReadAtBoot, []string{"/boot", "/etc/default/grub*", "/etc/kernel", "/etc/selinux/config", "/etc/modprobe.d", "/etc/fstab"}},
	{ReadAtBoot, []string{"/etc/system-fips", "/etc/crypto-policies", "/etc/sysctl.conf", "/etc/sysctl.d"}},
	{BootLoader, []string{"/boot/grub*/i386-pc", "/boot/grub*/*-efi", "/boot/grub*/*-ieee1275",
		"/boot/efi/EFI/*/*.efi", "/boot/efi/EFI/*/*.EFI", "/efi/EFI/*/*.efi", "/efi/EFI/*/*.EFI"}},
	{Systemd, []string{"/etc/systemd/system", "/etc/systemd/system.control", "/etc/systemd/system.conf", "/etc/systemd/system.conf.d",
		"/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system", "/etc/fstab", "/etc/init.d"}},
	{Delegated, DelegatedPaths()},
	{Volatile, []string{"/etc/resolv.conf", "/etc/adjtime", "/etc/mtab", "/etc/.git", "/etc/pve"}},
	{Config, []string{"/etc", "/var/lib/pam", "/var/lib/authselect", "/var/lib/selinux", "/var/lib/alternatives", "/var/lib/ucf",
		"/var/lib/systemd/deb-systemd-*", "/var/spool/cron"}},
	{Software, []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/boot", "/efi"}},
	{Log, []string{"/var/log"}},
	{Cache, []string{"/var/cache", "/var/backups", "/etc/ld.so.cache", "/etc/*-", "/etc/.pwd.lock",
		"/var/lib/dpkg/*-old", "/var/lib/ucf/*.[0-9]"}},
	{Cache | MadeAtBoot, MadeAtBootPaths()},
	{Temporary, []string{"/tmp", "/var/tmp"}},
	{Virtual, []string{"/proc", "/sys", "/dev", "/run"}},
}

// DelegatedPaths lists the files and directories of the class Delegated.
func DelegatedPaths() []string {
	return []string{"/etc/systemd", "/etc/audit", "/etc/firewalld", "/etc/NetworkManager", "/etc/usbguard", "/etc/tuned",
		"/etc/sysconfig/network-scripts", "/etc/hostname", "/etc/machine-info", "/etc/localtime", "/etc/locale.conf", "/etc/vconsole.conf"}
}

// MadeAtBootPaths lists the files of the class MadeAtBoot.
func MadeAtBootPaths() []string {
	return []string{"/etc/audit/audit.rules", "/etc/audit/audit.rules.prev"}
}

// BuildsBoot reports whether a program writes what the host boots from.
func BuildsBoot(program string) bool {
	return slices.Contains([]string{"update-grub", "grub-mkconfig", "grub2-mkconfig", "grubby", "grub-install", "grub2-install",
		"update-initramfs", "dracut", "kernel-install", "bootctl", "fips-mode-setup"}, path.Base(program))
}

// Classify says what a clean, absolute path means. One with no class is somebody's data.
func Classify(name string) (class Class) {
	if strings.HasPrefix(name, "/etc/") && (strings.HasSuffix(name, ".bak") || strings.HasSuffix(name, ".pam-old")) {
		class = Cache
	}
	for _, row := range table {
		for _, pattern := range row.paths {
			if covers(pattern, name) {
				class |= row.class
				break
			}
		}
	}
	return class
}

// Is reports whether the path has any of the classes.
func Is(name string, classes Class) bool { return Classify(name)&classes != 0 }

func covers(pattern, name string) bool {
	fixed, _, wild := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(name, fixed)
	if !ok || !wild {
		return ok && (rest == "" || rest[0] == '/')
	}
	parts := strings.Split(name, "/")
	top := parts[:min(len(parts), strings.Count(pattern, "/")+1)]
	matched, _ := path.Match(pattern, strings.Join(top, "/")) // the table's patterns are valid
	return matched
}
