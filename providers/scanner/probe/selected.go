package probe

import (
	"io/fs"
	"strings"
)

// File is a file that a query's path entities select. For a directory, selected by a nil
// filename, Name is empty. A File is valid only during the call that it is passed to.
type File struct {
	Dir, Name string

	host *Host
	// parent is Dir, held open by the walk, if listed is set.
	parent  int
	listed  bool
	statted bool
	stat    Stat
	statErr error
}

// Path is the file's path, as it was reached.
func (f *File) Path() string { return join(f.Dir, f.Name) }

func join(dir, name string) string {
	if name == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Lstat describes the file, asking the kernel once however many queries select it.
func (f *File) Lstat() (Stat, error) {
	if f.statted {
		return f.stat, f.statErr
	}
	f.statted = true
	if !f.listed {
		f.stat, f.statErr = f.host.Lstat(f.Path())
		return f.stat, f.statErr
	}
	f.stat, f.statErr = lstatIn(f.parent, f.Name)
	if f.statErr != nil {
		f.statErr = &fs.PathError{Op: "stat", Path: f.Path(), Err: f.statErr}
	}
	return f.stat, f.statErr
}

// locationFields are the fields that every item about a file starts with.
func (f *File) locationFields(more ...Field) []Field {
	fields := make([]Field, 0, 3+len(more))
	if f.Name != "" {
		fields = append(fields, String("filepath", f.Path()))
	}
	return append(append(fields, String("path", f.Dir), String("filename", f.Name)), more...)
}
