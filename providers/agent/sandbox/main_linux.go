package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"remedy/config/base/debuglog"
	"remedy/config/base/redact"
	"remedy/providers/agent/rpc"
)

// Main is what the binary does when its first argument is [Verb]; args are the others. Without any it
// is process 1 of a sandbox, and serves the handlers, whose Box is ready by the time they are called.
// With some it stands in for a recorded tool. It returns the exit status.
func Main(ctx context.Context, args []string, std Streams, handlers func(*Box) []rpc.Handler) (int, error) {
	if len(args) > 0 {
		return standIn(args, std)
	}
	// Anywhere else, the mounts that follow would change the host.
	if os.Getpid() != 1 {
		return 1, errors.New("only remedy's agent can start a sandbox")
	}
	// Process 1 gets only the signals that it handles, and the Go runtime handles them all.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT)
	unix.CloseOnExec(fdHostNetwork)
	conn, err := connOf(fdCalls)
	if err != nil {
		return 1, err
	}
	box := &Box{}
	enter := opEnter.Handle(func(_ context.Context, req enterRequest) (rpc.None, error) {
		return rpc.None{}, box.enter(req)
	})
	redactor := &redact.Redactor{}
	server := rpc.Server{Handlers: append(handlers(box), enter), Redact: redactor.String, StartLog: func(send func(debuglog.Line)) {
		debuglog.Start(redactor, func(line debuglog.Line) { send(line.From("sandbox")) })
	}}
	// The caller's context may end on a signal, which a fix can send.
	if err := server.Serve(redact.With(context.WithoutCancel(ctx), redactor), conn, conn); err != nil {
		return 1, err
	}
	return 0, nil
}

func (b *Box) enter(req enterRequest) error {
	if req.Image != "" {
		return b.enterImage(req)
	}
	if err := volunteerForOOM(); err != nil {
		return err
	}
	b.host = req.Host
	unix.Umask(0)
	sssd := openSSSD()
	root, err := buildRoot(req)
	if err != nil {
		return err
	}
	unix.Umask(0o022)
	b.root = root
	b.live = live{active: map[string]bool{}, mounts: root.mounts, firewall: req.Host.Firewall.ruleset()}
	b.files = newTracker(root.layers, root.spool)
	b.sysctls = newSysctls(root.sysctls, req.Host.Sysctls)
	b.linksAtStart = unitLinks()
	b.loopback = loopbackUp() == nil
	const maxReserve = 512 << 20
	go root.memory.watch(min(root.limit/2, maxReserve), &b.outOfMemory)
	for _, step := range []struct {
		what string
		do   func() error
	}{
		{"mirroring the mount table", b.mirrorMounts},
		{"placing recorders", b.startRecorders},
		{"relaying SSSD", func() error { return b.relaySSSD(sssd) }},
		{"adjusting rpm", disableRPMUnshare},
		{"indexing the sandbox", b.baseline},
		{"dropping privileges", confine},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}
