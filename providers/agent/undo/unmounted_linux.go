package undo

import (
	"context"
	"fmt"
	"slices"

	"remedy/config/base/subtree"
	"remedy/providers/system/fstab"
	"remedy/providers/system/live"
)

// unmounted lists the file systems of fstab that were mounted when the fixes ran, and are not now. Their files are
// only out of sight, and must not be taken for removed.
type unmounted []string

func findUnmounted(ctx context.Context, c *checkpoint) (dirs unmounted) {
	now, known := readLive(ctx, live.Mount)[live.Mount]
	table, _ := fstab.Read("/") // one that cannot be read lists nothing
	for dir := range c.Before.Live[live.Mount] {
		if _, listed := table.Find(dir); known && listed && now[dir] == "" {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// hides says why a path cannot be reached, or is nil.
func (dirs unmounted) hides(path string) error {
	for _, dir := range dirs {
		if subtree.Within(path, dir) {
			return fmt.Errorf("%s is not mounted", dir)
		}
	}
	return nil
}
