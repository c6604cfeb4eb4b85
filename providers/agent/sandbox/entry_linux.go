package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"remedy/config/scap"
)

// Change is what happened to one path. A nil side means that nothing was there.
type Change struct {
	Path          string
	Before, After *Entry
	// ByPackage says that a package manager, or a script that it ran, was the last to touch the path.
	ByPackage bool
	// Private says that on the host, whatever has happened since, others cannot read the path.
	Private bool
}

// Entry is a file, directory or link at one time.
type Entry struct {
	Mode     fs.FileMode
	UID, GID int
	Size     int64
	// Target is where a symbolic link points.
	Target string
	// Hash is equal for equal content. It is empty for a large file that was not read.
	Hash scap.Digest

	modified time.Time
	changed  int64 // ctime, in nanoseconds
	xattrs   map[string]string
	// open is nil if the content was not kept.
	open func() (io.ReadCloser, error)
}

// Content returns the bytes of a regular file. It is empty for anything else, and for a nil entry.
func (e *Entry) Content() ([]byte, error) {
	if e == nil || !e.Mode.IsRegular() {
		return nil, nil
	}
	if e.open == nil {
		return nil, errors.New("the sandbox keeps no copy of a large cache")
	}
	content, err := e.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// SameContent reports whether the two are of one type, and hold the same bytes or point the same way.
func (e *Entry) SameContent(other *Entry) bool {
	switch {
	case e == nil || other == nil:
		return e == other
	case e.Mode.Type() != other.Mode.Type():
		return false
	case !e.Mode.IsRegular():
		return e.Target == other.Target
	case e.Hash == "" || other.Hash == "":
		return e.Size == other.Size && e.modified.Equal(other.modified)
	}
	return e.Hash == other.Hash
}

func (e *Entry) same(other *Entry) bool {
	return e.SameContent(other) && (e == nil || e.Mode == other.Mode && e.UID == other.UID && e.GID == other.GID && e.sameXattrs(other))
}

const selinuxLabel = "security.selinux"

// sameXattrs leaves out programs' own notes, and the SELinux label, which a file in memory does not get
// as it would on disk.
func (e *Entry) sameXattrs(other *Entry) bool {
	a, b := maps.Clone(e.xattrs), maps.Clone(other.xattrs)
	ignored := func(key, _ string) bool { return key == selinuxLabel || strings.HasPrefix(key, "user.") }
	maps.DeleteFunc(a, ignored)
	maps.DeleteFunc(b, ignored)
	return maps.Equal(a, b)
}

func (e *Entry) isDir() bool { return e != nil && e.Mode.IsDir() }

// statEntry reads all but the content.
func statEntry(name string) (*Entry, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return nil, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	e := &Entry{Mode: info.Mode(), UID: int(owner.Uid), GID: int(owner.Gid), modified: info.ModTime(), changed: owner.Ctim.Nano(),
		xattrs: readXattrs(name)}
	switch info.Mode().Type() {
	case 0:
		e.Size = info.Size()
	case fs.ModeSymlink:
		e.Target, err = os.Readlink(name)
	default:
	}
	return e, err
}

// readXattrs returns none where the file system has none.
func readXattrs(name string) map[string]string {
	if size, err := unix.Llistxattr(name, nil); err != nil || size == 0 {
		return nil
	}
	const limit = 64 << 10 // the kernel's, for a list and for a value
	buf := make([]byte, limit)
	size, err := unix.Llistxattr(name, buf)
	if err != nil {
		return nil
	}
	xattrs := map[string]string{}
	for key := range strings.SplitSeq(string(buf[:size]), "\x00") {
		if size, err := unix.Lgetxattr(name, key, buf); err == nil && !strings.HasPrefix(key, "trusted.overlay.") {
			xattrs[key] = string(buf[:size])
		}
	}
	return xattrs
}

// applyTo gives the file at name the entry's owner, mode, attributes and time. It makes no call that it
// can do without, because a hardened host writes each to its audit log.
func (e *Entry) applyTo(name string) error {
	now, err := statEntry(name)
	if err != nil {
		return err
	}
	chown := now.UID != e.UID || now.GID != e.GID
	if chown {
		err = os.Lchown(name, e.UID, e.GID)
	}
	if err != nil || e.Mode.Type() == fs.ModeSymlink {
		return err
	}
	// A new owner clears setuid and capabilities. tmpfs takes only some kinds of attribute.
	if chown || !e.sameXattrs(now) {
		for key := range now.xattrs {
			_ = unix.Lremovexattr(name, key)
		}
		for key, value := range e.xattrs {
			// SELinux shows this type for a file that has no label. It refuses to set it, and logs a denial.
			if key != selinuxLabel || !strings.Contains(value, ":unlabeled_t") {
				_ = unix.Lsetxattr(name, key, []byte(value), 0)
			}
		}
	}
	if chown || now.Mode != e.Mode {
		err = os.Chmod(name, e.Mode)
	}
	return errors.Join(err, os.Chtimes(name, time.Time{}, e.modified))
}

// joinFiles joins changes, given from the latest backwards, into one list that is sorted by path.
func joinFiles(all []Changes) []Change {
	byPath := map[string]Change{}
	for _, changes := range all {
		for _, c := range changes.Files {
			if later, ok := byPath[c.Path]; ok {
				c.After = later.After
			}
			byPath[c.Path] = c
		}
	}
	joined := slices.SortedFunc(maps.Values(byPath), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(joined, func(c Change) bool { return c.Before.same(c.After) })
}

// revertFiles takes back changes that are sorted by path.
func revertFiles(changes []Change) error {
	for _, c := range slices.Backward(changes) {
		if c.After != nil && !c.After.SameContent(c.Before) {
			if err := os.RemoveAll(c.Path); err != nil {
				return err
			}
		}
	}
	for _, c := range changes {
		if c.Before == nil {
			continue
		}
		if !c.Before.SameContent(c.After) {
			if c.Before.Mode.IsRegular() && c.Before.open == nil {
				continue // a cache, which its program makes again
			}
			if err := c.Before.create(c.Path); err != nil {
				return fmt.Errorf("restoring %s: %w", c.Path, err)
			}
		}
		if err := c.Before.applyTo(c.Path); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) create(name string) error {
	switch e.Mode.Type() {
	case fs.ModeDir:
		return os.Mkdir(name, e.Mode.Perm())
	case fs.ModeSymlink:
		return os.Symlink(e.Target, name)
	case fs.ModeNamedPipe:
		return unix.Mkfifo(name, 0o600)
	case 0:
		content, err := e.open()
		if err != nil {
			return err
		}
		defer content.Close()
		return writeFrom(name, e.Mode, content)
	default:
		// Neither a socket nor a device works in the sandbox, so one stands for both.
		return unix.Mknod(name, unix.S_IFSOCK|0o600, 0)
	}
}
