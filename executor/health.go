package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remedy/config"
	"remedy/planner"
	"remedy/planner/plan"
)

const healthRetry = 500 * time.Millisecond

// healthy runs all the host's healthchecks.
func (s *session) healthy(ctx context.Context) error { return s.pass(ctx, s.host.Healthchecks) }

// pass tries healthchecks side by side, each until it passes or its time is up.
func (s *session) pass(ctx context.Context, checks []config.Healthcheck) error {
	errs := make([]error, len(checks))
	var group sync.WaitGroup
	for i, check := range checks {
		group.Go(func() {
			if err := s.retryCheck(ctx, planner.Healthcheck(check, config.Text.Reveal)); err != nil {
				errs[i] = fmt.Errorf("healthcheck %q fails: %w", check.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// sortChecks tries each healthcheck once.
func (s *session) sortChecks(ctx context.Context) (passing, failing []config.Healthcheck) {
	for _, check := range s.host.Healthchecks {
		if s.tryCheck(ctx, planner.Healthcheck(check, config.Text.Reveal)) == nil {
			passing = append(passing, check)
		} else {
			failing = append(failing, check)
		}
	}
	return passing, failing
}

func (s *session) tryCheck(ctx context.Context, check plan.Healthcheck) error {
	if check.Kind == plan.HTTPCheck || check.Kind == plan.TCPCheck {
		return s.World.Probe(ctx, check)
	}
	return s.agent.Health(ctx, check)
}

func (s *session) retryCheck(ctx context.Context, check plan.Healthcheck) error {
	return s.retry(ctx, check.Timeout.Std(), func(left time.Duration) error {
		// A last try with no time to answer would hide the real complaint behind a time-out.
		attempt := check
		attempt.Timeout = min(check.Timeout, plan.Duration(max(left, 2*time.Second)))
		return s.tryCheck(ctx, attempt)
	}, pauseIf(func(error) bool { return s.connected() }, healthRetry))
}

// healthTime is the longest that healthy can take.
func (s *session) healthTime() (longest time.Duration) {
	for _, check := range s.host.Healthchecks {
		longest = max(longest, check.Timeout)
	}
	return longest
}
