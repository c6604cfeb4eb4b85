//go:build vm

package e2e

import (
	"testing"

	"remedy/providers/lab"
)

// A container has neither a clock nor audit rules of its own.
func TestVMRollsBackKernelSettingsAcrossClockJumps(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	c := newController(t, siteRulesOnly, vm.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "forward", fix: "date -s '+400 days'; auditctl -w /etc/hosts -p wa -k hosts; auditctl -f 2 -r 500; sleep 2"},
		trialRule{id: "backward", fix: "date -s '-430 days'; sysctl -w kernel.kptr_restrict=2; echo x >>/etc/issue"},
	))
	const picture = "auditctl -l; auditctl -s | grep -e failure -e rate_limit; cat /proc/sys/kernel/kptr_restrict /etc/issue"
	before := vm.Run(t, picture)
	c.run(t, 0, applyAtOnce()...)
	requireText(t, vm.Run(t, picture), "/etc/hosts")
	c.run(t, 0, rollBackAtOnce()...)
	if after := vm.Run(t, picture); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}
