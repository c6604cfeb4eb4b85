package editor

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"remedy/planner/edit"
	"remedy/providers/system/fstab"
)

// fstabOptions finds the fourth field of a line, which may be missing.
var fstabOptions = regexp.MustCompile(`^(\s*\S+\s+\S+\s+\S+)(?:(\s+)(\S+))?(.*)$`)

func (e *Editor) mount(ctx context.Context, m edit.Mount) error {
	mounts, err := mountsOn(m.Dir)
	if err != nil {
		return err
	}
	table, err := fstab.Read("/")
	if err != nil {
		return err
	}
	var added []string
	if _, listed := table.Find(m.Dir); !listed {
		if len(mounts) == 0 || !slices.Contains([]string{"tmpfs", "proc"}, mounts[len(mounts)-1].FSType) {
			return fmt.Errorf("%s is not in %s", m.Dir, fstab.Path)
		}
		added = []string{fstabLine(mounts[len(mounts)-1])}
	}
	err = rewrite(fstab.Path, 0o644, func(lines []string) []string {
		lines = append(lines, added...)
		for _, entry := range fstab.Parse(strings.Join(lines, "\n")) {
			if entry.Dir == m.Dir && !entry.Malformed {
				lines[entry.Line-1] = withMountOption(lines[entry.Line-1], m.Option)
			}
		}
		return lines
	})
	if err != nil || len(mounts) == 0 || e.Unbooted {
		return err
	}
	return e.Run(ctx, "mount", "-o", "remount,"+m.Option, m.Dir)
}

// mountsOn reads the process's table and not the thread's, since a sandbox shows the host's mounts only there.
func mountsOn(dir string) ([]*mountinfo.Info, error) {
	table, err := os.Open(fstab.Mountinfo())
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return mountinfo.GetMountsFromReader(table, func(info *mountinfo.Info) (skip, stop bool) { return info.Mountpoint != dir, false })
}

// fstabLine lists a file system that systemd mounts by itself. The line replaces systemd's unit, so it takes over
// that unit's options, in which sizes follow the host's memory.
func fstabLine(mount *mountinfo.Info) string {
	options := slices.DeleteFunc(strings.Split(mount.Options, ","), func(option string) bool { return !strings.HasPrefix(option, "no") })
	options = append([]string{map[string]string{"tmpfs": "mode=1777", "proc": "defaults"}[mount.FSType]}, options...)
	unit := strings.ReplaceAll(strings.TrimPrefix(mount.Mountpoint, "/"), "/", "-") + ".mount"
	for _, path := range append([]string{"/usr/lib/systemd/system/" + unit, "/etc/systemd/system/" + unit}, DropIns("systemd/system/"+unit+".d")...) {
		lines, _ := readLines(path) // a unit that cannot be read did not mount it
		for _, line := range lines {
			if own, ok := strings.CutPrefix(line, "Options="); ok && own != "" {
				options = []string{strings.ReplaceAll(own, "%%", "%")}
			}
		}
	}
	return fmt.Sprintf("%s %s %[1]s %[3]s 0 0", mount.FSType, fstab.Escape(mount.Mountpoint), strings.Join(options, ","))
}

// withMountOption also takes off the opposite, such as exec for noexec, since the later of the two counts.
func withMountOption(line, option string) string {
	m := fstabOptions.FindStringSubmatch(line)
	if m[3] == "" {
		m[2], m[3] = " ", "defaults"
	}
	name, _, _ := strings.Cut(option, "=")
	options := slices.DeleteFunc(strings.Split(m[3], ","), func(other string) bool {
		return "no"+other == option || other != option && strings.HasPrefix(other, name+"=")
	})
	return m[1] + m[2] + strings.Join(withLine(options, option), ",") + m[4]
}
