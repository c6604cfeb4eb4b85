package undo

import (
	"context"
	"errors"
	"fmt"

	"remedy/config/base/subtree"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

func (s *Session) resolve(point wire.Checkpoint) wire.Checkpoint {
	if point.Run == "" {
		point.Run = s.run
	}
	return point
}

// Checkpoint starts a new stretch of the run.
func (s *Session) Checkpoint(ctx context.Context, name string, rehearsed []string) error {
	return s.holding(ctx, func(journal.Lease) error {
		point := wire.Checkpoint{Run: s.run, Name: name}
		if _, err := segmentsFrom(point); name == "" || !errors.Is(err, wire.ErrNoCheckpoint) {
			return errors.Join(fmt.Errorf("checkpoint %q: the name must be new", name), err)
		}
		if err := errors.Join(s.closeRecorder(), sealRun(ctx, s.run), makeReserve()); err != nil {
			return err
		}
		watched := filecalls.Available()
		if err := takeCheckpoint(ctx, point, watched, newScope(watched, rehearsed)); err != nil {
			return err
		}
		return note(journal.Checkpointed, point, "")
	})
}

// since returns the segment that a checkpoint started. If the run is still at work on it, any
// seal is from a watchdog that saw the controller leave, and is dropped.
func (s *Session) since(point wire.Checkpoint) ([]*segment, error) {
	segments, err := segmentsFrom(point)
	if err != nil || point.Run != s.run || checkNotFired(s.run, "") != nil {
		return segments, err
	}
	history, err := hostLog().History()
	if run, _ := history.Find(s.run); err == nil && run.Unconfirmed == last(segments).Name {
		err = last(segments).unseal()
	}
	return segments, err
}

// Changed lists the changes of the segment that a checkpoint started.
func (s *Session) Changed(ctx context.Context, point wire.Checkpoint) (changes wire.Changes, err error) {
	err = exclusively(ctx, func() error {
		segments, err := s.since(s.resolve(point))
		if err != nil {
			return err
		}
		net, err := netSystemChange(ctx, segments[:1])
		if err != nil {
			return err
		}
		for _, manager := range packageManagers() {
			addShifts(&changes, wire.Package, net.packages[manager.name])
		}
		for _, kind := range liveKinds() {
			addShifts(&changes, kind.subject, net.live[kind.subject])
		}
		return segments[0].changes(func(c fileChange) error {
			change := c.change("")
			if change.Action != wire.Attributes {
				change.Hash = c.After.Hash
			}
			if !c.Foreign {
				changes.Add(change)
			}
			return nil
		})
	})
	return changes, err
}

func addShifts(c *wire.Changes, subject wire.Subject, s shifts) {
	for _, name := range s.names() {
		c.Add(s.change(subject, name, ""))
	}
}

// Settle flushes, validates and reloads, and lets the watchdog's time run.
func (s *Session) Settle(ctx context.Context, request wire.Settling) (settled wire.Settled, err error) {
	err = s.holding(ctx, func(journal.Lease) error {
		segments, err := s.since(s.resolve(request.Since))
		if err != nil {
			return err
		}
		var changed []string
		// A reboot may follow, and a power cut during that must not find half a boot configuration.
		written := disks{}
		err = netChanges(segments, func(c fileChange) error {
			written.add(c.path())
			if !c.Foreign && (subtree.Within(c.path(), "/etc") || readBySystemd(c.path())) {
				changed = append(changed, c.path())
			}
			return nil
		})
		if err := errors.Join(err, written.sync()); err != nil {
			return err
		}
		settled = settle(ctx, request, changed, segments[0])
		return setCounting(true)
	})
	return settled, err
}

// Confirm keeps the changes. The record in the journal is the step that counts.
func (s *Session) Confirm(ctx context.Context, point wire.Checkpoint) error {
	ctx = context.WithoutCancel(ctx)
	return s.holding(ctx, func(journal.Lease) error {
		point = s.resolve(point)
		if err := errors.Join(checkNotFired(point.Run, point.Name), s.closeRecorder()); err != nil {
			return err
		}
		segments, err := s.since(point)
		if err != nil {
			return err
		}
		if point.Run != s.run {
			if _, err := repairPackages(ctx); err != nil {
				return err
			}
		}
		if err := last(segments).seal(ctx); err != nil {
			return err
		}
		if err := note(journal.Confirmed, point, ""); err != nil {
			return err
		}
		return removeAlarm()
	})
}
