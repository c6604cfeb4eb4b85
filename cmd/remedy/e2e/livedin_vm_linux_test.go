//go:build vm

package e2e

import (
	"testing"

	"remedy/providers/lab"
)

func TestVMContainersStillWork(t *testing.T) {
	m := lab.VM(t, lab.QEMU)
	m.Settle(t, lab.Engine())
	c := newController(t, m.Endpoint.HCL(lab.Deploy), referenceProfile(t))
	hardenLivedIn(t, c, func() []string { return m.Broken(t, lab.Engine()) }, func() { m.RebootAs(t, lab.Deploy, withSudo) })
}
