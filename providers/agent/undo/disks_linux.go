package undo

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// fewPaths is the most that are flushed one by one. Flushing a whole file system takes long where it is busy.
const fewPaths = 32

// unflushed collects changed paths, to get them on disk before their record. Fixes do not sync what they write, and
// a file that a power cut has emptied would look like somebody's edit.
type unflushed struct {
	root  root
	paths []string
	disks map[uint64]string // a directory on each file system
}

func (u *unflushed) add(path string) {
	if len(u.paths) <= fewPaths {
		u.paths = append(u.paths, path)
	}
	var st unix.Stat_t
	dir := u.root.join(filepath.Dir(path))
	if unix.Stat(dir, &st) != nil {
		return // it went with its directory, which is a change too
	}
	if u.disks == nil {
		u.disks = map[uint64]string{}
	}
	// The nearest to the root is the least likely to be removed before the flush.
	device := uint64(st.Dev) //nolint:unconvert // narrower on some CPUs
	if u.disks[device] == "" || len(dir) < len(u.disks[device]) {
		u.disks[device] = dir
	}
}

func (u *unflushed) flush() (err error) {
	if len(u.paths) <= fewPaths && u.flushEach() == nil {
		return nil
	}
	for _, dir := range u.disks {
		f, openErr := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
		if openErr == nil {
			err = errors.Join(err, os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd()))), f.Close())
		} else if !missing(openErr) {
			err = errors.Join(err, openErr)
		}
	}
	return err
}

func (u *unflushed) flushEach() (err error) {
	for _, path := range u.paths {
		err = errors.Join(err, u.root.flush(path), u.root.flush(filepath.Dir(path)))
	}
	return err
}

// flush syncs a regular file or a directory, if path is one.
func (r root) flush(path string) error {
	err := r.at(path, func(pinned string) error {
		if info, err := os.Lstat(pinned); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return err
		}
		f, err := os.OpenFile(pinned, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
	if missing(err) {
		return nil
	}
	return err
}
