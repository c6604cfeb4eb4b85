package keeper

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"remedy/providers/lab"
)

// asOnAnOldKernel runs a test in a container of its own, where the kernel says that it is Linux 2.6.
func asOnAnOldKernel(t *testing.T, tests ...string) {
	for _, test := range tests {
		t.Run(test, func(t *testing.T) {
			if !lab.Inside(t) {
				return
			}
			self, err := os.Executable()
			must(t, err)
			out, err := exec.Command("setarch", "--uname-2.6", self, "-test.v", "-test.run", "^"+test+"$").CombinedOutput()
			if err != nil || !strings.Contains(string(out), "--- PASS: "+test+" ") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// RHEL 8's kernel is one. Its fixes are traced, and every promise of the undo holds all the same.
func TestOnAKernelWithoutAListener(t *testing.T) {
	asOnAnOldKernel(t, "TestFiles", "TestUndoLeavesOthersChanges", "TestPackages", "TestDiskFaults")
}
