package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/journal"
	"remedy/providers/transport"
)

const (
	pollEvery = 200 * time.Millisecond
	// refusedPause follows a refused login, since sshd bars an address that is refused in quick succession.
	refusedPause = 2 * time.Second
	// directoryPause lets a directory service such as SSSD come online after a boot.
	directoryPause = 30 * time.Second
	// giveUp, in place of a pause, ends a retry.
	giveUp time.Duration = -1

	// A login gets shortestLogin however little time is left, or a host that answers would pass for one that does
	// not. longestLogin ends one that the host accepted and then left hanging, as it may while it goes down.
	shortestLogin = 5 * time.Second
	longestLogin  = time.Minute
)

// errStillUp says that the host answers, but has not rebooted.
var errStillUp = errors.New("the host has not gone down")

// retry is the one loop that waits for a host. It calls try, with the time that is left, until that succeeds, the
// limit has passed, or pauseAfter says to give up. It returns the last error.
func (s *session) retry(
	ctx context.Context, limit time.Duration, try func(left time.Duration) error, pauseAfter func(error) time.Duration,
) error {
	deadline := s.World.Now().Add(limit)
	left := func() time.Duration { return deadline.Sub(s.World.Now()) }
	for {
		err := try(left())
		if err == nil {
			return nil
		}
		pause := pauseAfter(err)
		if pause == giveUp || left() <= 0 {
			return err
		}
		// The end of the old connection is the moment to look for the new boot.
		var wake <-chan struct{}
		if errors.Is(err, errStillUp) && s.connected() {
			wake = s.agent.Done()
		}
		if sleepErr := s.World.Sleep(ctx, min(pause, left()), wake); sleepErr != nil {
			return sleepErr
		}
		if left() <= 0 {
			return err
		}
	}
}

// pauseIf is a pauseAfter that retries only some errors.
func pauseIf(retriable func(error) bool, pause time.Duration) func(error) time.Duration {
	return func(err error) time.Duration {
		if retriable(err) {
			return pause
		}
		return giveUp
	}
}

func loginLimit(left time.Duration) time.Duration { return min(max(left, shortestLogin), longestLogin) }

// pauseAfterLogin gives up where another try would be useless or harmful.
func (s *session) pauseAfterLogin(err error) time.Duration {
	switch {
	case errors.Is(err, agent.ErrSudoPassword) && s.passwordsRefused == 1:
		return directoryPause // only once, since each refusal counts towards a lock-out
	case errors.Is(err, agent.ErrSudoPassword), errors.Is(err, journal.ErrLeaseLost),
		errors.Is(err, transport.ErrHostKeyChanged), errors.Is(err, transport.ErrUnknownHostKey):
		return giveUp
	case errors.Is(err, errStillUp):
		return time.Second
	case errors.Is(err, transport.ErrAuth):
		return refusedPause
	default:
		return pollEvery
	}
}

// await connects again within limit, in a boot other than oldBoot, which may be empty. Only the agent's own word
// on the boot id counts, so a host that answers for a while after the order is not taken to be back.
func (s *session) await(ctx context.Context, oldBoot string, limit time.Duration) error {
	inOldBoot := func() bool { return oldBoot != "" && s.status.BootID == oldBoot }
	justOrdered := s.connected() && inOldBoot()
	err := s.retry(ctx, limit, func(left time.Duration) error {
		if justOrdered {
			justOrdered = false
			return errStillUp
		}
		if err := s.attach(ctx, loginLimit(left)); err != nil || !inOldBoot() {
			return err
		}
		return errStillUp
	}, s.pauseAfterLogin)
	if err != nil && s.pauseAfterLogin(err) != giveUp {
		return fmt.Errorf("not back after %s: %w", limit, err)
	}
	return err
}

// reconnect makes up for a connection that broke, and reports whether the host has been up all along.
func (s *session) reconnect(ctx context.Context) bool {
	boot := s.status.BootID
	return s.await(ctx, "", loginTime) == nil && s.status.BootID == boot
}

// onceMoreIfLost repeats a step that is safe to repeat, if it failed only because the connection broke.
func (s *session) onceMoreIfLost(ctx context.Context, step func() error) error {
	err := step()
	if err != nil && !s.connected() && s.reconnect(ctx) {
		return step()
	}
	return err
}

// reboot orders a reboot, and waits for the new boot.
func (s *session) reboot(ctx context.Context, family string, wait time.Duration) error {
	s.tell(state.Event{Kind: state.Rebooting, Family: family, Detail: "waiting up to " + wait.String()})
	oldBoot, ordered := s.status.BootID, s.World.Now()
	err := s.orderReboot(ctx, family)
	if !s.connected() {
		err = s.orderAgain(ctx, family, oldBoot, wait)
	}
	if err == nil && s.status.BootID == oldBoot {
		err = s.await(ctx, oldBoot, wait-s.World.Now().Sub(ordered).Truncate(time.Second))
	}
	if err != nil {
		return err
	}
	took := s.World.Now().Sub(ordered).Round(100 * time.Millisecond)
	s.tell(state.Event{Kind: state.Returned, Family: family, Detail: "after " + took.String()})
	return nil
}

// orderAgain follows a connection that ended, and may or may not have carried the order. In the same boot, a second
// order does no harm.
func (s *session) orderAgain(ctx context.Context, family, oldBoot string, wait time.Duration) error {
	if err := s.await(ctx, "", wait); err != nil || s.status.BootID != oldBoot {
		return err
	}
	err := s.orderReboot(ctx, family)
	if errors.Is(err, agent.ErrLost) || !s.connected() {
		return nil // the first order was heard after all
	}
	return err
}

func (s *session) orderReboot(ctx context.Context, family string) error {
	if err := s.record(ctx, journal.Record{Kind: journal.Rebooting, Family: family}); err != nil {
		return err
	}
	return s.agent.Reboot(ctx)
}
