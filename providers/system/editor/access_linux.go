package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/planner/edit"
)

// unchanged is the id that chown takes for "as it is".
const unchanged = -1

// ownership is what an inode is to become.
type ownership struct {
	uid, gid   int
	clear, set edit.Mode
}

func (e *Editor) access(ctx context.Context, a edit.Access) error {
	u, err := readUsers()
	if err != nil {
		return err
	}
	wanted := ownership{uid: u.uidOf(a.Users), gid: u.gidOf(a.Groups...), clear: a.Clear, set: a.Set}
	if len(a.Users) > 0 && wanted.uid == unchanged || len(a.Groups) > 0 && wanted.gid == unchanged {
		return fmt.Errorf("the host has none of %v", append(a.Users, a.Groups...))
	}
	paths, err := e.Found(ctx)
	for _, path := range paths {
		owner, inHome := u.homeAround(path)
		err = errors.Join(err, e.own(path, owner.Name, wanted, func(now *unix.Stat_t) string {
			if a.InHomes && !inHome {
				return notAHome
			}
			return cmp.Or(u.logNeed(path, now, wanted), u.programNeed(now, wanted))
		}))
	}
	return err
}

// logNeed says which service would lose a log that it writes or reads. It would only take it back at the next rotation.
func (u *users) logNeed(path string, now *unix.Stat_t, wanted ownership) string {
	if !subtree.Within(path, "/var/log") {
		return ""
	}
	for _, a := range u.accounts {
		if a.UID == int(now.Uid) && u.isService(a) && wanted.uid != unchanged {
			return "it belongs to the service's account " + a.Name
		}
	}
	lost := wanted.clear
	if wanted.gid != unchanged {
		lost = 0o060
	}
	if service := u.serviceIn(int(now.Gid)); service != "" && edit.Mode(now.Mode)&lost&0o060 != 0 {
		return "the service's account " + service + " uses it through its group"
	}
	return ""
}

// programNeed says which service would lose a program that only its group may run, as D-Bus has one to start others with.
func (u *users) programNeed(now *unix.Stat_t, wanted ownership) string {
	forGroupAlone := now.Mode&unix.S_IFMT == unix.S_IFREG && now.Mode&0o011 == 0o010
	lost := wanted.gid != unchanged && wanted.gid != int(now.Gid) || wanted.clear&0o010 != 0
	if service := u.serviceIn(int(now.Gid)); service != "" && forGroupAlone && lost {
		return "the service's account " + service + " runs it through its group"
	}
	return ""
}

// own changes a file that it has opened, so that a user who swaps it for a link cannot redirect the change.
// person is whose home it is in, if anybody's. objection may give a reason to leave the file.
func (e *Editor) own(path, person string, wanted ownership, objection func(now *unix.Stat_t) string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var now unix.Stat_t
	if err := unix.Fstat(fd, &now); err != nil {
		return &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	mode := edit.Mode(now.Mode) & 0o7777
	newUser, newGroup := wanted.uid != unchanged && wanted.uid != int(now.Uid), wanted.gid != unchanged && wanted.gid != int(now.Gid)
	newMode := mode&^wanted.clear | wanted.set
	if now.Mode&unix.S_IFMT == unix.S_IFLNK || !newUser && !newGroup && newMode == mode {
		return nil
	}
	if e.spares(path, person) {
		return nil
	}
	if reason := objection(&now); reason != "" {
		e.leave(path, reason)
		return nil
	}
	// A program must not gain the rights of its new owner, and keeps those that it has from the other.
	isFile := now.Mode&unix.S_IFMT == unix.S_IFREG
	if isFile && newUser {
		newMode &^= unix.S_ISUID
	}
	if isFile && newGroup {
		newMode &^= unix.S_ISGID
	}
	if newUser || newGroup {
		err = unix.Fchownat(fd, "", wanted.uid, wanted.gid, unix.AT_EMPTY_PATH)
	}
	if err == nil && (newMode != mode || mode&(unix.S_ISUID|unix.S_ISGID) != 0) {
		err = unix.Chmod(filepath.Join("/proc/self/fd", strconv.Itoa(fd)), uint32(newMode))
	}
	if err != nil {
		return &fs.PathError{Op: "change", Path: path, Err: err}
	}
	return nil
}
