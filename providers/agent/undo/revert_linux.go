package undo

import (
	"path/filepath"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/merge"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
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

func (f *fileUndo) look(r root) {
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
	if f.target.sameContent(f.now) && len(changes) > 0 && !mayRegainPrivileges(f.target.attrs, f.now, last(changes).After) {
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
	case u.leaveData(f, c, note):
	case is.sameContent(c.After) && len(u.accounts.kept(f.path)) == 0 && len(u.indexKeeps(f.path)) == 0:
		next = c.Before
	case is.sameContent(c.Before):
	case class&(platform.Cache|platform.Temporary) != 0 && !isRecords(f.path), c.fix.FollowUp != "":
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

// merge takes a change out of a file that has been changed again.
func (u *undoing) merge(f *fileUndo, c fileChange, note func(verdict, string)) image {
	is, class := f.target, platform.Classify(f.path)
	added := !c.Before.exists()
	now, nowIsText := u.root.text(is)
	before, beforeIsText := u.root.text(c.Before)
	after, afterIsText := now, nowIsText
	if !is.sameContent(c.After) {
		after, afterIsText = u.keptText(c.After)
	}
	records, hasRecords := recordsOf(f.path)
	packaged := u.byPackage(c) && !hasRecords
	mergeable := nowIsText && beforeIsText && afterIsText && c.After.exists() && class&platform.Log == 0 && !(packaged && added)
	switch {
	case mergeable:
	case added && (packaged || !nowIsText || class&platform.Log != 0) && class&platform.Software == 0 && !inBookkeeping(f.path):
		note(theirs, changedSince)
		return is
	default:
		note(conflicts, changedSince)
		return is
	}
	var result merge.Result
	if change := (merge.Change{Before: before, After: after}); hasRecords {
		result = u.undoRecords(f, c, records, change, now, note)
	} else {
		result = merge.Lines(change, now)
	}
	switch {
	case result.Conflict && class&platform.Cache != 0:
		note(outdated, "")
	case result.Conflict:
		note(conflicts, changedSince)
	}
	f.needed = append(f.needed, result.Needed...)
	switch result.Text {
	case before:
		return c.Before
	case now:
		return is
	default:
		return is.withText(result.Text)
	}
}

// keptText is the text of a recorded image. Unlike root.text, it never looks on the host.
func (u *undoing) keptText(im image) (string, bool) {
	if im.runDir == "" {
		return "", false
	}
	return u.root.text(im)
}

func (u *undoing) undoRecords(f *fileUndo, c fileChange, records merge.Records, change merge.Change, now string, note func(verdict, string)) merge.Result {
	kept := u.accounts.kept(f.path)
	keys := u.indexKeeps(f.path)
	for name, why := range kept {
		keys[name] = true
		if records.Undo(change, change.After, map[string]bool{name: true}).Text == records.Undo(change, change.After, map[string]bool{"": true}).Text {
			continue // this change is not about that account
		}
		// A package can go and leave its account, as it does when its manager removes it.
		if u.byPackage(c) {
			note(theirs, why)
		} else {
			note(remains, why)
		}
	}
	return records.Undo(change, now, keys)
}

func recordsOf(path string) (merge.Records, bool) {
	if records, ok := accountRecords(path); ok {
		return records, true
	}
	for _, manager := range managers.All("/") {
		if database, ok := manager.(packages.TextDatabase); ok {
			if records, ok := database.Format(path); ok {
				return records, true
			}
		}
	}
	return merge.Records{}, false
}

func isRecords(path string) bool {
	_, ok := recordsOf(path)
	return ok
}

// dataDir is the directory whose files an application keeps in step with one another.
func dataDir(path string) string {
	if rest, ok := strings.CutPrefix(path, "/var/lib/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return "/var/lib/" + name
	}
	return filepath.Dir(path)
}

// findBusyDirs finds the directories in which an application has gone on working. To rewind some of a database's
// files, and not others, would destroy it.
func (u *undoing) findBusyDirs() {
	u.busyDirs = map[string]bool{}
	for path, f := range u.files {
		c := last(f.changes)
		if !isData(path) || !f.now.regular() || f.now.sameContent(f.changes[0].Before) && !c.Busy {
			continue
		}
		if slices.ContainsFunc(f.changes, func(c fileChange) bool { return c.Busy }) || !f.now.sameContent(c.After) || u.inUse(f) {
			_, isText := u.root.text(f.now)
			u.busyDirs[dataDir(path)] = u.busyDirs[dataDir(path)] || !isText
		}
	}
}

// inUse reports whether a process has the file open for writing. Until the units that a fix started have been
// stopped, a file that the same fix made does not count.
func (u *undoing) inUse(f *fileUndo) bool {
	first := f.changes[0]
	if !u.live.stopped && !first.Before.exists() && first.fix.startedUnits() {
		return false
	}
	return u.root.writers(f.path) == inUse
}

// leaveData reports whether the content must stay as it is, because an application is working with it.
func (u *undoing) leaveData(f *fileUndo, c fileChange, note func(verdict, string)) bool {
	const working = "an application's live data, which is never rewound"
	data := isData(f.path)
	if f.target.sameContent(c.Before) && !c.Busy || !data && c.Before.exists() {
		return false
	}
	open := f.now.regular() && u.inUse(f)
	if !open && !c.Busy && !(data && u.busyDirs[dataDir(f.path)]) {
		return false
	}
	_, isText := u.root.text(f.now)
	switch {
	case !c.Before.exists() && open:
		note(theirs, "a process has it open for writing")
	case !c.Before.exists() || !c.After.exists() || !isText || c.Busy && u.onlyGrew(c):
		note(theirs, working)
	case c.Busy:
		note(remains, working)
	case open:
		note(conflicts, "a process has it open for writing")
	default:
		return false // settings that lie among the data
	}
	return true
}

// onlyGrew is true of a file that is kept like a log, to which a fix may have done no more than touch it.
func (u *undoing) onlyGrew(c fileChange) bool {
	before, _ := u.keptText(c.Before) // a file that is too large for a copy is taken to have grown
	after, _ := u.keptText(c.After)
	return strings.HasPrefix(after, before)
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
