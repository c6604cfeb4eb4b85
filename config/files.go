package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds every file but a datastream.
const maxFileSize = 16 << 20

// files reads what a configuration names.
type files struct {
	dir  string
	jail string // if set, nothing outside this directory is read
}

func newFiles(dir string, confined bool) (files, error) {
	abs, err := filepath.Abs(dir)
	if err != nil || !confined {
		return files{dir: abs}, err
	}
	resolved, err := filepath.EvalSymlinks(abs)
	return files{dir: abs, jail: repositoryOf(resolved)}, err
}

// repositoryOf is the nearest directory at or above dir that holds .git, or else dir.
func repositoryOf(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}

// abs expands a leading ~ and starts a relative path at the configuration's directory.
func (f files) abs(path string) string {
	path = expandHome(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.dir, path)
}

func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}

// locate returns the absolute path of a file that may be read. It need not exist.
func (f files) locate(path string) (string, error) {
	abs := f.abs(path)
	if f.jail == "" {
		return abs, nil
	}
	resolved := resolveLinks(abs)
	rel, err := filepath.Rel(f.jail, resolved)
	// A CI checkout keeps its token under .git.
	if err != nil || !filepath.IsLocal(rel) || slices.Contains(strings.Split(strings.ToLower(rel), "/"), ".git") {
		return "", fmt.Errorf("%s is outside the repository, and a plan from saved state reads nothing there", path)
	}
	return resolved, nil
}

// resolveLinks follows the links in as much of the path as exists.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolveLinks(filepath.Dir(path)), filepath.Base(path))
}

func (f files) bytes(path string) ([]byte, error) {
	abs, err := f.locate(path)
	if err != nil {
		return nil, err
	}
	return readBounded(abs)
}

func (f files) text(path string) (string, error) {
	data, err := f.bytes(path)
	if err != nil {
		return "", err
	}
	return decodeText(path, data)
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return data, err
}

// decodeText honours a byte order mark and makes line ends LF: bash takes a CR for part of the
// command, and a checkout on Windows must not change a digest.
func decodeText(name string, data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if errors.Is(err, encoding.ErrInvalidUTF8) || slices.Contains(decoded, 0) {
		return "", fmt.Errorf("%s is not UTF-8 text: save it with the UTF-8 encoding", name)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), err
}
