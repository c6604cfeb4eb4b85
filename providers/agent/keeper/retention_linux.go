package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"remedy/providers/agent/undo"
	"remedy/providers/journal"
)

// Before-images are kept for the last keptRuns runs that have any, and for all of the last keptFor
// that the journal still knows.
const (
	keptRuns = 10
	keptFor  = 30 * 24 * time.Hour
)

// expired lists the runs whose before-images may go.
func expired(history journal.History, now time.Time) (runs []journal.RunID) {
	newer := 0
	for i := len(history) - 1; i >= 0; i-- {
		run := history[i]
		switch {
		case len(run.Checkpoints) == 0 || !run.Finished():
		case run.Spent() || len(history)-i > journal.KeptRuns || newer >= keptRuns && now.Sub(run.Ended) > keptFor:
			runs = append(runs, run.ID)
		default:
			newer++
		}
	}
	return runs
}

func (h host) prune(history journal.History) (err error) {
	for _, run := range expired(history, time.Now()) {
		err = errors.Join(err, h.store.Discard(run))
	}
	return err
}

// The reserve is disk space that a run sets aside, so that it can still undo and journal on a full disk.
const reserveSize = 16 << 20

// checkSpace fails on a disk so full that a fix might leave a file half written.
func (h host) checkSpace() error {
	for _, dir := range []string{h.dir(), filepath.Join(h.root, "/etc")} {
		if undo.FreeSpace(dir) < undo.Headroom {
			return fmt.Errorf("%w: %s has less than the %d MiB free that a run needs", unix.ENOSPC, dir, undo.Headroom>>20)
		}
	}
	return nil
}

func (h host) makeReserve() error {
	if err := h.checkSpace(); err != nil {
		return err
	}
	f, err := os.OpenFile(h.file(reserveFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := unix.Fallocate(int(f.Fd()), 0, 0, reserveSize); !errors.Is(err, unix.EOPNOTSUPP) {
		return err
	}
	return nil
}

func (h host) spendReserve() {
	if undo.FreeSpace(h.dir()) < undo.Headroom {
		_ = os.Remove(h.file(reserveFile)) // it may be spent already
	}
}
