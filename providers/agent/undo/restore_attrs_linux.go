package undo

import (
	"cmp"
	"slices"

	"remedy/providers/agent/wire"
)

// restoreAttrs undoes the changes of mode, owner and xattrs alone. There may be millions, so they are streamed.
// It also meets the changes on a file system that is not mounted, and lists them as not undone.
func (u *undoing) restoreAttrs() {
	a := attrsUndo{undoing: u, last: map[pathKey]*attrs{}, stay: map[string]outcome{}, shared: map[string]bool{}}
	for _, p := range slices.Backward(u.parts) {
		// One fix has several changes of a path only if others came between. The last is then taken out first.
		var again []fileChange
		seen := map[pathKey]bool{}
		err := p.changes(func(c fileChange) error {
			switch key := keyOf(c.path()); {
			case u.files[c.path()] != nil || u.skips(c):
			case seen[key]:
				again = append(again, c)
			default:
				seen[key] = true
				a.revert(c)
			}
			return nil
		})
		for _, c := range slices.Backward(again) {
			a.revert(c)
		}
		if err != nil {
			u.fail(wire.Change{Subject: wire.File, Name: p.stem, Action: wire.Attributes}, err, p.fix)
		}
	}
	for _, path := range sortedKeys(a.stay) {
		u.tell(a.stay[path])
	}
}

type attrsUndo struct {
	*undoing
	last   map[pathKey]*attrs // the paths that have been changed; in a dry run, with what they would have now
	stay   map[string]outcome
	shared map[string]bool // the files with several names that have been changed
}

func (a *attrsUndo) revert(c fileChange) {
	key := keyOf(c.path())
	now, err := a.root.inspect(c.path(), nil)
	if err := cmp.Or(a.unmounted.hides(c.path()), err); err != nil {
		a.fail(c.change(""), err, c.fix)
		return
	}
	wouldHave, changed := a.last[key]
	if wouldHave != nil {
		now.attrs = *wouldHave
	}
	if now.Type != c.After.Type {
		a.stay[c.path()] = outcome{c, theirs, "removed or replaced since"}
		return
	}
	target := now
	var whole bool
	target.attrs, whole = revertAttrs(c, now.attrs)
	switch {
	case !whole:
		a.stay[c.path()] = outcome{c, remains, changedSince}
	case now.attrs.equal(c.Before.attrs):
		delete(a.stay, c.path()) // an undo that was cut short has been here
	}
	if target.equal(now) && (!a.shared[now.Shared] || changed) {
		return
	}
	if !changed && !mayRegainPrivileges(target.attrs, now, c.After) {
		a.stay[c.path()] = outcome{c, remains, notPrivileged}
		return
	}
	a.last[key] = nil
	if a.DryRun {
		a.last[key] = &target.attrs
	} else if err := a.write(target, now, c.Manager); err != nil {
		a.fail(c.change(""), err, c.fix)
		return
	}
	if now.Shared != "" {
		a.shared[now.Shared] = true
	}
	if !changed {
		a.undid(c.change(""), c.fix)
	}
}
