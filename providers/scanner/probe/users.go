package probe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// ErrUsersFile marks a failure over a file that another user controls. It counts against the rule: if it made the
// verdict an error, any user could keep a rule from being enforced on the whole host.
var ErrUsersFile = errors.New("a user's file cannot be checked")

// isUser reports whether an owner is neither root nor whoever runs the scan.
func isUser(uid uint32) bool { return uid != 0 && int(uid) != os.Geteuid() }

// Blame marks err with ErrUsersFile if a user owns the file, or a directory or link on the way to it.
// The scanner's own limits, such as not being root, are nobody's doing.
func (h *Host) Blame(name string, err error) error {
	if err == nil || errors.Is(err, ErrUsersFile) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) ||
		errors.Is(err, syscall.EMFILE) || !h.onTheWay(name, func(stat Stat) bool { return isUser(stat.UID) }) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUsersFile, err)
}

// throughUsersLink reports whether a user decides where the path leads.
func (h *Host) throughUsersLink(name string) bool {
	return h.onTheWay(name, func(stat Stat) bool { return stat.IsLink() && isUser(stat.UID) })
}

// onTheWay reports whether the path or one of those above it, taken without following it, matches.
func (h *Host) onTheWay(name string, matches func(Stat) bool) bool {
	for ; path.IsAbs(name) && name != "/"; name = path.Dir(name) {
		if stat, err := h.Lstat(name); err == nil && matches(stat) {
			return true
		}
	}
	return false
}

// BlameCrowd marks err with ErrUsersFile if most of the items, of which there were too many, are from users' files.
func (h *Host) BlameCrowd(items []Item, err error) error {
	const looks = 9
	blamed := 0
	for i := 0; i < looks && len(items) > 0; i++ {
		item := &items[i*len(items)/looks]
		if h.onTheWay(join(item.Value("path"), item.Value("filename")), func(stat Stat) bool { return isUser(stat.UID) }) {
			blamed++
		}
	}
	if blamed > looks/2 {
		return fmt.Errorf("%w: %w", ErrUsersFile, err)
	}
	return err
}

// linkTarget is a directory that a user's link has led a search to, at some depth.
type linkTarget struct {
	device, inode uint64
	depth         int
}

// mayFollow lets users' links lead a search to each directory once at a depth. A few dozen links can otherwise make
// billions of paths.
func (c *cursor) mayFollow(e *entry, target Stat) bool {
	if !e.isLink {
		return true
	}
	if link, err := e.Lstat(); err != nil || !isUser(link.UID) {
		return true
	}
	_, followed := c.followed.LoadOrStore(linkTarget{target.Device, target.Inode, c.depth}, true)
	return !followed
}
