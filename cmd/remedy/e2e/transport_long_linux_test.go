//go:build long

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"remedy/providers/lab"
)

// A plain "go build" gives such a controller wherever there is a C compiler.
func TestDynamicallyLinkedController(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	self := filepath.Join(t.TempDir(), "remedy")
	build := exec.Command("go", "build", "-o", self, "remedy/cmd/remedy")
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	c := newController(t, drillBaseline, h.HCL(lab.Deploy))
	const latest = `ldd "$(ls -t /var/lib/remedy/agent/* | head -1)" 2>&1 || true`
	scan := func() {
		if out, err := exec.Command(self, "-C", c.dir, "scan").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	scan()
	if !strings.Contains(h.Run(t, latest), "libc.so") {
		t.Error("the controller did not send itself")
	}
	static, err := os.ReadFile(lab.Binary(t))
	must(t, err)
	must(t, os.WriteFile(self+"-linux-"+runtime.GOARCH, static, 0o755))
	scan()
	if !strings.Contains(h.Run(t, latest), "not a dynamic") {
		t.Error("the static build beside it was not preferred")
	}
}
