// Package transport starts processes on a host: over SSH ([NewDialer]) or on this machine ([Local]).
package transport

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/crypto/ssh"
)

var (
	// ErrUnreachable means that no SSH server answered in time, or that the connection broke.
	ErrUnreachable = errors.New("host unreachable")
	// ErrNoRoute comes with another error when the way to the host failed, not the host: this
	// machine's network, name resolution, a jump host or a ProxyCommand.
	ErrNoRoute = errors.New("no route from the controller")
	// ErrPortClosed comes with ErrUnreachable when the machine itself turned the connection down, and so is running.
	ErrPortClosed = errors.New("the SSH port is closed")
	// ErrUnknownHostKey means that known_hosts has no key for the host.
	ErrUnknownHostKey = errors.New("unknown host key")
	// ErrHostKeyChanged means that the host's key is not the known one, or is revoked.
	ErrHostKeyChanged = errors.New("host key changed")
	// ErrAuth means that the host did not let the user in. A host that is still booting may say so.
	ErrAuth = errors.New("login refused")
)

// Conn is an open way to one host. It is safe for concurrent use.
type Conn interface {
	// Start runs a command. ctx limits the start, not the process.
	Start(ctx context.Context, cmd Command) (Process, error)
	// Login describes the SSH login. It is nil for this machine.
	Login() *Login
	// Close drops the connection.
	Close() error
}

// Command is a process to start.
type Command struct {
	// Args reach the process unchanged.
	Args []string
	// Terminal gives the process a raw terminal, which also takes its standard error. SSH only.
	Terminal bool
	Stderr   io.Writer
}

// Process is a started command. It reads what is written, and its output is what is read.
type Process interface {
	io.ReadWriter
	// Wait returns once the process has ended and its standard error is copied. The error wraps
	// ErrUnreachable if the connection broke first.
	Wait() error
	// Kill sends SIGKILL, if the host allows it.
	Kill() error
	// Close hangs up on the process.
	Close() error
}

// Login is what a login rests on, from which a lock-out can be predicted.
type Login struct {
	User string
	// Key is the key or certificate that the host accepted.
	Key ssh.PublicKey
	// Offered is all that this controller can agree on. HostKeys has only the algorithms that
	// known_hosts can vouch for.
	Offered ssh.Algorithms
}

// SSH says how to reach a host. The user's ssh configuration fills in what is zero.
type SSH struct {
	Address string
	Port    int
	User    string
	// IdentityFile, if set, is the only key that is offered. It may be the public half of a key in
	// ssh-agent.
	IdentityFile string
	// KnownHosts, if set, replaces the user's and the system's files.
	KnownHosts string
	// ProxyJump is ssh's -J.
	ProxyJump string
	// ConfigFile is ssh's -F.
	ConfigFile string
	// Timeout limits connecting and logging in. The default is ConnectTimeout, else 30 s.
	Timeout time.Duration
	// Keys is shared by all hosts, so that a passphrase is asked for once. It may be nil.
	Keys *Keyring
	// Jumps is shared by all hosts, so that a jump host is not sent more logins than it takes. It may be nil.
	Jumps *Turnstile
}
