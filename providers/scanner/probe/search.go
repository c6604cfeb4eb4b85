package probe

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
)

// Find calls visit, for one file at a time, with each file that q's filepath, or path and filename,
// select under its behaviors. It returns the first error.
func (h *Host) Find(ctx context.Context, q *Query, visit func(*File) error) error {
	s := newSearch(h, q, visit)
	w := newWalk(ctx, h, 0)
	s.begin(w)
	w.run()
	return errors.Join(ctx.Err(), s.err)
}

// search is what one query wants from a walk.
type search struct {
	host     *Host
	query    *Query
	visit    func(*File) error
	location *Entity // filepath or path
	filename *Entity

	direction             string
	maxDepth              int
	intoDirs, intoLinks   bool
	localOnly, sameDevice bool

	followed sync.Map // of linkTarget

	mu  sync.Mutex
	err error
}

func newSearch(h *Host, q *Query, visit func(*File) error) *search {
	recurse, fileSystem := q.Behavior("recurse", "symlinks and directories"), q.Behavior("recurse_file_system", "all")
	s := &search{
		host: h, query: q, visit: visit, location: q.Entity("filepath"), filename: q.Entity("filename"),
		direction: q.Behavior("recurse_direction", "none"),
		maxDepth:  int(compare.LeadingInt(q.Behavior("max_depth", "-1"))),
		intoDirs:  strings.Contains(recurse, "directories"), intoLinks: strings.Contains(recurse, "symlinks"),
		localOnly: fileSystem == "local", sameDevice: fileSystem == "defined",
	}
	if s.location.Nil {
		s.location = q.Entity("path")
	}
	return s
}

func (s *search) byFilepath() bool { return s.location.Name == "filepath" }

func (s *search) fail(err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The least, not the first, so that the report does not depend on the order of a parallel walk.
	if s.err == nil || err.Error() < s.err.Error() {
		s.err = err
	}
}

// skip notes that a path could not be looked at.
func (s *search) skip(err error) {
	if at, ok := errors.AsType[*fs.PathError](err); ok {
		err = s.host.Blame(at.Path, s.host.unlessAbsent(err))
	}
	s.fail(s.host.unlessAbsent(err))
}

// unlessAbsent drops an error that only says that there is nothing to see. What even root is
// refused, such as another user's FUSE mount, counts as absent, as it does for OpenSCAP.
func (h *Host) unlessAbsent(err error) error {
	if Missing(err) || h.privileged && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (s *search) emit(f *File) {
	if err := s.visit(f); err != nil {
		s.fail(s.host.Blame(f.Path(), err))
	}
}

// begin reports what needs no walk, and tells w where to start for the rest.
func (s *search) begin(w *walk) {
	for _, value := range s.location.Values {
		switch s.location.Operation {
		case oval.Equals:
			if s.location.Matches(value) {
				s.beginAt(w, value, cursor{search: s})
			}
		case oval.PatternMatch:
			re, err := s.query.Compiler.Pattern(value, 0)
			if err != nil {
				s.fail(err)
			} else if prefix := re.LiteralPrefix(); strings.HasPrefix(prefix, "/") || re.CanMatchPrefix("/") {
				s.beginAt(w, patternStart(value, prefix), cursor{search: s, locating: true, pattern: re, prefix: prefix})
			}
		default:
			s.beginAt(w, "/", cursor{search: s, locating: true})
		}
	}
}

// patternStart is where the paths that match a pattern are sought. As in OpenSCAP, a pattern with
// nothing but literal text starts at that very path, and so misses "/etc/issue.net" for "^/etc/issue".
func patternStart(pattern, prefix string) string {
	if prefix != "" && strings.ReplaceAll(strings.TrimPrefix(pattern, "^"), `\`, "") == prefix {
		return prefix
	}
	if i := strings.LastIndexByte(prefix, '/'); i > 0 {
		return prefix[:i]
	}
	return "/"
}

func (s *search) beginAt(w *walk, start string, c cursor) {
	if !strings.HasPrefix(start, "/") {
		return
	}
	stat, err := s.host.Stat(start)
	if Missing(err) && s.byFilepath() {
		stat, err = s.host.Lstat(start) // A dangling link is a file.
	}
	c.device = stat.Device
	switch {
	case err != nil:
		s.skip(err)
	case !stat.IsDir():
		if s.byFilepath() && (!c.locating || s.location.Matches(start)) {
			dir, name := path.Split(start)
			s.emit(&File{Dir: trimSlash(dir), Name: name, host: s.host})
		}
	case !c.mayEnter(stat):
	case c.locating:
		w.start(start, stat, c.arrive(w, start, stat, nil)...)
	case !s.byFilepath():
		w.start(start, stat, s.found(w, start, stat, nil)...)
	}
}

func trimSlash(dir string) string {
	if len(dir) > 1 {
		return strings.TrimSuffix(dir, "/")
	}
	return dir
}

// found handles a directory that the path entity selects. It appends the cursor that must list it, if any.
func (s *search) found(w *walk, dir string, stat Stat, cursors []cursor) []cursor {
	c := cursor{search: s, device: stat.Device}
	if s.direction == "up" {
		s.climb(w, dir, c)
	}
	if !s.filename.Nil {
		return append(cursors, c)
	}
	s.emit(&File{Dir: dir, host: s.host})
	if c.mayDescend() {
		return append(cursors, c)
	}
	return cursors
}

// climb handles the directories above dir.
func (s *search) climb(w *walk, dir string, c cursor) {
	dir = path.Clean(dir)
	for depth := 1; dir != "/" && (s.maxDepth < 0 || depth <= s.maxDepth); depth++ {
		dir = path.Dir(dir)
		stat, err := s.host.Stat(dir)
		switch {
		case err != nil || !c.mayEnter(stat):
			s.skip(err)
			return
		case s.filename.Nil:
			s.emit(&File{Dir: dir, host: s.host})
		default:
			w.start(dir, stat, c)
		}
	}
}
