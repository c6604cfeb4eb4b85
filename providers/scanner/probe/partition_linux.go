package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/providers/system/fstab"
)

func collectPartition(_ context.Context, h *Host, q *Query) error {
	mounts, err := Once(h, "partitions", func() ([]*mountinfo.Info, error) { return visibleMounts(h) })
	wanted := q.Entity("mount_point")
	for _, m := range mounts {
		if namesOrMatches(wanted, m.Mountpoint) {
			fields := []Field{String("mount_point", m.Mountpoint), String("device", m.Source), deviceUUID(h, m.Source), String("fs_type", m.FSType)}
			q.Add(NewItem(append(appendEach(fields, "mount_options", mountOptions(m)), space(h, m, q.Schema)...)...))
		}
	}
	return err
}

// visibleMounts leaves out a mount that another covers, since its options protect nothing.
func visibleMounts(h *Host) ([]*mountinfo.Info, error) {
	path := "/proc/self/mountinfo"
	if !h.Offline() {
		path = fstab.Mountinfo()
	}
	table, err := h.ReadFile(path)
	if h.Offline() && Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(table), nil)
	type spot struct {
		mount int
		path  string
	}
	covered := map[spot]bool{}
	for _, m := range mounts {
		covered[spot{m.Parent, m.Mountpoint}] = m.Parent != m.ID
	}
	return slices.DeleteFunc(mounts, func(m *mountinfo.Info) bool {
		return m.FSType == "rootfs" || covered[spot{m.ID, m.Mountpoint}]
	}), err
}

// mountOptions joins the options of the mount and of its file system, as /proc/mounts does.
func mountOptions(m *mountinfo.Info) []string {
	options, super := strings.Split(m.Options, ","), strings.Split(m.VFSOptions, ",")
	if super[0] == "ro" {
		options[0] = "ro"
	}
	return append(options, super[1:]...)
}

func deviceUUID(h *Host, source string) Field {
	const dir = "/dev/disk/by-uuid/"
	if strings.HasPrefix(source, "/dev/") {
		device, err := h.Stat(source)
		uuids, _ := h.ReadDir(dir) // without udev, no UUID is known
		for _, uuid := range uuids {
			if target, _ := h.Stat(dir + uuid); err == nil && target.Device == device.Device && target.Inode == device.Inode {
				return String("uuid", uuid)
			}
		}
	}
	return Absent("uuid")
}

// space is left out for a network file system, whose server might never answer.
func space(h *Host, m *mountinfo.Info, schema string) []Field {
	if !isLocal(m.FSType) || strings.HasPrefix(m.FSType, "fuse.") {
		return nil
	}
	var stat unix.Statfs_t
	if h.at(m.Mountpoint, true, func(fd int) error { return unix.Fstatfs(fd, &stat) }) != nil {
		return nil
	}
	fields := []Field{Int("total_space", int64(stat.Blocks)), Int("space_used", int64(stat.Blocks-stat.Bfree)), Int("space_left", int64(stat.Bfree))}
	if slices.Contains([]string{"5.10", "5.10.1", "5.11", "5.11.1"}, schema) {
		return fields // the rest came with OVAL 5.11.2
	}
	//nolint:unconvert // Frsize is narrower on some CPUs.
	return append(fields, Int("space_left_for_unprivileged_users", int64(stat.Bavail)), Int("block_size", int64(stat.Frsize)))
}
