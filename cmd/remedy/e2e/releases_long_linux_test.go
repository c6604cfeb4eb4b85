//go:build long

package e2e

import (
	"fmt"
	"testing"

	"remedy/providers/lab"
)

func TestOlderDebianIsHardenedAndRolledBack(t *testing.T) {
	for _, test := range []struct {
		release          lab.Release
		product, profile string
	}{
		{lab.Debian11, "debian11", "anssi_np_nt28_high"},
		{lab.Debian12, "debian12", "cis_level2_server"},
	} {
		t.Run(test.product, func(t *testing.T) {
			t.Parallel()
			h := lab.Behind(t, test.release)
			c := newController(t, h.HCL(lab.Deploy), webHealthcheck,
				fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {}", lab.Content(t, test.product), test.profile))
			requireRollback := prepareRollback(t, h, c)
			// Some fixes need what a container lacks, so they stay unfixed.
			t.Log(c.run(t, 3, "apply", "--auto-approve", "--no-reboot").stdout())
			if _, err := h.SSH(t.Context(), lab.Deploy, "sudo -n curl -fsS localhost"); err != nil {
				t.Errorf("login, sudo or the site is gone: %v", err)
			}
			requireRollback()
		})
	}
}
