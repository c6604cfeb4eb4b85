// Package editor carries out edits on the system that this process sees. Start at Editor.Apply.
//
// Files are changed in place, so links, owners and labels stay, and only the lines that break the rule are touched.
// All work is done on the calling goroutine, whose thread may be the one that is watched for changes.
package editor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/edit"
)

// Editor runs the edits of one rule.
type Editor struct {
	// Run runs a program of the host to its end, and fails unless it succeeds.
	Run func(ctx context.Context, args ...string) error
	// Found lists the files that the rule's check objects to.
	Found func(ctx context.Context) ([]string, error)
	// Except lists the items to leave as they are.
	Except []edit.Item
	// Notes is told why an item was left as it is.
	Notes io.Writer
	// Unbooted says that the running kernel is not the system's own, so that only files are changed.
	Unbooted bool

	spared []edit.Item
}

// Spared lists, in order, the items that break the rule and were left as they are: those of Except that were met,
// and those that it would have been harmful to change.
func (e *Editor) Spared() []edit.Item {
	slices.Sort(e.spared)
	return slices.Compact(e.spared)
}

// spares reports whether an item that is about to be changed, and that goes by these names or paths, is in Except.
func (e *Editor) spares(names ...string) bool {
	for _, item := range e.Except {
		covers := func(name string) bool {
			return name == string(item) || strings.HasPrefix(string(item), "/") && subtree.Within(name, string(item))
		}
		if slices.ContainsFunc(names, covers) {
			e.spared = append(e.spared, item)
			return true
		}
	}
	return false
}

// leave spares a file of the editor's own accord.
func (e *Editor) leave(path, reason string) {
	e.spared = append(e.spared, edit.Item(path))
	fmt.Fprintf(e.Notes, "%s is left as it is: %s\n", path, reason)
}
