package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"remedy/config/base/shell"
)

const (
	keepAliveEvery   = 15 * time.Second
	keepAliveTimeout = 60 * time.Second
)

type sshConn struct {
	client *ssh.Client
	login  Login
}

func (c *sshConn) Login() *Login { return &c.login }

func (c *sshConn) Close() error {
	if err := c.client.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// keepAlive holds the connection open in firewalls, and closes it when the host stops answering.
func (c *sshConn) keepAlive() {
	closed := make(chan struct{})
	go func() {
		_ = c.client.Wait()
		close(closed)
	}()
	for {
		select {
		case <-closed:
			return
		case <-time.After(keepAliveEvery):
		}
		giveUp := time.AfterFunc(keepAliveTimeout, func() { _ = c.Close() })
		_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil)
		giveUp.Stop()
	}
}

// Start closes the connection if ctx ends first: the protocol has no other way to give up.
func (c *sshConn) Start(ctx context.Context, cmd Command) (Process, error) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	p, err := c.start(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w: starting a session: %w", ErrUnreachable, cmp.Or(ctx.Err(), err))
	}
	return p, nil
}

func (c *sshConn) start(cmd Command) (_ *remote, err error) {
	session, err := c.client.NewSession()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = session.Close()
		}
	}()
	p := &remote{session: session, wait: sync.OnceValue(session.Wait)}
	session.Stderr = cmd.Stderr
	p.Writer, err = session.StdinPipe()
	if err != nil {
		return nil, err
	}
	p.Reader, err = session.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if cmd.Terminal {
		if err := session.RequestPty("dumb", 24, 80, rawMode()); err != nil {
			return nil, fmt.Errorf("the host grants no terminal: %w", err)
		}
	}
	return p, session.Start(shell.Join(cmd.Args))
}

// rawMode is cfmakeraw(3): every byte passes unchanged, and nothing is echoed.
func rawMode() ssh.TerminalModes {
	modes := ssh.TerminalModes{ssh.CS8: 1}
	for _, flag := range []uint8{
		ssh.PARMRK, ssh.ISTRIP, ssh.INLCR, ssh.IGNCR, ssh.ICRNL, ssh.IUCLC, ssh.IXON, ssh.IXANY, ssh.IXOFF, ssh.IMAXBEL,
		ssh.OPOST, ssh.ONLCR, ssh.ECHO, ssh.ECHONL, ssh.ICANON, ssh.ISIG, ssh.IEXTEN, ssh.PARENB,
	} {
		modes[flag] = 0
	}
	return modes
}

type remote struct {
	io.Reader
	io.Writer
	session *ssh.Session
	wait    func() error
}

func (p *remote) Wait() error {
	err := p.wait()
	if _, exited := errors.AsType[*ssh.ExitError](err); exited || err == nil {
		return err
	}
	return fmt.Errorf("%w: the connection broke", ErrUnreachable)
}

func (p *remote) Kill() error { return p.session.Signal(ssh.SIGKILL) }

func (p *remote) Close() error {
	// The write blocks if the host is gone and the socket is full, until the connection is closed.
	go p.session.Close()
	return nil
}
