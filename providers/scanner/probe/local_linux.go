package probe

import (
	"fmt"
	"os"
	"strings"

	"github.com/moby/sys/mountinfo"

	"remedy/providers/system/fstab"
)

// isLocal follows OpenSCAP's list, by which tmpfs and overlay are local.
func isLocal(fsType string) bool {
	switch strings.TrimPrefix(fsType, "fuse.") {
	case "autofs", "proc", "sysfs", "afs", "auristorfs", "ceph", "cifs", "smb3", "smbfs", "sshfs", "ncpfs", "ncp",
		"nfs", "nfs4", "gfs", "gfs2", "glusterfs", "gpfs", "pvfs2", "ocfs2", "lustre", "davfs", "panfs":
		return false
	default:
		return true
	}
}

// localDevices returns the devices of the local file systems. An offline root's own always counts.
// Devices come from the mount points, since the table's numbers are not those of btrfs or an overlay.
func (h *Host) localDevices() (map[uint64]bool, error) {
	return Once(h, "local devices", func() (map[uint64]bool, error) {
		mounts, err := readMounts()
		if err != nil {
			return nil, fmt.Errorf("tell local file systems from others: %w", err)
		}
		var running Host
		local := map[uint64]bool{}
		for _, mount := range mounts {
			if !isLocal(mount.FSType) {
				continue
			}
			if stat, err := running.Stat(mount.Mountpoint); err == nil {
				local[stat.Device] = true
			}
		}
		if stat, err := h.Stat("/"); err == nil && h.Offline() {
			local[stat.Device] = true
		}
		return local, nil
	})
}

func readMounts() ([]*mountinfo.Info, error) {
	table, err := os.Open(fstab.Mountinfo())
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return mountinfo.GetMountsFromReader(table, nil)
}
