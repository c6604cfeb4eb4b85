package scripted

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remedy/config"
	"remedy/executor"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/snapshot"
	"remedy/providers/transport"
)

// World implements executor.World. Its clock moves only when something sleeps.
type World struct {
	// mu guards the world, its machines and their connections.
	mu       sync.Mutex
	now      time.Time
	machines map[string]*machine
	// recorded is a real scan, or nil.
	recorded *state.State
	// dead says that the controller has been killed.
	dead bool
	// anyTime says that windows do not bind.
	anyTime    bool
	misconduct []error
}

// NewWorld starts at the given time. A host that is in recorded, which may be nil, starts with
// those verdicts, and answers a rehearsal as the real host did.
func NewWorld(now time.Time, recorded *state.State) *World {
	return &World{now: now, machines: map[string]*machine{}, recorded: recorded}
}

// Follow changes a host as the script says. Its faults replace those of any earlier script.
func (w *World) Follow(cfg *config.Config, script Script) error {
	if err := script.check(cfg); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.machine(script.Name).follow(script)
	return nil
}

func (w *World) machine(name string) *machine {
	if w.machines[name] == nil {
		w.machines[name] = newMachine(w, name)
	}
	m := w.machines[name]
	m.tick()
	return m
}

// KillController ends every connection, and fails all that the executor tries until NewController.
func (w *World) KillController() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dead = true
	for _, m := range w.machines {
		m.disconnect()
	}
}

// NewController follows KillController.
func (w *World) NewController() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dead = false
}

var errKilled = errors.New("the controller was killed")

// Connect implements executor.World.
func (w *World) Connect(_ context.Context, host *config.Host) (executor.Agent, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dead {
		return nil, errKilled
	}
	m := w.machine(host.Name)
	m.windows = host.Windows
	if m.away() {
		return nil, fmt.Errorf("%w: %s: no answer", transport.ErrUnreachable, host.Address)
	}
	for _, refusal := range []struct {
		fault Fault
		err   error
	}{
		{StrangeKey, transport.ErrUnknownHostKey},
		{NewKey, transport.ErrHostKeyChanged},
		{RejectsKey, transport.ErrAuth},
		{NoSudo, agent.ErrNoSudo},
		{AgentCrashes, agent.ErrStart},
	} {
		if m.has(refusal.fault) {
			return nil, refusal.err
		}
	}
	c := &connection{machine: m, host: host, done: make(chan struct{})}
	m.connections = append(m.connections, c)
	return c, nil
}

// Snapshots implements executor.World.
func (w *World) Snapshots(host *config.Host) snapshot.Provider {
	if host.Snapshot.Type == config.SnapshotFile {
		return nil
	}
	return snapshot.Over(hypervisor{w, host.Name}, 0)
}

// Probe implements executor.World. It cannot tell which host a URL leads to, so any will do.
func (w *World) Probe(context.Context, plan.Healthcheck) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range w.machines {
		m.tick()
		if m.away() || m.has(ServiceDown) {
			return errors.New("connection refused")
		}
	}
	return nil
}

// Command implements executor.World. It runs nothing.
func (w *World) Command(_ context.Context, host *config.Host, _ config.Text) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dead {
		return errKilled
	}
	if w.machine(host.Name).has(CommandsFail) {
		return errors.New("exit status 1")
	}
	return nil
}

// Now implements executor.World.
func (w *World) Now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

// Sleep implements executor.World.
func (w *World) Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dead {
		return errKilled
	}
	select {
	case <-wake:
	default:
		w.now = w.now.Add(max(d, 0))
	}
	return ctx.Err()
}
