// Package agent is the part of remedy that runs on a host, and the controller's handle on it.
//
// [Connect] starts the agent over a transport, copying it there first if need be, and returns a
// [Client]. [Serve] is the other end. Each ops_*.go file holds both sides of a group of operations.
package agent

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"remedy/config/base/debuglog"
	"remedy/config/base/redact"
	"remedy/providers/agent/rpc"
)

// Serve answers one controller on in and out. When the controller closes the stream or falls
// silent, it cancels what is running, waits for it, and returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// A lost connection shows as one of these signals, and must not skip the clean-up.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTERM)
	defer stop()
	// Fixes are written for this umask; a hardened login has 077.
	syscall.Umask(0o022)
	if err := os.Chdir("/"); err != nil {
		return err
	}
	s := &session{}
	defer s.close()
	return rpc.Server{
		Version: version(),
		Handlers: slices.Concat(s.hostOps(), s.scanOps(), oscapOps(), s.runOps(), s.undoOps(), s.sandboxOps(), s.usesOps(), s.drillOps(), s.imageOps(),
			s.updateOps()),
		Redact: s.redactor().String,
		StartLog: func(send func(debuglog.Line)) {
			debuglog.Start(s.redactor(), func(line debuglog.Line) { send(line.From("agent")) })
			slog.Debug("start", "pid", os.Getpid(), "uid", os.Geteuid(), "version", version())
		},
	}.Serve(redact.With(ctx, s.redactor()), in, out)
}

// session is what the agent keeps for one connection. Handlers run concurrently.
type session struct {
	secrets   atomic.Pointer[[]string]
	redaction redact.Redactor

	scan scanState
	run  runState
	undo undoState

	mu       sync.Mutex
	cleanups []func()
}

// redactor is for all text from the host that a handler sends. A handler's context carries it too.
func (s *session) redactor() *redact.Redactor { return &s.redaction }

// secretValues are the sensitive variables, for a child process that redacts for itself.
func (s *session) secretValues() []string {
	if known := s.secrets.Load(); known != nil {
		return *known
	}
	return nil
}

// onClose runs f when the controller is gone and every handler has returned, last first.
func (s *session) onClose(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *session) close() {
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
}

func version() rpc.Version {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "(devel)" {
		return ""
	}
	return rpc.Version(info.Main.Version)
}
