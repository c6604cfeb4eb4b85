package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Watch calls run, which must start its processes from the calling goroutine and as c says.
// Each file that they change gets a before-image first. Where none can be taken the change
// fails, and the error wraps ErrRefused. A full disk, before or after, is an error of its own:
// the caller must restore. Several may run at once.
func (s *Session) Watch(ctx context.Context, run func(c Confinement) error) error {
	var recorder *recorder
	var confinement Confinement
	var release func()
	var self presence
	s.starting.Lock()
	err := withLock(ctx, func() (err error) {
		if _, err := heldBy(s.run); err != nil {
			return err
		}
		if err := checkSpace(); err != nil {
			return err
		}
		if err := s.resume(); err != nil {
			return err
		}
		recorder, self = s.recorder, s.presence
		confinement, release, err = confine()
		return err
	})
	s.starting.Unlock()
	if err != nil {
		return err
	}
	defer release()
	self.setLeaving(false)
	defer context.AfterFunc(ctx, func() { self.setLeaving(true) })()
	if !recorder.seg.Watched {
		err = run(confinement)
	} else {
		err = watch(recorder, func() error { return run(confinement) })
	}
	return cmp.Or(checkSpace(), err)
}

// resume readies the run's last segment for more changes. All that could make the recorder
// stale, in any session, adds to the journal.
func (s *Session) resume() error {
	if err := errors.Join(checkNotFired(s.run, ""), setCounting(false)); err != nil {
		return err
	}
	if s.recorder != nil && hostLog().Size() == s.recorded && !s.recorder.seg.sealed() {
		return nil
	}
	segments, err := loadSegments(s.run)
	history, historyErr := hostLog().History()
	if err := errors.Join(err, historyErr); err != nil {
		return err
	}
	if len(segments) == 0 {
		return fmt.Errorf("%w: no fix runs before the first", wire.ErrNoCheckpoint)
	}
	open := last(segments)
	if run, _ := history.Find(s.run); run.Unconfirmed != open.Name {
		if err := note(journal.Resumed, wire.Checkpoint{Run: s.run, Name: open.Name}, ""); err != nil {
			return err
		}
	}
	if err := open.unseal(); err != nil {
		return err
	}
	if s.recorded = hostLog().Size(); s.recorder != nil && s.recorder.seg.dir == open.dir {
		return nil
	}
	if err := s.closeRecorder(); err != nil {
		return err
	}
	s.recorder, err = openRecorder(segments)
	return err
}

func (s *Session) closeRecorder() error {
	r := s.recorder
	if s.recorder = nil; r == nil {
		return nil
	}
	return r.close()
}
