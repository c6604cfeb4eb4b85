// Package fsys asks the file system the small questions to which an error can only mean "no".
package fsys

import (
	"os"
	"path/filepath"
	"slices"
)

// Exists reports whether the path leads to something.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Taken is Exists, but is also true of a link that leads nowhere.
func Taken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Glob lists what matches the patterns, in their order, each once.
func Glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		earlier := paths
		paths = append(paths, slices.DeleteFunc(matches, func(match string) bool { return slices.Contains(earlier, match) })...)
	}
	return paths
}
