package rehearse

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/base/redact"
	"remedy/planner/sid"
	"remedy/providers/system/fstab"
	"remedy/providers/system/fsys"
)

// fstabChecker finds entries that would send the next boot to emergency mode. findmnt --verify cannot,
// since the sandbox has no disks, and it does not look at options.
func fstabChecker(devices []string) func(context.Context) []problem {
	return func(ctx context.Context) []problem {
		table, _ := fstab.Read("/") // root can read it, if it is there
		var problems []problem
		for _, entry := range table {
			name := cmp.Or(entry.Dir, entry.Source)
			if fault := fstabFault(entry, devices); fault != "" {
				// On a damaged line, any field may hold what was an option.
				r := redact.From(ctx)
				problems = append(problems, problemf(sid.FstabInvalid, name+fault, "In /etc/fstab, the entry for %s would %s.",
					r.Setting(name), r.Output(fault))...)
			}
		}
		return problems
	}
}

func fstabFault(entry fstab.Entry, devices []string) string {
	if entry.Malformed {
		return "not have the form SOURCE DIRECTORY TYPE OPTIONS DUMP PASS"
	}
	source, fstype := entry.Source, entry.Type
	switch {
	case entry.Has("nofail", "noauto") || fstype == "swap":
		return ""
	case !path.IsAbs(entry.Dir):
		return "not name an absolute path"
	case entry.Has("bind", "rbind"):
		return ""
	case deviceOf(source) != "" && !slices.Contains(devices, deviceOf(source)):
		return "need the device " + source + ", which does not exist"
	}
	known, _ := os.ReadFile("/proc/filesystems")
	if slices.Contains(strings.Fields(string(known)), fstype) {
		return optionFault(fstype, entry.Options)
	}
	kind, _, _ := strings.Cut(fstype, ".")
	modules, _ := filepath.Glob("/lib/modules/*/kernel/fs/*/" + kind + ".ko*")
	if fstype != "auto" && !strings.Contains(fstype, ",") && len(modules) == 0 && !fsys.Exists("/sbin/mount."+kind) {
		return "have the type " + fstype + ", which this host cannot mount"
	}
	return ""
}

func deviceOf(source string) string {
	if tag, value, ok := strings.Cut(source, "="); ok && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.NewReplacer("/", `\x2f`, " ", `\x20`).Replace(strings.Trim(value, `"`))
	}
	if strings.HasPrefix(source, "/dev/") {
		return source
	}
	return ""
}

// optionFault has the kernel parse the options, without mounting anything. The file system must be loaded already.
func optionFault(fstype string, options []string) string {
	if fsys.Exists("/sbin/mount." + fstype) {
		return "" // the helper has options of its own
	}
	fd, err := unix.Fsopen(fstype, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return "" // before Linux 5.2
	}
	defer unix.Close(fd)
	for _, option := range options {
		name, value, valued := strings.Cut(option, "=")
		if forMountCommand(name) {
			continue
		}
		if valued {
			err = unix.FsconfigSetString(fd, name, value)
		} else {
			err = unix.FsconfigSetFlag(fd, name)
		}
		if errors.Is(err, unix.EINVAL) {
			return "have the option " + name + " in a form that " + fstype + " rejects"
		}
	}
	return ""
}

// forMountCommand reports whether mount(8) takes the option for itself, or translates its value.
func forMountCommand(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "x-") || strings.HasSuffix(name, "context") || slices.Contains([]string{
		"", "defaults", "auto", "user", "users", "owner", "group", "_netdev", "comment", "loop", "uid", "gid", "seclabel",
		"suid", "dev", "exec", "atime", "diratime", "relatime", "strictatime", "iversion", "symfollow", "silent", "loud",
		"shared", "rshared", "private", "rprivate", "slave", "rslave", "unbindable", "runbindable",
	}, strings.TrimPrefix(name, "no"))
}
