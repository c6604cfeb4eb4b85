package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"remedy/config/base/subtree"
)

// A read-only mount stops writes to files, but not to a FIFO or a socket, which lead to the host's own processes.
// An overlay and a copy both cut that link. Where there is neither, a directory of the host is shown only after a
// search has found none of them below it.

// A search reads about a million names a second. These bound it, for one tree and for all.
const (
	maxSearchedInTree = 500_000
	maxSearched       = 2_000_000
	// maxRebuilt is the most entries that a directory may have to be rebuilt, since each may take a mount.
	maxRebuilt = 2_000
)

// exposure is how a directory that is not copied appears in the sandbox.
type exposure int

const (
	// bindWhole is for a tree that holds only files, directories and links.
	bindWhole exposure = iota + 1
	// rebuild is for a directory that is made anew, with each entry judged in turn. So a socket that its daemon
	// makes again, after a restart, does not appear either.
	rebuild
	// leaveEmpty is for a directory that could not be searched.
	leaveEmpty
)

// searcher decides the exposure of the directories of one mount.
type searcher struct {
	// source gives the place where a path of the host can be read.
	source func(name string) string
	// budget is the number of names that may still be read, on all mounts.
	budget *int
	// decided has the entries of each directory that is rebuilt.
	decided map[string]exposure
}

func (s *searcher) exposure(dir string) exposure {
	if known := s.decided[dir]; known != 0 {
		return known
	}
	if guestStorage(dir) {
		return leaveEmpty
	}
	// No program runs without these, so they are searched whatever it costs.
	if subtree.Within(dir, "/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64") {
		return s.search(dir, new(maxSearched))
	}
	allowed := min(maxSearchedInTree, *s.budget)
	left := allowed
	result := s.search(dir, &left)
	*s.budget -= allowed - left
	return result
}

func (s *searcher) search(dir string, left *int) exposure {
	entries, complete := readAtMost(s.source(dir), *left)
	*left -= len(entries)
	if !complete {
		return leaveEmpty
	}
	result, below := bindWhole, map[string]exposure{}
	for _, e := range entries {
		if e.Type()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			result = rebuild
		}
		if !e.IsDir() {
			continue
		}
		name := path.Join(dir, e.Name())
		below[name] = leaveEmpty
		if !guestStorage(name) {
			below[name] = s.search(name, left)
		}
		if below[name] != bindWhole {
			result = rebuild
		}
	}
	if result == bindWhole {
		return bindWhole
	}
	if len(entries) > maxRebuilt {
		return leaveEmpty
	}
	for name, e := range below {
		s.decided[name] = e
	}
	return rebuild
}

// readAtMost lists a directory, unless it cannot be read or has more than limit entries.
func readAtMost(dir string, limit int) (entries []fs.DirEntry, complete bool) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	entries, err = f.ReadDir(max(limit, 0) + 1)
	return entries, (err == nil || errors.Is(err, io.EOF)) && len(entries) <= limit
}

// guestStorage holds the files of containers and VMs: very many, and of no use to fixes.
func guestStorage(name string) bool {
	return slices.Contains([]string{"/var/lib/docker", "/var/lib/containers", "/var/lib/containerd", "/var/lib/kubelet",
		"/var/lib/libvirt"}, name)
}
