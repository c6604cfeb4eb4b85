// Package live is the executor's World in production: real connections, hypervisors, commands and time.
package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"remedy/config"
	"remedy/config/base/debuglog"
	"remedy/config/base/detached"
	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/config/base/tail"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/providers/agent"
	"remedy/providers/scanner/oscap"
	"remedy/providers/snapshot"
	"remedy/providers/snapshot/command"
	"remedy/providers/snapshot/libvirt"
	"remedy/providers/snapshot/qemu"
	"remedy/providers/transport"
)

// commandTime limits a rollout's before and after commands.
const commandTime = 30 * time.Minute

// World implements executor.World. It is safe for concurrent use.
type World struct {
	// Keys serves every host that has no passphrase of its own.
	Keys *transport.Keyring
	// Secrets are kept out of what the controller's own commands and probes say.
	Secrets []string
	// SecretsFor lists those that a host may be told, to mask them. If it is nil, a host is told none.
	SecretsFor func(*config.Host) []string
	// Planner says what the rules want. If it is nil, no scan tells whether they are in effect.
	Planner *planner.Planner

	binaries agent.Binaries
	jumps    transport.Turnstile
	routes   memo[*config.Host, route]
	contents memo[*config.Profile, *oscap.Content]
}

// memo computes a value once for each key.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.values == nil {
		m.values = map[K]func() (V, error){}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValues(compute)
	}
	value := m.values[key]
	m.mu.Unlock()
	return value()
}

// Snapshots implements executor.World.
func (w *World) Snapshots(host *config.Host) snapshot.Provider {
	switch s := host.Snapshot; s.Type {
	case config.SnapshotLibvirt:
		return libvirt.New(s.URI, s.Domain, s.Timeout)
	case config.SnapshotQEMU:
		return qemu.New(s.Socket, s.Timeout)
	case config.SnapshotCommand:
		return command.New(command.Options{
			Host: host.Name, Create: s.Create.Reveal(), Restore: s.Restore.Reveal(), Delete: s.Delete.Reveal(), List: s.List.Reveal(),
			Secrets: w.Secrets, Timeout: s.Timeout,
		})
	default:
		return nil
	}
}

// Probe implements executor.World. Each try is a new connection, straight to the host: an old one, or a proxy's
// cache, would hide a firewall.
func (w *World) Probe(ctx context.Context, check plan.Healthcheck) error {
	ctx, cancel := context.WithTimeout(ctx, check.Timeout.Std())
	defer cancel()
	try := probeTCP
	if check.Kind == plan.HTTPCheck {
		try = probeHTTP
	}
	return w.redacted(try(ctx, check.Target))
}

func probeTCP(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func probeHTTP(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	// A redirect is an answer. Following it would test some other server.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(withBasicAuth(request, request.URL.User))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return nil
}

func withBasicAuth(request *http.Request, user *url.Userinfo) *http.Request {
	if password, ok := user.Password(); ok {
		request.SetBasicAuth(user.Username(), password)
	}
	return request
}

// Command implements executor.World.
func (w *World) Command(ctx context.Context, host *config.Host, script config.Text) error {
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	cmd := shell.Command(ctx, "/bin/sh", script.Reveal())
	output := tail.New(4 << 10)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), "REMEDY_HOST="+host.Name), output, output
	start := time.Now()
	err := detached.Run(cmd)
	slog.DebugContext(ctx, "rollout command", "host", host.Name, debuglog.Took(start), "error", err)
	if err != nil {
		return w.redacted(fmt.Errorf("%w: %s", err, output))
	}
	return nil
}

func (w *World) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(redact.New(w.Secrets).String(err.Error()))
}

// Now implements executor.World.
func (w *World) Now() time.Time { return time.Now() }

// Sleep implements executor.World.
func (w *World) Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-wake:
	case <-time.After(d):
	}
	return nil
}
