package undo

import (
	"path/filepath"
	"slices"
	"strings"
)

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
	amongBusy := data && u.busyDirs[dataDir(f.path)]
	if !open && !c.Busy && !amongBusy {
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
