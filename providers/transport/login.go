package transport

import (
	"context"
	"crypto/fips140"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// attempt is one login in progress. It records how far things got, which the ssh package's errors
// do not say.
type attempt struct {
	*hop
	deadline *time.Timer
	offers   []identity
	skipped  []error

	mu      sync.Mutex
	hostKey ssh.PublicKey
	signed  ssh.PublicKey
	// refusal is what the host said after the signature, such as that the account has expired.
	refusal string
}

func (h *hop) logIn(ctx context.Context, wire net.Conn) (*sshConn, error) {
	held, done := agentKeys(h.agentSocket, h.timeout)
	defer done()
	a := &attempt{hop: h}
	a.offers, a.skipped = identities(h.settings, h.keys, held)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.deadline = time.AfterFunc(h.timeout, func() { cancel(fmt.Errorf("no SSH login within %s", h.timeout)) })
	defer a.deadline.Stop()
	keep := context.AfterFunc(ctx, func() { _ = wire.Close() })

	config := offeredAlgorithms()
	known, other := h.hostKeys.algorithms()
	algorithms := ssh.SupportedAlgorithms()
	algorithms.KeyExchanges, algorithms.Ciphers, algorithms.MACs, algorithms.HostKeys = config.KeyExchanges, config.Ciphers, config.MACs, known
	conn, channels, requests, err := ssh.NewClientConn(wire, h.address(), &ssh.ClientConfig{
		Config:            config,
		ClientVersion:     clientVersion,
		User:              h.user,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(a.signers()...)},
		HostKeyAlgorithms: slices.Concat(known, other),
		HostKeyCallback:   a.checkHostKey,
		BannerCallback:    a.banner,
	})
	if !keep() {
		return nil, fmt.Errorf("%w: %s: %w", ErrUnreachable, h.address(), context.Cause(ctx))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		return nil, a.explain(err)
	}
	return &sshConn{
		client: ssh.NewClient(conn, channels, requests),
		login:  Login{User: h.user, Key: a.signed, Offered: algorithms},
	}, nil
}

// offeredAlgorithms are more than the ssh package's defaults, which lack the groups that a hardened server may be left with.
func offeredAlgorithms() ssh.Config {
	all := ssh.SupportedAlgorithms()
	config := ssh.Config{KeyExchanges: all.KeyExchanges, Ciphers: all.Ciphers, MACs: all.MACs}
	config.SetDefaults() // drops what FIPS 140 mode forbids
	if fips140.Enforced() {
		// The package still offers these, though Go's module refuses the way in which it uses them.
		refused := func(name string) bool {
			return name == ssh.KeyExchangeMLKEM768X25519 || name == ssh.CipherAES128GCM || name == ssh.CipherAES256GCM
		}
		config.KeyExchanges, config.Ciphers = slices.DeleteFunc(config.KeyExchanges, refused), slices.DeleteFunc(config.Ciphers, refused)
	}
	return config
}

func (a *attempt) signers() []ssh.Signer {
	var signers []ssh.Signer
	for _, id := range a.offers {
		signers = append(signers, offer{id, a})
	}
	return signers
}

func (a *attempt) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	if err := a.hostKeys.verify(key); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hostKey = key
	return nil
}

// signing stops the clock, since a person may have to type a passphrase.
func (a *attempt) signing(key ssh.PublicKey) (done func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.signed = key
	a.deadline.Stop()
	return func() { a.deadline.Reset(a.timeout) }
}

func (a *attempt) banner(message string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.signed != nil {
		a.refusal = strings.Join(strings.Fields(message), " ")
	}
	return nil
}

func (a *attempt) explain(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		err = inner // without "ssh: handshake failed"
	}
	who := a.user + "@" + a.address()
	_, broken := errors.AsType[*net.OpError](err)
	broken = broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	mismatch, _ := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case errors.Is(err, ErrUnknownHostKey), errors.Is(err, ErrHostKeyChanged):
		return err
	case mismatch != nil:
		return fmt.Errorf("%w: %s: %w", ErrAuth, who, err)
	case a.refusal != "":
		return fmt.Errorf("%w: %s: the host says %.200q", ErrAuth, who, a.refusal)
	case broken && a.signed != nil:
		return fmt.Errorf("%w: %s: the host knows the key, but closed the connection: is the account locked or expired?", ErrAuth, who)
	case broken:
		return fmt.Errorf("%w: %s: the connection closed before the login", ErrUnreachable, a.address())
	case a.hostKey == nil:
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, a.address(), err)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("%w: %s: %s", ErrAuth, who, a.tried())
	default:
		return fmt.Errorf("%w: %s: %w", ErrAuth, who, err)
	}
}

func (a *attempt) tried() string {
	var names []string
	for _, id := range a.offers {
		names = append(names, fmt.Sprintf("%s (%s)", id.name, id.public.Type()))
	}
	text := "the host did not accept " + strings.Join(names, ", ")
	if len(names) == 0 {
		text = "there is no key to offer: set identity_file, or add one to ssh-agent"
	}
	for _, why := range a.skipped {
		text += "; " + why.Error()
	}
	return text
}
