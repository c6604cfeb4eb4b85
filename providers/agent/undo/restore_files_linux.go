package undo

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/config/base/subtree"
	"remedy/providers/agent/wire"

	"golang.org/x/sys/unix"
)

// fileUndo is a path whose content or existence a run changed.
type fileUndo struct {
	fileChange
	now image
	// edited is decided before anything is undone, since a package manager may yet move the file.
	edited bool
}

func (r *restoration) planFile(c fileChange) error {
	if c.Foreign {
		r.report.Kept.Add(c.change("changed during the run, but not by a fix"))
		return nil
	}
	if c.interleaved {
		r.report.Kept.Add(c.change("changed by someone else between two steps of the run; undone as far as their version"))
	}
	if c.action() == wire.Attributes {
		return nil
	}
	now, err := current(c.After)
	if err != nil {
		r.done(c.change(""), err)
		return nil
	}
	r.files[c.path()] = &fileUndo{fileChange: c, now: now, edited: !now.sameContent(c.After) && !now.sameContent(c.Before)}
	return nil
}

// keepAccountsTogether leaves an account file alone if the run changed its twin too, and that
// was edited: half an account breaks logins, and the tools that would mend it.
func (r *restoration) keepAccountsTogether() {
	for _, pair := range [][2]string{{"/etc/passwd", "/etc/shadow"}, {"/etc/group", "/etc/gshadow"}} {
		if public, secret := r.files[pair[0]], r.files[pair[1]]; public != nil && secret != nil {
			public.edited = public.edited || secret.edited
			secret.edited = public.edited
		}
	}
}

// restoreFiles puts back from the root down, and then removes from the leaves up. Programs come
// back before the configuration that names them and go after it, so a host whose restore is cut
// short still takes logins.
func (r *restoration) restoreFiles() {
	var etc, rest, obstacles []*fileUndo
	retyped := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		switch f := r.files[path]; {
		case r.spared[path]:
		case f.edited:
			r.report.Kept.Add(f.change(changedSince))
		case retyped[filepath.Dir(path)] || f.Before.exists() && f.now.exists() && f.Before.dir() != f.now.dir():
			retyped[path], obstacles = true, append(obstacles, f)
		case subtree.Within(path, "/etc"):
			etc = append(etc, f)
		default:
			rest = append(rest, f)
		}
	}
	r.putAllBack(rest)
	r.clearAll(obstacles)
	r.putAllBack(obstacles)
	r.putAllBack(etc)
	r.clearAll(etc)
	r.clearAll(rest)
	if err := netChanges(r.segments, r.restoreAttrs); err != nil {
		r.done(wire.Change{Subject: wire.File, Name: r.runDir(), Action: wire.Attributes}, err)
	}
	if r.dry {
		return
	}
	remain := readAccounts()
	for _, f := range r.files {
		if !f.Before.exists() && !r.spared[f.path()] {
			r.disown(f, remain)
		}
	}
	if err := r.dirty.sync(); err != nil {
		r.done(wire.Change{Subject: wire.File, Name: "/", Action: wire.Modified}, err)
	}
}

// clearAll removes what the run added, and what is in the way of a before-image of another type.
func (r *restoration) clearAll(files []*fileUndo) {
	for _, f := range slices.Backward(files) {
		if !f.now.exists() || f.Before.exists() && f.now.dir() == f.Before.dir() {
			continue
		}
		var err error
		if !r.dry {
			err = at(f.path(), os.Remove)
		}
		switch {
		case errors.Is(err, unix.ENOTEMPTY):
			f.edited = true
			r.report.Kept.Add(f.change("holds files that the run did not make, or that have changed since"))
		case err != nil && !missing(err):
			f.edited = true
			r.undid(f.fileChange, err)
		case f.Before.exists():
			f.now = image{Path: f.now.Path}
		default:
			r.undid(f.fileChange, nil)
		}
	}
}

func (r *restoration) putAllBack(files []*fileUndo) {
	for _, f := range files {
		if !f.Before.exists() || f.edited {
			continue
		}
		var err error
		// A package manager or a stopping daemon may have moved it since it was planned.
		if !r.dry {
			f.now, err = current(f.now)
		}
		if err != nil {
			r.undid(f.fileChange, err)
		} else {
			r.putBack(f)
		}
	}
}

func (r *restoration) putBack(f *fileUndo) {
	target := f.Before
	if f.now.exists() && f.now.Type == f.After.Type && f.Before.Type == f.After.Type {
		target.attrs = revertAttrs(f.fileChange, f.now.attrs)
	}
	var err error
	switch {
	case target.equal(f.now) && !r.relinked[f.now.Shared]:
		return
	case r.dry || target.equal(f.now):
	case target.sameContent(f.now):
		err = at(f.path(), target.apply)
	default:
		if err = put(target, f.now, r.runDir()); f.now.Shared != "" {
			r.relinked[f.now.Shared] = err == nil && f.now.Inode == target.Inode
		}
	}
	if missing(err) {
		r.report.Kept.Add(f.change("its directory has been removed since"))
		return
	}
	r.undid(f.fileChange, err)
}

func (r *restoration) restoreAttrs(c fileChange) error {
	if c.Foreign || c.action() != wire.Attributes || r.spared[c.path()] {
		return nil
	}
	now, err := inspect(c.path(), nil)
	if err != nil {
		r.done(c.change(""), err)
		return nil
	}
	target := revertAttrs(c, now.attrs)
	if now.Shared != "" && r.relinked[now.Shared] {
		r.undid(c, nil) // under another of its names
		return nil
	}
	if now.Type != c.After.Type || !target.equal(c.Before.attrs) {
		r.report.Kept.Add(c.change(changedSince))
	}
	if now.Type != c.After.Type || target.equal(now.attrs) {
		return nil
	}
	// Giving a setuid bit or a capability to a file that has been rewritten would be a gift to its author.
	if privileged(target) && !privileged(now.attrs) && now.regular() && now.Ctime != c.After.Ctime {
		r.report.Kept.Add(c.change("changed since, so it does not get its privileges back"))
		return nil
	}
	if !r.dry {
		err = at(c.path(), target.apply)
	}
	if now.Shared != "" {
		r.relinked[now.Shared] = err == nil
	}
	r.undid(c, err)
	return nil
}

func privileged(a attrs) bool {
	return a.Perm&(unix.S_ISUID|unix.S_ISGID) != 0 || a.Xattrs["security.capability"] != nil
}

func (r *restoration) undid(c fileChange, err error) {
	r.done(c.change(""), err)
	if err != nil {
		return
	}
	path := c.path()
	r.dirty.add(path)
	if subtree.Within(path, "/etc") || readBySystemd(path) {
		r.restored = append(r.restored, path)
	}
	if takesEffectAtBoot(path) && r.now.BootID != r.segments[0].Before.BootID {
		r.report.RebootNeeded = true
	}
}

// disown gives to root what is left of an added path, if its account went with the run.
// The next account to be made would get the same number, and with it these files.
func (r *restoration) disown(f *fileUndo, remain accounts) {
	if parent := r.files[filepath.Dir(f.path())]; parent != nil && !parent.Before.exists() && !r.spared[parent.path()] {
		return // its parent's turn covers it
	}
	err := walkTree(f.path(), func(path string) error {
		im, err := inspect(path, nil)
		adopted := im.attrs
		if r.accounts.users[im.UID] && !remain.users[im.UID] {
			adopted.UID = 0
		}
		if r.accounts.groups[im.GID] && !remain.groups[im.GID] {
			adopted.GID = 0
		}
		if err != nil || adopted.equal(im.attrs) {
			return err
		}
		if !im.dir() {
			adopted.Perm &^= unix.S_ISUID | unix.S_ISGID
		}
		return at(path, adopted.apply)
	})
	if err != nil {
		r.done(f.change(""), err)
	}
}

// accounts are the numeric ids in the local account files.
type accounts struct{ users, groups map[uint32]bool }

func readAccounts() accounts {
	ids := func(file string) map[uint32]bool {
		found := map[uint32]bool{}
		text, _ := os.ReadFile(file) // without it there are no accounts
		for line := range strings.Lines(string(text)) {
			if fields := strings.Split(line, ":"); len(fields) > 2 {
				id, _ := strconv.ParseUint(fields[2], 10, 32) // a bad line counts as root's
				found[uint32(id)] = true
			}
		}
		return found
	}
	return accounts{ids("/etc/passwd"), ids("/etc/group")}
}
