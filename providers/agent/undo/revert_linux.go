package undo

import (
	"slices"

	"remedy/planner/platform"
	"remedy/providers/agent/wire"
)

const changedSince = "changed again since"

// verdict is what comes of a change that cannot simply be taken out.
type verdict int

const (
	// outdated changes are to files that are made from others, and have been made again since.
	outdated verdict = iota + 1
	// theirs are files that someone else has taken over. The rule counts as undone.
	theirs
	// remains are changes that stay, so that the rule is not back. The rest of it is undone all the same.
	remains
	// conflicts are changes that someone has changed again. The whole rule stays, where the mode allows.
	conflicts
)

type outcome struct {
	fileChange
	verdict verdict
	reason  string
}

// fileUndo is a path whose content or existence the fixes changed.
type fileUndo struct {
	path       string
	changes    []fileChange
	now        image
	unreadable error

	target   image
	outcomes []outcome
	needed   []string // the fixes' lines that stay for the sake of others
}

// look takes the image of the path as it is. Where that will have to be merged, it reads the text as well: someone
// may write again before the merge, and a text that no longer fits its image would be taken for a conflict.
func (f *fileUndo) look(r root) {
	for range maxTries {
		f.takeImage(r)
		if !f.now.regular() || f.now.sameContent(last(f.changes).After) && !isAccountFile(f.path) {
			return
		}
		if text, ok := r.text(f.now); ok {
			f.now.seen = &text
			return
		}
		if f.now.stillAt(r.join(f.path)) {
			return
		}
	}
}

func (f *fileUndo) takeImage(r root) {
	known := f.now
	if !known.regular() {
		known = last(f.changes).After
	}
	if known.attrsOnly() && !last(f.changes).Busy {
		known = image{Path: known.Path}
	}
	f.now, f.unreadable = r.current(known)
}

func (f *fileUndo) fixes() (all []*fix) {
	for _, c := range f.changes {
		all = append(all, c.fix)
	}
	return all
}

func (f *fileUndo) change(reason string) wire.Change {
	if f.target.equal(f.now) {
		return fileChange{Before: f.changes[0].Before, After: last(f.changes).After}.change(reason)
	}
	return fileChange{Before: f.target, After: f.now}.change(reason)
}

func (u *undoing) tell(o outcome) {
	if o.verdict != outdated {
		u.keep(o.change(o.reason))
	}
	if o.verdict >= remains {
		u.markStays(o.fix, o.change(o.reason))
	}
}

// workOut decides what the path is to hold. Changes that follow on from one another are taken out as one, which
// gives the earlier bytes exactly. Only if that fails are they taken one by one, to tell whose change is in the way.
func (u *undoing) workOut(f *fileUndo) {
	changes := slices.DeleteFunc(slices.Clone(f.changes), func(c fileChange) bool { return u.skips(c) || u.rests.alreadyMerged(c, f.now) })
	for _, series := range [][]fileChange{joined(changes), changes} {
		f.target, f.outcomes, f.needed = f.now, nil, nil
		for _, c := range slices.Backward(series) {
			u.revert(f, c)
		}
		if len(f.outcomes) == 0 {
			break
		}
	}
	if text, ok := u.root.text(f.target); !f.target.sameContent(f.now) && ok && u.rests.isAllThatIsLeft(f.path, text) {
		f.target = image{Path: f.target.Path}
	}
	// A file that the fixes made, and that stays, has no earlier mode to go back to.
	if len(changes) > 0 && !changes[0].Before.exists() && f.now.regular() && f.target.sameContent(f.now) {
		f.target = f.now
	}
	othersContent := f.target.sameContent(f.now) || f.target.merged != nil
	if othersContent && len(changes) > 0 && !mayRegainPrivileges(f.target.attrs, f.now, last(changes).After) {
		f.target = f.now
		f.outcomes = append(f.outcomes, outcome{last(changes), remains, notPrivileged})
	}
}

// skips reports whether a change is not undone by files at all.
func (u *undoing) skips(c fileChange) bool {
	return u.partOf[c.fix].shared || slices.ContainsFunc(u.packages, func(p *packageUndo) bool { return p.leaves(c) })
}

// revert takes one change out of f.target.
func (u *undoing) revert(f *fileUndo, c fileChange) {
	note := func(v verdict, reason string) { f.outcomes = append(f.outcomes, outcome{c, v, reason}) }
	class, is := platform.Classify(f.path), f.target
	attrs, wholeAttrs := c.Before.attrs, true
	if is.Type == c.After.Type && is.Type == c.Before.Type {
		attrs, wholeAttrs = revertAttrs(c, is.attrs)
	}
	next := is
	switch {
	case class&platform.BootLoader != 0:
		note(remains, bootLoaderStays)
		return
	case u.modules[f.path] != "":
		note(remains, u.modules[f.path])
		return
	case u.inBinaryDatabase(f.path):
		next = c.Before
	case c.action() == wire.Attributes:
	case class&platform.Log != 0 && c.Before.regular() && c.After.Inode == c.Before.Inode: // lines of a log stay
	case u.leaveData(f, c, note):
	case is.sameContent(c.After) && len(u.accounts.kept(f.path)) == 0 && len(u.indexKeeps(f.path)) == 0:
		next = c.Before
	case is.sameContent(c.Before):
	case class&(platform.Cache|platform.Temporary) != 0 && class&platform.MadeAtBoot == 0 && !isRecords(f.path), c.fix.FollowUp != "":
		note(outdated, "")
	case !is.exists():
		note(theirs, "removed since")
	default:
		next = u.merge(f, c, note)
	}
	if next.Type == c.Before.Type && (is.Type == c.After.Type || !next.sameContent(is)) {
		next.attrs = attrs
	}
	if !wholeAttrs && class&platform.Cache == 0 {
		note(remains, "its mode or owner has been "+changedSince)
	}
	f.target = next
}

const notPrivileged = "changed since, so it does not get its privileges back"

// mayRegainPrivileges is false where a setuid bit or a capability would go to a program that someone has rewritten.
// after is the file as the last fix left it.
func mayRegainPrivileges(target attrs, now, after image) bool {
	if !target.privileged() || now.privileged() || !now.regular() || now.Ctime == after.Ctime {
		return true
	}
	// A file's owner can forge its other times, but not that of root.
	return now.UID == 0 && now.Perm&0o022 == 0 && now.Inode == after.Inode && now.Size == after.Size && now.Mtime == after.Mtime
}
