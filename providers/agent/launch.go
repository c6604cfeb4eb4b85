package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"remedy/providers/agent/rpc"
	"remedy/providers/transport"
)

const (
	// replyMark starts what bootstrap.sh says, among whatever else the login prints.
	replyMark = "@remedy:"
	maxNoise  = 1 << 20
	// startTimeout is how long a start may make no progress.
	startTimeout = 90 * time.Second
	exitTimeout  = 3 * time.Second
)

// launching is one start of the agent, up to the handshake.
type launching struct {
	method
	process transport.Process
	stdout  *bufio.Reader
	said    *transcript
	stall   *time.Timer

	cached bool
	sent   *build
}

func (m method) launch(ctx context.Context, conn transport.Conn) (*Client, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	l := &launching{method: m, said: &transcript{
		password: m.SudoPassword,
		stdin:    make(chan io.Writer, 1),
		rejected: func() { abort(ErrSudoPassword) },
	}}
	l.stall = time.AfterFunc(startTimeout, func() { abort(fmt.Errorf("%w: no answer for %s", ErrStart, startTimeout)) })
	defer l.stall.Stop()

	var err error
	l.process, err = conn.Start(ctx, transport.Command{Args: m.args(), Terminal: m.terminal, Stderr: l.said})
	if err != nil {
		if conn.Login() == nil {
			err = fmt.Errorf("%w: %w", ErrStart, err)
		}
		return nil, err
	}
	l.said.stdin <- l.process
	l.stdout = bufio.NewReader(l.process)

	// Reads from a host that has gone cannot be interrupted, so they are left behind.
	ready := make(chan error, 1)
	go func() { ready <- l.untilGreeting() }()
	select {
	case err = <-ready:
	case <-ctx.Done():
		defer l.process.Close()
		return nil, l.aborted(context.Cause(ctx))
	}
	var client *rpc.Client
	if err == nil {
		client, err = rpc.Dial(ctx, io.MultiReader(strings.NewReader(rpc.Greeting), l.stdout), l.process, version())
	}
	if err != nil {
		defer l.process.Close()
		return nil, l.explain(err)
	}
	client.Patience = patience
	return &Client{rpc: client, process: l.process, said: l.said, uploaded: l.sent != nil}, nil
}

// untilGreeting talks to bootstrap.sh until the agent's first words.
func (l *launching) untilGreeting() error {
	var recent []byte
	for range maxNoise {
		b, err := l.stdout.ReadByte()
		if err != nil {
			return err
		}
		recent = append(recent[max(0, len(recent)-len(rpc.Greeting)):], b)
		switch {
		case bytes.HasSuffix(recent, []byte(rpc.Greeting)):
			l.said.passSudo()
			return nil
		case bytes.HasSuffix(recent, []byte(replyMark)):
			if err := l.reply(); err != nil {
				return err
			}
		default:
			l.said.addOutput([]byte{b})
		}
	}
	return fmt.Errorf("the login printed over %d MiB", maxNoise>>20)
}

func (l *launching) reply() error {
	line, err := l.stdout.ReadSlice('\n')
	if err != nil {
		return err
	}
	verb, detail, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	l.said.passSudo()
	switch {
	case verb == "cached":
		l.cached = true
	case verb == "need" && l.sent == nil:
		return l.upload(detail)
	case verb == "failed":
		return fmt.Errorf("%.200q", detail)
	}
	return nil
}

func (l *launching) upload(uname string) error {
	build, err := l.Binaries.forHost(uname)
	if err != nil {
		return err
	}
	packed, err := build.pack()
	if err != nil {
		return err
	}
	l.sent = build
	// If a write fails, the script has ended, and what it said last is the better error.
	_, err = fmt.Fprintf(l.process, "%s %d %s\n", build.id, len(packed.gzip), packed.sha256)
	for data := bytes.NewBuffer(packed.gzip); data.Len() > 0 && err == nil; {
		l.stall.Reset(startTimeout)
		_, err = l.process.Write(data.Next(256 << 10))
	}
	return nil
}

func (l *launching) aborted(cause error) error {
	if errors.Is(cause, ErrSudoPassword) {
		// sudo is asking again, and PAM would count a hang-up as a second failure.
		if l.process.Kill() == nil {
			_ = waitFor(l.process)
		}
		return fmt.Errorf("%w: %w, and remedy does not try it again", ErrNoSudo, ErrSudoPassword)
	}
	if said := l.said.lastWords(); said != "" && errors.Is(cause, ErrStart) {
		return fmt.Errorf("%w, after: %s", cause, said)
	}
	return cause
}

// explain finds which of the login, sudo, the script and the agent failed.
func (l *launching) explain(err error) error {
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %w", ErrStart, err)
	}
	exit := waitFor(l.process)
	if errors.Is(exit, transport.ErrUnreachable) {
		return exit
	}
	said := cmp.Or(l.said.lastWords(), fmt.Sprint(cmp.Or(exit, err)))
	prompts, pastSudo := l.said.progress()
	lower := strings.ToLower(said)
	forbidden := strings.Contains(lower, "permitted") || strings.Contains(lower, "denied")
	switch {
	case forbidden && l.Path != "" && strings.Contains(said, l.Path+":"):
		return fmt.Errorf("%w: %s; where fapolicyd runs, make it trust the file: fapolicyd-cli --file add %s", ErrStart, said, l.Path)
	case l.cached:
		return fmt.Errorf("%w: %w: %s", ErrStart, errBadCache, said)
	case l.sent != nil && l.sent.dynamic:
		return fmt.Errorf("%w: %s; %s needs a C library: build it with CGO_ENABLED=0", ErrStart, said, l.sent.path)
	case pastSudo && forbidden:
		return fmt.Errorf("%w: %s; where fapolicyd or SELinux forbids an uploaded program, install remedy and set agent_path", ErrStart, said)
	case pastSudo, l.Path != "" && strings.Contains(said, l.Path+":"):
		return fmt.Errorf("%w: %s", ErrStart, said)
	case strings.Contains(lower, "password change required"), strings.Contains(lower, "account is currently not available"):
		return fmt.Errorf("%w: %s", transport.ErrAuth, said)
	case !l.Sudo:
		return fmt.Errorf("%w: %s", ErrStart, said)
	}
	return l.sudoFailure(said, prompts)
}

func (l *launching) sudoFailure(said string, prompts int) error {
	lower := strings.ToLower(said)
	switch {
	case prompts > 0 && !strings.Contains(lower, "sudoers") && !strings.Contains(lower, "not allowed"):
		return fmt.Errorf("%w: %w: %s", ErrNoSudo, ErrSudoPassword, said)
	case prompts == 0 && strings.Contains(lower, "tty"):
		return fmt.Errorf("%w: %w: %s", ErrNoSudo, errNeedsTerminal, said)
	case l.SudoPassword == "" && (strings.Contains(lower, "password") || strings.Contains(lower, "interactive authentication")): // the last is sudo-rs
		return fmt.Errorf("%w: %s; grant the user sudo with NOPASSWD, or set sudo_password", ErrNoSudo, said)
	default:
		return fmt.Errorf("%w: %s; the user must be root, or be allowed to run any command with sudo", ErrNoSudo, said)
	}
}

// waitFor returns how the process ended, or nil if it takes too long.
func waitFor(p transport.Process) error {
	exit := make(chan error, 1)
	go func() { exit <- p.Wait() }()
	select {
	case err := <-exit:
		return err
	case <-time.After(exitTimeout):
		return nil
	}
}
