package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Session is one agent's part in a run. Its zero value is ready for Begin or Attach, and it is
// safe for concurrent use. All that matters is on disk, so a run may have several sessions.
// The agent's Client documents the operations.
type Session struct {
	// These are guarded by exclusively.
	run      journal.RunID
	presence presence
	recorder *recorder
	recorded int64 // the size of the journal when the recorder was opened
	// starting spares fixes that start together from polling for the host's lock.
	starting sync.Mutex
}

// Close gives up this session's share of the lease, as the death of the process would.
func (s *Session) Close() {
	_ = s.closeRecorder() // every record that matters was synced when written
	s.presence.withdraw()
	*s = Session{}
}

// holding runs f exclusively, if the session's run still has the lease.
func (s *Session) holding(ctx context.Context, f func(lease journal.Lease) error) error {
	return exclusively(ctx, func() error {
		lease, err := heldBy(s.run)
		if err != nil {
			return err
		}
		return f(lease)
	})
}

func heldBy(run journal.RunID) (journal.Lease, error) {
	switch lease, err := loadOptional[journal.Lease](leasePath); {
	case err != nil:
		return journal.Lease{}, err
	case lease == nil:
		return journal.Lease{}, journal.ErrLeaseLost
	case lease.Run != run:
		return journal.Lease{}, fmt.Errorf("%w: run %s of %s has it", journal.ErrLeaseLost, lease.Run, lease.Holder)
	default:
		return *lease, nil
	}
}

func (s *Session) join(lease journal.Lease) (err error) {
	s.Close()
	if s.presence, err = announce(); err != nil {
		return err
	}
	s.run = lease.Run
	boot, err := bootID()
	if lease.Leaving != boot {
		lease.Leaving = ""
	}
	return errors.Join(err, journal.Save(leasePath, lease))
}

// Begin takes the lease.
func (s *Session) Begin(ctx context.Context, start wire.Start) (status wire.Status, err error) {
	if err := errors.Join(start.Run.Check(), os.MkdirAll(runsDir, 0o700), os.Chmod(journal.HostDir, 0o700)); err != nil {
		return status, err
	}
	if err := awaitLease(ctx, start.Run); err != nil {
		return status, err
	}
	return status, exclusively(ctx, func() error {
		if lease, err := rival(start.Run); err != nil {
			return err
		} else if lease != nil && connected() {
			return locked(lease)
		}
		history, err := hostLog().History()
		if err != nil {
			return err
		}
		var repairs []string
		for _, dead := range history.Unfinished() {
			done, err := bury(ctx, dead.ID)
			if err != nil {
				return err
			}
			repairs = append(repairs, done...)
		}
		if err := s.join(journal.Lease{Run: start.Run, Holder: start.Holder, Since: time.Now().UTC()}); err != nil {
			return err
		}
		// Whatever the dead run's watchdog was counting down to, a controller has now got in.
		if err := setCounting(false); err != nil {
			return err
		}
		began := journal.Record{Run: start.Run, Kind: journal.Began, Verb: start.Verb, Holder: start.Holder, Plan: start.Plan, Ticket: start.Ticket}
		if _, err := write(began); err != nil {
			return err
		}
		finished, err := finishRestore(ctx, start.Run)
		status, err = statusAfter(err)
		status.Repairs = append(repairs, finished...)
		return err
	})
}

// Attach joins the run that holds the lease.
func (s *Session) Attach(ctx context.Context, run journal.RunID) (wire.Status, error) {
	return statusAfter(exclusively(ctx, func() error {
		lease, err := heldBy(run)
		if err != nil {
			return err
		}
		return s.join(lease)
	}))
}

func statusAfter(err error) (wire.Status, error) {
	if err != nil {
		return wire.Status{}, err
	}
	return ReadStatus()
}

// Record appends to the journal.
func (s *Session) Record(ctx context.Context, rec journal.Record) (journal.Record, error) {
	err := s.holding(ctx, func(lease journal.Lease) (err error) {
		if rec.Run == "" {
			rec.Run = s.run
		}
		if rec.Kind == journal.Rebooting {
			lease.Leaving, err = bootID()
			if err := errors.Join(err, s.closeRecorder(), journal.Save(leasePath, lease)); err != nil {
				return err
			}
		}
		rec, err = write(rec)
		return err
	})
	return rec, err
}

// Merge adds the controller's records of the runs that this host knows.
func (s *Session) Merge(ctx context.Context, records []journal.Record) (wire.Status, error) {
	history, err := hostLog().History()
	known := map[journal.RunID]bool{}
	for _, run := range history {
		known[run.ID] = true
	}
	records = slices.DeleteFunc(records, func(rec journal.Record) bool { return !known[rec.Run] })
	if err == nil && len(records) > 0 {
		err = exclusively(ctx, func() error { return hostLog().Merge(records) })
	}
	return statusAfter(err)
}

// End finishes the run.
func (s *Session) End(ctx context.Context, final journal.Record) (wire.Status, error) {
	ctx = context.WithoutCancel(ctx)
	return statusAfter(s.holding(ctx, func(journal.Lease) error {
		if err := errors.Join(s.closeRecorder(), sealRun(ctx, s.run), s.disarm()); err != nil {
			return err
		}
		final.Run, final.Kind = s.run, journal.Ended
		if _, err := write(final); err != nil {
			return err
		}
		history, err := hostLog().History()
		err = errors.Join(err, prune(history), hostLog().Trim(), removeState(reservePath), removeState(leasePath))
		s.Close()
		return err
	}))
}
