package sandbox

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"remedy/config/base/subtree"

	"golang.org/x/sys/unix"
)

// largeSize is the size past which a file is read only if its size or time has changed.
const largeSize = 16 << 20

// tracker tells what changed between two calls. The watches name the candidates; each is then
// compared, as the sandbox sees it, with what it last was.
type tracker struct {
	layers []*trackedLayer
	// known holds, by directory and name, the latest entry of each path that has changed. Any other
	// path is as on the host.
	known map[string]map[string]*Entry
	spool *spool
}

type trackedLayer struct {
	layer
	watch watch
	host  view
}

func newTracker(layers []layer, spool *os.File) *tracker {
	t := &tracker{known: map[string]map[string]*Entry{}, spool: newSpool(spool)}
	for _, l := range layers {
		t.layers = append(t.layers, &trackedLayer{layer: l, watch: watch{dir: l.upper, hints: l.hints}, host: newView(fdPath(l.lower))})
	}
	return t
}

// prime takes what the layers hold now for unchanged, but remembers the recorders among it.
func (t *tracker) prime() error {
	for _, l := range t.layers {
		if err := l.watch.scan(func(string, bool) {}); err != nil {
			return err
		}
	}
	for _, name := range toolFiles() {
		e, err := statEntry(name)
		if err != nil {
			return err
		}
		if err := t.spool.keep(e, name); err != nil {
			return err
		}
		t.remember(name, e)
	}
	return nil
}

func (t *tracker) remember(name string, e *Entry) {
	dir := path.Dir(name)
	if t.known[dir] == nil {
		t.known[dir] = map[string]*Entry{}
	}
	t.known[dir][path.Base(name)] = e
}

func (t *tracker) changes() ([]Change, error) {
	var all []Change
	for _, l := range t.layers {
		c := &comparison{tracker: t, layer: l, now: newView(l.mountpoint), done: map[string]bool{}}
		touched := map[string]bool{}
		if err := l.watch.scan(func(rel string, fresh bool) { touched[rel] = touched[rel] || fresh && l.hidesHost(rel) }); err != nil {
			return nil, err
		}
		for rel, deep := range touched {
			if err := c.compare(rel, deep); errors.Is(err, unix.ENOSPC) {
				return nil, ErrFull
			} else if err != nil {
				return nil, err
			}
		}
		all = append(all, c.found...)
	}
	slices.SortFunc(all, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return all, nil
}

// hidesHost reports whether an upper directory replaces the host's, or is one of the host's renamed.
// Either way, entries changed that the upper layer does not name.
func (l *trackedLayer) hidesHost(rel string) bool {
	return slices.ContainsFunc([]string{"trusted.overlay.opaque", "trusted.overlay.redirect"}, func(key string) bool {
		_, err := unix.Lgetxattr(fdPath(l.upper)+rel, key, nil)
		return err == nil
	})
}

// comparison is one look at one layer. Its paths are relative to the layer, with a leading slash.
type comparison struct {
	*tracker
	layer *trackedLayer
	now   view
	// done holds the paths that were compared, and whether all below them was too.
	done  map[string]bool
	found []Change
}

func (c *comparison) compare(rel string, deep bool) error {
	name := path.Join(c.layer.mountpoint, rel)
	wasDeep, seen := c.done[rel]
	if !seen {
		change, err := c.examine(name, rel)
		if err != nil {
			return err
		}
		if !change.Before.same(change.After) {
			change.Private = c.layer.host.private(rel)
			c.found = append(c.found, change)
			c.remember(name, change.After)
		}
		deep = deep || change.Before.isDir() && !change.After.isDir()
	}
	c.done[rel] = wasDeep || deep
	if wasDeep || !deep {
		return nil
	}
	names := slices.Concat(c.layer.host.names(rel), c.now.names(rel))
	for child := range c.known[name] {
		names = append(names, child)
	}
	for _, child := range names {
		if err := c.compare(rel+"/"+child, true); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) examine(name, rel string) (change Change, err error) {
	change.Path = name
	var known bool
	change.Before, known = c.known[path.Dir(name)][path.Base(name)]
	if !known {
		change.Before, err = c.layer.host.entry(rel, c.spool)
		if err != nil {
			return change, err
		}
	}
	change.After, err = c.now.stat(rel)
	if err != nil || change.After == nil {
		return change, err
	}
	switch after := change.After; {
	case !after.Mode.IsRegular():
	case after.Size <= largeSize:
		err = c.spool.keep(after, name)
	case after.SameContent(change.Before):
		after.open = change.Before.open
	case !subtree.Below(name, "/var/cache"): // apt rewrites 100 MB there at each run, and a revert can do without
		err = c.spool.keep(after, name)
	}
	return change, err
}

// view reads a tree without following links on the way: below what has become a link, there is nothing.
type view struct {
	top  string
	dirs map[string]bool
}

func newView(top string) view { return view{top, map[string]bool{"": true, "/": true}} }

func (v view) path(rel string) string {
	if rel == "" {
		return v.top + "/"
	}
	return path.Join(v.top, rel)
}

func (v view) isDir(rel string) bool {
	is, known := v.dirs[rel]
	if !known {
		if v.isDir(path.Dir(rel)) {
			info, err := os.Lstat(v.path(rel))
			is = err == nil && info.IsDir()
		}
		v.dirs[rel] = is
	}
	return is
}

// stat returns nil for a path that is not there.
func (v view) stat(rel string) (*Entry, error) {
	if rel != "" && !v.isDir(path.Dir(rel)) {
		return nil, nil
	}
	e, err := statEntry(v.path(rel))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return e, err
}

// entry is stat with the content, which stays where it is.
func (v view) entry(rel string, s *spool) (*Entry, error) {
	e, err := v.stat(rel)
	if e == nil || !e.Mode.IsRegular() {
		return e, err
	}
	e.open = func() (io.ReadCloser, error) { return os.Open(v.path(rel)) }
	if e.Size > largeSize {
		return e, nil
	}
	return e, s.hash(e, v.path(rel))
}

func (v view) names(rel string) []string {
	if !v.isDir(rel) {
		return nil
	}
	entries, _ := os.ReadDir(v.path(rel))
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

// private reports whether the path, or a directory above it, keeps others out.
func (v view) private(rel string) bool {
	for needed := fs.FileMode(0o004); rel != "" && rel != "/"; rel, needed = path.Dir(rel), 0o001 {
		if info, err := os.Lstat(v.path(rel)); err == nil && info.Mode()&needed == 0 {
			return true
		}
	}
	return false
}
