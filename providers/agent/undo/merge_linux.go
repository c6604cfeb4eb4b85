package undo

import (
	"remedy/planner/platform"
	"remedy/providers/system/merge"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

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
	mergeable := nowIsText && beforeIsText && afterIsText && c.After.exists() && class&platform.Log == 0 && (!packaged || !added)
	switch {
	case mergeable:
	case added && (packaged || !nowIsText || class&platform.Log != 0) && class&platform.Software == 0 && !inBookkeeping(f.path):
		note(theirs, changedSince)
		return is
	case class&platform.Cache != 0:
		note(outdated, "")
		return is
	default:
		note(conflicts, changedSince)
		return is
	}
	var result merge.Result
	switch change := (merge.Change{Before: before, After: after}); {
	case hasRecords:
		result = records.Undo(change, now, u.keptRecords(c, records, change, note))
	case merge.IsGRUBEnvironment(now):
		result = merge.GRUBEnvironment(change, now)
	default:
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

// keptRecords names the records of a file that stay as they are, and tells of the accounts among them that c changed.
func (u *undoing) keptRecords(c fileChange, records merge.Records, change merge.Change, note func(verdict, string)) map[string]bool {
	keys := u.indexKeeps(c.path())
	without := func(key string) string { return records.Undo(change, change.After, map[string]bool{key: true}).Text }
	for name, why := range u.accounts.kept(c.path()) {
		keys[name] = true
		if without(name) == without("") {
			continue
		}
		// A package can go and leave its account, as it does when its manager removes it.
		if u.byPackage(c) {
			note(theirs, why)
		} else {
			note(remains, why)
		}
	}
	return keys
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
