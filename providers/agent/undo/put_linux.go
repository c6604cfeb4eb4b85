package undo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"remedy/planner/platform"
)

// scratchName is where a file is built before it replaces another. A repeated restore reuses it.
const scratchName = ".remedy-restore"

// errChanged says that someone else wrote to a file between the reading of it and its replacement.
var errChanged = errors.New("another process keeps changing it")

// put makes the host hold im where it was last seen to hold now.
func (r root) put(im, now image) error {
	return r.at(im.path(), func(pinned string) error {
		switch {
		case !im.exists():
			return os.Remove(pinned)
		case im.sameContent(now):
			return im.apply(pinned)
		case im.dir():
			if err := os.Mkdir(pinned, 0o700); err != nil {
				return err
			}
			return im.apply(pinned)
		case im.regular() && now.regular() && keepsInode(im, now, pinned):
			if !now.stillAt(pinned) {
				return errChanged
			}
			return overwrite(im, pinned)
		}
		err := replace(im, now, pinned)
		if errors.Is(err, unix.EBUSY) && im.regular() { // a mount point, as /etc/hosts is in a container
			return overwrite(im, pinned)
		}
		return err
	})
}

// keepsInode reports whether a file must be written in place, for the sake of its other names or of a process
// that has it open. Programs are always replaced, as their package manager would do.
func keepsInode(im, now image, pinned string) bool {
	if now.Shared != "" && im.Inode == now.Inode {
		return true
	}
	if platform.Is(im.path(), platform.Software) {
		return false
	}
	_, isText := readText(pinned)
	return isText && usage(pinned, unix.F_WRLCK) == inUse
}

// replace builds a file, link or device beside its place, and then moves it there.
func replace(im, now image, pinned string) error {
	scratch := filepath.Join(filepath.Dir(pinned), scratchName)
	if err := os.Remove(scratch); err != nil && !missing(err) {
		return err
	}
	defer os.Remove(scratch)
	if err := im.build(scratch); err != nil {
		return err
	}
	if !now.stillAt(pinned) {
		return errChanged
	}
	// An exchange shows what it has displaced, so a write in the last moment is not lost either.
	flags := uint(unix.RENAME_NOREPLACE)
	if now.exists() {
		flags = unix.RENAME_EXCHANGE
	}
	rename := func() error { return unix.Renameat2(unix.AT_FDCWD, scratch, unix.AT_FDCWD, pinned, flags) }
	switch err := rename(); {
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOSYS): // the file system has no such rename
		return os.Rename(scratch, pinned)
	case errors.Is(err, unix.EEXIST):
		return errChanged
	case err != nil || !now.exists():
		return err
	case now.regular() && usage(scratch, unix.F_RDLCK) == inUse && !inBookkeeping(im.path()), !now.stillAt(scratch):
		return errors.Join(errChanged, rename())
	default:
		return nil
	}
}

// stillAt reports whether the file at pinned has not been written or replaced since im was read.
func (im image) stillAt(pinned string) bool {
	var st unix.Stat_t
	if unix.Lstat(pinned, &st) != nil {
		return !im.exists()
	}
	return st.Ino == im.Inode && st.Size == im.Size && st.Mtim.Nano() == im.Mtime
}

func (im image) build(pinned string) (err error) {
	switch im.Type {
	case unix.S_IFREG:
		return im.write(pinned, os.O_CREATE|os.O_EXCL)
	case unix.S_IFLNK:
		err = os.Symlink(string(im.Link), pinned)
	default:
		err = unix.Mknod(pinned, im.Type, int(im.Device))
	}
	if err != nil {
		return err
	}
	return im.apply(pinned)
}

// overwrite restores content in place. It first makes sure that the pack is not damaged.
func overwrite(im image, pinned string) error {
	if err := unpack(io.Discard, im); err != nil {
		return err
	}
	return im.write(pinned, 0)
}

func (im image) write(pinned string, flags int) error {
	f, err := os.OpenFile(pinned, flags|os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := errors.Join(unpack(f, im), f.Truncate(im.Size)); err != nil {
		return err
	}
	if err := im.applyTo(int(f.Fd())); err != nil {
		return err
	}
	return errors.Join(os.Chtimes(fdPath(int(f.Fd())), time.Time{}, time.Unix(0, im.Mtime)), f.Sync())
}

// apply gives a file these attributes, without following it if it is a link.
func (a attrs) apply(pinned string) error {
	fd, err := unix.Open(pinned, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return a.applyTo(fd)
}

// applyTo sets the owner first, since chown clears setuid bits and capabilities, and the mode
// last, since an ACL rewrites it.
func (a attrs) applyTo(fd int) error {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	if st.Uid != a.UID || st.Gid != a.GID {
		if err := unix.Fchownat(fd, "", int(a.UID), int(a.GID), unix.AT_EMPTY_PATH); err != nil {
			return err
		}
	}
	// Following this name reaches the open file itself, even if that is a link.
	self := fdPath(fd)
	have, err := readXattrs(self, unix.Listxattr, unix.Getxattr)
	for name := range have {
		// Where SELinux is on, no file can be without a label.
		if _, wanted := a.Xattrs[name]; !wanted && name != "security.selinux" {
			err = errors.Join(err, unix.Removexattr(self, name))
		}
	}
	for name, value := range a.Xattrs {
		// The records of older versions hold XFS's second name for an ACL.
		if had, ok := have[name]; (!ok || string(had) != string(value)) && !strings.HasPrefix(name, "trusted.SGI_ACL_") {
			err = errors.Join(err, unix.Setxattr(self, name, value, 0))
		}
	}
	if err != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return err
	}
	return unix.Chmod(self, a.Perm)
}
