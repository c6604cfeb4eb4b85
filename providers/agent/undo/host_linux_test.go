package undo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config/base/shell"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == HelperVerb {
		if err := Helper(context.Background(), os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bash(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euc", script)
	cmd.Env = []string{"PATH=" + shell.Path, "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C"}
	return cmd
}

// sh acts as someone other than remedy.
func sh(t testing.TB, script string) string {
	t.Helper()
	out, err := bash(script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// testRun is a run that holds the lease of the container that the test is in.
type testRun struct {
	*Session
	t     *testing.T
	start wire.Checkpoint
}

func begin(t *testing.T) testRun {
	t.Helper()
	r := testRun{&Session{}, t, wire.Checkpoint{Run: journal.NewRunID(time.Now()), Name: "start"}}
	_, err := r.Begin(t.Context(), wire.Start{Run: r.start.Run, Verb: journal.Apply, Holder: "test"})
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func beginAtCheckpoint(t *testing.T) testRun {
	t.Helper()
	r := begin(t)
	must(t, r.Checkpoint(t.Context(), r.start.Name, nil))
	return r
}

func (r testRun) tryFix(script string) error {
	return r.Watch(r.t.Context(), func(c Confinement) error {
		cmd := bash(script)
		cmd.Env = append(cmd.Env, c.Env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return nil
	})
}

func (r testRun) fix(script string) {
	r.t.Helper()
	must(r.t, r.tryFix(script))
}

func (r testRun) end() {
	r.t.Helper()
	_, err := r.End(r.t.Context(), journal.Record{})
	must(r.t, err)
}

// restore undoes all from the point on, and expects nothing to be left.
func (r testRun) restore(point wire.Checkpoint) wire.Report {
	r.t.Helper()
	report, err := r.Restore(r.t.Context(), point)
	must(r.t, err)
	if report.Left.Len() > 0 || report.Incomplete {
		r.t.Errorf("not undone: %+v", report.Left)
	}
	return report
}

// applied runs a fix in a run of its own, and returns the point before it.
func applied(t *testing.T, script string) wire.Checkpoint {
	t.Helper()
	r := beginAtCheckpoint(t)
	r.fix(script)
	must(t, r.Confirm(t.Context(), r.start))
	r.end()
	return r.start
}

func rolledBack(t *testing.T, point wire.Checkpoint) wire.Report {
	t.Helper()
	r := begin(t)
	defer r.end()
	return r.restore(point)
}

func names(changes wire.Changes) (list []string) {
	for _, change := range changes.List {
		list = append(list, change.Name)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// tree describes directories with tools that share no code with this package.
func tree(t *testing.T, dirs string) []string {
	t.Helper()
	return strings.Split(sh(t, `{
		find `+dirs+` -printf '%p %y %m %U %G %l\n'
		find `+dirs+` -type f -print0 | xargs -0r cksum
		if command -v getfattr >/dev/null; then getfattr -RPh -dm- --absolute-names `+dirs+` | paste -s | sed 's/# file/\n/g' | sed 's/\s*$//'; fi
	} | sort`), "\n")
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !poll(t.Context(), time.Minute, done) {
		t.Fatalf("still waiting for %s", what)
	}
}
