package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"remedy/planner/platform"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// syncEvery bounds what a power cut can lose of the entries that are not synced one by one.
const syncEvery = 200 * time.Millisecond

// entry is a line of a fix's log. It is a note, or an image of a path.
type entry struct {
	Note json.RawMessage `json:"note,omitempty"`
	image
	// Round counts the times that the fix had been done with the path before.
	Round int `json:"round,omitempty"`
	// Again marks the content of a file whose attributes an earlier entry holds.
	Again bool `json:"again,omitempty"`
	// Ended marks the image from after the write. Without one, that is taken when the fix ends.
	Ended bool `json:"ended,omitempty"`
	// Cancelled says that the write was not made after all.
	Cancelled bool `json:"cancelled,omitempty"`
	// Indirect says that the fix has not touched the path, but may have it changed out of sight.
	Indirect bool   `json:"indirect,omitempty"`
	Manager  string `json:"manager,omitempty"`
	Busy     bool   `json:"busy,omitempty"`
}

// pathState is where the recording of one path stands.
type pathState struct {
	round    int
	open     bool // it has a before-image, and no image from after yet
	whole    bool // that before-image needs nothing more, such as content
	indirect bool
	manager  string
}

// Recording is the record of one fix, while it runs.
type Recording struct {
	store      *Store
	root       root
	checkpoint *checkpoint
	stem       string
	runStart   time.Time

	mu      sync.Mutex
	pack    *pack
	log     *os.File
	synced  bool // the log's name is on disk
	syncing *time.Timer
	paths   map[pathKey]pathState
	shared  map[string]image // the first image of each file that has several names
	notes   notes
	callers map[caller]string
	pending map[string]filecalls.Caller
	looking *time.Timer
}

// Record starts the record of a fix in the run's last checkpoint, whose name it returns too. The caller must End it.
func (s *Store) Record(run journal.RunID, origin Origin) (r *Recording, checkpointName string, err error) {
	all, err := s.checkpoints(run)
	if err != nil {
		return nil, "", err
	}
	if len(all) == 0 {
		return nil, "", fmt.Errorf("%w: no fix runs before the first", wire.ErrNoCheckpoint)
	}
	c := last(all)
	stems, err := c.stems()
	if err := errors.Join(err, s.openPack(c)); err != nil {
		return nil, "", err
	}
	r = &Recording{
		store: s, root: s.root, checkpoint: c, stem: c.file(fmt.Sprintf("%06d", len(stems)+1)), pack: s.pack, runStart: all[0].taken,
		paths: map[pathKey]pathState{}, shared: map[string]image{}, callers: map[caller]string{}, pending: map[string]filecalls.Caller{},
	}
	r.log, err = os.OpenFile(r.stem+logSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, "", err
	}
	if err := r.note(notes{Origin: origin}); err != nil {
		return nil, "", errors.Join(err, r.log.Close())
	}
	return r, c.Name, nil
}

func (s *Store) openPack(c *checkpoint) error {
	if s.pack != nil && s.pack.file.Name() == packPath(c.runDir()) {
		return nil
	}
	s.Close()
	pack, err := openPack(c.runDir())
	if err == nil {
		s.pack = pack
	}
	return err
}

// End works out what the fix has changed. From then on, any other change is known to be someone else's.
func (r *Recording) End(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endFinishedWrites(filecalls.Call{})
	clear(r.pending)
	err := errors.Join(r.store.seal(ctx, r.checkpoint, r.stem), r.pack.sync())
	if err != nil {
		err = errors.Join(err, r.sync()) // the log serves until the changes can be written
	}
	return errors.Join(err, r.log.Close())
}

// record returns once path can be brought back from a call of that kind. If it fails, the call must not be made.
func (r *Recording) record(path string, kind filecalls.Kind, manager string) error {
	if ignored(path) {
		return nil
	}
	if err := r.endOthersRound(path, manager); err != nil {
		return err
	}
	key := keyOf(path)
	state := r.paths[key]
	content := kind == filecalls.Entry || kind == filecalls.Write && (!platform.Is(path, platform.Log) || r.isNewLog(path))
	if state.open && (state.whole || !content) {
		return nil
	}
	e := entry{Round: state.round, Again: state.open, Manager: manager}
	im, err := r.root.inspect(path, func(im *image, pinned string) error {
		e.Busy = kind == filecalls.Write && isLargeDatabase(*im, pinned)
		if !content || e.Busy {
			return nil
		}
		return r.pack.keep(im, pinned)
	})
	if err != nil {
		return err
	}
	e.image = r.original(im)
	// Only bulk changes of attributes, and scratch files, are too many to sync one by one.
	class := platform.Classify(path)
	urgent := im.exists() && content || !im.exists() && class&platform.Temporary == 0 || class&(platform.Config|platform.DecidesBoot) != 0
	if err := r.append(e, urgent); err != nil {
		return err
	}
	r.paths[key] = pathState{round: state.round, open: true, whole: !e.attrsOnly(), manager: manager}
	return nil
}

// isNewLog reports whether a log was made during the run. What fixes add to such a one is recorded, so that it can
// go as a whole if they alone have written to it.
func (r *Recording) isNewLog(path string) bool {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, r.root.join(path), unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_SIZE, &st)
	born := time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	return err == nil && st.Mask&unix.STATX_BTIME != 0 && st.Size <= maxText && !born.Before(r.runStart)
}

// endOthersRound keeps apart what a daemon, a package manager and the fix itself do to one path.
func (r *Recording) endOthersRound(path, manager string) error {
	key := keyOf(path)
	state, seen := r.paths[key]
	if !seen && r.notes.covers(path) {
		// It was not there when its directory was copied, but a daemon may have made it since.
		if err := r.append(entry{image: image{Path: rawText(path)}, Indirect: true}, false); err != nil {
			return err
		}
		state = pathState{open: true, whole: true, indirect: true}
		r.paths[key] = state
	}
	if state.open && (state.indirect || state.manager != manager) {
		return r.end(path, path)
	}
	return nil
}

// original corrects the image of a file that the fix has already changed under another name.
func (r *Recording) original(im image) image {
	if im.Shared == "" {
		return im
	}
	first, known := r.shared[im.Shared]
	switch {
	case !known || !r.paths[keyOf(first.path())].open:
	case first.attrsOnly():
		im.attrs = first.attrs
	default:
		first.Path = im.Path
		im = first
	}
	r.shared[im.Shared] = im
	return im
}

// recordMove covers a rename: all that is below from, under both its names.
func (r *Recording) recordMove(from, to, manager string) error {
	return r.root.walk(from, func(path string) error {
		if err := r.record(path, filecalls.Entry, manager); err != nil {
			return err
		}
		return r.record(to+strings.TrimPrefix(path, from), filecalls.Entry, manager)
	})
}

// copyScope takes the before-images of paths that the fix may change out of sight.
func (r *Recording) copyScope(s scope) error {
	err := s.walk(r.root, func(path string) error {
		key := keyOf(path)
		state, seen := r.paths[key]
		if state.open || !seen && r.notes.covers(path) {
			return nil
		}
		im, err := r.root.inspect(path, r.pack.keep)
		if err != nil {
			return err
		}
		r.paths[key] = pathState{round: state.round, open: true, whole: true, indirect: true}
		return appendLine(r.log, entry{image: im, Round: state.round, Indirect: true})
	})
	if err != nil {
		return err
	}
	return errors.Join(r.note(notes{Copied: &s}), r.sync())
}

func (r *Recording) append(e entry, urgent bool) error {
	if err := r.pack.sync(); err != nil {
		return err
	}
	if err := appendLine(r.log, e); err != nil {
		return err
	}
	if urgent {
		return r.sync()
	}
	if r.syncing == nil {
		r.syncing = time.AfterFunc(syncEvery, func() {
			r.mu.Lock()
			r.syncing = nil
			r.mu.Unlock()
			_ = r.log.Sync() // the fix may have ended
		})
	}
	return nil
}

func (r *Recording) sync() error {
	err := r.log.Sync()
	if err == nil && !r.synced {
		err = journal.SyncDir(filepath.Dir(r.stem))
		r.synced = err == nil
	}
	return err
}
