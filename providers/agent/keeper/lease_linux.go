package keeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// How long Begin waits for the agent of another run to go.
const (
	// exitWait is for an agent whose controller has only just died.
	exitWait = 2 * time.Second
	// resumedWait is for the agent that a restored VM resumes. It holds the lease until it times out.
	resumedWait = 75 * time.Second
	// fixWait is for an agent that has lost its controller, and is letting a fix finish.
	fixWait = 15 * time.Minute
)

// rival returns the lease of another run, if there is one.
func (h host) rival(run journal.RunID) (*journal.Lease, error) {
	lease, err := h.lease()
	if lease != nil && lease.Run == run {
		return nil, nil
	}
	return lease, err
}

func locked(lease *journal.Lease) error { return fmt.Errorf("%w: %s", journal.ErrLocked, lease) }

// awaitLease waits until the lease has expired, or it is clear that its holder lives.
func (h host) awaitLease(ctx context.Context, run journal.RunID) error {
	start := time.Now()
	for seen := start; ctx.Err() == nil; time.Sleep(pollEvery) {
		lease, err := h.rival(run)
		if lease == nil {
			return err
		}
		pids, leaving := h.agents()
		switch {
		case len(pids) == 0 && time.Since(seen) >= lease.Grace():
			return nil
		case len(pids) == 0:
			continue
		case time.Since(start) >= h.patience(leaving):
			return locked(lease)
		}
		seen = time.Now()
	}
	return ctx.Err()
}

// patience is how long it is worth waiting for another run's agent to go.
func (h host) patience(leaving bool) time.Duration {
	if leaving {
		return fixWait
	}
	// Begin reports a journal that cannot be read.
	if records, _ := h.log().Records(); len(records) > 0 && records[len(records)-1].Kind == journal.SnapshotIntended {
		return resumedWait
	}
	return exitWait
}

// stopRun keeps a run that has lost its controller from changing anything more, and completes its records.
func (h host) stopRun(ctx context.Context, run journal.RunID) (repairs []string, err error) {
	killed, err := h.killFixes(ctx)
	if killed > 0 {
		repairs = append(repairs, fmt.Sprintf("ended %d processes left by run %s", killed, run))
	}
	if err != nil {
		return repairs, err
	}
	repaired, err := h.store.Seal(ctx, run)
	if errors.Is(err, unix.ENOSPC) {
		err = nil // a restore can do without the seal
	}
	return append(repairs, repaired...), err
}

// Unlock breaks the lease, and returns the status from before.
func (s *Session) Unlock(ctx context.Context, by string) (wire.Status, error) {
	status, err := s.status()
	if err != nil || status.Lease == nil {
		return status, err
	}
	pids, _ := s.agents()
	for _, pid := range pids {
		if pid != os.Getpid() {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have gone
		}
	}
	return status, s.exclusively(ctx, func() error {
		if _, err := s.stopRun(ctx, status.Lease.Run); err != nil {
			return err
		}
		if _, err := s.write(journal.Record{Run: status.Lease.Run, Kind: journal.Unlocked, Holder: by}); err != nil {
			return err
		}
		return s.remove(leaseFile)
	})
}
