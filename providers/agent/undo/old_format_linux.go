package undo

import (
	"context"
	"errors"
	"maps"
	"path/filepath"

	"remedy/config/scap"
	"remedy/planner/platform"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// The files of a checkpoint in the format wholeCheckpoints, which is only read. All its fixes count as one.
const (
	oldBaseFile    = "base"       // images of the scope at the checkpoint
	oldTouchedFile = "touched"    // images of other paths, each from just before a fix changed it
	oldWorkedFile  = "worked"     // exists once a fix has run
	oldBlindFile   = "blind"      // exists if some fix could not be watched
	oldChangesFile = "changes"    // what differed when it was confirmed
	oldAfterFile   = "after.json" // written last then
)

// oldChange is a line of oldChangesFile.
type oldChange struct {
	fileChange
	Foreign bool `json:"foreign"` // no fix made it
}

// loadWholeCheckpoint fills in the one fix of such a checkpoint. If its run died, it is compared with the host as it is now.
func (s *Store) loadWholeCheckpoint(ctx context.Context, f *fix, pack *pack) error {
	c := f.checkpoint
	f.Blind, f.Requests.Unknown = !c.Watched || fsys.Taken(c.file(oldBlindFile)), true
	after, err := journal.Load[system](c.file(oldAfterFile))
	switch {
	case err == nil:
		f.each = func(yield func(fileChange) error) error { return s.readOldChanges(c, yield) }
	case !missing(err):
		return err
	case !fsys.Taken(c.file(oldWorkedFile)):
		f.each, after = func(func(fileChange) error) error { return nil }, c.Before
	default:
		f.each = func(yield func(fileChange) error) error { return s.compareOld(f, pack, yield) }
		after, err = s.readWholeSystem(ctx)
		if err != nil {
			return err
		}
	}
	f.Live, f.Packages = liveShifts(c.Before.Live, after.Live), map[string]transaction{}
	if c.Before.BootID == after.BootID {
		f.Restarted = restarted(c.Before, after)
	} else {
		// Which one-shot units a boot runs depends on conditions, such as that it is the first.
		maps.DeleteFunc(f.Live[live.Unit], func(_ string, s shift) bool { return s.Before == live.Exited || s.After == live.Exited })
	}
	for name, before := range c.Before.Packages {
		f.Packages[name] = transactionBetween(before, after.Packages[name])
	}
	return nil
}

func (s *Store) readWholeSystem(ctx context.Context) (now system, err error) {
	now = system{Live: readLive(ctx, allKinds()...), Packages: map[string]live.Values{}, Invocations: live.Invocations()}
	now.BootID, err = live.BootID()
	for _, manager := range s.managers() {
		states, readErr := readPackages(ctx, manager)
		now.Packages[manager.Layout().Name], err = states, errors.Join(err, readErr)
	}
	return now, err
}

// readOldChanges streams the changes. That format has no content from after a fix, which a merge needs,
// but a later checkpoint's copy of /etc often does.
func (s *Store) readOldChanges(c *checkpoint, yield func(fileChange) error) error {
	copies := map[scap.Digest]image{}
	bases, _ := filepath.Glob(filepath.Join(s.runsDir(), "*", "*", oldBaseFile)) // the pattern is valid
	for _, base := range bases {
		_ = readLines(base, func(im image) error { // a copy that cannot be read is not needed
			im.runDir = filepath.Dir(filepath.Dir(base))
			copies[im.Hash] = im
			return nil
		})
	}
	return readLines(c.file(oldChangesFile), func(old oldChange) error {
		if old.Foreign {
			return nil
		}
		old.After.Offset = notKept
		if found, ok := copies[old.After.Hash]; ok && old.After.Hash != "" {
			old.After.Offset, old.After.runDir = found.Offset, found.runDir
		}
		return yield(old.fileChange)
	})
}

func (s *Store) compareOld(f *fix, pack *pack, yield func(fileChange) error) error {
	old := f.checkpoint
	c := &comparison{root: s.root, pack: pack, contents: map[round]entry{}}
	seen := map[pathKey]bool{}
	visit := func(e entry) error {
		key := keyOf(e.path())
		if seen[key] {
			return nil
		}
		seen[key] = true
		change, changed, err := c.change(e)
		if !changed {
			return err
		}
		return yield(change)
	}
	outOfSight := func(im image) error {
		if !f.Blind && !platform.Is(im.path(), platform.Delegated) {
			return nil
		}
		return visit(entry{image: im})
	}
	if err := errors.Join(readLines(old.file(oldTouchedFile), c.index), readLines(old.file(oldTouchedFile), visit)); err != nil {
		return err
	}
	if err := readLines(old.file(oldBaseFile), outOfSight); err != nil {
		return err
	}
	return old.Scope.walk(s.root, func(path string) error { return outOfSight(image{Path: rawText(path)}) })
}
