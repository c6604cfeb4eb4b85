package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"remedy/planner/platform"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// Store is the before-images of one system. Its methods that change anything must not run at the same time, in any
// process: the keeper's lock sees to that.
type Store struct {
	// Helper must be set before a checkpoint is taken or a fix recorded.
	Helper filecalls.Helper

	root root
	pack *pack // of the run that it last recorded for
}

// New returns the store of the system at dir, which is "/" for the running one.
func New(dir string) *Store { return &Store{root: root(cmp.Or(filecalls.Canonical(dir), dir))} }

// Close releases the open files. The store may be used again.
func (s *Store) Close() {
	if s.pack != nil {
		s.pack.file.Close()
		s.pack = nil
	}
}

func (s *Store) runsDir() string                 { return s.root.join(journal.HostDir + "/undo") }
func (s *Store) runDir(run journal.RunID) string { return filepath.Join(s.runsDir(), string(run)) }

// Holds reports whether the run's before-images are there.
func (s *Store) Holds(run journal.RunID) bool { return run.Check() == nil && fsys.Taken(s.runDir(run)) }

// Discard deletes a run's before-images.
func (s *Store) Discard(run journal.RunID) error {
	if !s.Holds(run) {
		return nil
	}
	// Half a run must never look like a whole one, so it leaves in one step.
	trash := s.root.join(journal.HostDir + "/expired")
	return errors.Join(os.RemoveAll(trash), os.Rename(s.runDir(run), trash), os.RemoveAll(trash))
}

// checkpointFile is written last by a checkpoint: without it there is none.
const checkpointFile = "before.json"

// The formats of a checkpoint's directory.
const (
	wholeCheckpoints = 1 // one difference for all its fixes
	fixByFix         = 2
)

// checkpoint is a directory with the state that a group of fixes started from, and the records of those fixes.
type checkpoint struct {
	Format  int    `json:"format"`
	Name    string `json:"name"`
	Watched bool   `json:"watched"` // the kernel lets fixes be watched
	Scope   scope  `json:"scope"`   // what to copy for a fix that cannot be
	Before  system `json:"before"`
	// MadeAtBoot has the before-images of the files that a reboot may write because of the fixes.
	MadeAtBoot []image `json:"made_at_boot,omitempty"`
	// Invalid has what validators said already, by daemon.
	Invalid map[string]string `json:"invalid,omitempty"`

	dir   string
	taken time.Time
}

func (c *checkpoint) file(name string) string { return filepath.Join(c.dir, name) }
func (c *checkpoint) runDir() string          { return filepath.Dir(c.dir) }

// checkpoints returns those of a run, in order.
func (s *Store) checkpoints(run journal.RunID) (all []*checkpoint, err error) {
	if err := run.Check(); err != nil {
		return nil, err
	}
	found, err := filepath.Glob(filepath.Join(s.runDir(run), "*", checkpointFile))
	for _, path := range found {
		c, err := journal.Load[*checkpoint](path)
		info, statErr := os.Stat(path)
		if err := errors.Join(err, statErr); err != nil {
			return nil, err
		}
		if c == nil || c.Format != fixByFix && c.Format != wholeCheckpoints {
			return nil, fmt.Errorf("%s was written by a newer version of remedy", path)
		}
		c.dir, c.taken = filepath.Dir(path), info.ModTime()
		all = append(all, c)
	}
	return all, err
}

// from returns the checkpoints from the named one to the end of its run.
func (s *Store) from(name wire.Checkpoint) ([]*checkpoint, error) {
	all, err := s.checkpoints(name.Run)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(c *checkpoint) bool { return c.Name == name.Name })
	if i < 0 {
		return nil, fmt.Errorf("%w: %q of run %s", wire.ErrNoCheckpoint, name.Name, name.Run)
	}
	return all[i:], nil
}

func last[T any](list []T) T { return list[len(list)-1] }

// BootOf returns the boot in which a checkpoint was taken. It fails with wire.ErrNoCheckpoint if there is no such one.
func (s *Store) BootOf(name wire.Checkpoint) (string, error) {
	all, err := s.from(name)
	if err != nil {
		return "", err
	}
	return all[0].Before.BootID, nil
}

// Take starts a new checkpoint of the run. The rehearsed paths matter only for fixes that cannot be watched.
func (s *Store) Take(ctx context.Context, name wire.Checkpoint, rehearsed []string) error {
	if _, err := s.from(name); name.Name == "" || !errors.Is(err, wire.ErrNoCheckpoint) {
		return errors.Join(fmt.Errorf("checkpoint %q: the name must be new", name.Name), err)
	}
	return s.take(ctx, name.Run, &checkpoint{Name: name.Name, Watched: filecalls.Available(s.Helper), Scope: likelyScope(rehearsed)})
}

func (s *Store) take(ctx context.Context, run journal.RunID, c *checkpoint) error {
	earlier, err := s.checkpoints(run)
	if err != nil {
		return err
	}
	number := 0
	if len(earlier) > 0 {
		number, _ = strconv.Atoi(filepath.Base(last(earlier).dir))
	}
	c.Format, c.dir = fixByFix, filepath.Join(s.runDir(run), fmt.Sprintf("%06d", number+1))
	c.Before.BootID, err = live.BootID()
	if err := errors.Join(err, os.RemoveAll(c.dir), os.MkdirAll(c.dir, 0o700)); err != nil {
		return err
	}
	if err := s.keepMadeAtBoot(c); err != nil {
		return err
	}
	if s.root.running() {
		var group sync.WaitGroup
		group.Go(func() { c.Before.Live = readLive(ctx, allKinds()...) })
		group.Go(func() { c.Invalid = alreadyInvalid(ctx) })
		group.Wait()
	}
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), os.RemoveAll(c.dir))
	}
	return errors.Join(journal.SyncDir(s.runsDir()), journal.SyncDir(c.runDir()), journal.Save(c.file(checkpointFile), c))
}

func (s *Store) keepMadeAtBoot(c *checkpoint) error {
	if err := s.openPack(c); err != nil {
		return err
	}
	for _, path := range platform.MadeAtBootPaths() {
		im, err := s.root.inspect(path, s.pack.keep)
		if err != nil {
			return err
		}
		c.MadeAtBoot = append(c.MadeAtBoot, im)
	}
	return s.pack.sync()
}

// Retake replaces a checkpoint that has been restored, and those after it, by a fresh one of the same name.
func (s *Store) Retake(ctx context.Context, name wire.Checkpoint) error {
	restored, err := s.from(name)
	if err != nil {
		return err
	}
	if err := s.take(ctx, name.Run, &checkpoint{Name: name.Name, Watched: restored[0].Watched, Scope: restored[0].Scope}); err != nil {
		return fmt.Errorf("the changes are undone, but no new checkpoint could be taken: %w", err)
	}
	for _, c := range slices.Backward(restored) {
		err = errors.Join(err, os.Remove(c.file(checkpointFile)), os.RemoveAll(c.dir))
	}
	return err
}
