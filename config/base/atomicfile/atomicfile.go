// Package atomicfile replaces files so that a reader, or a crash, finds all of the old or all of the new.
// Start at Write.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// partial starts the name of a file while it is written. A number follows.
const partial = ".partial-"

// Write replaces path with what fill produces, for its owner alone, or leaves it as it was. The new name
// outlasts a power cut only once its directory is synced.
func Write(path string, fill func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), partial)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Unwrap(err)) // without the temporary name
	}
	err = errors.Join(fill(f), f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Join(err, os.Remove(f.Name())))
	}
	return nil
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Tidy removes what a crash in the midst of Write has left in dir. Nobody may be writing there.
func Tidy(dir string) error {
	names, err := fs.Glob(os.DirFS(dir), partial+"[0-9]*")
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}
