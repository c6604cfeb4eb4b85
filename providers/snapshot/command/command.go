// Package command takes snapshots with the site's own shell commands, which run
// on the controller. It reaches any hypervisor or cloud that has a command line.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"remedy/config/base/detached"
	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/providers/snapshot"
)

// Options are a snapshot "command" block, evaluated for one host.
type Options struct {
	Host string // passed as REMEDY_HOST

	// Create may print an id, which Restore and Delete get as REMEDY_SNAPSHOT_ID.
	Create, Restore, Delete string
	// List is optional. It prints a name, and optionally an id, on each line.
	// Without it, the other commands must be safe to repeat.
	List string

	Dir     string   // where the commands run; empty for the current directory
	Secrets []string // kept out of errors
	Timeout time.Duration
}

// New returns a provider that runs the commands with /bin/sh.
func New(options Options) snapshot.Provider {
	return snapshot.Over(commands{options}, options.Timeout)
}

const (
	longestID     = 4 << 10
	longestOutput = 16 << 20
	quotedOutput  = 2 << 10
)

type commands struct{ options Options }

func (c commands) Create(ctx context.Context, name snapshot.Name) (snapshot.Handle, error) {
	handle := snapshot.Handle{Name: name}
	printed, err := c.run(ctx, "create", c.options.Create, handle)
	if err != nil {
		return handle, err
	}
	id := strings.TrimSpace(printed)
	if len(id) > longestID || strings.ContainsRune(id, 0) {
		return handle, errors.New("the create command should print an id of at most 4 KiB of text, or nothing; send its other output to stderr")
	}
	handle.ID = id
	return handle, nil
}

func (c commands) Restore(ctx context.Context, handle snapshot.Handle) error {
	_, err := c.run(ctx, "restore", c.options.Restore, handle)
	return err
}

func (c commands) Delete(ctx context.Context, handle snapshot.Handle) error {
	_, err := c.run(ctx, "delete", c.options.Delete, handle)
	return err
}

func (c commands) List(ctx context.Context) ([]snapshot.Handle, error) {
	if c.options.List == "" {
		return nil, snapshot.ErrCannotList
	}
	printed, err := c.run(ctx, "list", c.options.List, snapshot.Handle{})
	if err != nil {
		return nil, err
	}
	var handles []snapshot.Handle
	// PowerShell, which drives vSphere and Hyper-V, may start with a byte order mark.
	for line := range strings.Lines(strings.TrimPrefix(printed, "\ufeff")) {
		name, id := strings.TrimSpace(line), ""
		if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
			name, id = name[:i], strings.TrimSpace(name[i:])
		}
		handles = append(handles, snapshot.Handle{Name: snapshot.Name(name), ID: id})
	}
	return handles, nil
}

// run returns what a command printed. It stops at the first line that fails, or
// a later one would hide that there is no snapshot.
func (c commands) run(ctx context.Context, verb, script string, handle snapshot.Handle) (string, error) {
	var stdout, stderr limitedBuffer
	cmd := shell.Command(ctx, "/bin/sh", script, "-e")
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.options.Dir, &stdout, &stderr
	cmd.Env = append(cmd.Env,
		"REMEDY_HOST="+c.options.Host, "REMEDY_SNAPSHOT="+string(handle.Name), "REMEDY_SNAPSHOT_ID="+handle.ID)
	if err := detached.Run(cmd); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return "", fmt.Errorf("the %s command: %w%s", verb, err, c.quote(stdout.text.String()+stderr.text.String()))
	}
	return stdout.text.String(), nil
}

// quote returns the end of a command's output, for an error.
func (c commands) quote(output string) string {
	output = strings.TrimSpace(redact.New(c.options.Secrets).String(output))
	if output == "" {
		return ""
	}
	return ": " + strings.ToValidUTF8(output[max(0, len(output)-quotedOutput):], "")
}

type limitedBuffer struct{ text bytes.Buffer }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > longestOutput {
		return 0, errors.New("it printed more than 16 MiB")
	}
	return b.text.Write(p)
}
