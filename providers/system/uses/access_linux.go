package uses

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
)

// as calls f on a thread that the kernel takes for id in all that concerns files.
func as(id Identity, f func()) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		groups, err := unix.Getgroups()
		if err == nil {
			err = unix.Setgroups(id.Groups)
		}
		if err != nil {
			runtime.UnlockOSThread()
			done <- err
			return
		}
		err = errors.Join(unix.Setfsgid(id.GID), unix.Setfsuid(id.UID))
		if err == nil {
			f()
		}
		// A thread that cannot become root again stays locked, and so ends with this goroutine.
		if errors.Join(unix.Setfsuid(unix.Geteuid()), unix.Setfsgid(unix.Getegid()), unix.Setgroups(groups)) == nil {
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

func accessAs(id Identity, name string, want Access) error {
	var denied error
	err := as(id, func() { denied = access(id, name, want) })
	return errors.Join(err, denied)
}

// access asks the kernel, which knows of ACLs, mount options and the directories on the way. Call it within as.
func access(id Identity, name string, want Access) error {
	err := unix.Faccessat2(unix.AT_FDCWD, name, uint32(want), unix.AT_EACCESS)
	if !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// Before Linux 5.8 only the mode can be judged.
	var st unix.Stat_t
	if err := unix.Stat(name, &st); err != nil || id.UID == 0 {
		return err
	}
	bits := st.Mode
	if int(st.Uid) == id.UID {
		bits >>= 6
	} else if id.inGroup(int(st.Gid)) {
		bits >>= 3
	}
	if Access(bits)&want != want {
		return unix.EACCES
	}
	return nil
}

func (id Identity) inGroup(gid int) bool { return id.GID == gid || slices.Contains(id.Groups, gid) }

// remoteMounts lists those on which a look at a file may hang, or start a mount.
var remoteMounts = sync.OnceValue(func() (dirs []string) {
	mounts, _ := mountinfo.GetMounts(nil)
	for _, m := range mounts {
		remote := slices.Contains([]string{"nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "afs", "lustre", "autofs"}, m.FSType)
		if m.Mountpoint != "/" && (remote || strings.HasPrefix(m.FSType, "fuse")) {
			dirs = append(dirs, m.Mountpoint)
		}
	}
	return dirs
})

func onLocalDisk(name string) bool {
	return !subtree.Within(name, "/proc", "/sys", "/dev") && !subtree.Within(name, remoteMounts()...)
}
