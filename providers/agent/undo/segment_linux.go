package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"remedy/providers/agent/ports"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// The files of a segment.
const (
	beforeFile  = "before.json" // written last by a checkpoint: without it there is no segment
	baseFile    = "base"        // images of the scope at the checkpoint
	touchedFile = "touched"     // images of other paths, each from just before a fix changed it
	workedFile  = "worked"      // exists once a fix has run
	blindFile   = "blind"       // exists if Watch could not follow some fix
	changesFile = "changes"     // what differed at the seal
	afterFile   = "after.json"  // written last by the seal
)

const segmentFormat = 1

// segment is the stretch of a run from one checkpoint to the next. Sealing it fixes what the
// run changed, so that whatever changes later is known to be someone else's work.
type segment struct {
	dir      string
	Format   int               `json:"format"`
	Name     string            `json:"name"`
	Watched  bool              `json:"watched"`
	Scope    scope             `json:"scope"`
	Before   system            `json:"before"`
	Invalid  map[string]string `json:"invalid,omitempty"` // what validators said already, by daemon
	Services []ports.Listener  `json:"services,omitempty"`
}

const runsDir = journal.HostDir + "/undo"

func runDir(run journal.RunID) string { return filepath.Join(runsDir, string(run)) }

func (s *segment) file(name string) string { return filepath.Join(s.dir, name) }
func (s *segment) runDir() string          { return filepath.Dir(s.dir) }
func (s *segment) sealed() bool            { return exists(s.file(afterFile)) }

// exact reports whether every write of every fix was seen.
func (s *segment) exact() bool { return s.Watched && !exists(s.file(blindFile)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// loadSegments returns a run's segments in order.
func loadSegments(run journal.RunID) ([]*segment, error) {
	if err := run.Check(); err != nil {
		return nil, err
	}
	found, err := filepath.Glob(filepath.Join(runDir(run), "*", beforeFile))
	var segments []*segment
	for _, path := range found {
		seg, err := journal.Load[*segment](path)
		if err != nil {
			return nil, err
		}
		if seg == nil || seg.Format != segmentFormat {
			return nil, fmt.Errorf("%s was written by another version of remedy", path)
		}
		seg.dir = filepath.Dir(path)
		segments = append(segments, seg)
	}
	return segments, err
}

// segmentsFrom returns the segments from a checkpoint to the end of its run.
func segmentsFrom(point wire.Checkpoint) ([]*segment, error) {
	segments, err := loadSegments(point.Run)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(segments, func(s *segment) bool { return s.Name == point.Name })
	if i < 0 {
		return nil, fmt.Errorf("%w: %q of run %s", wire.ErrNoCheckpoint, point.Name, point.Run)
	}
	return segments[i:], nil
}

func last(segments []*segment) *segment { return segments[len(segments)-1] }

// takeCheckpoint starts a new segment of the run.
func takeCheckpoint(ctx context.Context, point wire.Checkpoint, watched bool, scope scope) error {
	earlier, err := loadSegments(point.Run)
	if err != nil {
		return err
	}
	number := 0
	if len(earlier) > 0 {
		number, _ = strconv.Atoi(filepath.Base(last(earlier).dir))
	}
	seg := &segment{Format: segmentFormat, Name: point.Name, Watched: watched, Scope: scope}
	seg.dir = filepath.Join(runDir(point.Run), fmt.Sprintf("%06d", number+1))
	if err := errors.Join(os.RemoveAll(seg.dir), os.MkdirAll(seg.dir, 0o700)); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return seg.copyScope(earlier) })
	group.Go(func() (err error) { seg.Before, err = readSystem(ctx); return err })
	group.Go(func() error { seg.Services = servicesToKeep(earlier); return nil })
	group.Go(func() error { seg.Invalid = alreadyInvalid(ctx); return nil })
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return errors.Join(err, os.RemoveAll(seg.dir))
	}
	return errors.Join(journal.SyncDir(runsDir), journal.SyncDir(seg.runDir()), journal.Save(seg.file(beforeFile), seg))
}

func (s *segment) copyScope(earlier []*segment) error {
	pack, err := openPack(s.runDir(), earlier)
	if err != nil {
		return err
	}
	defer pack.file.Close()
	if err := os.WriteFile(s.file(touchedFile), nil, 0o600); err != nil {
		return err
	}
	return writeLines(s.file(baseFile), func(yield func(image) error) error {
		err := s.Scope.walk(func(path string) error {
			im, err := inspect(path, pack.keep)
			if err != nil {
				return err
			}
			return yield(im)
		})
		return errors.Join(err, pack.sync())
	})
}

// seal records the segment's changes, unless that has been done.
func (s *segment) seal(ctx context.Context) error {
	if s.sealed() {
		return nil
	}
	// However long ago its controller died, a segment in which no fix ran has changed nothing.
	if !exists(s.file(workedFile)) {
		return s.void()
	}
	var after system
	var group errgroup.Group
	group.Go(s.saveChanges)
	group.Go(func() (err error) { after, err = readSystem(ctx); return err })
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	return journal.Save(s.file(afterFile), after)
}

// saveChanges returns once the changes themselves, and their list, are on disk.
func (s *segment) saveChanges() error {
	changed := disks{}
	err := writeLines(s.file(changesFile), func(yield func(fileChange) error) error {
		return s.compare(func(c fileChange) error {
			changed.add(c.path())
			return yield(c)
		})
	})
	return errors.Join(err, changed.sync())
}

func (s *segment) unseal() error {
	err := os.Remove(s.file(afterFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, journal.SyncDir(s.dir))
}

// void seals the segment as one that changed nothing. That holds once it is undone: if a later
// run makes the same changes, they are that run's.
func (s *segment) void() error {
	return errors.Join(journal.Save(s.file(afterFile), s.Before), writeLines(s.file(changesFile), func(func(fileChange) error) error { return nil }))
}

// sealRun seals the last segment of a run, which is the only one that can be open.
func sealRun(ctx context.Context, run journal.RunID) error {
	segments, err := loadSegments(run)
	if err != nil || len(segments) == 0 {
		return err
	}
	return last(segments).seal(ctx)
}

// after is the system at the seal, or now.
func (s *segment) after(ctx context.Context) (system, error) {
	if s.sealed() {
		return journal.Load[system](s.file(afterFile))
	}
	return readSystem(ctx)
}

// changes streams the files that differed at the seal, or differ now.
func (s *segment) changes(yield func(fileChange) error) error {
	if s.sealed() {
		return readLines(s.file(changesFile), yield)
	}
	return s.compare(yield)
}
