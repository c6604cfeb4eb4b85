package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// lockWait is how long Lock waits for another process to finish.
const lockWait = 10 * time.Second

// Lock takes POSIX locks on those of the files below root that exist, until unlock is called.
// Package managers use such locks, and so do the tools that edit accounts.
func Lock(ctx context.Context, root string, files ...string) (unlock func(), err error) {
	var held []*os.File
	unlock = func() {
		for _, f := range held {
			f.Close()
		}
	}
	for _, path := range files {
		f, err := os.OpenFile(filepath.Join(root, path), os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			held = append(held, f)
			err = awaitLock(ctx, f)
		}
		if err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

// Locked reports whether a process holds a lock on one of the files. It takes none itself.
func Locked(files ...string) bool {
	return slices.ContainsFunc(files, func(path string) bool {
		f, err := os.Open(path)
		if err != nil {
			return false
		}
		defer f.Close()
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		return unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
	})
}

func awaitLock(ctx context.Context, f *os.File) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) != nil {
		select {
		case <-ctx.Done():
			return fmt.Errorf("another process holds %s", f.Name())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
