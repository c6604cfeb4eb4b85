package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remedy/providers/lab"
)

func TestGoldenPlanExample(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../examples/golden-plan")))
	test := func() (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", filepath.Join(dir, "test.sh"))
		cmd.Env = append(os.Environ(), "REMEDY="+lab.Binary(t))
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := test(); err != nil {
		t.Fatalf("%v; if the change is meant, run examples/golden-plan/test.sh --update:\n%s", err, out)
	}

	// A wrong tag puts the waiver on the other host.
	must(t, os.WriteFile(filepath.Join(dir, "hosts.csv"), []byte("name,tags\nbackup1,web\nweb1,appliance\n"), 0o644))
	if out, err := test(); err == nil || !strings.Contains(out, "+  ~ sshd_disable_root_login") {
		t.Errorf("the test did not catch the change: %v\n%s", err, out)
	}
}
