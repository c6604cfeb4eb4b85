package live

import (
	"context"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/providers/system/fstab"
	"remedy/providers/system/tool"
)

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

func readMounts(context.Context) (Values, error) {
	mounts, err := mountinfo.GetMounts(nil)
	values := Values{}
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
func mountNoise(dir, before, after string) bool {
	if before != "" && after != "" {
		return false
	}
	table, _ := fstab.Read("/") // one that cannot be read lists nothing
	entry, listed := table.Find(dir)
	return !listed || entry.Has("noauto", "x-systemd.automount", "comment=systemd.automount")
}

func setMount(ctx context.Context, dir, value string) error {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != dir, false })
	switch {
	case err != nil:
		return err
	case value == "":
		return unix.Unmount(dir, 0)
	case len(mounts) == 0:
		return tool.Run(ctx, "mount", dir)
	}
	top := mounts[len(mounts)-1]
	flags, hide := uintptr(unix.MS_REMOUNT), hidepid+"0"
	if strings.HasPrefix(top.Options, "ro") {
		flags |= unix.MS_RDONLY
	}
	for word := range strings.SplitSeq(value, ",") {
		flags |= mountFlags()[word]
		if strings.HasPrefix(word, hidepid) {
			hide = word
		}
	}
	if top.FSType == "proc" {
		return unix.Mount("", dir, "", flags, hide)
	}
	return unix.Mount("", dir, "", flags|unix.MS_BIND, "")
}
