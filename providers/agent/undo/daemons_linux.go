package undo

import (
	"context"
	"slices"
	"strings"
	"sync"

	"remedy/config/base/subtree"
	"remedy/planner/sid"
	"remedy/providers/agent/wire"
)

// daemon is a reader of configuration that can cost the host its logins, its boot or its service.
type daemon struct {
	name     string
	hazard   sid.SID
	paths    []string
	validate []string
	units    []string // reloaded, where running
}

func daemons() []daemon {
	return []daemon{
		{"sshd", sid.SSHDInvalid, []string{"/etc/ssh", "/etc/crypto-policies", "/etc/default/ssh", "/etc/sysconfig/sshd"},
			[]string{"sshd", "-t"}, []string{"ssh.service", "sshd.service"}},
		// Without --file, visudo also objects to modes that sudo itself accepts.
		{"sudoers", sid.SudoersInvalid, []string{"/etc/sudoers", "/etc/sudoers.d"}, []string{"visudo", "--check", "--file", "/etc/sudoers"}, nil},
		{"fstab", sid.FstabInvalid, []string{"/etc/fstab"}, []string{"findmnt", "--verify"}, nil},
		// Loading this file flushes the tables of other programs, so that is left to the fixes.
		{"nftables", sid.ServiceLost, []string{"/etc/nftables.conf"}, []string{"nft", "--check", "--file", "/etc/nftables.conf"}, nil},
		{"firewalld", sid.ServiceLost, []string{"/etc/firewalld"}, []string{"firewall-offline-cmd", "--check-config"}, []string{"firewalld.service"}},
		{"nginx", sid.ServiceLost, []string{"/etc/nginx"}, []string{"nginx", "-t"}, []string{"nginx.service"}},
		{"apache", sid.ServiceLost, []string{"/etc/apache2", "/etc/httpd"}, []string{"apachectl", "-t"}, []string{"apache2.service", "httpd.service"}},
		{"rsyslog", sid.ServiceLost, []string{"/etc/rsyslog.conf", "/etc/rsyslog.d"}, []string{"rsyslogd", "-N1"}, []string{"rsyslog.service"}},
		{"journald", sid.ServiceLost, []string{"/etc/systemd/journald.conf", "/etc/systemd/journald.conf.d"}, nil, []string{"systemd-journald.service"}},
		{"chrony", sid.ServiceLost, []string{"/etc/chrony", "/etc/chrony.conf", "/etc/chrony.d"},
			[]string{"chronyd", "-p"}, []string{"chrony.service", "chronyd.service"}},
	}
}

func (d daemon) readsAny(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return subtree.Within(path, d.paths...) })
}

// complaint is what the daemon's validator objects to, if the host has one.
func (d daemon) complaint(ctx context.Context) string {
	if len(d.validate) == 0 || tool(d.validate[0]) == "" || !slices.ContainsFunc(d.paths, exists) {
		return ""
	}
	if err := execute(ctx, d.validate...); err != nil {
		return err.Error()
	}
	return ""
}

// Validate runs the validators of the daemons that read the changed paths.
func Validate(ctx context.Context, changed []string) []wire.Problem {
	all := daemons()
	found := make([]wire.Problem, len(all))
	var group sync.WaitGroup
	for i, d := range all {
		if d.readsAny(changed) {
			group.Go(func() { found[i] = wire.Problem{Name: d.name, Hazard: d.hazard, Output: d.complaint(ctx)} })
		}
	}
	group.Wait()
	return slices.DeleteFunc(found, func(p wire.Problem) bool { return p.Output == "" })
}

// alreadyInvalid notes what validators say before a run, so that no fix is blamed for it.
func alreadyInvalid(ctx context.Context) map[string]string {
	var paths []string
	for _, d := range daemons() {
		paths = append(paths, d.paths...)
	}
	invalid := map[string]string{}
	for _, problem := range Validate(ctx, paths) {
		invalid[problem.Name] = gist(problem.Output)
	}
	return invalid
}

// gist drops the line numbers, process ids and times from a complaint.
func gist(complaint string) string {
	return strings.Join(strings.FieldsFunc(complaint, func(r rune) bool { return r >= '0' && r <= '9' }), "")
}

// settle validates what changed, and reloads it if no change made anything invalid. It then looks for the
// services of the checkpoint.
func settle(ctx context.Context, request wire.Settling, changed []string, before *segment) wire.Settled {
	problems := Validate(ctx, changed)
	fresh := slices.DeleteFunc(slices.Clone(problems), func(p wire.Problem) bool { return before.Invalid[p.Name] == gist(p.Output) })
	if fresh = request.Unaccepted(fresh); len(fresh) > 0 {
		return wire.Settled{Problems: fresh}
	}
	if err := reloadSystemd(ctx, changed); err != nil {
		return wire.Settled{Problems: []wire.Problem{{Name: "systemd", Hazard: sid.HostFailed, Output: err.Error()}}}
	}
	settled := reload(ctx, changed, problems)
	settled.Problems = request.Unaccepted(append(settled.Problems, lostServices(ctx, before.Services)...))
	return settled
}

func reloadSystemd(ctx context.Context, changed []string) error {
	if !hasSystemd() || !slices.ContainsFunc(changed, readBySystemd) {
		return nil
	}
	return execute(ctx, "systemctl", "daemon-reload")
}

func readBySystemd(path string) bool {
	return subtree.Within(path, "/etc/systemd/system", "/etc/systemd/system.control", "/etc/systemd/system.conf", "/etc/systemd/system.conf.d",
		"/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system", "/etc/fstab", "/etc/init.d")
}

// reload makes the running daemons read the changed paths, except those with problems.
func reload(ctx context.Context, changed []string, problems []wire.Problem) (settled wire.Settled) {
	running, _ := readUnits(ctx) // without systemd nothing is known to run
	for _, d := range daemons() {
		if !d.readsAny(changed) || slices.ContainsFunc(problems, func(p wire.Problem) bool { return p.Name == d.name }) {
			continue
		}
		for _, unit := range d.units {
			if running[unit] == "" {
				continue
			}
			if err := startUnit(ctx, "reload-or-restart", unit); err != nil {
				settled.Problems = append(settled.Problems, wire.Problem{Name: d.name, Hazard: d.hazard, Output: err.Error()})
			} else {
				settled.Reloaded = append(settled.Reloaded, unit)
			}
		}
	}
	return settled
}
