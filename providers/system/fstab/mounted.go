package fstab

import "remedy/providers/system/fsys"

// SandboxMountinfo is where a sandbox keeps its model of the host's mounts. It cannot cover its own table with
// that, since SELinux lets nobody mount on a process's files.
const SandboxMountinfo = "/dev/.remedy/mountinfo"

// Mountinfo names the file that says what is mounted now, in the format of /proc/self/mountinfo.
func Mountinfo() string {
	if fsys.Exists(SandboxMountinfo) {
		return SandboxMountinfo
	}
	return "/proc/self/mountinfo"
}
