package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/config/base/subtree"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	// scratch is covered by a tmpfs while the root is built. It exists on every host and the sandbox
	// needs nothing from it, so no directory has to be made on the host.
	scratch = "/dev/pts"
	newRoot = scratch + "/root"
	// private holds the recorders' parts. It is under /dev, which no rule or fix searches for files.
	private = "/dev/.remedy"
	// minMemory is the least with which a sandbox can run a fix.
	minMemory = 16 << 20
)

// root is the sandbox's file system.
type root struct {
	// mounts is the host's table.
	mounts  []mountinfo.Info
	layers  []layer
	sysctls watch
	spool   *os.File
	copied  bool
	// inPlace says that it is an image, whose files are the real ones.
	inPlace bool
	// smallOnly says that the large files of /usr are bound read-only.
	smallOnly bool
	// readOnly names what fixes need to write and cannot, and hidden the directories that were left empty.
	readOnly, hidden []string
	memory           memory
	// limit is how many bytes of the host's memory one tmpfs may take.
	limit int64
}

// layer is a writable mount of the sandbox.
type layer struct {
	mountpoint string
	// lower is the host's mount, read-only. upper holds at least every file that was written.
	lower, upper *os.File
	hints        *hints
}

// buildRoot mirrors the host's mounts and makes the result this process's root.
func buildRoot(req enterRequest) (*root, error) {
	r, err := newScratch()
	if err != nil {
		return nil, err
	}
	if err := r.mirrorAll(&copyPlan{light: req.Options.Light, bytes: r.limit / 2, files: maxCopiedFiles, searchable: maxSearched}); err != nil {
		return nil, err
	}
	if err := errors.Join(mountProc(), r.mountSysctls(req.Host), r.mountSys(), mountDev(req.Executable)); err != nil {
		return nil, err
	}
	if err := pivot(); err != nil {
		return nil, fmt.Errorf("changing the root: %w", err)
	}
	return r, nil
}

func newScratch() (*root, error) {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("the host does not let root mount: %w", err)
	}
	table, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	r := &root{}
	for _, m := range table {
		r.mounts = append(r.mounts, *m)
	}
	r.memory = findMemory(os.DirFS("/"), r.mounts)
	spare, err := r.memory.spare()
	if err != nil {
		return nil, err
	}
	r.limit = spare / 2
	if r.limit < minMemory {
		return nil, fmt.Errorf("only %d MiB of memory is to spare, on the host or in remedy's cgroup", spare>>20)
	}
	if err := mount("remedy", scratch, "tmpfs", 0, r.tmpfsOptions()); err != nil {
		return nil, err
	}
	r.spool, err = os.OpenFile(scratch+"/spool", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return r, os.Mkdir(newRoot, 0o755)
}

func (r *root) tmpfsOptions() string { return fmt.Sprintf("mode=755,nr_inodes=1m,size=%d", r.limit) }

func (r *root) full() bool {
	return slices.ContainsFunc(r.layers, func(l layer) bool {
		var st unix.Statfs_t
		return unix.Fstatfs(int(l.upper.Fd()), &st) == nil && (st.Bavail == 0 || st.Ffree == 0)
	})
}

// overlayLoaded must be asked first: mounting an overlay would load its module, and change the host.
func overlayLoaded() bool {
	known, _ := os.ReadFile("/proc/filesystems")
	return slices.Contains(strings.Fields(string(known)), "overlay")
}

// visible returns the mounts that hold the host's own files, parents first. The others (network and
// FUSE file systems, containers' roots) stay empty directories, so that nothing can hang on them.
func visible(table []mountinfo.Info) []mountinfo.Info {
	top := map[string]mountinfo.Info{}
	for _, m := range table {
		top[m.Mountpoint] = m
	}
	local := []string{"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "vfat", "tmpfs", "ramfs", "squashfs", "erofs"}
	hidden := []string{"/proc", "/sys", "/dev", "/run/user", "/run/credentials", "/var/lib/kubelet", "/var/lib/docker", "/var/lib/containers"}
	var kept []mountinfo.Info
	for _, m := range top {
		if m.Mountpoint == "/" || slices.Contains(local, m.FSType) || m.FSType == "overlay" && strings.Count(m.Mountpoint, "/") == 1 {
			kept = append(kept, m)
		} else {
			hidden = append(hidden, m.Mountpoint)
		}
	}
	kept = slices.DeleteFunc(kept, func(m mountinfo.Info) bool {
		return slices.ContainsFunc(hidden, func(dir string) bool {
			return subtree.Below(m.Mountpoint, dir) || m.Mountpoint == dir && slices.Contains([]string{"/proc", "/sys", "/dev"}, dir)
		})
	})
	slices.SortFunc(kept, func(a, b mountinfo.Info) int { return cmp.Compare(a.Mountpoint, b.Mountpoint) })
	return kept
}

func (r *root) mirrorAll(plan *copyPlan) error {
	overlay, mounts := overlayLoaded(), visible(r.mounts)
	var copiers, writable []*copier
	for i, m := range mounts {
		dir := filepath.Join(scratch, strconv.Itoa(i))
		c := newCopier(m, dir+"/lower", dir+"/upper", plan)
		copiers = append(copiers, c)
		if info, err := os.Lstat(m.Mountpoint); err != nil || !info.IsDir() {
			continue
		}
		if err := bindLower(m, c); err != nil {
			return fmt.Errorf("mirroring %s: %w", m.Mountpoint, err)
		}
		if mountFlags(m.Options)&unix.MS_RDONLY == 0 {
			writable = append(writable, c)
		}
	}
	if !overlay {
		plan.allot(writable...)
	}
	for i, m := range mounts {
		if err := r.mirror(m, copiers[i], overlay); err != nil {
			return fmt.Errorf("mirroring %s: %w", m.Mountpoint, err)
		}
	}
	return nil
}

// workDir is the one that an overlay needs.
func (c *copier) workDir() string { return filepath.Dir(c.upper) + "/work" }

// bindLower makes the directories for a mount's parts, and shows the host's files in the lower one.
func bindLower(m mountinfo.Info, c *copier) error {
	for _, part := range []string{c.lower, c.upper, c.workDir()} {
		if err := os.MkdirAll(part, 0o755); err != nil {
			return err
		}
	}
	return errors.Join(bind(m.Mountpoint, c.lower, mountFlags(m.Options)|unix.MS_NODEV|unix.MS_RDONLY), copyAttributes(c.lower, c.upper))
}

// mirror gives the sandbox its own version of one mount.
func (r *root) mirror(m mountinfo.Info, c *copier, overlay bool) error {
	target, flags := newRoot+m.Mountpoint, mountFlags(m.Options)|unix.MS_NODEV
	info, err := os.Lstat(m.Mountpoint)
	if _, missing := os.Lstat(target); err != nil || missing != nil {
		return nil // a later mount hides it
	}
	switch {
	case info.Mode().IsRegular():
		return bind(m.Mountpoint, target, flags|unix.MS_RDONLY)
	case !info.IsDir():
		return nil // a socket, FIFO or device that was mounted here, as into a container
	}
	lower, upper, work := c.lower, c.upper, c.workDir()
	// Some file systems, such as vfat, cannot be a lower layer.
	overlaid := overlay && mountOverlay(m.Source, target, flags, "lowerdir="+lower+",upperdir="+upper+",workdir="+work) == nil
	if flags&unix.MS_RDONLY != 0 {
		if overlaid {
			return nil
		}
		return r.mountReadOnly(m, c, flags)
	}
	l := layer{mountpoint: m.Mountpoint}
	if !overlaid {
		r.copied = r.copied || m.Mountpoint == "/"
		if overlay {
			c.plan.allot(c)
		}
		if err := r.mountCopy(m, c, flags); err != nil {
			return err
		}
		if m.Mountpoint == "/" || subtree.Within(m.Mountpoint, "/usr") || m.Mountpoint == "/var" {
			l.hints = newHints(upper)
		}
	}
	l.lower, err = os.Open(lower)
	if err != nil {
		return err
	}
	l.upper, err = os.Open(upper)
	if err != nil {
		return err
	}
	r.layers = append(r.layers, l)
	return nil
}

// mountOverlay names the real device as its source, because whole-disk fixes skip what is not one.
func mountOverlay(source, target string, flags uintptr, dirs string) error {
	// Without metacopy, a chmod of a large log copies it into memory.
	if mount(source, target, "overlay", flags, dirs+",index=off,redirect_dir=on,metacopy=on,xino=auto") == nil {
		return nil
	}
	return mount(source, target, "overlay", flags, dirs+",index=off")
}

func mountFlags(options string) uintptr {
	bits := map[string]uintptr{"ro": unix.MS_RDONLY, "nosuid": unix.MS_NOSUID, "nodev": unix.MS_NODEV, "noexec": unix.MS_NOEXEC}
	var flags uintptr
	for option := range strings.SplitSeq(options, ",") {
		flags |= bits[option]
	}
	return flags
}

func mount(source, target, fstype string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		return &os.PathError{Op: "mount", Path: strings.TrimPrefix(target, newRoot), Err: err}
	}
	return nil
}

// bind mounts source, without what is mounted below it, on target.
func bind(source, target string, flags uintptr) error {
	if err := mount(source, target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return setFlags(target, flags)
}

// setFlags changes this namespace's mount alone, never the file system that it shares with the host.
func setFlags(target string, flags uintptr) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|flags, "")
}

func pivot() error {
	if err := os.Chdir(newRoot); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return os.Chdir("/")
}

// fdPath names an open file, even one that is no longer under the root.
func fdPath(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }
