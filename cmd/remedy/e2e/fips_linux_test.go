package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"remedy/providers/lab"
)

// With fips140=only, Go panics on any algorithm that is not approved.
func TestAControllerThatEnforcesFIPS(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	hashed := h.Endpoint
	hashed.KnownHosts = filepath.Join(t.TempDir(), "known_hosts")
	keys, err := os.ReadFile(h.KnownHosts)
	must(t, err)
	must(t, os.WriteFile(hashed.KnownHosts, keys, 0o600))
	must(t, exec.Command("ssh-keygen", "-Hf", hashed.KnownHosts).Run())

	c := newController(t, hashed.HCL(lab.Deploy), drillBaseline)
	c.env = []string{"GODEBUG=fips140=only"}
	c.run(t, 0, "apply", "--auto-approve", "--rule", "sshd_disable_root_login", "--out", "state.json")
	h.Run(t, "sshd -T | grep -x 'permitrootlogin no'")
	for _, format := range []string{"html", "xccdf", "arf", "ckl", "cklb", "sarif", "junit"} {
		c.run(t, 0, "report", "--state", "state.json", "--format", format, "--out", "report."+format)
	}
	c.run(t, 0, "rollback", "--auto-approve")
}
