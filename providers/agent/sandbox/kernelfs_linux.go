package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"

	"remedy/config/base/subtree"

	"golang.org/x/sys/unix"
)

const inert = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// mountProc mounts a /proc in which only the processes' own directories can be written. The caller must cover /proc/sys.
func mountProc() error {
	const proc = newRoot + "/proc"
	if err := mount("proc", proc, "proc", inert, ""); err != nil {
		return err
	}
	entries, err := os.ReadDir(proc)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if _, err := strconv.Atoi(e.Name()); err == nil || e.Type() == fs.ModeSymlink || e.Name() == "sys" {
			continue
		}
		// The host's entry is preferred, since a container shows its own cmdline or meminfo there. Its kmsg may be a FIFO.
		own, hosts := proc+"/"+e.Name(), "/proc/"+e.Name()
		info, err := os.Stat(hosts)
		if err != nil || !info.IsDir() && !info.Mode().IsRegular() || bind(hosts, own, inert|unix.MS_RDONLY) != nil {
			if err := bind(own, own, inert|unix.MS_RDONLY); err != nil {
				return err
			}
		}
	}
	return nil
}

// mountSysctls covers /proc/sys with plain files that hold the host's values. Fixes write them by any
// means, and the scanner reads them back.
func (r *root) mountSysctls(host *Host) error {
	const dir = newRoot + sysctlDir
	err := mount("proc", dir, "tmpfs", inert, "mode=555,size=128m,nr_inodes=0")
	if err != nil {
		return err
	}
	r.sysctls.dir, err = os.Open(dir)
	if err != nil {
		return err
	}
	for name, value := range host.Sysctls {
		if err := createAt(r.sysctls.dir, name, value); errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(path.Join(dir, path.Dir(name)), 0o555), createAt(r.sysctls.dir, name, value))
			if err != nil {
				return err
			}
		} else if err != nil {
			return err
		}
	}
	for _, name := range host.ReadOnlySysctls {
		if err := bind(dir+"/"+name, dir+"/"+name, inert|unix.MS_RDONLY); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	r.sysctls.hints = newHints(dir)
	return nil
}

// createAt takes three system calls where os.WriteFile takes eight, and runs thousands of times.
func createAt(dir *os.File, name, content string) error {
	fd, err := unix.Openat(int(dir.Fd()), name, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return err
	}
	_, err = unix.Write(fd, []byte(content))
	return errors.Join(err, unix.Close(fd))
}

// mountSys shows the host's /sys and what is mounted below it, read-only.
func (r *root) mountSys() error {
	for _, m := range r.mounts {
		if !subtree.Within(m.Mountpoint, "/sys") || m.FSType == "autofs" || m.FSType == "debugfs" || m.FSType == "tracefs" {
			continue
		}
		err := bind(m.Mountpoint, newRoot+m.Mountpoint, inert|unix.MS_RDONLY)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// mountDev makes a /dev without disks. It is small, so that a write to "/dev/sda" ends soon.
func mountDev(executable string) error {
	const dev = newRoot + "/dev"
	if err := mount("tmpfs", dev, "tmpfs", unix.MS_NOSUID, "mode=755,size=1m"); err != nil {
		return err
	}
	var errs []error
	// The host's own nodes are bound, since root may lack the capability to make any.
	for _, name := range []string{"/null", "/zero", "/full", "/random", "/urandom", "/tty"} {
		errs = append(errs, os.WriteFile(dev+name, nil, 0o666), bind("/dev"+name, dev+name, unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NOEXEC))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "ptmx": "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(target, dev+"/"+name))
	}
	for _, m := range []struct {
		dir, fstype, data string
		flags             uintptr
	}{
		{dev + "/pts", "devpts", "newinstance,ptmxmode=666,mode=620,gid=5", unix.MS_NOSUID | unix.MS_NOEXEC},
		{dev + "/shm", "tmpfs", "mode=1777,size=64m", unix.MS_NOSUID | unix.MS_NODEV},
		{newRoot + private, "tmpfs", "mode=755,size=256m", unix.MS_NODEV},
	} {
		errs = append(errs, os.Mkdir(m.dir, 0o755), mount(m.fstype, m.dir, m.fstype, m.flags, m.data))
	}
	const self = newRoot + selfPath
	return errors.Join(append(errs, os.WriteFile(self, nil, 0o755), bind(executable, self, unix.MS_RDONLY))...)
}
