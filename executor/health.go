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

// healthy tries the host's healthchecks side by side, each until it passes or its time is up.
func (s *session) healthy(ctx context.Context) error {
	errs := make([]error, len(s.host.Healthchecks))
	var group sync.WaitGroup
	for i, check := range s.host.Healthchecks {
		group.Go(func() {
			if err := s.retryCheck(ctx, planner.Healthcheck(check, config.Text.Reveal)); err != nil {
				errs[i] = fmt.Errorf("healthcheck %q fails: %w", check.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func (s *session) retryCheck(ctx context.Context, check plan.Healthcheck) error {
	try := s.agent.Health
	if check.Kind == plan.HTTPCheck || check.Kind == plan.TCPCheck {
		try = s.World.Probe
	}
	return s.retry(ctx, check.Timeout.Std(), func(left time.Duration) error {
		// A last try with no time to answer would hide the real complaint behind a time-out.
		attempt := check
		attempt.Timeout = min(check.Timeout, plan.Duration(max(left, 2*time.Second)))
		return try(ctx, attempt)
	}, pauseIf(func(error) bool { return s.connected() }, healthRetry))
}

// healthTime is the longest that healthy can take.
func (s *session) healthTime() (longest time.Duration) {
	for _, check := range s.host.Healthchecks {
		longest = max(longest, check.Timeout)
	}
	return longest
}
