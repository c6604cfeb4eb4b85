//go:build long

package e2e

import (
	"fmt"
	"testing"

	"remedy/providers/lab"
)

func TestDebian12IsHardenedAndRolledBack(t *testing.T) {
	t.Parallel()
	h := lab.Behind(t, lab.Debian12)
	c := newController(t, h.HCL(lab.Deploy), webHealthcheck,
		fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(t, "debian12")), `profile "cis_level2_server" {}`)
	requireRollback := prepareRollback(t, h, c)
	// Some fixes need what a container lacks, so they stay unfixed.
	t.Log(c.run(t, 3, "apply", "--auto-approve", "--no-reboot").stdout())
	if _, err := h.SSH(t.Context(), lab.Deploy, "sudo -n curl -fsS localhost"); err != nil {
		t.Errorf("login, sudo or the site is gone: %v", err)
	}
	requireRollback()
}
