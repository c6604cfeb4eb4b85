package editor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"remedy/planner/edit"
)

// sh runs a script in the lab's container, where all tests of this package are.
func sh(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("bash", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func newEditor(except ...edit.Item) *Editor {
	return &Editor{Except: except, Notes: &strings.Builder{}, Run: func(ctx context.Context, args ...string) error {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w: %s", args, err, out)
		}
		return nil
	}}
}

func apply(t *testing.T, e *Editor, edits ...edit.Edit) {
	t.Helper()
	if err := e.Apply(t.Context(), edits); err != nil {
		t.Fatal(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
