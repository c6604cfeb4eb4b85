package rehearse

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"remedy/providers/agent/sandbox"
)

// keyLike makes a key that any policy treats as it treats key.
func keyLike(key ssh.PublicKey) (ssh.Signer, error) {
	if certificate, ok := key.(*ssh.Certificate); ok {
		key = certificate.Key
	}
	var public crypto.PublicKey
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		public = plain.CryptoPublicKey()
	}
	var private crypto.Signer
	var err error
	switch public := public.(type) {
	case *rsa.PublicKey:
		private, err = rsa.GenerateKey(rand.Reader, min(max(public.N.BitLen(), 1024), 4096))
	case *ecdsa.PublicKey:
		private, err = ecdsa.GenerateKey(public.Curve, rand.Reader)
	default:
		_, private, err = ed25519.GenerateKey(rand.Reader)
	}
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromSigner(private)
}

// session is a login to an sshd of its own.
type session struct {
	sshd    *exec.Cmd
	log     bytes.Buffer
	wire    net.Conn
	client  *ssh.Client
	hostKey ssh.PublicKey
}

// connect hands sshd a TCP connection that has the controller's address, so that Match blocks, from=
// options and pam_access see what they will see on the host. The connection never leaves the sandbox.
func (a *access) connect(ctx context.Context, options []string) (*session, error) {
	wire, socket, err := a.socket(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{wire: wire, sshd: exec.CommandContext(ctx, "sshd", append([]string{"-i", "-e"}, options...)...)}
	// sshd wants to be called by its full path.
	s.sshd.Args[0], s.sshd.Stdin, s.sshd.Stdout, s.sshd.Stderr, s.sshd.WaitDelay = s.sshd.Path, socket, socket, &s.log, time.Second
	if err := errors.Join(s.sshd.Start(), socket.Close()); err != nil {
		return nil, errors.Join(err, wire.Close())
	}
	if deadline, ok := ctx.Deadline(); ok {
		_ = wire.SetDeadline(deadline) // it is open
	}
	offered := a.login.Algorithms
	conn, channels, requests, err := ssh.NewClientConn(wire, a.server.String(), &ssh.ClientConfig{
		Config:            ssh.Config{KeyExchanges: offered.KeyExchanges, Ciphers: offered.Ciphers, MACs: offered.MACs},
		User:              a.login.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(a.standIn)},
		HostKeyAlgorithms: offered.HostKeys,
		HostKeyCallback:   func(_ string, _ net.Addr, key ssh.PublicKey) error { s.hostKey = key; return nil },
	})
	if err != nil {
		s.close()
		return nil, refusal(ctx, err, s.log.String())
	}
	s.client = ssh.NewClient(conn, channels, requests)
	return s, nil
}

func (a *access) socket(ctx context.Context) (near net.Conn, far *os.File, err error) {
	if a.box.HasLoopback() {
		return socketFrom(ctx, a.client.Addr(), a.server)
	}
	return sandbox.SocketPair()
}

func socketFrom(ctx context.Context, client netip.Addr, server netip.AddrPort) (near net.Conn, far *os.File, err error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(server))
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: client.AsSlice()}}
	near, err = dialer.DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	accepted, err := listener.AcceptTCP()
	if err == nil {
		defer accepted.Close()
		far, err = accepted.File()
	}
	if err != nil {
		return nil, nil, errors.Join(err, near.Close())
	}
	return near, far, nil
}

var (
	// What differs from one try or host to the next, and would keep like hosts from being shown together.
	incidental = regexp.MustCompile(`(?i)( (from|with))? [0-9a-f.:]+ port \d+| \[preauth\]| SHA256:\S+`)
	routine    = regexp.MustCompile(`^(debug|Connection (from|closed|reset)|Accepted key|Postponed|Failed|Disconnected|Received disconnect|\s*$)`)
)

// refusal prefers sshd's own words to the client's, which only knows that it was not let in.
func refusal(ctx context.Context, err error, log string) error {
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fmt.Errorf("no %s algorithm would be left in common, since sshd would offer only %s",
			strings.TrimPrefix(mismatch.What, "client to server "), strings.Join(mismatch.RequestedAlgorithms, ", "))
	}
	for line := range strings.Lines(log) {
		if !routine.MatchString(line) {
			return fmt.Errorf("sshd says %q", gist(ctx, incidental.ReplaceAllString(line, "")))
		}
	}
	return errors.New("sshd would refuse it")
}

// run returns all that the command printed, or why it could not run.
func (s *session) run(command, input string, terminal bool) string {
	channel, err := s.client.NewSession()
	if err != nil {
		return err.Error()
	}
	defer channel.Close()
	if terminal {
		if err := channel.RequestPty("dumb", 24, 200, ssh.TerminalModes{ssh.ECHO: 0}); err != nil {
			return "sudo must have a terminal, and sshd gives none"
		}
	}
	channel.Stdin = strings.NewReader(input)
	out, err := channel.CombinedOutput(command)
	if len(out) == 0 && err != nil {
		return err.Error()
	}
	return string(out)
}

func (s *session) close() {
	s.wire.Close()
	_ = s.sshd.Wait() // it reports the lost connection
}
