// Package tool runs the host's own programs, always in the same way: from root's usual directories, in the C locale,
// with no terminal to ask on, and within a time limit. Start at Output, or at Command for more control.
package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"remedy/config/base/debuglog"
	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/config/base/tail"
)

// DefaultTimeout is long enough for a package manager or a slow unit.
const DefaultTimeout = 5 * time.Minute

// maxSaid bounds how much of a program's output an Error holds.
const maxSaid = 2000

const maxLoggedArgs = 12

// Find returns the path of a program, or "" if the host has none. The caller's PATH is tried last.
func Find(name string) string {
	if filepath.IsAbs(name) {
		path, _ := exec.LookPath(name) // empty on an error
		return path
	}
	for _, dir := range filepath.SplitList(shell.Path) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	return path
}

// Command is one call of a program. All but Args is optional.
type Command struct {
	Args    []string
	Stdin   string
	Env     []string // added to the fixed environment
	Dir     string
	Timeout time.Duration
	// Stdout, if set, gets the output in place of the Result.
	Stdout io.Writer
}

// Result is what a program printed.
type Result struct{ Stdout, Stderr string }

// Error is a program that is missing, failed, or ran out of time. A missing one wraps exec.ErrNotFound.
type Error struct {
	Program string
	Err     error
	Said    string // the end of its output, which may hold secrets

	redactor *redact.Redactor
}

// Error elides what the program said, so the text may leave the host.
func (e *Error) Error() string {
	if e.Said == "" {
		return fmt.Sprintf("%s: %v", e.Program, e.Err)
	}
	return fmt.Sprintf("%s: %v: %s", e.Program, e.Err, cmp.Or(e.redactor, &redact.Redactor{}).Output(e.Said))
}

func (e *Error) Unwrap() error { return e.Err }

// Said returns what the program behind err printed or, if that is nothing, the text of err.
// It may hold secrets: decide by it, but elide it before it is shown.
func Said(err error) string {
	if failed, ok := errors.AsType[*Error](err); ok && failed.Said != "" {
		return failed.Said
	}
	return err.Error()
}

// Status is the exit status of the program behind err, or -1 if it has none.
func Status(err error) int {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode()
	}
	return -1
}

// Run waits for the program to end. The Result is valid even with an error, which is an *Error.
func (c Command) Run(ctx context.Context) (Result, error) {
	start := time.Now()
	result, err := c.run(ctx)
	if debuglog.On(ctx) {
		args := redact.From(ctx).Output(strings.Join(c.Args[1:min(len(c.Args), maxLoggedArgs)], " "))
		slog.DebugContext(ctx, "program", "name", c.Args[0], "args", args, debuglog.Took(start), "error", err)
	}
	return result, err
}

func (c Command) run(ctx context.Context) (Result, error) {
	path := Find(c.Args[0])
	if path == "" {
		return Result{}, &Error{Program: c.Args[0], Err: exec.ErrNotFound}
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, c.Args[1:]...)
	cmd.Env = append(environment(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	cmd.Dir = c.Dir
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	// A daemon that the program leaves behind may hold its output open.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	result := Result{stdout.String(), stderr.String()}
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	said := tail.New(maxSaid)
	fmt.Fprint(said, result.Stdout, result.Stderr)
	return result, &Error{Program: c.Args[0], Err: err, Said: said.String(), redactor: redact.From(ctx)}
}

func environment() []string {
	home := "/root"
	if os.Geteuid() != 0 {
		home = os.Getenv("HOME")
	}
	return append([]string{"PATH=" + shell.Path, "HOME=" + home, "LC_ALL=C"}, Unattended()...)
}

// Unattended is the environment in which package managers ask nothing, keep edited configuration, and restart
// no service but their packages' own.
func Unattended() []string {
	return []string{"DEBIAN_FRONTEND=noninteractive", "UCF_FORCE_CONFFOLD=1", "APT_LISTCHANGES_FRONTEND=none", "NEEDRESTART_SUSPEND=1"}
}

// Output runs a program, and returns its standard output, also if it fails.
func Output(ctx context.Context, args ...string) (string, error) {
	result, err := Command{Args: args}.Run(ctx)
	return result.Stdout, err
}

// Run runs a program for its effect.
func Run(ctx context.Context, args ...string) error {
	_, err := Output(ctx, args...)
	return err
}
