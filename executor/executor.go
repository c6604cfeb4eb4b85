// Package executor reads hosts and carries out plans on them. Start at Gather and Apply. It reaches the world
// only through World, which package live implements.
package executor

import (
	"context"
	"errors"
	"time"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
	"remedy/providers/transport"
)

// Executor runs one command against hosts.
type Executor struct {
	World   World
	Planner *planner.Planner
	// Emit is told all that happens. Hosts call it side by side.
	Emit func(state.Event)
	// JournalDir holds the controller's copy of each host's journal.
	JournalDir string
	// Holder is shown to whoever finds a host locked, as user@controller.
	Holder string

	fleet fleetLimits
}

// World is all that the executor touches.
type World interface {
	// Connect logs in afresh and gets root, so success proves both. ctx limits that, not the Agent.
	Connect(ctx context.Context, host *config.Host) (Agent, error)
	// Snapshots returns the provider that saves the whole machine, or nil if the host has only checkpoints.
	Snapshots(host *config.Host) snapshot.Provider
	// Probe tries an HTTP or TCP healthcheck once, from the controller.
	Probe(ctx context.Context, check plan.Healthcheck) error
	// Command runs a shell command on the controller, for the host.
	Command(ctx context.Context, host *config.Host, script config.Text) error
	Now() time.Time
	// Sleep waits for d, or until ctx ends or wake, which may be nil, is closed. Only the end of ctx is an error.
	Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error
}

// findingOf gives any error its SID.
func findingOf(err error) sid.Finding {
	for _, known := range []struct {
		err error
		sid sid.SID
	}{
		{transport.ErrUnknownHostKey, sid.HostKeyUnknown},
		{transport.ErrHostKeyChanged, sid.HostKeyChanged},
		{transport.ErrAuth, sid.LoginRefused},
		{agent.ErrNoSudo, sid.SudoMissing},
		{transport.ErrUnreachable, sid.HostUnreachable},
		{journal.ErrLocked, sid.HostLocked},
		{journal.ErrLeaseLost, sid.HostLocked},
	} {
		if errors.Is(err, known.err) {
			return sid.Of(err, known.sid)
		}
	}
	return sid.Of(err, sid.HostFailed)
}

// progress emits an event that carries no SID.
func (e *Executor) progress(host string, event state.Event) {
	event.Time, event.Host = e.World.Now().UTC(), host
	e.Emit(event)
}

// eventOf is the event that tells of a finding.
func eventOf(f sid.Finding) state.Event {
	event := state.Event{Kind: state.EventKind(f.SID.Name()), SID: f.SID, Detail: f.Detail}
	if f.WayOut != "" {
		event.Detail += "\n" + f.WayOut
	}
	return event
}

// closed reports whether the channel is closed. A nil channel never is.
func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// listSome joins the first few names, and counts the rest.
func listSome[Name ~string](names []Name) string { return phrase.Some(names, 8) }
