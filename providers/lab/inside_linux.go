package lab

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"remedy/providers/system/fsys"
)

const (
	insideVariable = "REMEDY_LAB_INSIDE"
	insideDir      = "/srv/lab/test"
)

// Inside moves a test into a new container, for code that changes the machine
// on which it runs:
//
//	func TestRestore(t *testing.T) {
//		if !lab.Inside(t) {
//			return
//		}
//		// This runs as root in the container, beside a copy of testdata.
//	}
//
// On this machine it boots a host, calls each prepare function, runs the test
// binary there for this test and its subtests, reports the outcome and returns
// false. In the container it returns true.
func Inside(t *testing.T, prepare ...func(*Host)) bool {
	t.Helper()
	return InsideOf(t, Container, prepare...)
}

// InsideOf is [Inside] for another kind of container.
func InsideOf(t *testing.T, boot func(testing.TB, Options) *Host, prepare ...func(*Host)) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" && fsys.Exists(insideDir) {
		return true
	}
	h := boot(t, Options{})
	self, err := os.Executable()
	check(t, err)
	h.Copy(t, self, insideDir+"/test")
	if fsys.Exists("testdata") {
		check(t, os.CopyFS(h.Root(t)+insideDir+"/testdata", os.DirFS("testdata")))
	}
	for _, do := range prepare {
		do(h)
	}

	cmd := h.Command(t.Context(), "env", "--chdir", insideDir, insideVariable+"=1", "REMEDY_LAB_DIR="+home(),
		insideDir+"/test", "-test.v", "-test.run", runPattern(t.Name()))
	out, err := cmd.CombinedOutput()
	report := string(out)
	switch {
	case err != nil:
		t.Errorf("in the container: %v\n%s", err, report)
	case !strings.Contains(report, "--- PASS: "+t.Name()+" "), strings.Contains(report, "--- SKIP: "):
		t.Errorf("in the container, the test did not run in full:\n%s", report)
	default:
		t.Logf("in the container:\n%s", report)
	}
	return false
}

// runPattern selects one test, and keeps what -run says about its subtests.
func runPattern(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	run := flag.Lookup("test.run").Value.String()
	// An alternative could name another test, which must not share this container.
	if asked := strings.Split(run, "/"); len(asked) > len(levels) && !strings.Contains(run, "|") {
		levels = append(levels, asked[len(levels):]...)
	}
	return strings.Join(levels, "/")
}
