package keeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/live"
)

// Session is one agent's part in a run. It is safe for concurrent use. All that matters is on disk, so a run may
// have several sessions. The agent's Client documents the operations.
type Session struct {
	host
	// These are guarded by the host's lock.
	run      journal.RunID
	presence presence
	// unconfirmedAt is the size that the journal had when its last checkpoint was known to be unconfirmed.
	unconfirmedAt int64
}

// New returns a session on the system at root, which is "/" for the running one. It is ready for Begin or Attach.
func New(root string) *Session { return &Session{host: newHost(root)} }

// Close gives up this session's share of the lease, as the death of the process would.
func (s *Session) Close() {
	s.presence.withdraw()
	s.run, s.presence, s.unconfirmedAt = "", presence{}, 0
}

// Status reads the journal and the lease, and changes nothing.
func (s *Session) Status() (wire.Status, error) { return s.status() }

// holding runs f exclusively, if the session's run still has the lease.
func (s *Session) holding(ctx context.Context, f func(lease journal.Lease) error) error {
	return s.exclusively(ctx, func() error {
		lease, err := s.heldBy(s.run)
		if err != nil {
			return err
		}
		return f(lease)
	})
}

func (h host) heldBy(run journal.RunID) (journal.Lease, error) {
	switch lease, err := h.lease(); {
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
	s.presence, err = s.announce()
	if err != nil {
		return err
	}
	s.run = lease.Run
	boot, err := live.BootID()
	if lease.Leaving != boot {
		lease.Leaving = ""
	}
	return errors.Join(err, journal.Save(s.file(leaseFile), lease))
}

// Begin takes the lease.
func (s *Session) Begin(ctx context.Context, start wire.Start) (status wire.Status, err error) {
	if err := errors.Join(start.Run.Check(), os.MkdirAll(s.dir(), 0o700), os.Chmod(s.dir(), 0o700)); err != nil {
		return status, err
	}
	if err := s.awaitLease(ctx, start.Run); err != nil {
		return status, err
	}
	return status, s.exclusively(ctx, func() error {
		lease, err := s.rival(start.Run)
		if err != nil {
			return err
		}
		if lease != nil && s.connected() {
			return locked(lease)
		}
		history, err := s.log().History()
		if err != nil {
			return err
		}
		var repairs []string
		for _, dead := range history.Unfinished() {
			done, err := s.stopRun(ctx, dead.ID)
			if err != nil {
				return err
			}
			repairs = append(repairs, done...)
		}
		if err := s.join(journal.Lease{Run: start.Run, Holder: start.Holder, Since: time.Now().UTC()}); err != nil {
			return err
		}
		// Whatever the dead run's watchdog was counting down to, a controller has now got in.
		if err := s.setCounting(false); err != nil {
			return err
		}
		began := journal.Record{Run: start.Run, Kind: journal.Began, Verb: start.Verb, Holder: start.Holder, Plan: start.Plan, Ticket: start.Ticket}
		if _, err := s.write(began); err != nil {
			return err
		}
		finished, err := s.finishRestore(ctx, start.Run)
		status, err = s.statusAfter(err)
		status.Repairs = append(repairs, finished...)
		return err
	})
}

// Attach joins the run that holds the lease.
func (s *Session) Attach(ctx context.Context, run journal.RunID) (wire.Status, error) {
	return s.statusAfter(s.exclusively(ctx, func() error {
		lease, err := s.heldBy(run)
		if err != nil {
			return err
		}
		return s.join(lease)
	}))
}

// Record appends to the journal.
func (s *Session) Record(ctx context.Context, rec journal.Record) (journal.Record, error) {
	err := s.holding(ctx, func(lease journal.Lease) (err error) {
		if rec.Run == "" {
			rec.Run = s.run
		}
		if rec.Kind == journal.Rebooting {
			lease.Leaving, err = live.BootID()
			if err := errors.Join(err, journal.Save(s.file(leaseFile), lease)); err != nil {
				return err
			}
		}
		rec, err = s.write(rec)
		return err
	})
	return rec, err
}

// Merge adds the controller's records of the runs that this host knows.
func (s *Session) Merge(ctx context.Context, records []journal.Record) (wire.Status, error) {
	history, err := s.log().History()
	known := map[journal.RunID]bool{}
	for _, run := range history {
		known[run.ID] = true
	}
	records = slices.DeleteFunc(records, func(rec journal.Record) bool { return !known[rec.Run] })
	if err == nil && len(records) > 0 {
		err = s.exclusively(ctx, func() error { return s.log().Merge(records) })
	}
	return s.statusAfter(err)
}

// End finishes the run.
func (s *Session) End(ctx context.Context, final journal.Record) (wire.Status, error) {
	ctx = context.WithoutCancel(ctx)
	return s.statusAfter(s.holding(ctx, func(journal.Lease) error {
		_, err := s.store.Seal(ctx, s.run)
		if err := errors.Join(err, s.disarm()); err != nil {
			return err
		}
		final.Run, final.Kind = s.run, journal.Ended
		if _, err := s.write(final); err != nil {
			return err
		}
		history, err := s.log().History()
		err = errors.Join(err, s.prune(history), s.log().Trim(), s.remove(reserveFile), s.remove(leaseFile))
		s.store.Close()
		s.Close()
		return err
	}))
}
