package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/providers/agent/filecalls"
)

// root is the directory that is "/" to the system. Every recorded path is as that system sees it.
type root string

// running reports whether this is the running system, which alone has units, daemons and live settings.
func (r root) running() bool { return r == "/" }

func (r root) join(path string) string { return filepath.Join(string(r), path) }

// inside is the reverse of join. It is empty for a path that is not below the root.
func (r root) inside(path string) string {
	if r.running() {
		return path
	}
	if rest, ok := strings.CutPrefix(path+"/", string(r)+"/"); ok {
		return filepath.Clean("/" + rest)
	}
	return ""
}

// canonical follows the links among a path's directories, as from /bin to /usr/bin.
func (r root) canonical(path string) string { return r.inside(filecalls.Locate(r.join(path), false)) }

// at calls f with a name for path that no one can redirect: root works here in directories
// that users own. Recorded paths are canonical, so a link among the parents means "not there".
func (r root) at(path string, f func(pinned string) error) error {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Open(string(r), flags, 0)
	dir, name := filepath.Split(path)
	for part := range strings.SplitSeq(dir, "/") {
		if err == nil && part != "" {
			parent := fd
			fd, err = unix.Openat(parent, part, flags, 0)
			unix.Close(parent)
		}
	}
	if err != nil {
		return &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	defer unix.Close(fd)
	if name == "" {
		name = "."
	}
	return f(fdPath(fd) + "/" + name)
}

func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func missing(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG)
}

// contentReader fills in what the image of a regular file says of its content.
type contentReader func(im *image, pinned string) error

// inspect reads the image of path. Without content, that of a regular file has only its attributes.
func (r root) inspect(path string, content contentReader) (image, error) {
	im := image{Path: rawText(path)}
	err := r.at(path, func(pinned string) error {
		err := im.stat(pinned)
		if err == nil && im.regular() && content != nil {
			err = content(&im, pinned)
		}
		return err
	})
	if missing(err) {
		return image{Path: rawText(path)}, nil
	}
	if errors.Is(err, unix.EPERM) {
		err = fmt.Errorf("%w; where fapolicyd runs, let remedy open all files", cause(err))
	}
	if err != nil {
		return im, &fs.PathError{Op: "keep", Path: path, Err: cause(err)}
	}
	return im, nil
}

// alwaysHashed is the size up to which a file is read again even if stat shows no change. File times are coarse.
const alwaysHashed = 1 << 20

// current reads the path of an earlier image again, as thoroughly as it was read then.
func (r root) current(earlier image) (image, error) {
	return r.inspect(earlier.path(), func(im *image, pinned string) error {
		untouched := im.Inode == earlier.Inode && im.Ctime == earlier.Ctime && im.Mtime == earlier.Mtime && im.Size == earlier.Size
		switch {
		case earlier.attrsOnly():
			return nil
		case untouched && im.Size > alwaysHashed, earlier.Hash == im.unreadHash():
			im.Hash = earlier.Hash
			return nil
		default:
			return im.hash(pinned)
		}
	})
}

// text returns the content of an image, if that is text and can be had. No file counts as an empty one.
func (r root) text(im image) (text string, ok bool) {
	switch {
	case !im.exists():
		return "", true
	case !im.regular() || im.attrsOnly() || im.Size > maxText:
		return "", false
	case im.merged != nil || im.runDir != "":
		var content strings.Builder
		err := unpack(&content, im)
		return content.String(), err == nil && isText(content.String())
	case im.seen != nil:
		return *im.seen, true
	}
	_ = r.at(im.path(), func(pinned string) error { // ok stays false
		text, ok = readText(pinned)
		return nil
	})
	return text, ok && im.withText(text).Hash == im.Hash
}

// walk visits top and all below it, following no links. fs.SkipDir skips one path of any type.
func (r root) walk(top string, visit func(path string) error) error {
	return filepath.WalkDir(r.join(top), func(path string, entry fs.DirEntry, err error) error {
		if missing(err) {
			return nil
		}
		if err == nil {
			err = visit(r.inside(path))
		}
		if err == fs.SkipDir && !entry.IsDir() { //nolint:errorlint // as WalkDir compares it
			return nil
		}
		return err
	})
}

// use says whether a process has a file open.
type use int

const (
	unknownUse use = iota // the file system does not say, as NFS does not
	unused
	inUse
)

// usage asks the kernel for a lease, and gives it back at once. It grants F_RDLCK only if nobody has the file open
// for writing, and F_WRLCK only if nobody has it open at all. That is exact, and needs no search of /proc.
func usage(pinned string, lease int) use {
	fd, err := unix.Open(pinned, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return unknownUse
	}
	defer unix.Close(fd)
	var st unix.Statfs_t
	// These refuse a lease whenever their server has not delegated the file.
	remote := []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}
	if unix.Fstatfs(fd, &st) != nil || slices.Contains(remote, uint32(st.Type)) {
		return unknownUse
	}
	switch _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, lease); {
	case err == nil:
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // closing would not do, while a forked child shares fd
		return unused
	case errors.Is(err, unix.EAGAIN):
		return inUse
	default:
		return unknownUse
	}
}

// writers says whether a process has the regular file at path open for writing.
func (r root) writers(path string) (u use) {
	_ = r.at(path, func(pinned string) error { // then it is unknown
		var st unix.Stat_t
		if unix.Lstat(pinned, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
			u = usage(pinned, unix.F_RDLCK)
		}
		return nil
	})
	return u
}
