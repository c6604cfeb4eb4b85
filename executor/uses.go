package executor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/system/uses"
)

const (
	// restartTime is allowed for a daemon that a change has restarted to listen again.
	restartTime = 5 * time.Second
	// startupTime is allowed after a reboot, for as long as the host says that it is still starting.
	startupTime = 3 * time.Minute
)

// watchedUses is what a run must keep working.
type watchedUses struct {
	// survey is taken once, so that the run may stop again what it has started itself.
	survey *uses.Survey
	// before is taken anew before each change, so that the change is not blamed for what others have done since.
	before []uses.Result
	// steps are those that the run may carry out.
	steps []plan.Step
	// excuses, if set, picks the losses that are no harm in the change at hand.
	excuses func(r uses.Result, all []uses.Result) bool
}

// noteUses finds out what works before a change.
func (s *session) noteUses(ctx context.Context) error {
	w := &s.uses
	if w.survey == nil {
		survey, err := s.agent.SurveyUses(ctx)
		if err != nil {
			return err
		}
		survey.Packages = slices.DeleteFunc(survey.Packages, func(p uses.Package) bool { return uses.Intended(p.Name, w.steps...) })
		w.survey = &survey
	}
	attempt, err := s.agent.TryUses(ctx, *w.survey)
	w.before = attempt.Results
	return err
}

// forget lets some services go. Where one of them kept the time, the clock goes with it.
func (w *watchedUses) forget(units []string) {
	w.before = slices.DeleteFunc(w.before, func(r uses.Result) bool {
		return slices.Contains(units, r.Name) || r.Name == uses.Clock && slices.Contains(units, w.survey.Time.Unit)
	})
}

// lost lists the losses that count.
func (w *watchedUses) lost(now uses.Attempt, accepted []sid.SID) []uses.Result {
	all := uses.Lost(w.before, now.Results)
	return slices.DeleteFunc(slices.Clone(all), func(r uses.Result) bool {
		return !r.Harm().Holds(accepted) || w.excuses != nil && w.excuses(r, all)
	})
}

// proveUses looks for a use that a change has cost.
func (s *session) proveUses(ctx context.Context, accepted []sid.SID) *harm {
	for start := s.World.Now(); ; {
		now, err := s.agent.TryUses(ctx, *s.uses.survey)
		if err != nil {
			return &harm{hazard: sid.HostFailed, err: fmt.Errorf("the host's uses could not be tried: %w", err), inconclusive: !s.connected()}
		}
		lost := s.uses.lost(now, accepted)
		if len(lost) == 0 {
			return nil
		}
		lasting := slices.ContainsFunc(lost, func(r uses.Result) bool { return !r.MayReturn })
		if lasting || s.World.Now().Sub(start) > restartTime || s.World.Sleep(ctx, pollEvery, nil) != nil {
			return &harm{hazard: lost[0].SID, err: lost[0].Err()}
		}
	}
}

// proveUsesStarted waits for the host's services to start, after a boot or their restart, and returns the first use that is lost.
func (s *session) proveUsesStarted(ctx context.Context, accepted []sid.SID, booted bool) error {
	s.uses.before = slices.DeleteFunc(s.uses.before, func(r uses.Result) bool { return booted && r.EndsAtBoot })
	start := s.World.Now()
	// A service that fails as it starts looks well for a moment, so it takes two good tries in a row.
	for started, wasWell := start, false; ; {
		now, err := s.agent.TryUses(ctx, *s.uses.survey)
		if err != nil {
			return fmt.Errorf("the host's uses could not be tried: %w", err)
		}
		lost := s.uses.lost(now, accepted)
		starting := (now.ServiceStarting || now.Booting && len(lost) > 0) && s.World.Now().Sub(start) < startupTime
		switch {
		case starting:
			started = s.World.Now()
		case len(lost) == 0 && (wasWell || len(s.uses.survey.Services) == 0):
			return nil
		case len(lost) > 0 && s.World.Now().Sub(started) > 2*restartTime:
			return lost[0].Err()
		}
		wasWell = len(lost) == 0 && !starting
		if err := s.World.Sleep(ctx, time.Second, nil); err != nil {
			return err
		}
	}
}
