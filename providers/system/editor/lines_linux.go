package editor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/providers/system/fsys"
)

// readLines returns the lines of a file without their newlines. What is missing, or is no regular file, has none.
func readLines(path string) ([]string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if len(text) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), err
}

// rewrite passes a file's lines through change, and writes them only if they differ. A new file gets the mode.
func rewrite(path string, mode fs.FileMode, change func(lines []string) []string) error {
	before, err := readLines(path)
	if err != nil {
		return err
	}
	after := change(slices.Clone(before))
	if slices.Equal(before, after) {
		return nil
	}
	if packaged(path) {
		return fmt.Errorf("%s leads to a package's own file, which an update would replace", path)
	}
	return writeLines(path, mode, after)
}

// rewriteEach passes each line of each existing file through change. Packages' own files are left out.
func rewriteEach(paths []string, change func(line string) string) error {
	for _, path := range slices.DeleteFunc(slices.Clone(paths), packaged) {
		if err := rewrite(path, 0, func(lines []string) []string { return mapLines(lines, change) }); err != nil {
			return err
		}
	}
	return nil
}

func mapLines(lines []string, change func(line string) string) []string {
	for i, line := range lines {
		lines[i] = change(line)
	}
	return lines
}

// writeLines overwrites the file before it cuts it, so that a reader never finds it empty.
func writeLines(path string, mode fs.FileMode, lines []string) error {
	text := ""
	if len(lines) > 0 {
		text = strings.Join(lines, "\n") + "\n"
	}
	if !fsys.Exists(path) {
		if err := create(path, mode); err != nil {
			return err
		}
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return errors.Join(fmt.Errorf("%s is not a regular file", path), err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Close())
}

// create makes an empty file and its directories, with modes that do not depend on this process's umask.
func create(path string, mode fs.FileMode) error {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(mode), file.Close())
}

func makeDir(dir string) error {
	if fsys.Exists(dir) {
		return nil
	}
	if err := errors.Join(makeDir(filepath.Dir(dir)), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// packaged reports whether a path is, or links to, a file that belongs to a package and is no configuration file.
func packaged(path string) bool {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return subtree.Within(path, "/usr") && !subtree.Within(path, "/usr/local") || subtree.Within(path, "/lib")
}

// DropIns lists the *.conf files of a directory such as "sysctl.d" as systemd reads them: by name, and of one name
// only that in the most local tree.
func DropIns(dir string) []string {
	var patterns []string
	for _, tree := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib"} {
		patterns = append(patterns, filepath.Join(tree, dir, "*.conf"))
	}
	paths := fsys.Glob(patterns...)
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return slices.CompactFunc(paths, func(a, b string) bool { return filepath.Base(a) == filepath.Base(b) })
}

// words splits a line that is no comment.
func words(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

func commentOut(line string) string { return "# " + line }

// withLine adds a line at the end, unless it is there.
func withLine(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}
