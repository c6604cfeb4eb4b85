package probe

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links the kernel follows in one path.
const maxLinks = 40

// Resolve returns the path without symbolic links that name leads to within the root.
func (h *Host) Resolve(name string) (string, error) {
	resolved, rest := "/", name
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		stat, err := h.Lstat(next)
		if err != nil {
			return "", err
		}
		if !stat.IsLink() {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: name, Err: syscall.ELOOP}
		}
		target, err := h.Readlink(next)
		if err != nil {
			return "", err
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}

func collectSymlinks(_ context.Context, h *Host, q *Query) error {
	for _, link := range q.Entity("filepath").Values {
		stat, err := h.Lstat(link)
		if Missing(err) || err == nil && !stat.IsLink() {
			continue
		}
		target, err := h.Resolve(link)
		if err != nil {
			return h.Blame(link, fmt.Errorf("follow %s: %w", link, err))
		}
		q.Add(NewItem(String("filepath", link), String("canonical_path", target)))
	}
	return nil
}
