package keeper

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
	"remedy/config/scap"
	"remedy/providers/agent/undo"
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
	r := testRun{New("/"), t, wire.Checkpoint{Run: journal.NewRunID(time.Now()), Name: "start"}}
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

func (r testRun) tryFix(script string, rules ...scap.RuleID) error {
	return r.Watch(r.t.Context(), undo.Origin{Rules: rules}, func(c Confinement) error {
		cmd := bash(script)
		cmd.Env = append(cmd.Env, c.Env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return nil
	})
}

func (r testRun) fix(script string, rules ...scap.RuleID) {
	r.t.Helper()
	must(r.t, r.tryFix(script, rules...))
}

func (r testRun) end() {
	r.t.Helper()
	_, err := r.End(r.t.Context(), journal.Record{})
	must(r.t, err)
}

// restore undoes all from the checkpoint on, and expects nothing to be left.
func (r testRun) restore(checkpoint wire.Checkpoint) wire.Report {
	r.t.Helper()
	report, err := r.Restore(r.t.Context(), checkpoint)
	must(r.t, err)
	if report.Left.Len() > 0 || report.Incomplete {
		r.t.Errorf("not undone: %+v", report.Left)
	}
	return report
}

// applied runs a fix in a run of its own, and returns the checkpoint before it.
func applied(t *testing.T, script string) wire.Checkpoint {
	t.Helper()
	r := beginAtCheckpoint(t)
	r.fix(script)
	must(t, r.Confirm(t.Context(), r.start))
	r.end()
	return r.start
}

// rolledBack takes back a finished run as a rollback does, and one that died as its recovery does.
func rolledBack(t *testing.T, checkpoint wire.Checkpoint) wire.Report {
	t.Helper()
	if run := runOf(t, checkpoint); run.Finished() {
		report := undone(t, run.ID)
		same(t, "not undone", nil, report.Left.List)
		return report
	}
	r := begin(t)
	defer r.end()
	return r.restore(checkpoint)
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

// fixed runs each script as the fix of a rule, which are named a, b and so on, in a run of their own.
func fixed(t *testing.T, scripts ...string) journal.RunID {
	t.Helper()
	r := beginAtCheckpoint(t)
	for i, script := range scripts {
		r.fix(script, scap.RuleID(rune('a'+i)))
	}
	must(t, r.Confirm(t.Context(), r.start))
	r.end()
	return r.start.Run
}

// undone takes back rules of a run as a rollback does. The preview must have told the truth about what stays.
func undone(t *testing.T, run journal.RunID, rules ...scap.RuleID) wire.Report {
	t.Helper()
	r, selection := beginAtCheckpoint(t), wire.Selection{Run: run, Rules: rules}
	defer r.end()
	preview, err := r.PreviewUndo(t.Context(), selection)
	must(t, err)
	report, err := r.Undo(t.Context(), selection)
	must(t, err)
	must(t, r.Confirm(t.Context(), r.start))
	same(t, "what the preview keeps", names(report.Kept), names(preview.Kept))
	same(t, "the preview's verdict", report.Back(), preview.Back())
	return report
}

func wantBack(t *testing.T, report wire.Report) {
	t.Helper()
	if !report.Back() {
		t.Errorf("not back: %+v\nkept: %+v\nleft: %+v", report.Rules, report.Kept, report.Left)
	}
}

// pause is for the script of a fix. It waits there while meanwhile runs its own script.
const pause = "; echo >/run/paused; read -r _ </run/resume; "

// meanwhile runs a script as someone else, once a fix has come to its pause. The result waits for that.
func meanwhile(t *testing.T, script string) (wait func()) {
	t.Helper()
	sh(t, "test -p /run/paused || mkfifo /run/paused /run/resume")
	var out strings.Builder
	cmd := bash("read -r _ </run/paused; trap 'echo >/run/resume' EXIT; " + script)
	cmd.Stdout, cmd.Stderr = &out, &out
	must(t, cmd.Start())
	return func() {
		t.Helper()
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, &out)
		}
	}
}
