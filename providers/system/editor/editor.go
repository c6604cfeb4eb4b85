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
}

// excepted reports whether any of these names or paths is to be left alone.
func (e Editor) excepted(names ...string) bool {
	return slices.ContainsFunc(e.Except, func(item edit.Item) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return name == string(item) || strings.HasPrefix(string(item), "/") && subtree.Within(name, string(item))
		})
	})
}

func (e Editor) leave(item, reason string) {
	fmt.Fprintf(e.Notes, "%s is left as it is: %s\n", item, reason)
}
