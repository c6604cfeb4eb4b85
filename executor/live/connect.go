package live

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"remedy/config"
	"remedy/config/base/debuglog"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/executor"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/scanner"
	"remedy/providers/scanner/oscap"
	"remedy/providers/system/effect"
	"remedy/providers/system/uses"
	"remedy/providers/transport"
)

// route is what it takes to reach a host. It is worked out once, so that password commands run once.
type route struct {
	dialer       *transport.Dialer // nil for this machine
	sudoPassword string
}

func (w *World) findRoute(ctx context.Context, host *config.Host) (r route, err error) {
	r.sudoPassword, err = host.SudoPassword.Resolve(ctx)
	if err != nil || host.Address == "" {
		return r, err
	}
	keys := w.Keys
	if host.Passphrase.IsSet() {
		keys = &transport.Keyring{Passphrase: func(string) ([]byte, error) {
			passphrase, err := host.Passphrase.Resolve(context.WithoutCancel(ctx))
			return []byte(passphrase), err
		}}
	}
	r.dialer, err = transport.NewDialer(ctx, transport.SSH{
		Address: host.Address, Port: host.Port, User: host.User,
		IdentityFile: host.IdentityFile, KnownHosts: host.KnownHosts, ProxyJump: host.ProxyJump, Keys: keys, Jumps: &w.jumps,
	})
	return r, err
}

// Connection is an agent on a host. It sends the host's checks when they are first needed.
type Connection struct {
	*agent.Client
	world        *World
	host         *config.Host
	conn         transport.Conn
	sudoPassword string
	wants        func() effect.Wants

	loading sync.Once
	loadErr error
}

// Connect implements executor.World.
func (w *World) Connect(ctx context.Context, host *config.Host) (executor.Agent, error) {
	c, err := w.Dial(ctx, host)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Dial logs in, and starts the agent as root. On this machine it stays the caller's user, unless a sudo password is set.
func (w *World) Dial(ctx context.Context, host *config.Host) (*Connection, error) {
	ctx = debuglog.With(ctx, "host", host.Name)
	wants := sync.OnceValue(func() effect.Wants {
		if w.Planner == nil || host.Root != "" {
			return nil
		}
		return w.Planner.Wants(host.Rules)
	})
	if w.Planner != nil {
		go wants() // working them out takes about as long as a login
	}
	r, err := w.routes.get(host, func() (route, error) { return w.findRoute(ctx, host) })
	if err != nil {
		return nil, err
	}
	opts := agent.Options{Sudo: r.sudoPassword != "", SudoPassword: r.sudoPassword, Path: host.AgentPath, Binaries: &w.binaries}
	if w.SecretsFor != nil {
		opts.Secrets = w.SecretsFor(host)
	}
	if r.sudoPassword != "" {
		opts.Secrets = append(slices.Clone(opts.Secrets), r.sudoPassword)
	}
	var conn transport.Conn = transport.Local{}
	if r.dialer != nil {
		start := time.Now()
		conn, err = r.dialer.Dial(ctx)
		slog.DebugContext(ctx, "ssh login", "address", host.Address, "user", host.User, "jump", host.ProxyJump, debuglog.Took(start), "error", err)
		if err != nil {
			return nil, err
		}
		opts.Sudo = conn.Login().User != "root"
	}
	client, err := agent.Connect(ctx, conn, opts)
	if err != nil {
		_ = conn.Close() // the agent's failure is the news
		return nil, err
	}
	return &Connection{Client: client, world: w, host: host, conn: conn, sudoPassword: r.sudoPassword, wants: wants}, nil
}

// ReadRemote fetches a file from a host, for config.Options.
func (w *World) ReadRemote(ctx context.Context, host *config.Host, path string) ([]byte, error) {
	c, err := w.Dial(ctx, host)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.ReadFile(ctx, path)
}

// Close stops the agent and hangs up.
func (c *Connection) Close() error { return errors.Join(c.Client.Close(), c.conn.Close()) }

func (c *Connection) load(ctx context.Context) error {
	c.loading.Do(func() {
		c.loadErr = c.Load(ctx, agent.Subject{Checks: c.host.Checks(), Wants: c.wants(), Root: c.host.Root})
	})
	return c.loadErr
}

// Facts identifies the host, or its offline root.
func (c *Connection) Facts(ctx context.Context) (state.Facts, error) {
	return c.FactsOf(ctx, c.host.Root)
}

// HashFiles fingerprints paths of the host, or of its offline root.
func (c *Connection) HashFiles(ctx context.Context, paths []string) (map[string]scap.Digest, error) {
	if c.host.Root != "" && len(paths) > 0 {
		return c.HashFilesOf(ctx, c.host.Root, paths)
	}
	return c.Client.HashFiles(ctx, paths)
}

// Scan judges the host by its configured checks.
func (c *Connection) Scan(ctx context.Context, request scanner.Request) (state.Scan, error) {
	if err := c.load(ctx); err != nil {
		return state.Scan{}, err
	}
	return c.Client.Scan(ctx, request)
}

// ScanWithOscap has the host's own OpenSCAP judge the rules.
func (c *Connection) ScanWithOscap(ctx context.Context, rules []scap.RuleID) (state.Scan, error) {
	profile := c.host.Profile
	content, err := c.world.contents.get(profile, func() (*oscap.Content, error) { return oscap.Pack(profile.RevealPolicy()) })
	if err != nil {
		return state.Scan{}, err
	}
	return c.Client.ScanWithOscap(ctx, oscap.Scanner{Content: content, Root: c.host.Root}, rules)
}

// Rehearse tries the steps in a sandbox, and this very login after them.
func (c *Connection) Rehearse(ctx context.Context, request agent.RehearseRequest, progress func(scap.RuleID)) (state.Rehearsal, error) {
	if err := c.load(ctx); err != nil {
		return state.Rehearsal{}, err
	}
	return c.Client.Rehearse(ctx, c.withLogin(request), progress)
}

// RehearseUndo tries a rollback in a sandbox, and this very login after it.
func (c *Connection) RehearseUndo(ctx context.Context, request agent.RehearseRequest, undo []wire.Selection, preview wire.Report) (state.UndoRehearsal, error) {
	return c.Client.RehearseUndo(ctx, c.withLogin(request), undo, preview)
}

func (c *Connection) withLogin(request agent.RehearseRequest) agent.RehearseRequest {
	request.Login, request.SudoPassword, request.JumpedBy = c.conn.Login(), c.sudoPassword, c.host.JumpedBy
	return request
}

// SurveyUses lists what the host is used for.
func (c *Connection) SurveyUses(ctx context.Context) (uses.Survey, error) {
	caller := uses.Caller{JumpedBy: c.host.JumpedBy}
	if login := c.conn.Login(); login != nil {
		caller.User = login.User
	}
	return c.Survey(ctx, caller)
}

// Advisories lists those of the feed that apply to the host, or to its offline root.
func (c *Connection) Advisories(ctx context.Context, feed *oval.Feed) ([]state.Advisory, error) {
	return c.MatchFeed(ctx, c.host.Root, feed)
}

// Converge runs fixes, judged by the host's configured checks.
func (c *Connection) Converge(ctx context.Context, work agent.Work, progress func(scap.RuleID)) (converge.Result, error) {
	if err := c.load(ctx); err != nil {
		return converge.Result{}, err
	}
	return c.Client.Converge(ctx, work, progress)
}
