package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// A controller is a configuration and a home directory, with nothing else on its disk.
type controller struct {
	dir, home string
	binary    string // if not the lab's
	env       []string
}

// newController writes the given parts as main.hcl.
func newController(t testing.TB, hcl ...string) *controller {
	t.Helper()
	c := &controller{dir: t.TempDir(), home: t.TempDir()}
	c.write(t, "main.hcl", strings.Join(hcl, "\n"))
	return c
}

func (c *controller) write(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644))
}

// run runs remedy to its end, and stops the test unless it exits with the status given.
func (c *controller) run(t testing.TB, status int, args ...string) *invocation {
	t.Helper()
	return c.start(t, args...).wait(t, status)
}

// An invocation is one run of remedy. Its output can be read while it runs.
type invocation struct {
	cmd   *exec.Cmd
	dir   string // holds its output
	ended chan struct{}
}

func (c *controller) start(t testing.TB, args ...string) *invocation {
	t.Helper()
	run := &invocation{cmd: exec.CommandContext(t.Context(), cmp.Or(c.binary, lab.Binary(t)), args...), dir: t.TempDir(), ended: make(chan struct{})}
	stdout, outErr := os.Create(filepath.Join(run.dir, "stdout"))
	stderr, errErr := os.Create(filepath.Join(run.dir, "stderr"))
	must(t, errors.Join(outErr, errErr))
	defer stdout.Close()
	defer stderr.Close()
	run.cmd.Dir, run.cmd.Stdout, run.cmd.Stderr = c.dir, stdout, stderr
	run.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home}, c.env...)
	must(t, run.cmd.Start())
	go func() {
		_ = run.cmd.Wait() // status has the outcome
		close(run.ended)
	}()
	t.Cleanup(func() {
		<-run.ended
		if t.Failed() {
			t.Logf("remedy %s: %v\n%s%s", strings.Join(args, " "), run.cmd.ProcessState, lastLines(run.stdout()), lastLines(run.stderr()))
		}
	})
	return run
}

// status waits for the exit status, which is -1 after a signal.
func (run *invocation) status() int {
	<-run.ended
	return run.cmd.ProcessState.ExitCode()
}

func (run *invocation) wait(t testing.TB, status int) *invocation {
	t.Helper()
	if got := run.status(); got != status {
		t.Fatalf("remedy %s: exit status %d, want %d", strings.Join(run.cmd.Args[1:], " "), got, status)
	}
	return run
}

// until waits for something that should happen while remedy runs.
func (run *invocation) until(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for !happened() {
		select {
		case <-run.ended:
			if !happened() {
				t.Fatalf("remedy ended before %s", what)
			}
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// kill is kill -9.
func (run *invocation) kill() {
	_ = run.cmd.Process.Kill() // it may have ended
	<-run.ended
}

func (run *invocation) stdout() string { return run.read("stdout") }
func (run *invocation) stderr() string { return run.read("stderr") }

func (run *invocation) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(run.dir, name)) // start made it
	return string(content)
}

// events parses what "apply --format json" has printed so far.
func (run *invocation) events(t testing.TB) eventList {
	t.Helper()
	var events eventList
	for line := range strings.Lines(run.stdout()) {
		if strings.HasSuffix(line, "\n") {
			var event state.Event
			must(t, json.Unmarshal([]byte(line), &event))
			events = append(events, event)
		}
	}
	return events
}

type eventList []state.Event

func (events eventList) where(keep func(state.Event) bool) eventList {
	return slices.DeleteFunc(slices.Clone(events), func(e state.Event) bool { return !keep(e) })
}

func (events eventList) ofKind(kind state.EventKind) eventList {
	return events.where(func(e state.Event) bool { return e.Kind == kind })
}

func (events eventList) withSID(id sid.SID) eventList {
	return events.where(func(e state.Event) bool { return e.SID == id })
}

func lastLines(text string) string {
	lines := slices.Collect(strings.Lines(text))
	return strings.Join(lines[max(0, len(lines)-60):], "")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
