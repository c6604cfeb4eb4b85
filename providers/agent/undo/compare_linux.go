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

// fileChange is one path before and after a stretch of a run.
type fileChange struct {
	Before image `json:"before"`
	After  image `json:"after"`
	// Foreign marks a change in /etc that no fix made.
	Foreign bool `json:"foreign,omitempty"`
	// interleaved says that someone else changed the path between two segments, and that
	// Before is their version.
	interleaved bool
}

func (c fileChange) path() string { return c.Before.path() }

func (c fileChange) action() wire.Action {
	switch {
	case !c.Before.exists():
		return wire.Added
	case !c.After.exists():
		return wire.Removed
	case c.Before.sameContent(c.After):
		return wire.Attributes
	default:
		return wire.Modified
	}
}

func (c fileChange) change(reason string) wire.Change {
	return wire.Change{Subject: wire.File, Name: c.path(), Action: c.action(), Reason: reason}
}

// compare streams the differences between the segment's before-images and the host.
func (s *segment) compare(yield func(fileChange) error) error {
	seen := map[pathKey]struct{}{}
	visit := func(before image, foreign bool) error {
		key := keyOf(before.path())
		if _, done := seen[key]; done {
			return nil
		}
		seen[key] = struct{}{}
		after, err := current(before)
		if err != nil || before.equal(after) {
			return err
		}
		if before.bare() && !after.regular() {
			return nil // a fix that removed it would have had its content kept
		}
		return yield(fileChange{Before: before, After: after, Foreign: foreign})
	}
	if err := s.touched(func(before image) error { return visit(before, false) }); err != nil {
		return err
	}
	exact := s.exact()
	untouched := func(before image) error { return visit(before, exact && !delegated(before.path())) }
	if err := readLines(s.file(baseFile), untouched); err != nil {
		return err
	}
	return s.Scope.walk(func(path string) error { return untouched(image{Path: rawText(path)}) })
}

// touch is a line of touchedFile.
type touch struct {
	image
	// Again marks the content of a file whose attributes an earlier line holds.
	Again bool `json:"again,omitempty"`
}

// touched streams the before-images that Watch took.
func (s *segment) touched(yield func(image) error) error {
	contents := map[rawText]image{}
	err := readLines(s.file(touchedFile), func(t touch) error {
		if _, known := contents[t.Path]; t.Again && !known {
			contents[t.Path] = t.image
		}
		return nil
	})
	if err != nil {
		return err
	}
	return readLines(s.file(touchedFile), func(t touch) error {
		if content, ok := contents[t.Path]; ok && t.bare() {
			content.attrs = t.attrs
			return yield(content)
		}
		return yield(t.image)
	})
}

// netChanges streams what consecutive segments add up to. The first, where bulk changes
// happen, is never held in memory.
func netChanges(segments []*segment, yield func(fileChange) error) error {
	later := map[string]fileChange{}
	if len(segments) > 1 {
		err := netChanges(segments[1:], func(c fileChange) error {
			later[c.path()] = c
			return nil
		})
		if err != nil {
			return err
		}
	}
	err := segments[0].changes(func(c fileChange) error {
		if next, ok := later[c.path()]; ok {
			delete(later, c.path())
			c = c.then(next)
		}
		if c.Before.equal(c.After) {
			return nil
		}
		return yield(c)
	})
	for _, path := range slices.Sorted(maps.Keys(later)) {
		if err == nil {
			err = yield(later[path])
		}
	}
	return err
}

// then joins two changes of one path.
func (c fileChange) then(next fileChange) fileChange {
	switch {
	case next.Foreign:
		return c
	case c.Foreign || next.interleaved:
		return next
	case c.action() == wire.Attributes && c.After.Type == next.Before.Type:
		next.Before.attrs = revertAttrs(c, next.Before.attrs)
		return next
	case next.action() == wire.Attributes && c.After.Type == next.Before.Type:
		c.After.attrs = next.After.attrs
		return c
	case !c.After.sameContent(next.Before):
		next.interleaved = true
		return next
	default:
		c.After = next.After
		return c
	}
}

// revertAttrs takes c's changes out of now, leaving each attribute that has changed again.
func revertAttrs(c fileChange, now attrs) attrs {
	if now.Perm == c.After.Perm {
		now.Perm = c.Before.Perm
	}
	if now.UID == c.After.UID {
		now.UID = c.Before.UID
	}
	if now.GID == c.After.GID {
		now.GID = c.Before.GID
	}
	if sameXattrs(now, c.After.attrs) {
		now.Xattrs = c.Before.Xattrs
	}
	return now
}
