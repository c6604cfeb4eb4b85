package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/planner/state"
	"remedy/providers/system/fstab"
)

// The sandbox's own mount table would mislead: fixes copy its options into fstab, and skip file systems
// of its types. Wherever it can be arranged, the host's table is shown instead.
const (
	mountinfoPath = fstab.SandboxMountinfo
	mountsPath    = private + "/mounts"
)

func (b *Box) mirrorMounts() error {
	if err := b.syncMounts(b.live.mounts); err != nil {
		return err
	}
	var errs []error
	for _, link := range []string{"/proc/mounts", "/etc/mtab"} {
		// Through its descriptor, the link itself is covered rather than what it points to.
		if f, err := os.OpenFile(link, unix.O_PATH|unix.O_NOFOLLOW, 0); err == nil {
			errs = append(errs, mount(mountsPath, fdPath(f), "", unix.MS_BIND, ""), f.Close())
		}
	}
	return errors.Join(errs...)
}

// syncMounts writes the tables, and gives the sandbox's mounts the flags that changed since before.
func (b *Box) syncMounts(before []mountinfo.Info) error {
	escape := fstab.Escape
	var long, short strings.Builder
	for i, m := range b.live.mounts {
		fmt.Fprintf(&long, "%d %d %d:%d %s %s %s - %s %s %s\n", m.ID, m.Parent, m.Major, m.Minor, escape(m.Root), escape(m.Mountpoint),
			strings.TrimSpace(m.Options+" "+m.Optional), m.FSType, escape(m.Source), m.VFSOptions)
		fmt.Fprintf(&short, "%s %s %s %s 0 0\n", escape(m.Source), escape(m.Mountpoint), m.FSType, allOptions(m))
		if m.Options != before[i].Options && slices.ContainsFunc(b.root.layers, func(l layer) bool { return l.mountpoint == m.Mountpoint }) {
			if err := setFlags(m.Mountpoint, mountFlags(m.Options)|unix.MS_NODEV); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.WriteFile(mountinfoPath, []byte(long.String()), 0o444), os.WriteFile(mountsPath, []byte(short.String()), 0o444))
}

// allOptions joins a mount's options with its file system's, which start with a second "rw" or "ro".
func allOptions(m mountinfo.Info) string {
	if _, own, ok := strings.Cut(m.VFSOptions, ","); ok {
		return m.Options + "," + own
	}
	return m.Options
}

func (b *Box) findmnt(c call) reply {
	if c.has("-s", "--fstab", "-x", "--verify", "-F", "--tab-file", "-N", "--task", "-p", "--poll") {
		return runReal(c.Args...)
	}
	args := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "--mtab" || arg == "-m" })
	return runReal(append([]string{"--tab-file", mountinfoPath}, args...)...)
}

func (b *Box) mountTool(c call) reply {
	given := c.values("-o", "--options")
	operands := c.operands("-o", "--options", "-t", "--types")
	switch {
	case len(operands) == 0 && !c.has("-a", "--all"):
		var table strings.Builder
		for _, m := range b.live.mounts {
			if types := c.values("-t", "--types"); len(types) == 0 || slices.Contains(types, m.FSType) {
				fmt.Fprintf(&table, "%s on %s type %s (%s)\n", m.Source, m.Mountpoint, m.FSType, allOptions(m))
			}
		}
		return reply{Out: table.String()}
	case len(operands) > 0 && slices.Contains(given, "remount"):
		return b.remount(path.Clean(operands[len(operands)-1]), given)
	}
	b.record(state.MountEffect, c.String())
	b.guessed = true
	return reply{}
}

// remount follows mount(8): the options are those of fstab, else the present ones, then the given ones.
func (b *Box) remount(dir string, given []string) reply {
	at := -1
	for i, m := range b.live.mounts {
		if m.Mountpoint == dir {
			at = i
		}
	}
	if at < 0 {
		return failure(32, "mount:", dir+": mount point not mounted or bad option.")
	}
	before := slices.Clone(b.live.mounts)
	m := &b.live.mounts[at]
	present := strings.Split(m.Options, ",")
	wanted := slices.Concat(strings.Split(cmp.Or(fstabOptions(dir), m.Options), ","), given)
	options := present[:1:1]
	for _, flag := range []string{"nosuid", "nodev", "noexec"} {
		if lastIndex(wanted, flag) > lastIndex(wanted, flag[2:]) {
			options = append(options, flag)
		}
	}
	options = append(options, slices.DeleteFunc(present[1:], func(option string) bool { return mountFlags(option) != 0 })...)
	m.Options = strings.Join(options, ",")
	has := strings.Split(allOptions(*m)+",defaults,remount,suid,dev,exec,nofail,auto", ",")
	b.guessed = b.guessed || slices.ContainsFunc(wanted, func(option string) bool { return !slices.Contains(has, option) })
	b.record(state.MountEffect, "remount "+dir+" "+m.Options)
	if err := b.syncMounts(before); err != nil {
		return failure(32, err.Error())
	}
	return reply{}
}

func lastIndex(words []string, word string) int {
	for i, have := range slices.Backward(words) {
		if have == word {
			return i
		}
	}
	return -1
}

func fstabOptions(dir string) string {
	table, _ := fstab.Read("/") // mount does without one, too
	entry, _ := table.Find(dir)
	return strings.Join(entry.Options, ",")
}
