package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

func (s *Store) managers() []packages.Manager { return managers.All(string(s.root)) }

// Seal works out the changes of the run's fixes that were cut short, and gets all its records on disk. No fix may
// be running. It returns what it had to repair.
func (s *Store) Seal(ctx context.Context, run journal.RunID) (repairs []string, err error) {
	all, err := s.checkpoints(run)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	c := last(all)
	stems, err := c.stems()
	if c.Format == wholeCheckpoints && !fsys.Taken(c.file(oldAfterFile)) {
		stems = []string{c.file("all")}
	}
	stems = slices.DeleteFunc(stems, func(stem string) bool { return fsys.Taken(stem + changesSuffix) })
	// Where every write was watched, an undo takes the package manager back to before it started.
	if len(stems) > 0 && !c.Watched {
		repairs = s.RepairPackages(ctx)
	}
	for _, stem := range stems {
		err = errors.Join(err, s.seal(ctx, c, stem))
	}
	if err := errors.Join(err, journal.SyncDir(c.dir)); err != nil {
		return repairs, err
	}
	logs, err := filepath.Glob(c.file("*" + logSuffix))
	for _, log := range logs {
		err = errors.Join(err, os.Remove(log))
	}
	return repairs, err
}

// RepairPackages finishes the transactions that were cut short, and says what came of that.
func (s *Store) RepairPackages(ctx context.Context) (repairs []string) {
	for _, manager := range s.managers() {
		switch repaired, err := manager.Repair(ctx); {
		case err != nil:
			repairs = append(repairs, fmt.Sprintf("could not finish an interrupted %s: %v", manager.Layout().Name, err))
		case repaired:
			repairs = append(repairs, "finished an interrupted "+manager.Layout().Name)
		}
	}
	return repairs
}

// seal turns a fix's log into its changes, unless that has been done.
func (s *Store) seal(ctx context.Context, c *checkpoint, stem string) error {
	if fsys.Taken(stem + changesSuffix) {
		return nil
	}
	if err := s.openPack(c); err != nil {
		return err
	}
	f, load := &fix{checkpoint: c, stem: stem}, s.compare
	if c.Format == wholeCheckpoints {
		load = s.loadWholeCheckpoint
	}
	if err := load(ctx, f, s.pack); err != nil {
		return err
	}
	return f.save(s.root, s.pack)
}

// NoteBoot records what a reboot since an unconfirmed checkpoint has made of its fixes: many settings are written
// to a file, and loaded only then.
func (s *Store) NoteBoot(ctx context.Context, name wire.Checkpoint) error {
	all, err := s.from(name)
	boot, bootErr := live.BootID()
	if err := errors.Join(err, bootErr); err != nil || !s.root.running() {
		return err
	}
	c := last(all)
	fixes, err := s.fixes(ctx, all[len(all)-1:])
	if err != nil || c.Format != fixByFix || c.Before.BootID == boot || len(fixes) == 0 || last(fixes).Boot {
		return err
	}
	// Which units run after a boot is worked out from the links that the fixes made.
	after := readLive(ctx, slices.DeleteFunc(allKinds(), func(kind live.Kind) bool { return kind == live.Unit })...)
	f := fix{summary: summary{Boot: true, Live: liveShifts(c.Before.Live, after)}, stem: c.file(fmt.Sprintf("%06d", len(fixes)+1))}
	if err := s.openPack(c); err != nil {
		return err
	}
	f.each = func(yield func(fileChange) error) (err error) {
		for _, before := range c.MadeAtBoot {
			after, readErr := s.root.inspect(before.path(), s.pack.keepText)
			if readErr == nil && !after.equal(before) {
				err = errors.Join(err, yield(fileChange{Before: before, After: after}))
			}
		}
		return err
	}
	return f.save(s.root, s.pack)
}
