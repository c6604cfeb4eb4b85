package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
	"remedy/providers/transport"
)

// session is one run's hold on one host: the lease, and the connection of the moment.
type session struct {
	*Executor
	host   *config.Host
	run    journal.RunID
	mirror journal.Log
	// machine is nil for a host that has only file snapshots.
	machine snapshot.Provider
	// agent is nil while the host is away.
	agent Agent
	// status is the host's journal and boot id, as of the last connection or sync.
	status wire.Status

	mu     sync.Mutex
	events []state.Event
	// toldFired is the last checkpoint whose undoing by the watchdog has been told.
	toldFired wire.Checkpoint
}

func (e *Executor) newSession(host *config.Host, run journal.RunID) *session {
	return &session{Executor: e, host: host, run: run, mirror: journal.ControllerLog(e.JournalDir, host.Name), machine: e.World.Snapshots(host)}
}

// tell emits an event, and keeps it for the run's record.
func (s *session) tell(event state.Event) {
	event.Time, event.Host = s.World.Now().UTC(), s.host.Name
	s.mu.Lock()
	s.events = append(s.events, event)
	s.mu.Unlock()
	s.Emit(event)
}

// raise emits a finding about the host as a whole.
func (s *session) raise(f sid.Finding) { s.tell(eventOf(f)) }

// begin connects, takes the lease, and recovers any run that did not end. The caller must call end.
func (s *session) begin(ctx context.Context, start wire.Start, recovery RecoverOptions) error {
	if err := changeable(s.host); err != nil {
		return err
	}
	agent, err := s.World.Connect(ctx, s.host)
	if err != nil {
		if agent, err = s.revive(ctx, err, recovery); err != nil {
			return err
		}
	}
	start.Run, start.Holder = s.run, s.Holder
	if s.status, err = agent.Begin(ctx, start); err != nil {
		_ = agent.Close() // the refusal is the news
		return err
	}
	s.agent = agent
	for _, repair := range s.status.Repairs {
		s.raise(sid.RunRecovered.Findingf("%s", repair))
	}
	if err := s.sync(ctx); err != nil {
		return err
	}
	return s.recover(ctx, recovery)
}

// end closes the run and gives up the lease. If changes are still unconfirmed, or the host is away, it only hangs
// up: the watchdog and the next run then take over.
func (s *session) end(ctx context.Context, last journal.Record) error {
	if s.agent == nil {
		return nil
	}
	defer s.hangUp()
	if err := s.sync(ctx); err != nil {
		return err
	}
	for _, run := range s.status.History().Unfinished() {
		if run.ID == s.run && run.Unconfirmed != "" {
			return nil
		}
	}
	status, err := s.agent.End(ctx, last)
	if err != nil {
		return err
	}
	return s.mirror.Merge(status.Records)
}

func (s *session) hangUp() {
	if s.agent != nil {
		_ = s.agent.Close() // the connection is often gone already
		s.agent = nil
	}
}

// connected reports whether the connection is not known to be over.
func (s *session) connected() bool { return s.agent != nil && !closed(s.agent.Done()) }

func (s *session) sync(ctx context.Context) error {
	status, err := s.agent.Sync(ctx, s.mirror)
	if err == nil {
		s.status = status
	}
	return err
}

// record journals a step on both sides, or on the controller alone while the host is away.
func (s *session) record(ctx context.Context, record journal.Record) error {
	if record.Run == "" {
		record.Run = s.run
	}
	if !s.connected() {
		_, err := s.mirror.Append(record)
		return err
	}
	if _, err := s.agent.Record(ctx, record); err != nil {
		return err
	}
	return s.sync(ctx)
}

// attach makes a new connection and joins it to the run. The old one is kept unless that works.
func (s *session) attach(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	fresh, err := s.World.Connect(ctx, s.host)
	if err != nil {
		return err
	}
	status, err := fresh.Attach(ctx, s.run)
	if err != nil {
		_ = fresh.Close() // the refusal is the news
		return err
	}
	s.hangUp()
	s.agent, s.status = fresh, status
	return nil
}

const (
	pollEvery = 200 * time.Millisecond
	// refusedPause follows a refused login, since sshd bars an address that is refused in quick succession.
	refusedPause = 2 * time.Second
	// attemptLimit ends a login that the host accepted and then left hanging, as it may while it goes down.
	attemptLimit = time.Minute
)

// errStillUp says that the host answers, but has not rebooted.
var errStillUp = errors.New("the host has not gone down")

// await connects again within limit, in a boot other than oldBoot, which may be empty. Only the agent's own word
// on the boot id counts, so a host that answers for a while after the order is not taken to be back.
func (s *session) await(ctx context.Context, oldBoot string, limit time.Duration) error {
	deadline := s.World.Now().Add(limit)
	err := errStillUp
	for pause := time.Duration(0); ; {
		var wake <-chan struct{}
		if s.connected() && oldBoot != "" && s.status.BootID == oldBoot {
			pause, wake = time.Second, s.agent.Done()
		}
		if sleepErr := s.World.Sleep(ctx, min(pause, deadline.Sub(s.World.Now())), wake); sleepErr != nil {
			return sleepErr
		}
		left := deadline.Sub(s.World.Now())
		if left <= 0 {
			return fmt.Errorf("not back after %s: %w", limit, err)
		}
		pause = pollEvery
		switch err = s.attach(ctx, min(left, attemptLimit)); {
		case err == nil && (oldBoot == "" || s.status.BootID != oldBoot):
			return nil
		case err == nil:
			err = errStillUp
		case final(err):
			return err
		case errors.Is(err, transport.ErrAuth):
			pause = refusedPause
		}
	}
}

// final reports whether trying again would be useless or harmful: a wrong password counts towards a lock-out.
func final(err error) bool {
	return errors.Is(err, transport.ErrHostKeyChanged) || errors.Is(err, transport.ErrUnknownHostKey) ||
		errors.Is(err, agent.ErrSudoPassword) || errors.Is(err, journal.ErrLeaseLost)
}

// reboot orders a reboot, and waits for the new boot.
func (s *session) reboot(ctx context.Context, family string, wait time.Duration) error {
	s.tell(state.Event{Kind: state.Rebooting, Family: family, Detail: "waiting up to " + wait.String()})
	oldBoot, ordered := s.status.BootID, s.World.Now()
	err := s.orderReboot(ctx, family)
	// A connection that ends now may or may not have carried the order. In the same boot, a second does no harm.
	if !s.connected() {
		if err = s.await(ctx, "", wait); err == nil && s.status.BootID == oldBoot {
			if err = s.orderReboot(ctx, family); errors.Is(err, agent.ErrLost) || !s.connected() {
				err = nil // the first order was heard after all
			}
		}
	}
	if err == nil && s.status.BootID == oldBoot {
		err = s.await(ctx, oldBoot, wait-s.World.Now().Sub(ordered).Truncate(time.Second))
	}
	if err != nil {
		return err
	}
	s.tell(state.Event{Kind: state.Returned, Family: family, Detail: "after " + s.World.Now().Sub(ordered).Round(100*time.Millisecond).String()})
	return nil
}

func (s *session) orderReboot(ctx context.Context, family string) error {
	if err := s.record(ctx, journal.Record{Kind: journal.Rebooting, Family: family}); err != nil {
		return err
	}
	return s.agent.Reboot(ctx)
}
