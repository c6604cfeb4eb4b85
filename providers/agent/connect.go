package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"strings"
	"time"

	"remedy/config/base/debuglog"
	"remedy/providers/transport"
)

var (
	// ErrNoSudo means that the user logged in, but did not get root.
	ErrNoSudo = errors.New("sudo failed")
	// ErrSudoPassword comes with ErrNoSudo when a password was sent and not accepted. Do not connect
	// again in a loop: each try counts towards locking the account.
	ErrSudoPassword = errors.New("the password was not accepted")
	// ErrStart means that the agent could not be copied to the host, or did not run there.
	ErrStart = errors.New("the agent did not start")

	errNeedsTerminal = errors.New("sudo requires a terminal")
	errBadCache      = errors.New("the cached copy is damaged")
)

//go:embed bootstrap.sh
var bootstrap string

// Options says how to start the agent.
type Options struct {
	// Sudo runs the agent through sudo.
	Sudo bool
	// SudoPassword is sent at most once, and only if sudo asks for it.
	SudoPassword string
	// Path is an installed copy of remedy on the host. With it, nothing is uploaded.
	Path string
	// Secrets are masked in all that the agent sends. If there are any, all that it is sent is encrypted.
	Secrets []string
	// Binaries may be nil, at the cost of compressing the agent anew for each host that lacks it.
	Binaries *Binaries
}

// Connect starts the agent on the host. Over SSH it runs a cached copy of the controller, which it
// uploads first if need be; on this machine it runs the controller's own executable and writes
// nothing. ctx limits the start, not the agent. The caller closes the client, then conn.
func Connect(ctx context.Context, conn transport.Conn, opts Options) (*Client, error) {
	if strings.ContainsAny(opts.SudoPassword, "\r\n") {
		return nil, errors.Join(ErrNoSudo, errors.New("the sudo password has a line break in it"))
	}
	opts.Binaries = cmp.Or(opts.Binaries, &Binaries{})
	if err := opts.Binaries.load(); err != nil {
		return nil, err
	}
	if conn.Login() == nil {
		opts.Path = cmp.Or(opts.Path, opts.Binaries.self)
	}
	how := method{Options: opts}
	for {
		start := time.Now()
		c, err := how.launch(ctx, conn)
		slog.DebugContext(ctx, "agent launched", "sudo", how.Sudo, "path", how.Path, "terminal", how.terminal,
			"uploaded", c != nil && c.uploaded, debuglog.Took(start), "error", err)
		switch {
		case errors.Is(err, errNeedsTerminal) && !how.terminal && conn.Login() != nil:
			how.terminal = true
		case errors.Is(err, errBadCache) && !how.fresh:
			how.fresh = true
		case err != nil:
			return nil, err
		default:
			return c.withSecrets(ctx, opts.Secrets)
		}
	}
}

func (c *Client) withSecrets(ctx context.Context, secrets []string) (*Client, error) {
	if len(secrets) == 0 {
		return c, nil
	}
	// sudo's log_input would otherwise write them to the host's disk, or send them to a log server.
	if err := c.rpc.Seal(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if _, err := opSecrets.Call(ctx, c.rpc, secrets); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// method is one way to start the agent.
type method struct {
	Options
	// terminal is for sudo's requiretty.
	terminal bool
	// fresh ignores the cache.
	fresh bool
}

func (m method) args() []string {
	var args []string
	// -k ignores cached credentials, so that a new connection proves that sudo still works. -u overrides runas_default.
	switch {
	case m.Sudo && m.SudoPassword != "":
		args = []string{"sudo", "-k", "-H", "-u", "root", "-S", "-p", sudoPrompt, "--"}
	case m.Sudo:
		args = []string{"sudo", "-k", "-H", "-u", "root", "-n", "--"}
	}
	if m.Path != "" {
		return append(args, m.Path, "agent")
	}
	mode := "cached"
	if m.fresh {
		mode = "fresh"
	}
	return append(append(args, "/bin/sh", "-c", oneLine(bootstrap), "remedy", mode), m.Binaries.ids()...)
}

func oneLine(script string) string {
	var commands []string
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") {
			commands = append(commands, line)
		}
	}
	return strings.Join(commands, " ")
}
