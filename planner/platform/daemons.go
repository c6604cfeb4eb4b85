package platform

import (
	"slices"

	"remedy/config/base/subtree"
	"remedy/planner/sid"
)

// Daemon is a reader of configuration that can cost the host its logins, its boot or its service.
type Daemon struct {
	Name   string
	Hazard sid.SID  // of an invalid configuration
	Paths  []string // the files and directories that it reads
	// Validate is a command that fails if the configuration is invalid. It may be empty.
	Validate []string
	// FaultMarks, if set, tell the lines of its output that are faults from those that only warn.
	FaultMarks []string
	// NeedsHost keeps Validate out of the sandbox, which has no disks, and only models the firewall.
	NeedsHost bool
	Units     []string // reloaded, where running
}

// Daemons is the table that both the rehearsal and the guard go by.
func Daemons() []Daemon {
	return []Daemon{{
		Name: "sshd", Hazard: sid.SSHDInvalid, Paths: []string{"/etc/ssh", "/etc/crypto-policies", "/etc/default/ssh", "/etc/sysconfig/sshd"},
		// The rehearsal asks sshd as part of trying a login.
		Validate: []string{"sshd", "-t"}, NeedsHost: true, Units: []string{"ssh.service", "sshd.service"},
	}, {
		Name: "sudoers", Hazard: sid.SudoersInvalid, Paths: []string{"/etc/sudoers", "/etc/sudoers.d"},
		// Without --file, visudo also objects to modes that sudo itself accepts.
		Validate: []string{"visudo", "--check", "--file", "/etc/sudoers"},
	}, {
		Name: "fstab", Hazard: sid.FstabInvalid, Paths: []string{"/etc/fstab"},
		Validate: []string{"findmnt", "--verify"}, FaultMarks: []string{"[E]", "parse error at"}, NeedsHost: true,
	}, {
		// Loading this file flushes the tables of other programs, so that is left to the fixes.
		Name: "nftables", Hazard: sid.ServiceLost, Paths: []string{"/etc/nftables.conf"},
		Validate: []string{"nft", "--check", "--file", "/etc/nftables.conf"}, NeedsHost: true,
	}, {
		Name: "firewalld", Hazard: sid.ServiceLost, Paths: []string{"/etc/firewalld"},
		Validate: []string{"firewall-offline-cmd", "--check-config"}, NeedsHost: true, Units: []string{"firewalld.service"},
	}, {
		Name: "nginx", Hazard: sid.ServiceLost, Paths: []string{"/etc/nginx"},
		Validate: []string{"nginx", "-t"}, Units: []string{"nginx.service"},
	}, {
		Name: "apache", Hazard: sid.ServiceLost, Paths: []string{"/etc/apache2", "/etc/httpd"},
		Validate: []string{"apachectl", "-t"}, Units: []string{"apache2.service", "httpd.service"},
	}, {
		Name: "rsyslog", Hazard: sid.ServiceLost, Paths: []string{"/etc/rsyslog.conf", "/etc/rsyslog.d"},
		Validate: []string{"rsyslogd", "-N1"}, Units: []string{"rsyslog.service"},
	}, {
		Name: "journald", Hazard: sid.ServiceLost, Paths: []string{"/etc/systemd/journald.conf", "/etc/systemd/journald.conf.d"},
		Units: []string{"systemd-journald.service"},
	}, {
		Name: "chrony", Hazard: sid.ServiceLost, Paths: []string{"/etc/chrony", "/etc/chrony.conf", "/etc/chrony.d"},
		Validate: []string{"chronyd", "-p"}, Units: []string{"chrony.service", "chronyd.service"},
	}}
}

// ReadsAny reports whether one of the paths is part of the daemon's configuration.
func (d Daemon) ReadsAny(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return subtree.Within(path, d.Paths...) })
}
