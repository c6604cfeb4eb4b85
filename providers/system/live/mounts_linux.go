package live

import (
	"context"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"remedy/providers/system/fstab"
	"remedy/providers/system/tool"
)

func isMountFlag(option string) bool {
	return slices.Contains([]string{"nosuid", "nodev", "noexec", "nosymfollow"}, option)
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
			if isMountFlag(option) || strings.HasPrefix(option, hidepid) {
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

// setMount goes through mount(8), since SELinux lets a confined administrator mount in no other way.
func setMount(ctx context.Context, dir, value string) error {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != dir, false })
	switch {
	case err != nil:
		return err
	case value == "":
		return tool.Run(ctx, "umount", dir)
	case len(mounts) == 0:
		return tool.Run(ctx, "mount", dir)
	}
	top := mounts[len(mounts)-1]
	wanted := slices.DeleteFunc(strings.Split(value, ","), func(word string) bool { return word == mounted })
	options := []string{"remount", "bind"}
	if top.FSType == "proc" {
		options = []string{"remount", hidepid + "0"} // a wanted one comes later, and wins
	}
	// Versions of mount differ in what they do with a flag that is not named.
	for option := range strings.SplitSeq(top.Options, ",") {
		if option == "ro" || option == "rw" {
			options = append(options, option)
		} else if isMountFlag(option) && !slices.Contains(wanted, option) {
			options = append(options, strings.TrimPrefix(option, "no"))
		}
	}
	// Given a source too, it takes no options from fstab.
	return tool.Run(ctx, "mount", "-o", strings.Join(append(options, wanted...), ","), "none", dir)
}
