package executor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"remedy/config"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/providers/agent"
	"remedy/providers/transport"
)

// presence is what became of a host that remedy had no connection to.
type presence int

const (
	// back means that remedy is logged in again.
	back presence = iota + 1
	// shut means that the machine answers but does not let remedy in, or that the fault may be on the controller's
	// side. It may be taking writes, so its snapshot is never restored.
	shut
	// silent means that nothing has been heard from the machine.
	silent
)

// sighting is a presence with its reason, which is nil only for a host that is back.
type sighting struct {
	presence presence
	why      error
	// silentSince is set if nothing has been heard from the machine since then, whatever was heard before.
	silentSince time.Time
}

// then is what two sightings in a row come to. A machine that has once answered is never taken for silent.
func (s sighting) then(later sighting) sighting {
	if later.presence == back || s.presence == silent {
		return later
	}
	if later.presence != silent || s.silentSince.IsZero() {
		s.silentSince = later.silentSince
	}
	return s
}

// login is session.attach, or session.connect where the host does not know the run yet.
type login func(ctx context.Context, limit time.Duration) error

// watch waits for a host whose watchdog may yet undo what keeps remedy out, even a new host key, which is never
// trusted. A single answer in that time shows that the machine runs.
func (s *session) watch(ctx context.Context, limit time.Duration, logIn login) sighting {
	var answer error
	if s.passwordsRefused > 0 {
		// More refusals may lock the account, so the next try comes when the watchdog has had its time.
		if err := s.World.Sleep(ctx, limit, nil); err != nil {
			return sighting{presence: shut, why: err}
		}
		answer, limit = agent.ErrSudoPassword, defaultWait
	}
	heard := s.World.Now()
	err := s.retry(ctx, limit, func(left time.Duration) error {
		err := logIn(ctx, loginLimit(left))
		if isAnswer(err) {
			answer, heard = err, s.World.Now()
		}
		return err
	}, func(err error) time.Duration {
		if errors.Is(err, transport.ErrHostKeyChanged) {
			return refusedPause
		}
		return s.pauseAfterLogin(err)
	})
	seen := s.sightingAfter(ctx, err)
	if seen.presence == silent {
		seen.why, seen.silentSince = fmt.Errorf("not back after %s: %w", limit, err), heard
	}
	if seen.presence != back && answer != nil {
		seen.presence, seen.why = shut, answer
	}
	return seen
}

// sightingAfter goes by the last try to log in.
func (s *session) sightingAfter(ctx context.Context, err error) sighting {
	switch {
	case err == nil:
		return sighting{presence: back}
	case isAnswer(err):
		return sighting{presence: shut, why: err}
	case errors.Is(err, transport.ErrNoRoute):
		return sighting{presence: shut, why: fmt.Errorf("the controller's own network may be what failed: %w", err)}
	}
	if check, serves := s.serves(ctx); serves {
		return sighting{presence: shut, why: fmt.Errorf("it passes healthcheck %q, but: %w", check, err)}
	}
	return sighting{presence: silent, why: err}
}

// isAnswer reports whether a failed login shows that the machine runs.
func isAnswer(err error) bool {
	return err != nil && (!errors.Is(err, transport.ErrUnreachable) || errors.Is(err, transport.ErrPortClosed))
}

// serves finds a healthcheck that the host itself passes without a login. One at another address may be passed by
// a load balancer.
func (s *session) serves(ctx context.Context) (name string, found bool) {
	for _, configured := range s.host.Healthchecks {
		check := planner.Healthcheck(configured, config.Text.Reveal)
		if probedAddress(check) == s.host.Address && s.host.Address != "" && s.World.Probe(ctx, check) == nil {
			return check.Name, true
		}
	}
	return "", false
}

// probedAddress is the address that passing the check shows to be alive, or "".
func probedAddress(check plan.Healthcheck) string {
	switch check.Kind {
	case plan.HTTPCheck:
		if target, err := url.Parse(check.Target); err == nil {
			return target.Hostname()
		}
	case plan.TCPCheck:
		// A port forwarder on the controller accepts connections for a machine that is down.
		address, _, err := net.SplitHostPort(check.Target)
		if err == nil && address != "localhost" && !net.ParseIP(address).IsLoopback() {
			return address
		}
	case plan.CommandCheck, plan.ServiceCheck:
	}
	return ""
}
