package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"remedy/config/scap/oval"
)

// MaxFileSize is the largest file that is read whole.
const MaxFileSize = 64 << 20

// Host is one scan's view of a running system or an offline root. Its paths are absolute within
// that root, and no symbolic link leads out of it. It is safe for concurrent use.
type Host struct {
	root       string
	rootDir    *os.File
	privileged bool
	memo       sync.Map
	texts      textCache
}

// NewHost opens the tree at root. An empty root or "/" is the running system.
func NewHost(root string) (*Host, error) {
	h := &Host{privileged: os.Geteuid() == 0}
	if root == "" || filepath.Clean(root) == "/" {
		return h, nil
	}
	dir, err := os.OpenFile(root, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("offline root: %w", err)
	}
	h.root, h.rootDir = root, dir
	if _, err := h.Stat("/"); err != nil {
		return nil, errors.Join(fmt.Errorf("offline root %s (needs Linux 5.6 or later): %w", root, err), h.Close())
	}
	return h, nil
}

// Close releases the root.
func (h *Host) Close() error {
	if h.rootDir == nil {
		return nil
	}
	return h.rootDir.Close()
}

// Offline reports whether the host is a tree of files rather than the running system.
func (h *Host) Offline() bool { return h.rootDir != nil }

// Booted reports whether systemd runs on the host, as it does not in an offline root or a container that is being built.
func (h *Host) Booted() bool {
	_, err := h.Stat("/run/systemd/system")
	return err == nil && !h.Offline()
}

// ReadsRunningSystem reports whether objects of the kind tell of the kernel or its processes, and not of files.
func ReadsRunningSystem(kind oval.Kind) bool {
	return slices.Contains([]oval.Kind{
		"systemdunitproperty", "systemdunitdependency", "sysctl", "partition", "process58", "selinuxboolean", "routingtable", "interface",
		"inetlisteningservers",
	}, kind)
}

// Root is the directory of an offline root, and "" for the running system.
func (h *Host) Root() string { return h.root }

// Privileged reports whether the scan runs as root.
func (h *Host) Privileged() bool { return h.privileged }

// Once returns what load returned the first time that this scan asked for key.
func Once[T any](h *Host, key string, load func() (T, error)) (T, error) {
	once, ok := h.memo.Load(key)
	if !ok {
		once, _ = h.memo.LoadOrStore(key, sync.OnceValues(load))
	}
	return once.(func() (T, error))()
}

// Missing reports whether err says that a path leads to nothing.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG)
}

// Open opens a file for reading. It does not wait for the writer of a pipe.
func (h *Host) Open(path string) (*os.File, error) {
	fd, err := h.open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ReadFile returns the content of a regular file of at most MaxFileSize bytes.
func (h *Host) ReadFile(path string) (string, error) {
	stat, err := h.Stat(path)
	if err != nil {
		return "", err
	}
	if !stat.IsRegular() {
		return "", &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	return h.readRegular(path, stat.Size, false)
}

// readRegular reads a file or, with untilNUL, the text before its first NUL byte, however large the rest is.
func (h *Host) readRegular(path string, size int64, untilNUL bool) (string, error) {
	file, err := h.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content strings.Builder
	content.Grow(int(min(size, 1<<20)))
	buffer := make([]byte, min(size+512, 32<<10))
	for content.Len() <= MaxFileSize {
		n, err := file.Read(buffer)
		if end := bytes.IndexByte(buffer[:n], 0); untilNUL && end >= 0 {
			n, err = end, io.EOF
		}
		content.Write(buffer[:n])
		if errors.Is(err, io.EOF) {
			return content.String(), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", &fs.PathError{Op: "read", Path: path, Err: syscall.EFBIG}
}

// ReadDir returns the sorted names in a directory.
func (h *Host) ReadDir(path string) ([]string, error) {
	fd, err := h.open(path, syscall.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// Stat describes what a path leads to.
func (h *Host) Stat(path string) (Stat, error) { return h.stat(path, true) }

// Lstat is like Stat, but describes a final symbolic link itself.
func (h *Host) Lstat(path string) (Stat, error) { return h.stat(path, false) }

// Stat is what the kernel knows of a file. Times are in seconds.
type Stat struct {
	Device, Inode       uint64
	Size                int64
	ATime, CTime, MTime int64
	Mode, UID, GID      uint32
}

// IsDir reports whether the file is a directory.
func (s Stat) IsDir() bool { return s.Mode&syscall.S_IFMT == syscall.S_IFDIR }

// IsRegular reports whether the file is a regular file.
func (s Stat) IsRegular() bool { return s.Mode&syscall.S_IFMT == syscall.S_IFREG }

// IsLink reports whether the file is a symbolic link.
func (s Stat) IsLink() bool { return s.Mode&syscall.S_IFMT == syscall.S_IFLNK }
