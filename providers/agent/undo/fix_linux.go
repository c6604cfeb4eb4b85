package undo

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// Origin says whose work a fix does.
type Origin struct {
	Rules []scap.RuleID `json:"rules,omitempty"`
	// Installs has each rule's packages, if the fix is one transaction for several rules.
	Installs map[scap.RuleID][]string `json:"installs,omitempty"`
	// FollowUp is the script of a fix that only derives something from the files of its rules, as update-grub does.
	// It is run again when some of those are taken back.
	FollowUp string `json:"follow_up,omitempty"`
}

// The files of a fix, which share a number for their name.
const (
	logSuffix     = ".log"     // written while it runs
	changesSuffix = ".changes" // made from that when it has ended: a summary, then a line for each change
	marksSuffix   = ".undone"
)

// summary is all that a fix did, but for its files.
type summary struct {
	Origin
	// Of is set if the fix is itself an undo. It names the run that it took fixes of back.
	Of journal.RunID `json:"of,omitempty"`
	// Boot says that this is no fix, but what a reboot made of the checkpoint's fixes.
	Boot bool `json:"boot,omitempty"`
	// Blind says that not all of its calls could be watched.
	Blind bool `json:"blind,omitempty"`

	Requests  requests               `json:"requests,omitzero"`
	Live      map[live.Kind]shifts   `json:"live,omitempty"`
	Restarted []string               `json:"restarted,omitempty"` // units
	Packages  map[string]transaction `json:"packages,omitempty"`  // by manager
}

// mark says that a fix has been taken back for some of its rules, or for all if it names none.
type mark struct {
	Rules []scap.RuleID `json:"rules,omitempty"`
	By    string        `json:"by,omitempty"` // the id of the undo, if that was recorded
}

// fix is the record of one run of a fix.
type fix struct {
	summary
	checkpoint *checkpoint
	stem       string // the path of its files, without their suffix
	marks      []mark
	// each streams its changes of files, in order.
	each func(yield func(fileChange) error) error
}

// id names the fix among those of all runs.
func (f *fix) id() string { return idOf(f.stem) }

func idOf(stem string) string {
	parts := strings.Split(stem, "/")
	return strings.Join(parts[len(parts)-3:], "/")
}

// isUndo reports whether the fix took back others.
func (f *fix) isUndo() bool { return f.Of != "" }

// attributed reports whether the record tells the changes of package managers from the rest.
func (f *fix) attributed() bool { return f.checkpoint.Format == fixByFix && !f.Blind }

// inPlace returns those of the fix's rules that have not been taken back, and whether any part of the fix has not.
// Marks by the given undos do not count, since those are about to be undone themselves.
func (f *fix) inPlace(undoneUndos map[string]bool) (rules []scap.RuleID, any bool) {
	rules = slices.Clone(f.Rules)
	for _, m := range f.marks {
		if undoneUndos[m.By] {
			continue
		}
		rules = slices.DeleteFunc(rules, func(rule scap.RuleID) bool { return slices.Contains(m.Rules, rule) })
		if len(m.Rules) == 0 || len(rules) == 0 {
			return nil, false
		}
	}
	return rules, true
}

func (f *fix) addMark(m mark) error {
	f.marks = append(f.marks, m)
	return writeMarks(f.stem+marksSuffix, f.marks)
}

// writeMarks leaves it to the caller to sync the directory.
func writeMarks(path string, marks []mark) error {
	return writeLines(path, func(yield func(mark) error) (err error) {
		for _, m := range marks {
			err = errors.Join(err, yield(m))
		}
		return err
	})
}

func readMarks(path string) (marks []mark, err error) {
	err = readLines(path, func(m mark) error {
		marks = append(marks, m)
		return nil
	})
	return marks, err
}

// changeLine is a line of a fix's changes. The first has the summary.
type changeLine struct {
	Summary *summary    `json:"summary,omitempty"`
	Change  *fileChange `json:"change,omitempty"`
}

// stems lists the fixes of a checkpoint, in order.
func (c *checkpoint) stems() (stems []string, err error) {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if suffix := filepath.Ext(entry.Name()); suffix == logSuffix || suffix == changesSuffix {
			stems = append(stems, c.file(strings.TrimSuffix(entry.Name(), suffix)))
		}
	}
	return slices.Compact(stems), err
}

// fixes loads the fixes of checkpoints, in order. One that was cut short is compared with the host as it is now.
func (s *Store) fixes(ctx context.Context, checkpoints []*checkpoint) (all []*fix, err error) {
	for _, c := range checkpoints {
		stems, err := c.stems()
		if c.Format == wholeCheckpoints {
			stems = []string{c.file("all")}
		}
		if err != nil {
			return nil, err
		}
		for _, stem := range stems {
			f, err := s.loadFix(ctx, c, stem)
			if err != nil {
				return nil, err
			}
			all = append(all, f)
		}
	}
	return all, nil
}

func (s *Store) loadFix(ctx context.Context, c *checkpoint, stem string) (f *fix, err error) {
	f = &fix{checkpoint: c, stem: stem}
	switch {
	case fsys.Taken(stem + changesSuffix):
		err = f.loadChanges()
	case c.Format == wholeCheckpoints:
		err = s.loadWholeCheckpoint(ctx, f, nil)
	default:
		err = s.compare(ctx, f, nil)
	}
	if err != nil {
		return nil, err
	}
	f.marks, err = readMarks(stem + marksSuffix)
	return f, err
}

func (f *fix) loadChanges() error {
	f.each = func(yield func(fileChange) error) error {
		return readLines(f.stem+changesSuffix, func(line changeLine) error {
			if line.Change == nil {
				return nil
			}
			return yield(*line.Change)
		})
	}
	err := readLines(f.stem+changesSuffix, func(line changeLine) error {
		if line.Summary == nil {
			return errors.New(f.stem + changesSuffix + " is damaged")
		}
		f.summary = *line.Summary
		return io.EOF
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// changes streams the fix's changes of files, each of which knows its fix and where its contents are.
func (f *fix) changes(yield func(fileChange) error) error {
	return f.each(func(c fileChange) error {
		c.fix, c.Before.runDir = f, f.checkpoint.runDir()
		if c.After.Offset != notKept && c.After.runDir == "" {
			c.After.runDir = c.Before.runDir
		}
		return yield(c)
	})
}

// save writes the fix's changes, once the files themselves are on disk.
func (f *fix) save(r root, pack *pack) error {
	return writeLines(f.stem+changesSuffix, func(yield func(changeLine) error) error {
		written := unflushed{root: r}
		err := errors.Join(yield(changeLine{Summary: &f.summary}), f.each(func(c fileChange) error {
			written.add(c.path())
			return yield(changeLine{Change: &c})
		}))
		return errors.Join(err, pack.sync(), written.flush())
	})
}
