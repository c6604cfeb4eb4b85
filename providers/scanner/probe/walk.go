package probe

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"syscall"
)

// walk lists each directory once for all the searches that want it. It holds no more than the
// subdirectories still to be listed, so its memory does not grow with the number of files.
type walk struct {
	ctx  context.Context
	host *Host
	// helpers holds a token for each goroutine at work beside the caller's.
	helpers chan struct{}
	running sync.WaitGroup

	mu sync.Mutex
	// waiting holds the starts not yet listed. One that another walks into is taken along.
	waiting map[string]*directory
}

// directory is a directory to be listed, and who wants it.
type directory struct {
	path    string
	stat    Stat
	parent  *directory
	cursors []cursor
}

// within reports whether stat is d or one of the given number of directories above it.
func (d *directory) within(stat Stat, above int) bool {
	for ; d != nil && above >= 0; d, above = d.parent, above-1 {
		if d.stat.Device == stat.Device && d.stat.Inode == stat.Inode {
			return true
		}
	}
	return false
}

// entry is one name in a directory. What the cursors ask about it is found out once.
type entry struct {
	File
	in            *directory
	isDir, isLink bool
	path          string
	followed      bool
	targetStat    Stat
	targetErr     error
}

func (e *entry) fullPath() string {
	if e.path == "" {
		e.path = e.Path()
	}
	return e.path
}

// target describes the entry or, for a link, what it leads to.
func (e *entry) target() (Stat, error) {
	if !e.isLink {
		return e.Lstat()
	}
	if !e.followed {
		e.followed = true
		e.targetStat, e.targetErr = e.host.Stat(e.fullPath())
	}
	return e.targetStat, e.targetErr
}

func newWalk(ctx context.Context, h *Host, helpers int) *walk {
	return &walk{ctx: ctx, host: h, helpers: make(chan struct{}, helpers), waiting: map[string]*directory{}}
}

// start asks that the cursors be shown a directory.
func (w *walk) start(dir string, stat Stat, cursors ...cursor) {
	if len(cursors) == 0 {
		return
	}
	dir = trimSlash(dir)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting[dir] == nil {
		w.waiting[dir] = &directory{path: dir, stat: stat}
	}
	w.waiting[dir].cursors = append(w.waiting[dir].cursors, cursors...)
}

// take removes the start at dir, and returns its cursors.
func (w *walk) take(dir string) []cursor {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := w.waiting[dir]
	if start == nil {
		return nil
	}
	delete(w.waiting, dir)
	return start.cursors
}

// run walks from the topmost starts, then from those that these walks did not come by.
func (w *walk) run() {
	for len(w.waiting) > 0 {
		var topmost []*directory
		for _, dir := range slices.Sorted(maps.Keys(w.waiting)) {
			if !w.waitsAbove(dir) {
				topmost = append(topmost, w.waiting[dir])
			}
		}
		for _, d := range topmost {
			delete(w.waiting, d.path)
		}
		w.descend(topmost, nil)
		w.running.Wait()
	}
}

func (w *walk) waitsAbove(dir string) bool {
	for dir != "/" {
		dir = path.Dir(dir)
		if w.waiting[dir] != nil {
			return true
		}
	}
	return false
}

const listingBuffer = 16 << 10

func (w *walk) descend(dirs []*directory, buffer []byte) {
	for i, d := range dirs {
		if w.ctx.Err() != nil {
			return
		}
		select {
		case w.helpers <- struct{}{}:
			// Half of what is left, so that a helper is worth starting.
			if half := i + (len(dirs)-i+1)/2; half < len(dirs) {
				w.running.Go(func() {
					w.descend(dirs[half:], nil)
					<-w.helpers
				})
				w.descend(dirs[i:half], buffer)
				return
			}
			<-w.helpers
		default:
		}
		if buffer == nil {
			buffer = make([]byte, listingBuffer)
		}
		w.descend(w.list(d, buffer), buffer)
		dirs[i] = nil
	}
}

// list shows each entry of d to its cursors, and returns the subdirectories that they want.
func (w *walk) list(d *directory, buffer []byte) (below []*directory) {
	skip := func(err error) {
		for _, c := range d.cursors {
			c.skip(err)
		}
	}
	fd, err := w.host.open(d.path, syscall.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		skip(err)
		return nil
	}
	defer syscall.Close(fd)
	var e entry
	err = eachEntry(fd, buffer, func(name string, kind uint8) {
		e = entry{
			File: File{Dir: d.path, Name: name, host: w.host, parent: fd, listed: true},
			in:   d, isDir: kind == syscall.DT_DIR, isLink: kind == syscall.DT_LNK,
		}
		if kind == syscall.DT_UNKNOWN {
			stat, err := e.Lstat()
			skip(err)
			e.isDir, e.isLink = stat.IsDir(), stat.IsLink()
		}
		var cursors []cursor
		for i := range d.cursors {
			cursors = d.cursors[i].see(w, &e, cursors)
		}
		if len(cursors) > 0 {
			stat, _ := e.target() // A cursor has seen this succeed.
			cursors = append(cursors, w.take(e.fullPath())...)
			below = append(below, &directory{path: e.fullPath(), stat: stat, parent: d, cursors: cursors})
		}
	})
	if err != nil {
		skip(&fs.PathError{Op: "list", Path: d.path, Err: err})
	}
	return below
}
