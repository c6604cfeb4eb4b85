package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/transport"
)

// loginTime is how long a new login may take, a reloading sshd included.
const loginTime = 30 * time.Second

// harm is how fixes have hurt a host, with the SID of the hazard that it would have been in a plan.
type harm struct {
	hazard sid.SID
	err    error
	// inconclusive says that the connection or the network failed, which the change need not have caused.
	inconclusive bool
}

// proof looks for harm.
type proof func(context.Context) *harm

// prove makes a new login, gets root, and runs the healthchecks.
func (s *session) prove(ctx context.Context) *harm { return s.proofOf(s.host.Healthchecks, nil)(ctx) }

// proofOf is prove with the given healthchecks, and without what the accepted hazards would fail.
func (s *session) proofOf(checks []config.Healthcheck, accepted []sid.SID) proof {
	return func(ctx context.Context) (hurt *harm) {
		if !slices.ContainsFunc(accepted, cutsOff) {
			hurt = s.proveLogin(ctx)
		}
		if hurt == nil && !slices.Contains(accepted, sid.HealthcheckBroken) {
			hurt = s.proveHealth(ctx, checks)
		}
		return hurt
	}
}

// prover is prove for a search among fixes. A firewall shows only as a time-out, once for each halving, so
// after the first of those the limit follows the time that the host's logins really take.
func (s *session) prover() proof {
	const shortest, allowance = 8 * time.Second, 6
	limit, timedOut := loginTime, false
	return func(ctx context.Context) *harm {
		start := s.World.Now()
		if hurt := s.proveLoginWithin(ctx, limit); hurt != nil {
			timedOut = timedOut || hurt.hazard == sid.FirewallShutsOut
			return hurt
		}
		if timedOut {
			limit = min(max(shortest, allowance*s.World.Now().Sub(start)), loginTime)
		}
		return s.proveHealth(ctx, s.host.Healthchecks)
	}
}

func (s *session) proveHealth(ctx context.Context, checks []config.Healthcheck) *harm {
	if err := s.pass(ctx, checks); err != nil {
		return &harm{hazard: sid.HealthcheckBroken, err: err}
	}
	return nil
}

func (s *session) proveLogin(ctx context.Context) *harm { return s.proveLoginWithin(ctx, loginTime) }

// proveLoginWithin tries again only while nothing answers, as for a moment after sshd is reloaded, or the connection
// breaks. A refusal is never repeated, since faillock counts them.
func (s *session) proveLoginWithin(ctx context.Context, limit time.Duration) *harm {
	noAnswer := func(err error) bool { return errors.Is(err, transport.ErrUnreachable) || errors.Is(err, agent.ErrLost) }
	// The last try may start after a third of the limit, and has the rest.
	patience := limit / 3
	attach := func(left time.Duration) error { return s.attach(ctx, limit-patience+left) }
	err := s.retry(ctx, patience, attach, pauseIf(noAnswer, pollEvery))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, agent.ErrNoSudo):
		return &harm{hazard: sid.SudoLost, err: fmt.Errorf("a new login no longer gets root: %w", err)}
	case noAnswer(err):
		return &harm{hazard: sid.FirewallShutsOut, err: fmt.Errorf("a new connection fails: %w", err)}
	default:
		return &harm{hazard: sid.LoginLost, err: fmt.Errorf("a new login fails: %w", err)}
	}
}

// pastPenalty makes a proof bear with a host that turns connections away, as sshd does for a while after the few
// refused logins that it takes to find a rule at fault.
func (s *session) pastPenalty(check proof) proof {
	return func(ctx context.Context) (hurt *harm) {
		try := func(time.Duration) error {
			hurt = check(ctx)
			return hurt.cause()
		}
		turnedAway := func(error) bool { return hurt.hazard == sid.FirewallShutsOut }
		_ = s.retry(ctx, penaltyTime, try, pauseIf(turnedAway, 0)) // hurt has the last error
		return hurt
	}
}

// cause is nil for no harm.
func (h *harm) cause() error {
	if h == nil {
		return nil
	}
	return h.err
}
