package keeper

import (
	"context"
	"errors"
	"fmt"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
)

// alarmState is what the watchdog works from. It exists from Arm until Confirm or Disarm.
type alarmState struct {
	wire.Alarm
	// Counting says that a connected controller no longer holds the watchdog back: an old
	// connection proves nothing about a new one.
	Counting bool `json:"counting"`
	Fired    bool `json:"fired"` // it has begun to undo, so nothing can be confirmed
	Done     bool `json:"done"`
}

// Arm sets the watchdog.
func (s *Session) Arm(ctx context.Context, alarm wire.Alarm) error {
	return s.holding(ctx, func(journal.Lease) error {
		alarm.Checkpoint = s.resolve(alarm.Checkpoint)
		if alarm.After <= 0 {
			return fmt.Errorf("the watchdog cannot be set to %s", alarm.After)
		}
		_, err := s.store.BootOf(alarm.Checkpoint)
		if err := errors.Join(err, s.checkNotFired(alarm.Checkpoint.Run, alarm.Checkpoint.Name)); err != nil {
			return err
		}
		if err := s.note(journal.Armed, alarm.Checkpoint, "after "+alarm.After.String()); err != nil {
			return err
		}
		return s.setAlarm(ctx, alarm)
	})
}

// Disarm stops the watchdog.
func (s *Session) Disarm(ctx context.Context) error {
	return s.holding(ctx, func(journal.Lease) error { return s.disarm() })
}

func (s *Session) disarm() error {
	armed := fsys.Taken(s.file(alarmFile))
	if err := s.removeAlarm(); err != nil || !armed {
		return err
	}
	return s.note(journal.Disarmed, wire.Checkpoint{Run: s.run}, "")
}

func (h host) setAlarm(ctx context.Context, alarm wire.Alarm) error {
	if err := journal.Save(h.file(alarmFile), alarmState{Alarm: alarm}); err != nil {
		return err
	}
	if err := h.startWatchdog(ctx); err != nil {
		return errors.Join(fmt.Errorf("starting the watchdog: %w", err), h.removeAlarm())
	}
	return nil
}

// resetAlarm sets the watchdog as Arm last did, if it did.
func (h host) resetAlarm(ctx context.Context) error {
	state, err := h.alarm()
	if state == nil {
		return err
	}
	return h.setAlarm(ctx, state.Alarm)
}

func (h host) setCounting(counting bool) error {
	state, err := h.alarm()
	if state == nil || !counting && !state.Counting {
		return err
	}
	state.Counting = counting
	return journal.Save(h.file(alarmFile), state)
}

// checkNotFired fails if the watchdog has fired for the run, at the named checkpoint or, for "", at any.
func (h host) checkNotFired(run journal.RunID, name string) error {
	state, err := h.alarm()
	if state != nil && state.Fired && state.Checkpoint.Run == run && (name == "" || name == state.Checkpoint.Name) {
		return wire.ErrFired
	}
	return err
}

// removeAlarm leaves nothing of the watchdog, or of a trial boot. Its process sees that, and ends.
func (h host) removeAlarm() error {
	if err := h.endTrial(); err != nil {
		return err
	}
	return errors.Join(h.removeUnit(), h.remove(alarmFile))
}

func (h host) removeAlarmOf(run journal.RunID) error {
	state, err := h.alarm()
	if state == nil || state.Checkpoint.Run != run {
		return err
	}
	return h.removeAlarm()
}
