package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
)

// maxTries bounds how often a file is merged again because someone wrote to it at that very moment.
const maxTries = 10

const writerWait = 5 * time.Millisecond

// restoreFiles puts back from the root down, and then removes from the leaves up. Programs come
// back before the configuration that names them and go after it, so a host whose undo is cut
// short still takes logins.
func (u *undoing) restoreFiles(ctx context.Context) {
	ids := u.root.readIDs()
	if !u.DryRun {
		u.live.stopped = true
		u.findBusyDirs()
	}
	var etc, rest, obstacles []*fileUndo
	retyped := map[string]bool{}
	for _, path := range u.paths() {
		switch f := u.files[path]; {
		case isAccountFile(path):
		case retyped[filepath.Dir(path)] || f.target.exists() && f.now.exists() && f.target.dir() != f.now.dir():
			retyped[path], obstacles = true, append(obstacles, f)
		case subtree.Within(path, "/etc"):
			etc = append(etc, f)
		default:
			rest = append(rest, f)
		}
	}
	gone := map[string]bool{}
	u.putBack(rest)
	u.remove(obstacles, gone)
	u.putBack(obstacles)
	u.putBack(etc)
	u.remove(etc, gone)
	u.restoreAccounts(ctx)
	u.remove(rest, gone)
	u.restoreAttrs()
	if u.DryRun {
		return
	}
	u.disown(ids)
	if err := u.written.flush(); err != nil {
		u.fail(wire.Change{Subject: wire.File, Name: "/", Action: wire.Modified}, err, slices.Collect(u.allFixes)...)
	}
}

func (u *undoing) allFixes(yield func(*fix) bool) {
	for _, p := range u.parts {
		if !yield(p.fix) {
			return
		}
	}
}

func (u *undoing) putBack(files []*fileUndo) {
	for _, f := range files {
		if f.target.exists() {
			u.carryOut(f)
		}
	}
}

// remove takes away what the fixes added, and what is in the way of a before-image of another type.
func (u *undoing) remove(files []*fileUndo, gone map[string]bool) {
	for _, f := range slices.Backward(files) {
		inTheWay := f.target.exists() && f.now.exists() && f.target.dir() != f.now.dir()
		if f.target.exists() && !inTheWay {
			continue
		}
		switch {
		case f.now.dir() && !u.isEmpty(f.path, gone):
			f.outcomes = append(f.outcomes, outcome{last(f.changes), theirs, "holds files that the run did not make, or that have changed since"})
			f.target, f.changes = f.now, f.changes[:1]
			u.conclude(f, false)
		case inTheWay && !u.DryRun:
			_ = u.write(image{Path: f.now.Path}, f.now, "") // then putBack fails, and reports
		case !inTheWay:
			u.carryOut(f)
		}
		gone[f.path] = inTheWay || !f.target.exists()
		u.removeEmptied(filepath.Dir(f.path), gone)
	}
}

func (u *undoing) isEmpty(dir string, gone map[string]bool) bool {
	entries, _ := os.ReadDir(u.root.join(dir)) // if that fails, so does its removal
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !u.DryRun || !gone[filepath.Join(dir, e.Name())] })
}

// removeEmptied removes a directory that an earlier undo had to leave, if it now holds nothing.
func (u *undoing) removeEmptied(dir string, gone map[string]bool) {
	if u.DryRun || u.files[dir] != nil || !u.rests.wasMade(dir) || !u.isEmpty(dir, gone) {
		return
	}
	if now, err := u.root.inspect(dir, nil); err == nil && u.write(image{Path: now.Path}, now, "") == nil {
		u.rests.update(dir, false, false, nil)
		u.removeEmptied(filepath.Dir(dir), gone)
	}
}

// carryOut brings one path to its target, and reports on it.
func (u *undoing) carryOut(f *fileUndo) {
	planned, change := !f.target.equal(f.now), f.change("")
	err := f.unreadable
	if !u.DryRun && planned {
		err = u.writeAsItIsNow(f)
	} else if planned && !f.now.exists() && !u.willBeDir(filepath.Dir(f.path)) {
		err = unix.ENOENT
	}
	switch {
	case err == nil && planned && (!f.target.equal(f.now) || len(f.outcomes) == 0):
		u.undid(change, f.changes[0].fix)
	case err == nil:
	case missing(err) || errors.Is(err, unix.EEXIST):
		f.outcomes = append(f.outcomes, outcome{last(f.changes), theirs, "its directory has been removed or replaced since"})
	case errors.Is(err, unix.ENOTEMPTY):
		f.outcomes = append(f.outcomes, outcome{last(f.changes), theirs, changedSince})
	default:
		u.fail(change, err, f.fixes()...)
	}
	u.conclude(f, err != nil)
}

func (u *undoing) willBeDir(path string) bool {
	if f := u.files[path]; f != nil {
		return f.now.dir() || f.target.dir() && u.willBeDir(filepath.Dir(path))
	}
	now, err := u.root.inspect(path, nil)
	return err != nil || now.dir()
}

func (u *undoing) conclude(f *fileUndo, failed bool) {
	for _, o := range f.outcomes {
		u.tell(o)
	}
	if first := f.changes[0]; !failed && !u.skips(first) {
		u.rests.update(f.path, !first.Before.exists() && !u.byPackage(first), f.target.exists(), f.needed)
	}
}

// writeAsItIsNow works the target out again from the latest content, since the plan is some moments old.
func (u *undoing) writeAsItIsNow(f *fileUndo) (err error) {
	for try := range maxTries {
		// A writer that is only passing through gets a moment to finish, so that the file can be replaced in one step.
		if try < maxTries/2 && u.root.writers(f.path) == inUse {
			time.Sleep(writerWait)
			continue
		}
		planned := f.now
		f.look(u.root)
		if f.unreadable != nil {
			return f.unreadable
		}
		cleared := planned.exists() && !f.now.exists() && f.target.exists() && f.target.dir() != planned.dir()
		if !cleared && (!f.now.equal(planned) || !isAccountFile(f.path)) {
			u.workOut(f)
		}
		if f.target.equal(f.now) {
			return nil
		}
		// A recorded undo that is cut short is taken back, and not repeated.
		if f.target.merged != nil && u.recording == nil {
			_ = u.rests.noteMerge(f) // on a full disk, do without
		}
		manager := ""
		if c := last(f.changes); u.byPackage(c) {
			manager = c.Manager
		}
		err = u.write(f.target, f.now, manager)
		if !errors.Is(err, errChanged) {
			break
		}
	}
	return err
}

// write changes one path, and records that if this undo is recorded.
func (u *undoing) write(target, now image, manager string) error {
	r := u.recording
	if r == nil {
		return u.root.put(target, now)
	}
	return r.locked(func() error {
		kind := filecalls.Entry
		if target.sameContent(now) {
			kind = filecalls.Attrs
		}
		if err := r.record(target.path(), kind, manager); err != nil {
			return err
		}
		err := u.root.put(target, now)
		if err != nil {
			return errors.Join(err, r.cancel(target.path()))
		}
		return r.endWith(target)
	})
}
