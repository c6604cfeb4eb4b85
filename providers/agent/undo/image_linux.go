package undo

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"remedy/config/scap"
)

// rawText is a file name or link target. JSON would mangle one that is not UTF-8.
type rawText string

func (t rawText) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *rawText) UnmarshalText(text []byte) error {
	s, err := strconv.Unquote(`"` + string(text) + `"`)
	*t = rawText(s)
	return err
}

// attrs are what chmod, chown and setxattr change. ACLs, capabilities and SELinux labels are xattrs.
type attrs struct {
	Perm   uint32            `json:"perm,omitempty"`
	UID    uint32            `json:"uid,omitempty"`
	GID    uint32            `json:"gid,omitempty"`
	Xattrs map[string][]byte `json:"xattrs,omitempty"`
}

func (a attrs) equal(b attrs) bool {
	return a.Perm == b.Perm && a.UID == b.UID && a.GID == b.GID && sameXattrs(a, b)
}

func sameXattrs(a, b attrs) bool { return maps.EqualFunc(a.Xattrs, b.Xattrs, bytes.Equal) }

func (a attrs) privileged() bool {
	return a.Perm&(unix.S_ISUID|unix.S_ISGID) != 0 || a.Xattrs["security.capability"] != nil
}

// image is the state of one path. Its Type is zero if nothing is there.
type image struct {
	Path rawText `json:"path"`
	Type uint32  `json:"type,omitempty"`
	attrs
	Link   rawText `json:"link,omitempty"`
	Device uint64  `json:"device,omitempty"`
	Size   int64   `json:"size,omitempty"`
	Inode  uint64  `json:"inode,omitempty"`
	Shared string  `json:"shared,omitempty"` // identifies a regular file that has several names
	Mtime  int64   `json:"mtime,omitempty"`
	Ctime  int64   `json:"ctime,omitempty"`

	Hash   scap.Digest `json:"hash,omitempty"`   // of a regular file whose content was read
	Offset int64       `json:"offset,omitempty"` // of that content in the pack

	// The content is in merged if that is set, else in the pack of the run directory runDir, else only on the host.
	merged *string
	// seen is the text of a file on the host, as it was when the image was taken.
	seen   *string
	runDir string
}

func (im image) path() string  { return string(im.Path) }
func (im image) exists() bool  { return im.Type != 0 }
func (im image) regular() bool { return im.Type == unix.S_IFREG }
func (im image) dir() bool     { return im.Type == unix.S_IFDIR }

// attrsOnly reports whether only the attributes of a regular file are known.
func (im image) attrsOnly() bool { return im.regular() && im.Hash == "" }

// sameContent compares all but the attributes. An image of attributes alone matches any regular file.
func (im image) sameContent(other image) bool {
	return im.Type == other.Type && im.Link == other.Link && im.Device == other.Device &&
		(im.Hash == other.Hash || im.attrsOnly() || other.attrsOnly())
}

func (im image) equal(other image) bool { return im.sameContent(other) && im.attrs.equal(other.attrs) }

// cause strips a pinned name, which would mean nothing to the reader, from err.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(pathErr.Path, "/proc/self/") {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// incarnation tells apart the files that have had one inode number, which is given out again as soon as it is free.
// A file's handle has the inode's generation. Without handles, its time of birth must do.
func incarnation(pinned string) string {
	if handle, _, err := unix.NameToHandleAt(unix.AT_FDCWD, pinned, 0); err == nil {
		return hex.EncodeToString(handle.Bytes())
	}
	var st unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, pinned, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &st) // then the number stands alone
	return fmt.Sprint(st.Btime.Sec, ".", st.Btime.Nsec)
}

func (im *image) stat(pinned string) (err error) {
	var st unix.Stat_t
	if err := unix.Lstat(pinned, &st); err != nil {
		return err
	}
	im.Type, im.Perm, im.UID, im.GID = st.Mode&unix.S_IFMT, st.Mode&^unix.S_IFMT, st.Uid, st.Gid
	im.Size, im.Inode, im.Mtime, im.Ctime = st.Size, st.Ino, st.Mtim.Nano(), st.Ctim.Nano()
	switch im.Type {
	case unix.S_IFREG:
		if st.Nlink > 1 {
			im.Shared = fmt.Sprint(st.Dev, ":", st.Ino, ":", incarnation(pinned))
		}
	case unix.S_IFLNK:
		target, err := os.Readlink(pinned)
		if err != nil {
			return err
		}
		im.Link = rawText(target)
	case unix.S_IFCHR, unix.S_IFBLK:
		im.Device = uint64(st.Rdev) //nolint:unconvert // narrower on some CPUs
	}
	im.Xattrs, err = readXattrs(pinned, unix.Llistxattr, unix.Lgetxattr)
	return err
}

func readXattrs(path string, list func(string, []byte) (int, error), get func(string, string, []byte) (int, error)) (map[string][]byte, error) {
	size, err := list(path, nil)
	if size == 0 || errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	const kernelLimit = 64 << 10
	buf := make([]byte, kernelLimit)
	size, err = list(path, buf)
	if err != nil {
		return nil, err
	}
	xattrs := map[string][]byte{}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buf[:size]), "\x00"), "\x00") {
		// XFS shows root each ACL under a second name, which comes and goes with the first.
		if strings.HasPrefix(name, "trusted.SGI_ACL_") {
			continue
		}
		if size, err := get(path, name, buf); err == nil {
			xattrs[name] = bytes.Clone(buf[:size])
		}
	}
	return xattrs, nil
}

// withText is the image of a regular file with other content.
func (im image) withText(text string) image {
	sum := sha256.Sum256([]byte(text))
	im.Hash, im.Size, im.Mtime, im.merged = digest(sum[:]), int64(len(text)), time.Now().UnixNano(), &text
	return im
}

// unreadPrefix starts the Hash of a file that could not be read, as where fapolicyd denies it. The rest of such a
// Hash is what stat says, so it still tells whether the file has changed.
const unreadPrefix = "unread:"

func (im image) unreadHash() scap.Digest {
	return scap.Digest(fmt.Sprint(unreadPrefix, im.Inode, ":", im.Size, ":", im.Mtime))
}

// hash sets Hash, and never fails for a file that is there.
func (im *image) hash(pinned string) error {
	size := im.Size
	err := im.copyTo(io.Discard, pinned)
	if err != nil && !missing(err) {
		im.Size = size
		im.Hash, err = im.unreadHash(), nil
	}
	return err
}

// copyTo sends the file's content to w, and sets Hash and Size from what it sent.
func (im *image) copyTo(w io.Writer, pinned string) error {
	f, err := os.OpenFile(pinned, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	im.Size, err = io.Copy(io.MultiWriter(w, sum), io.LimitReader(f, im.Size))
	im.Hash = digest(sum.Sum(nil))
	return err
}

func digest(sum []byte) scap.Digest { return scap.Digest(hex.EncodeToString(sum)) }
