package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// maxHops ends a ProxyJump that leads back to itself.
const maxHops = 8

// Dialer logs in to one host. It reads the ssh configuration, known_hosts and key files once, so
// that Dial is cheap enough to poll with while the host reboots. It is safe for concurrent use.
type Dialer struct {
	// route is the jump hosts in order, then the host itself.
	route []*hop
}

// hop is one SSH server on the way.
type hop struct {
	settings
	hostKeys *hostKeys
	keys     *Keyring
	// turnstile is the hop's own if it is the host itself.
	turnstile *Turnstile
}

// NewDialer works out how to reach the host, and contacts nothing.
func NewDialer(ctx context.Context, target SSH) (*Dialer, error) {
	target.Keys = cmp.Or(target.Keys, &Keyring{})
	target.IdentityFile, target.KnownHosts = expandHome(target.IdentityFile), expandHome(target.KnownHosts)
	if target.IdentityFile != "" {
		if _, err := target.Keys.open(target.IdentityFile); err != nil {
			return nil, fmt.Errorf("%w: identity_file: %w", ErrAuth, err)
		}
	}
	route, err := findRoute(ctx, target)
	if err != nil {
		return nil, err
	}
	d := &Dialer{}
	for i, s := range route {
		s = s.override(target, i == len(route)-1)
		known, err := loadHostKeys(s)
		if err != nil {
			return nil, err
		}
		turnstile := target.Jumps
		if turnstile == nil || i == len(route)-1 {
			turnstile = &Turnstile{}
		}
		d.route = append(d.route, &hop{s, known, target.Keys, turnstile})
	}
	return d, nil
}

// override applies the host's own files. A jump host gets them in addition to the user's.
func (s settings) override(target SSH, last bool) settings {
	if file := target.IdentityFile; file != "" {
		if last {
			s.identities, s.identitiesOnly = nil, true
		}
		s.identities = slices.Insert(s.identities, 0, file)
	}
	if file := target.KnownHosts; file != "" {
		if last {
			s.knownHosts = nil
		}
		s.knownHosts = slices.Insert(s.knownHosts, 0, file)
	}
	return s
}

func findRoute(ctx context.Context, target SSH) ([]settings, error) {
	last, err := resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	route := []settings{last}
	// As in ssh, only the first host of a list may have a ProxyJump of its own.
	for route[0].proxyJump != "" {
		for _, jump := range slices.Backward(strings.Split(route[0].proxyJump, ",")) {
			if len(route) > maxHops {
				return nil, fmt.Errorf("ProxyJump for %s takes over %d hops: does it loop?", target.Address, maxHops)
			}
			s, err := resolveJump(ctx, jump, target)
			if err != nil {
				return nil, err
			}
			route = slices.Insert(route, 0, s)
		}
	}
	return route, nil
}

// bracketedName is a name or IPv4 address in brackets. ssh takes and prints those, but a URL has brackets only for IPv6.
var bracketedName = regexp.MustCompile(`\[([^\]:]*)\]`)

func resolveJump(ctx context.Context, jump string, target SSH) (settings, error) {
	u, err := url.Parse("ssh://" + bracketedName.ReplaceAllString(strings.TrimPrefix(jump, "ssh://"), "$1"))
	if err != nil {
		return settings{}, fmt.Errorf("ProxyJump %q: %w", jump, err)
	}
	port, _ := strconv.Atoi(u.Port())
	return resolve(ctx, SSH{Address: u.Hostname(), Port: port, User: u.User.Username(), ConfigFile: target.ConfigFile, Timeout: target.Timeout})
}

// Dial makes a new connection and logs in. ctx limits that, not the connection.
func (d *Dialer) Dial(ctx context.Context) (Conn, error) {
	var conn *sshConn
	for i, h := range d.route {
		next, err := h.dial(ctx, conn)
		if err != nil {
			if conn != nil {
				_ = conn.Close()
			}
			if i < len(d.route)-1 {
				err = noRoute{fmt.Errorf("jump host %s: %w", h.alias, err)}
			}
			return nil, err
		}
		conn = next
	}
	go conn.keepAlive()
	return conn, nil
}

func (h *hop) dial(ctx context.Context, via *sshConn) (*sshConn, error) {
	leave, err := h.turnstile.enter(ctx, h.address())
	if err != nil {
		return nil, h.unreachable(ctx, err)
	}
	defer leave()
	silence := time.AfterFunc(silentTurn, leave)
	wire, err := h.connect(ctx, via)
	silence.Stop()
	if err != nil {
		return nil, h.unreachable(ctx, err)
	}
	conn, err := h.logIn(ctx, wire)
	if err != nil {
		_ = wire.Close()
		if proxy, ok := wire.(*proxied); ok && errors.Is(err, ErrUnreachable) {
			err = proxy.explain(err)
		}
		return nil, err
	}
	return conn, nil
}

func (h *hop) unreachable(ctx context.Context, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // without the address a second time
		// On this machine's own addresses, it is a port forwarder that has gone, which says nothing of the host.
		if to, isTCP := op.Addr.(*net.TCPAddr); isTCP && !to.IP.IsLoopback() && errors.Is(err, syscall.ECONNREFUSED) {
			err = portClosed{err}
		}
	}
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case ourFault(err):
		err = noRoute{err}
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("no answer within %s", h.timeout)
	}
	return fmt.Errorf("%w: %s: %w", ErrUnreachable, h.address(), err)
}

type portClosed struct{ error }

func (e portClosed) Unwrap() []error { return []error{e.error, ErrPortClosed} }

func (h *hop) connect(ctx context.Context, via *sshConn) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	switch {
	case via != nil:
		conn, err := via.client.DialContext(ctx, "tcp", h.address())
		if err != nil {
			return nil, err
		}
		return tunnel{conn, via}, nil
	case h.proxyCommand != "":
		return startProxy(h.proxyCommand)
	default:
		return h.connectDirectly(ctx)
	}
}

func (h *hop) connectDirectly(ctx context.Context) (_ net.Conn, err error) {
	var dialer net.Dialer
	network := cmp.Or(h.network, "tcp")
	if h.bindAddress != "" {
		dialer.LocalAddr, err = net.ResolveTCPAddr(network, net.JoinHostPort(h.bindAddress, "0"))
		if err != nil {
			return nil, noRoute{fmt.Errorf("BindAddress: %w", err)}
		}
	}
	return dialHedged(ctx, func(ctx context.Context) (net.Conn, error) { return dialer.DialContext(ctx, network, h.address()) })
}

// tunnel is a connection through a jump host. Closing only the channel would leave its reader
// waiting for a jump host that may be gone.
type tunnel struct {
	net.Conn
	via *sshConn
}

func (t tunnel) Close() error { return t.via.Close() }
