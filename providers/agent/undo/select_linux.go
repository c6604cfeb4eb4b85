package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Mode says how to take fixes back.
type Mode struct {
	// DryRun only reports.
	DryRun bool
	// WholeRules leaves a rule as it is if some of its change has been changed again. Without it, as much is undone
	// as can be, which is right where the host must get well again.
	WholeRules bool
}

// Restore undoes a run from a checkpoint on. What cannot be undone is in the report; an error means that nothing
// was tried, or that the result could not be noted. It may be repeated.
func (s *Store) Restore(ctx context.Context, name wire.Checkpoint, mode Mode) (wire.Report, error) {
	checkpoints, err := s.from(name)
	if err != nil {
		return wire.Report{}, err
	}
	fixes, err := s.fixes(ctx, checkpoints)
	if err != nil {
		return wire.Report{}, err
	}
	u := &undoing{store: s, root: s.root, Mode: mode, first: checkpoints[0], parts: everything(fixes)}
	return u.run(ctx)
}

// PreviewUndo reports what Undo would do.
func (s *Store) PreviewUndo(ctx context.Context, selection wire.Selection) (wire.Report, error) {
	u, err := s.selected(ctx, selection)
	if err != nil {
		return wire.Report{}, err
	}
	u.DryRun = true
	return u.run(ctx)
}

// Rehearse is Undo for a sandbox, in which nothing need be recorded.
func (s *Store) Rehearse(ctx context.Context, selection wire.Selection) error {
	u, err := s.selected(ctx, selection)
	if err == nil {
		u.sandboxed = true
		_, err = u.run(ctx)
	}
	return err
}

// Undo takes back the selected rules, each whole or not at all. All that it changes goes into the recording,
// so it can be undone in turn.
func (s *Store) Undo(ctx context.Context, selection wire.Selection, recording *Recording) (wire.Report, error) {
	u, err := s.selected(ctx, selection)
	if err != nil {
		return wire.Report{}, err
	}
	// The recording is one of the run's fixes already, if the run is the current one.
	u.parts = slices.DeleteFunc(u.parts, func(p *part) bool { return p.stem == recording.stem })
	u.recording = recording
	err = recording.locked(func() error { return errors.Join(recording.note(notes{Of: selection.Run}), recording.sync()) })
	if err != nil {
		return wire.Report{}, err
	}
	return u.run(ctx)
}

// part is a fix that is to be taken back.
type part struct {
	*fix
	rules []scap.RuleID // those of its rules that it is taken back for
	// shared says that it also did the work of rules that stay, or that have gone before, so its files are not these rules' alone.
	shared bool
	// cancelled says that an undo among the other parts has taken it back. The two add up to nothing, and
	// are there only so that the changes of a file follow on from one another.
	cancelled bool
	stays     string // why some of it is not undone
}

// everything selects all that is in place of a series of fixes.
func everything(fixes []*fix) (parts []*part) {
	undos := map[string]bool{}
	for _, f := range slices.Backward(fixes) {
		rules, inPlace := f.inPlace(undos)
		if !inPlace {
			continue
		}
		undos[f.id()] = true
		_, standing := f.inPlace(nil)
		parts = append(parts, &part{fix: f, rules: rules, shared: len(rules) < len(f.Rules), cancelled: !standing})
	}
	slices.Reverse(parts)
	return parts
}

func (s *Store) selected(ctx context.Context, selection wire.Selection) (*undoing, error) {
	checkpoints, err := s.checkpoints(selection.Run)
	if err == nil && len(checkpoints) == 0 {
		err = fmt.Errorf("%w: run %s has left no before-images", wire.ErrNoCheckpoint, selection.Run)
	}
	if err != nil {
		return nil, err
	}
	if len(selection.Rules) > 0 && checkpoints[0].Format == wholeCheckpoints {
		return nil, wire.ErrWholeRunOnly
	}
	fixes, err := s.fixes(ctx, checkpoints)
	u := &undoing{store: s, root: s.root, Mode: Mode{WholeRules: true}, first: checkpoints[0]}
	if len(selection.Rules) == 0 {
		u.parts = everything(fixes)
		return u, err
	}
	for _, f := range fixes {
		rules, _ := f.inPlace(nil)
		rules = slices.DeleteFunc(rules, func(rule scap.RuleID) bool { return !slices.Contains(selection.Rules, rule) })
		if len(rules) > 0 {
			u.parts = append(u.parts, &part{fix: f, rules: rules, shared: len(rules) < len(f.Rules)})
		}
	}
	return u, err
}

// noteUndone marks the parts that are back. To undo an undo puts its fixes in place again.
func (u *undoing) noteUndone() (err error) {
	by, dirs := "", map[string]bool{}
	if u.recording != nil {
		by = idOf(u.recording.stem)
	}
	for _, p := range slices.Backward(u.parts) {
		if u.WholeRules && u.whyStays(p) != "" {
			continue
		}
		// An undo that can itself be undone leaves the older marks, which hold again if it is.
		if p.isUndo() && by == "" {
			err = errors.Join(err, u.store.unmark(p.Of, p.id()))
		}
		err = errors.Join(err, p.addMark(mark{Rules: p.rules, By: by}))
		dirs[p.checkpoint.dir] = true
	}
	for dir := range dirs {
		err = errors.Join(err, journal.SyncDir(dir))
	}
	return err
}

// unmark removes from a run's fixes the marks of one undo.
func (s *Store) unmark(run journal.RunID, by string) error {
	paths, err := filepath.Glob(filepath.Join(s.runDir(run), "*", "*"+marksSuffix))
	for _, path := range paths {
		marks, readErr := readMarks(path)
		others := slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return m.By == by })
		switch {
		case readErr != nil || len(others) == len(marks):
			err = errors.Join(err, readErr)
			continue
		case len(others) == 0:
			err = errors.Join(err, os.Remove(path))
		default:
			err = errors.Join(err, writeMarks(path, others))
		}
		err = errors.Join(err, journal.SyncDir(filepath.Dir(path)))
	}
	return err
}

// Undone is what the undos of one checkpoint took back of one run.
type Undone struct {
	Run   journal.RunID
	Rules []scap.RuleID
	Whole bool // none of its fixes is in place any more
}

// UndoneSince lists what the undos that were recorded from a checkpoint on have taken back.
func (s *Store) UndoneSince(ctx context.Context, name wire.Checkpoint) (all []Undone, err error) {
	checkpoints, err := s.from(name)
	if err != nil {
		return nil, err
	}
	fixes, err := s.fixes(ctx, checkpoints)
	undos := map[string]bool{}
	for _, f := range fixes {
		if _, inPlace := f.inPlace(nil); !inPlace || !f.isUndo() {
			continue
		}
		undos[f.id()] = true
		if !slices.ContainsFunc(all, func(u Undone) bool { return u.Run == f.Of }) {
			all = append(all, Undone{Run: f.Of})
		}
	}
	for i := range all {
		err = errors.Join(err, s.describeUndone(ctx, &all[i], undos))
	}
	return all, err
}

func (s *Store) describeUndone(ctx context.Context, undone *Undone, undos map[string]bool) error {
	checkpoints, err := s.checkpoints(undone.Run)
	if err != nil {
		return err
	}
	fixes, err := s.fixes(ctx, checkpoints)
	undone.Whole = true
	for _, f := range fixes {
		if _, inPlace := f.inPlace(nil); inPlace && !f.Boot && !f.isUndo() {
			undone.Whole = false
		}
		for _, m := range f.marks {
			if undos[m.By] {
				undone.Rules = append(undone.Rules, m.Rules...)
			}
		}
	}
	slices.Sort(undone.Rules)
	undone.Rules = slices.Compact(undone.Rules)
	return err
}
