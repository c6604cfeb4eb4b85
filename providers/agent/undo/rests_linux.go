package undo

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/providers/journal"
)

// rests is what earlier undos have left for later ones to know.
type rests struct {
	dir string
	// made has the paths that an undone fix had made, and that stayed for what others had put in them. With each are
	// the fix's own lines that had to stay. Once nothing else is in such a file or directory, it goes.
	made    map[rawText][]string
	changed bool
	merges  map[rawText][]mergeNote
}

const (
	madeFile   = "made.json"
	mergesFile = "merges" // in a run's directory
)

// mergeNote is written before a merged file is. If the undo is cut short and repeated, it shows that the
// file is done: a second merge could take out too much, or find a conflict with the first.
type mergeNote struct {
	Path  rawText     `json:"path"`
	Hash  scap.Digest `json:"hash"`
	Fixes []string    `json:"fixes"`
}

func (r *rests) load(s *Store) (err error) {
	r.dir, r.merges = s.runsDir(), map[rawText][]mergeNote{}
	r.made, err = journal.Load[map[rawText][]string](filepath.Join(r.dir, madeFile))
	if missing(err) {
		r.made, err = map[rawText][]string{}, nil
	}
	lists, _ := filepath.Glob(filepath.Join(r.dir, "*", mergesFile)) // the pattern is valid
	for _, list := range lists {
		err = errors.Join(err, readLines(list, func(n mergeNote) error {
			r.merges[n.Path] = append(r.merges[n.Path], n)
			return nil
		}))
	}
	return err
}

func (r *rests) save() error {
	if !r.changed {
		return nil
	}
	return journal.Save(filepath.Join(r.dir, madeFile), r.made)
}

func (r *rests) alreadyMerged(c fileChange, now image) bool {
	return slices.ContainsFunc(r.merges[now.Path], func(n mergeNote) bool { return n.Hash == now.Hash && slices.Contains(n.Fixes, c.fix.id()) })
}

// noteMerge is told of a file that is about to be written. A fix that conflicts in it is not done with.
func (r *rests) noteMerge(f *fileUndo) error {
	note := mergeNote{Path: f.target.Path, Hash: f.target.Hash}
	for _, fix := range f.fixes() {
		if !slices.ContainsFunc(f.outcomes, func(o outcome) bool { return o.fix == fix }) {
			note.Fixes = append(note.Fixes, fix.id())
		}
	}
	list, err := os.OpenFile(filepath.Join(f.changes[0].fix.checkpoint.runDir(), mergesFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(appendLine(list, note), list.Sync(), list.Close())
}

func (r *rests) wasMade(path string) bool {
	_, made := r.made[rawText(path)]
	return made
}

func (r *rests) isAllThatIsLeft(path, text string) bool {
	return r.wasMade(path) && !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		return line != "" && !slices.Contains(r.made[rawText(path)], line)
	})
}

// update is told of each path once it has been dealt with.
func (r *rests) update(path string, madeByFix, stays bool, needed []string) {
	switch {
	case stays && (madeByFix || r.wasMade(path)):
		r.made[rawText(path)], r.changed = append(r.made[rawText(path)], needed...), true
	case !stays && r.wasMade(path):
		delete(r.made, rawText(path))
		r.changed = true
	}
}
