//go:build long

package e2e

import (
	"slices"
	"strings"
	"testing"

	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestUpdatesFromDebiansSecuritySuite(t *testing.T) {
	for _, release := range []lab.Release{lab.Debian12, lab.Debian13} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			h := lab.Behind(t, release)
			const offered = `apt-get -qq update; apt-get -s upgrade --with-new-pkgs | awk '$1 == "Inst" && /Debian-Security/ { print $2 }'`
			wanted := strings.Fields(h.Run(t, offered))
			if len(wanted) == 0 {
				t.Skip("Debian has issued no security update for the lab's packages since its last point release")
			}
			c := newController(t, h.HCL(lab.Deploy), securityUpdates)
			planned, text := planOf(t, c)
			t.Log(text)
			for _, name := range wanted {
				if !slices.ContainsFunc(planned.Updates, func(u state.Update) bool { return u.Package == name }) {
					t.Errorf("%s is not planned", name)
				}
			}
			for _, u := range planned.Updates {
				if slices.Contains([]string{"linux-image-cloud-amd64", "libc6", "nginx"}, u.Package) && len(u.Advisories) == 0 {
					t.Errorf("the update of %s names no CVE", u.Package)
				}
			}
			t.Log(c.run(t, 0, "apply", "plan.json").stdout())
			if left := h.Run(t, offered+"; dpkg --audit; curl -fsS -o /dev/null localhost; "+runsDeletedCode); left != "" {
				t.Errorf("still offered, or running deleted code:\n%s", left)
			}
			c.run(t, 0, "scan", "--detailed-exitcode")
		})
	}
}
