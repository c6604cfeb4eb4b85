package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/providers/agent/wire"
)

// liveKind is a kind of setting that lives in the running system.
type liveKind struct {
	subject wire.Subject
	read    func(context.Context) (settings, error)
	set     func(ctx context.Context, name, value string) error
	// early says which values must be set before the files go back, since those may include
	// the tool that sets them. All are set again afterwards.
	early func(value string) bool
	// noise, if set, says which differences are not a run's doing.
	noise func(name string, s shift) bool
}

// liveKinds are in the order of restoring: a unit that starts or stops may set any of the others.
func liveKinds() []liveKind {
	always := func(string) bool { return true }
	removal := func(value string) bool { return value == "" }
	cameOrWent := func(_ string, s shift) bool { return s.before == "" || s.after == "" }
	return []liveKind{
		{subject: wire.Unit, read: readUnits, set: setUnit, early: removal},
		{subject: wire.Mount, read: readMounts, set: setMount, early: removal, noise: mountNoise},
		{subject: wire.Sysctl, read: readSysctls, set: setSysctl, early: removal, noise: cameOrWent},
		{subject: wire.Firewall, read: readFirewall, set: setFirewall, early: always},
		{subject: wire.AuditRules, read: readAudit, set: setAudit, early: always},
		{subject: wire.SELinux, read: readSELinux, set: setSELinux, early: always, noise: cameOrWent},
		{subject: wire.AppArmor, read: readAppArmor, set: setAppArmor, early: removal, noise: apparmorNoise()},
	}
}

const sysctlDir = "/proc/sys/"

// readSysctls reads the settable ones, by their paths, which unlike dotted names are unambiguous.
func readSysctls(context.Context) (settings, error) {
	values := settings{}
	err := filepath.WalkDir(sysctlDir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, sysctlDir)
		switch {
		case err != nil:
			return nil // interfaces come and go
		case entry.IsDir() && (name == "fs/binfmt_misc" || name == "kernel/random" || strings.HasPrefix(entry.Name(), "veth")):
			return fs.SkipDir
		case entry.IsDir() || notASetting(entry.Name()):
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o600 == 0o600 {
			if value, err := os.ReadFile(path); err == nil {
				values[name] = string(value)
			}
		}
		return nil
	})
	return values, err
}

// notASetting lists the sysctls that the kernel moves by itself, that act when read, or that are secret.
func notASetting(name string) bool {
	return slices.Contains([]string{"ns_last_pid", "tainted", "perf_event_max_sample_rate", "hung_task_warnings",
		"stat_refresh", "stable_secret", "tcp_fastopen_key"}, name)
}

func setSysctl(_ context.Context, name, value string) error {
	return os.WriteFile(sysctlDir+name, []byte(value), 0)
}

func mountFlags() map[string]uintptr {
	return map[string]uintptr{
		"nosuid": unix.MS_NOSUID, "nodev": unix.MS_NODEV, "noexec": unix.MS_NOEXEC, "nosymfollow": unix.MS_NOSYMFOLLOW,
	}
}

// Words in a mount's value, beside its flags.
const (
	mounted = "mounted"
	hidepid = "hidepid="
)

func readMounts(context.Context) (settings, error) {
	mounts, err := mountinfo.GetMounts(nil)
	values := settings{}
	for _, mount := range mounts {
		words := []string{mounted}
		for option := range strings.SplitSeq(mount.Options+","+mount.VFSOptions, ",") {
			if mountFlags()[option] != 0 || strings.HasPrefix(option, hidepid) {
				words = append(words, option)
			}
		}
		values[mount.Mountpoint] = strings.Join(words, ",")
	}
	return values, err
}

// mountNoise is the coming and going of containers, automounts and removable media.
func mountNoise(point string, s shift) bool {
	if s.before != "" && s.after != "" {
		return false
	}
	fstab, _ := os.ReadFile("/etc/fstab") // without one, nothing is listed
	for line := range strings.Lines(string(fstab)) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[0][0] != '#' && fields[1] == point {
			return strings.Contains(fields[3], "noauto") || strings.Contains(fields[3], "automount")
		}
	}
	return true
}

func setMount(ctx context.Context, point, value string) error {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != point, false })
	switch {
	case err != nil:
		return err
	case value == "":
		return unix.Unmount(point, 0)
	case len(mounts) == 0:
		return execute(ctx, "mount", point)
	}
	top := mounts[len(mounts)-1]
	flags, hide := uintptr(unix.MS_REMOUNT), hidepid+"0"
	if strings.HasPrefix(top.Options, "ro") {
		flags |= unix.MS_RDONLY
	}
	for word := range strings.SplitSeq(value, ",") {
		if flags |= mountFlags()[word]; strings.HasPrefix(word, hidepid) {
			hide = word
		}
	}
	if top.FSType == "proc" {
		return unix.Mount("", point, "", flags, hide)
	}
	return unix.Mount("", point, "", flags|unix.MS_BIND, "")
}

func readAudit(ctx context.Context) (settings, error) {
	if tool("auditctl") == "" {
		return settings{}, nil
	}
	rules, err := output(ctx, "", "auditctl", "-l")
	status, statusErr := output(ctx, "", "auditctl", "-s")
	values := settings{"rules": strings.TrimPrefix(rules, "No rules\n")}
	if strings.Contains(status, "enabled 2\n") {
		values["immutable"] = "yes"
	}
	return values, errors.Join(err, statusErr)
}

func setAudit(ctx context.Context, name, rules string) error {
	if name == "immutable" {
		return errors.New("only a reboot makes audit rules changeable again")
	}
	// auditctl reads rules from nothing but a file that root owns.
	path := filepath.Join(runtimeDir, "audit.rules")
	defer os.Remove(path)
	if err := os.WriteFile(path, []byte("-D\n"+rules), 0o600); err != nil {
		return err
	}
	return execute(ctx, "auditctl", "-R", path)
}

const selinuxDir = "/sys/fs/selinux/"

func readSELinux(context.Context) (settings, error) {
	values := settings{}
	booleans, err := filepath.Glob(selinuxDir + "booleans/*")
	for _, path := range append(booleans, selinuxDir+"enforce") {
		// A boolean reads as its current value, then its pending one.
		if value, err := os.ReadFile(path); err == nil && len(value) > 0 {
			values[strings.TrimPrefix(path, selinuxDir)] = string(value[:1])
		}
	}
	return values, err
}

func setSELinux(_ context.Context, name, value string) error {
	if err := os.WriteFile(selinuxDir+name, []byte(value), 0); err != nil || name == "enforce" {
		return err
	}
	if err := os.WriteFile(selinuxDir+"commit_pending_bools", []byte("1"), 0); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}
