package probe

import (
	"fmt"
	"strings"

	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/pcre"
)

// cursor is a search's place in a directory that is being listed.
type cursor struct {
	*search
	// depth counts the directories entered since the cursor's start, whose device is device.
	depth  int
	device uint64
	// locating is set while paths that match the location entity are sought. If the entity is a
	// pattern, only paths with its literal prefix can match.
	locating bool
	pattern  *pcre.Regexp
	prefix   string
}

func (c *cursor) mayDescend() bool {
	return c.direction == "down" && (c.maxDepth < 0 || c.depth < c.maxDepth)
}

func (c *cursor) mayEnter(dir Stat) bool {
	if c.localOnly {
		local, err := c.host.localDevices()
		c.fail(err)
		return local[dir.Device]
	}
	return !c.sameDevice || dir.Device == c.device
}

// arrive appends the cursors that must list a directory that a locating cursor has come to.
func (c *cursor) arrive(w *walk, dir string, stat Stat, cursors []cursor) []cursor {
	if !c.byFilepath() && c.location.Matches(dir) {
		cursors = c.found(w, dir, stat, cursors)
	}
	return append(cursors, *c)
}

// see shows the cursor an entry of its directory. It appends the cursors that must list that entry.
func (c *cursor) see(w *walk, e *entry, cursors []cursor) []cursor {
	if c.locating {
		return c.locate(w, e, cursors)
	}
	if !e.isDir && !c.filename.Nil {
		switch outcome := c.filename.compare(e.Name); outcome.Result {
		case compare.True:
			c.emit(&e.File)
		case compare.Error:
			c.fail(c.host.Blame(e.Path(), fmt.Errorf("name of %q: %w", e.Path(), outcome.Cause)))
		default:
		}
	}
	if follows := e.isDir || e.isLink && c.intoLinks; !follows || !c.mayDescend() {
		return cursors
	}
	stat, ok := c.directory(e)
	if !ok {
		return cursors
	}
	if c.filename.Nil {
		c.emit(&File{Dir: e.Path(), host: c.host, statted: e.isDir, stat: stat})
	}
	if (e.isLink || c.intoDirs) && c.mayEnter(stat) && c.mayFollow(e, stat) {
		cursors = append(cursors, c.deeper())
	}
	return cursors
}

func (c *cursor) locate(w *walk, e *entry, cursors []cursor) []cursor {
	if !e.isDir && !e.isLink && !c.byFilepath() {
		return cursors
	}
	path := e.fullPath()
	if !strings.HasPrefix(path, c.prefix) {
		return cursors
	}
	if !e.isDir && c.byFilepath() && c.location.Matches(path) {
		if target, err := e.target(); err != nil || !target.IsDir() {
			c.emit(&e.File)
			return cursors
		}
	}
	if !e.isDir && !e.isLink || c.pattern != nil && !c.pattern.CanMatchPrefix(path) {
		return cursors
	}
	if stat, ok := c.directory(e); ok && c.mayEnter(stat) && c.mayFollow(e, stat) {
		next := c.deeper()
		cursors = next.arrive(w, path, stat, cursors)
	}
	return cursors
}

func (c *cursor) deeper() cursor {
	next := *c
	next.depth++
	return next
}

// directory describes the directory that e is or leads to, unless the cursor is already inside it.
func (c *cursor) directory(e *entry) (Stat, bool) {
	stat, err := e.target()
	if err != nil {
		c.skip(err)
		return stat, false
	}
	return stat, stat.IsDir() && !e.in.within(stat, c.depth)
}
