package undo

import (
	"crypto/sha256"
	"maps"
	"slices"

	"remedy/providers/agent/wire"
)

// pathKey stands for a path in sets that may hold millions.
type pathKey [16]byte

func keyOf(path string) pathKey {
	sum := sha256.Sum256([]byte(path))
	return pathKey(sum[:16])
}

// fileChange is one path before and after a fix wrote to it.
type fileChange struct {
	Before image `json:"before"`
	After  image `json:"after"`
	// Manager names the package manager that made the change, or whose package script did.
	Manager string `json:"manager,omitempty"`
	// Busy says that an application was writing to the file too, so the difference in content is not the fix's alone.
	Busy bool `json:"busy,omitempty"`

	fix *fix
}

func (c fileChange) path() string { return c.Before.path() }

func (c fileChange) action() wire.Action {
	switch {
	case !c.Before.exists():
		return wire.Added
	case !c.After.exists():
		return wire.Removed
	case c.Before.sameContent(c.After) && !c.Busy:
		return wire.Attributes
	default:
		return wire.Modified
	}
}

func (c fileChange) change(reason string) wire.Change {
	return wire.Change{Subject: wire.File, Name: c.path(), Action: c.action(), Reason: reason}
}

// joined makes one change of each series in which nobody else came between, and drops those that add up to nothing.
func joined(changes []fileChange) (net []fileChange) {
	for _, next := range changes {
		if len(net) == 0 || !last(net).After.equal(next.Before) || next.Busy || last(net).Busy {
			net = append(net, next)
			continue
		}
		both := last(net)
		switch {
		case next.action() == wire.Attributes:
			both.After.attrs, both.After.Ctime = next.After.attrs, next.After.Ctime
		case both.action() == wire.Attributes:
			next.Before.attrs = both.Before.attrs
			both = next
		default:
			both.After = next.After
		}
		net = net[:len(net)-1]
		if !both.Before.equal(both.After) {
			net = append(net, both)
		}
	}
	return net
}

// revertAttrs takes c's changes out of now. whole is false if one of them has been changed again, and so stays.
func revertAttrs(c fileChange, now attrs) (reverted attrs, whole bool) {
	whole = true
	revert := func(before, after uint32, value *uint32) {
		if *value == after {
			*value = before
		}
		whole = whole && (*value == before || before == after)
	}
	revert(c.Before.Perm, c.After.Perm, &now.Perm)
	revert(c.Before.UID, c.After.UID, &now.UID)
	revert(c.Before.GID, c.After.GID, &now.GID)
	if sameXattrs(c.Before.attrs, c.After.attrs) {
		return now, whole
	}
	xattrs := map[string][]byte{}
	maps.Copy(xattrs, now.Xattrs)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.Before.Xattrs)), slices.Collect(maps.Keys(c.After.Xattrs))) {
		before, had := c.Before.Xattrs[name]
		switch value := string(now.Xattrs[name]); {
		case value != string(c.After.Xattrs[name]):
			whole = whole && (value == string(before) || string(before) == string(c.After.Xattrs[name]))
		case had:
			xattrs[name] = before
		default:
			delete(xattrs, name)
		}
	}
	now.Xattrs = xattrs
	return now, whole
}
