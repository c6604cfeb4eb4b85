package tool

import (
	"context"
	"errors"
	"os/exec"
	"testing"
	"time"
)

func TestEnvironmentIsFixed(t *testing.T) {
	t.Setenv("LC_ALL", "de_DE.UTF-8")
	t.Setenv("CALLERS_OWN", "leaked")
	command := Command{Args: []string{"sh", "-c", `echo "$LC_ALL,$CALLERS_OWN,$ADDED,$(cat)"`}, Env: []string{"ADDED=1"}, Stdin: "in"}
	result, err := command.Run(t.Context())
	if want := "C,,1,in\n"; err != nil || result.Stdout != want {
		t.Errorf("got %q, %v; want %q", result.Stdout, err, want)
	}
}

func TestFailures(t *testing.T) {
	out, err := Output(t.Context(), "sh", "-c", "echo partial; echo why >&2; exit 3")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || out != "partial\n" || Said(err) != "partial\nwhy" {
		t.Errorf("a failure: got %q, %v", out, err)
	}
	if err := Run(t.Context(), "no-such-program"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program: got %v", err)
	}
	_, err = Command{Args: []string{"tail", "-f", "/dev/null"}, Timeout: time.Millisecond}.Run(t.Context())
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a program that hangs: got %v", err)
	}
}
