package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// session is one run's lease on one host, with the connection of the moment.
type session struct {
	*Executor
	host   *config.Host
	run    journal.RunID
	opts   Options
	mirror journal.Log
	// machine is nil for a host that has only checkpoints.
	machine snapshot.Provider
	// agent is nil while there is no connection.
	agent Agent
	// status is the host's journal and boot id, as of the last connection or sync.
	status wire.Status
	// closes is when the change window ends, or zero.
	closes time.Time
	// outOfService says that some run has drained the host and not put it back, and drained that this one has.
	outOfService, drained bool
	uses                  watchedUses
	// checkpoints counts those of guarded changes.
	checkpoints int
	// passwordsRefused counts the sudo passwords that were refused since the last login.
	passwordsRefused int

	mu     sync.Mutex
	events []state.Event
}

func (e *Executor) newSession(host *config.Host, run journal.RunID, opts Options) *session {
	return &session{
		Executor: e, host: host, run: run, opts: opts,
		mirror: journal.ControllerLog(e.JournalDir, host.Name), machine: e.World.Snapshots(host),
	}
}

func (s *session) limits() *fleetLimits { return s.fleet.of(s.opts.Rollout) }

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

// firstLoginTime allows for the upload of the agent over a slow link, and for a password command that asks a person.
const firstLoginTime = 15 * time.Minute

// begin connects, takes the lease, and recovers any run that did not end. The caller must call end.
func (s *session) begin(ctx context.Context, start wire.Start) error {
	if err := changeable(s.host); err != nil {
		return err
	}
	err := s.connect(ctx, firstLoginTime)
	if err != nil {
		err = s.revive(ctx, err)
	}
	if err == nil {
		err = s.takeLease(ctx, start)
	}
	if err != nil {
		s.hangUp()
		return err
	}
	for _, repair := range s.status.Repairs {
		s.raise(sid.RunRecovered.Findingf("%s", repair))
	}
	if err := s.sync(ctx); err != nil {
		return err
	}
	s.outOfService = s.outOfService || s.hasDrain() && s.status.History().LeftDrained() != ""
	if s.opts.IgnoreWindow != "" {
		ignored := journal.Record{Kind: journal.Outcome, SID: sid.OutsideWindow, Detail: "window ignored: " + s.opts.IgnoreWindow}
		if err := s.record(ctx, ignored); err != nil {
			return err
		}
	}
	return s.recover(ctx)
}

func (s *session) takeLease(ctx context.Context, start wire.Start) (err error) {
	if start.Verb == journal.Apply {
		if err := s.admitRecovery(ctx); err != nil {
			return err
		}
	}
	start.Run, start.Holder, start.Ticket = s.run, s.Holder, s.opts.Ticket
	s.status, err = s.agent.Begin(ctx, start)
	return err
}

// end closes the run and gives up the lease. If any run's changes are still unconfirmed, or there is no connection,
// it only hangs up: the watchdog and the next run then take over.
func (s *session) end(ctx context.Context, last journal.Record) error {
	if s.agent == nil {
		return nil
	}
	defer s.hangUp()
	if err := s.sync(ctx); err != nil || hasUnconfirmed(s.status.History()) {
		return err
	}
	status, err := s.agent.End(ctx, last)
	if err != nil {
		return err
	}
	return s.mirror.Merge(status.Records)
}

// lastRecord is what a run ends with: its error, if it has one.
func lastRecord(err error, otherwise journal.Record) journal.Record {
	if err == nil {
		return otherwise
	}
	f := findingOf(err)
	return journal.Record{SID: f.SID, Detail: f.Detail}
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

// record journals a step on both sides, or on the controller alone while there is no connection.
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

func (s *session) logIn(ctx context.Context) (Agent, error) {
	fresh, err := s.World.Connect(ctx, s.host)
	switch {
	case err == nil:
		s.passwordsRefused = 0
	case errors.Is(err, agent.ErrSudoPassword):
		s.passwordsRefused++
	}
	return fresh, err
}

// connect makes the session's first connection, which is part of no run yet.
func (s *session) connect(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	fresh, err := s.logIn(ctx)
	if err == nil {
		s.agent = fresh
	}
	return err
}

// attach makes a new connection and joins it to the run. The old one is kept unless that works.
func (s *session) attach(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	fresh, err := s.logIn(ctx)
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
