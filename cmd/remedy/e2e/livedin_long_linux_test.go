//go:build long

package e2e

import (
	"testing"

	"remedy/providers/lab"
)

func TestAllThatWorkedOnALivedInHostStillWorks(t *testing.T) {
	for _, life := range []lab.Life{lab.Web(), lab.Database(), lab.Office()} {
		t.Run(life.Name, func(t *testing.T) {
			h := lab.Container(t, lab.Options{})
			h.Settle(t, life)
			hardenLivedIn(t, referenceController(t, h, lab.Deploy), func() []string { return h.Broken(t, life) }, func() { h.Reboot(t) })
		})
	}
}
