package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

func (s *Session) resolve(checkpoint wire.Checkpoint) wire.Checkpoint {
	checkpoint.Run = cmp.Or(checkpoint.Run, s.run)
	return checkpoint
}

// Checkpoint saves the state that the next fixes can be taken back to.
func (s *Session) Checkpoint(ctx context.Context, name string, rehearsed []string) error {
	return s.holding(ctx, func(journal.Lease) error {
		checkpoint := wire.Checkpoint{Run: s.run, Name: name}
		_, err := s.store.Seal(ctx, s.run)
		if err := errors.Join(err, s.makeReserve()); err != nil {
			return err
		}
		if err := s.store.Take(ctx, checkpoint, rehearsed); err != nil {
			return err
		}
		return s.note(journal.Checkpointed, checkpoint, "")
	})
}

// Changed lists what the fixes of one checkpoint have changed.
func (s *Session) Changed(ctx context.Context, checkpoint wire.Checkpoint) (changes wire.Changes, err error) {
	err = s.exclusively(ctx, func() (err error) {
		changes, err = s.store.Changed(ctx, s.resolve(checkpoint))
		return err
	})
	return changes, err
}

// Settle validates and reloads, and lets the watchdog's time run.
func (s *Session) Settle(ctx context.Context, request wire.Settling) (settled wire.Settled, err error) {
	err = s.holding(ctx, func(journal.Lease) (err error) {
		request.Since = s.resolve(request.Since)
		settled, err = s.store.Settle(ctx, request)
		if err != nil {
			return err
		}
		return s.setCounting(true)
	})
	return settled, err
}

// Confirm keeps the changes. The record in the journal is the step that counts.
func (s *Session) Confirm(ctx context.Context, checkpoint wire.Checkpoint) error {
	ctx = context.WithoutCancel(ctx)
	return s.holding(ctx, func(journal.Lease) error {
		checkpoint = s.resolve(checkpoint)
		_, err := s.store.BootOf(checkpoint)
		if err := errors.Join(err, s.checkNotFired(checkpoint.Run, checkpoint.Name)); err != nil {
			return err
		}
		if s.fellBack() {
			return fmt.Errorf("%w: this boot is the fallback, so it proves nothing", wire.ErrFired)
		}
		if checkpoint.Run != s.run {
			s.store.RepairPackages(ctx) // what cannot be repaired is no reason to undo a family that is well
		}
		if err := s.seal(ctx, checkpoint); err != nil {
			return err
		}
		if err := s.note(journal.Confirmed, checkpoint, ""); err != nil {
			return err
		}
		return errors.Join(s.removeAlarm(), s.noteUndos(ctx, checkpoint))
	})
}

// seal completes the records of a checkpoint, before it is confirmed or restored.
func (h host) seal(ctx context.Context, checkpoint wire.Checkpoint) error {
	_, err := h.store.Seal(ctx, checkpoint.Run)
	run, storyErr := h.story(checkpoint.Run)
	if err := errors.Join(err, storyErr); err != nil || run.Unconfirmed == "" || run.Finished() {
		return err
	}
	return h.store.NoteBoot(ctx, checkpoint)
}

// noteUndos journals what the undos since a checkpoint have taken back, now that it is final.
func (h host) noteUndos(ctx context.Context, checkpoint wire.Checkpoint) error {
	all, err := h.store.UndoneSince(ctx, checkpoint)
	for _, undone := range all {
		if len(undone.Rules) > 0 && err == nil {
			_, err = h.write(journal.Record{Run: undone.Run, Kind: journal.RulesUndone, Rules: undone.Rules, By: checkpoint.Run})
		}
		if undone.Whole && undone.Run != checkpoint.Run && err == nil {
			_, err = h.write(journal.Record{Run: undone.Run, Kind: journal.RolledBack, By: checkpoint.Run})
		}
	}
	return err
}
