package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/editor"
	"remedy/providers/system/fstab"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// bootSysctls are the lines that set kernel parameters at boot, in the order in which they are applied.
type bootSysctls []editor.Assignment

func readBootSysctls() bootSysctls {
	var all []editor.Assignment
	for _, file := range editor.DropIns("sysctl.d") {
		all = append(all, editor.SysctlsIn(file)...)
	}
	// systemd applies a key with a wildcard only to the parameters that no line names.
	isWild := func(a editor.Assignment) bool { return strings.ContainsAny(a.Key, "*?[") }
	wild := slices.DeleteFunc(slices.Clone(all), func(a editor.Assignment) bool { return !isWild(a) })
	all = append(wild, slices.DeleteFunc(all, isWild)...)
	if strings.EqualFold(variable("/etc/ufw/ufw.conf", "ENABLED"), "yes") {
		all = append(all, editor.SysctlsIn(variable("/etc/default/ufw", "IPT_SYSCTL"))...)
	}
	return all
}

func (j *Judge) sysctl(s edit.Sysctl) Answer {
	sets := func(a editor.Assignment) bool {
		matches, _ := path.Match(a.Key, s.Key) // a malformed key matches nothing
		return matches
	}
	for _, line := range slices.Backward(j.sysctls()) {
		switch {
		case !sets(line):
		case s.Want.Allows(strings.Join(strings.Fields(line.Value), " ")):
			return holds()
		case s.Want.Incomplete:
			return unknown()
		default:
			return mendable("at boot, %s sets %s", line.Place, j.quote(s.Key+" = "+line.Value))
		}
	}
	// systemd reads that file only through a link in sysctl.d, which Debian 13 no longer has.
	if live.HasSystemd() && slices.ContainsFunc(editor.SysctlsIn("/etc/sysctl.conf"), sets) {
		return mendable("%s is set only in /etc/sysctl.conf, which nothing reads at boot", s.Key)
	}
	return unknown()
}

func (j *Judge) module(m edit.Module) Answer {
	name := strings.ReplaceAll(m.Name, "-", "_")
	// With a kernel version that does not exist, it prints its configuration without the tens of thousands of aliases.
	configuration, ok := j.ask("modprobe", "--showconfig", "--set-version", "none")
	if !ok {
		return unknown()
	}
	answer := mendable("modprobe reads no install line for %s, and would load it when asked", m.Name)
	for line := range strings.Lines(configuration) {
		// Of several install lines, modprobe obeys the first.
		if command, ok := strings.CutPrefix(strings.TrimSpace(line), "install "+name+" "); ok {
			answer = holds()
			command, _, _ = strings.Cut(command, "#")
			if !slices.Contains([]string{"false", "true"}, path.Base(strings.TrimSpace(command))) ||
				len(strings.Fields(command)) != 1 {
				answer = mendable("modprobe obeys an earlier line for %s, which runs %s", m.Name, j.quote(command))
			}
			break
		}
	}
	// A container sees the modules of a kernel that is not its own.
	if j.kernel && fsys.Exists("/sys/module/"+name+"/initstate") && !fsys.Exists("/run/systemd/container") {
		return answer.and(awaitsBoot("the module %s is loaded, and stays so until it is removed or the host boots", m.Name))
	}
	return answer
}

// mount judges the next boot. The check has already looked at what is mounted now.
func mount(m edit.Mount) Answer {
	unit := strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(m.Dir, "/"), "-", `\x2d`), "/", "-") + ".mount"
	// A unit in /etc takes the place of the line in fstab, and a drop-in changes either.
	files := append([]string{"/etc/systemd/system/" + unit}, editor.DropIns("systemd/system/"+unit+".d")...)
	for _, file := range slices.Backward(files) {
		if options := variable(file, "Options"); options != "" || file == files[0] && len(linesOf(file)) > 0 {
			if hasOption(strings.Split(options, ","), m.Option) {
				return holds()
			}
			return blocked("at boot, %s outranks /etc/fstab and mounts %s without %s", file, m.Dir, m.Option)
		}
	}
	table, _ := fstab.Read("/") // without it the answer is unknown
	answer := Answer{}
	for _, entry := range table {
		switch {
		case entry.Dir != m.Dir || entry.Malformed:
		case hasOption(entry.Options, m.Option):
			answer = answer.and(holds())
		default:
			answer = answer.and(mendable("at boot, %s:%d mounts %s without %s", fstab.Path, entry.Line, m.Dir, m.Option))
		}
	}
	return cmp.Or(answer, unknown())
}

// hasOption reads options as mount does: the later of two counts, and "user" brings restrictions with it.
func hasOption(options []string, wanted string) (has bool) {
	name, _, valued := strings.Cut(wanted, "=")
	for _, option := range options {
		switch {
		case option == wanted, valued && strings.HasPrefix(option, name+"="): // the check judges the value
			has = true
		case "no"+option == wanted:
			has = false
		case option == "user" || option == "users":
			has = has || slices.Contains([]string{"nodev", "nosuid", "noexec"}, wanted)
		}
	}
	return has
}
