package keeper

import (
	"cmp"
	"context"
	"errors"

	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Watch calls run, which must start its processes from the calling goroutine and as c says. All that they change
// is recorded as one fix. A change that could not be undone fails, and the error wraps wire.ErrRefused.
// A full disk, before or after, is an error of its own: the caller must restore.
func (s *Session) Watch(ctx context.Context, origin undo.Origin, run func(c Confinement) error) error {
	var recording *undo.Recording
	var confinement Confinement
	var release func()
	var self presence
	err := s.withLock(ctx, func() (err error) {
		if _, err := s.heldBy(s.run); err != nil {
			return err
		}
		if err := s.checkSpace(); err != nil {
			return err
		}
		self = s.presence
		confinement, release, err = s.confine()
		if err != nil {
			return err
		}
		recording, err = s.record(origin)
		if err != nil {
			release()
		}
		return err
	})
	if err != nil {
		return err
	}
	defer release()
	self.setLeaving(false)
	defer context.AfterFunc(ctx, func() { self.setLeaving(true) })()
	err = recording.Watch(ctx, func() error { return run(confinement) })
	ctx = context.WithoutCancel(ctx)
	endErr := s.withLock(ctx, func() error { return recording.End(ctx) })
	return cmp.Or(s.checkSpace(), endErr, err)
}

// record starts the record of a change in the run's last checkpoint, which is then unconfirmed.
func (s *Session) record(origin undo.Origin) (*undo.Recording, error) {
	if err := errors.Join(s.checkNotFired(s.run, ""), s.setCounting(false)); err != nil {
		return nil, err
	}
	recording, name, err := s.store.Record(s.run, origin)
	if err != nil {
		return nil, err
	}
	// Whatever confirms or restores the checkpoint, in any session, adds to the journal.
	if s.log().Size() == s.unconfirmedAt {
		return recording, nil
	}
	run, err := s.story(s.run)
	if err == nil && run.Unconfirmed != name {
		err = s.note(journal.Resumed, wire.Checkpoint{Run: s.run, Name: name}, "")
	}
	if err != nil {
		return nil, errors.Join(err, recording.End(context.Background()))
	}
	s.unconfirmedAt = s.log().Size()
	return recording, nil
}
