package executor

import (
	"context"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/providers/journal"
)

func (s *session) hasDrain() bool { return !s.host.Drain.Before.Empty() || !s.host.Drain.After.Empty() }

// drain takes the host out of service, once in a run. The host's journal says so first, so that whichever
// controller comes next can put it back.
func (s *session) drain(ctx context.Context) error {
	if !s.hasDrain() || s.drained {
		return nil
	}
	if err := s.record(ctx, journal.Record{Kind: journal.Drained}); err != nil {
		return err
	}
	err := s.runDrainCommand(ctx, "before", s.host.Drain.Before)
	if err == nil {
		s.drained, s.outOfService = true, true
	} else if !s.outOfService {
		_ = s.record(ctx, journal.Record{Kind: journal.Undrained}) // without it, the next run only repeats the after command
	}
	return err
}

// undrain puts the host back into service.
func (s *session) undrain(ctx context.Context) error {
	if !s.outOfService {
		return nil
	}
	if err := s.runDrainCommand(ctx, "after", s.host.Drain.After); err != nil {
		return err
	}
	s.drained, s.outOfService = false, false
	return s.record(ctx, journal.Record{Kind: journal.Undrained})
}

// undrainIfWell is undrain for a host that has not just been proven well. cause is the error that has ended the
// run, or nil.
func (s *session) undrainIfWell(ctx context.Context, cause error) error {
	if !s.outOfService {
		return nil
	}
	needsPerson := cause != nil && outcomeOf(findingOf(cause)) == NeedsPerson
	if needsPerson || !s.connected() || s.prove(ctx) != nil {
		return sid.DrainFailed.Findingf("the host is left out of service, since it is not known to be well")
	}
	return s.undrain(ctx)
}

// undrainAfter is undrainIfWell at the end of a run. It returns the run's error, or else its own.
func (s *session) undrainAfter(ctx context.Context, cause error) error {
	err := s.undrainIfWell(ctx, cause)
	if cause == nil {
		return err
	}
	if err != nil {
		s.raise(findingOf(err))
	}
	return cause
}

func (s *session) runDrainCommand(ctx context.Context, which string, command config.Text) error {
	if command.Empty() {
		return nil
	}
	if err := s.World.Command(ctx, s.host, command); err != nil {
		return sid.DrainFailed.Errorf("the rollout's %s command failed: %w", which, err)
	}
	return nil
}
