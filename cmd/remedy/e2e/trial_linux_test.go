package e2e

import (
	"testing"

	"remedy/providers/lab"
)

// bareMetal describes the machine with no snapshot.
func bareMetal(vm *lab.Machine, rules ...string) string {
	return vm.Endpoint.HCL(lab.Deploy) + fewRulesHCL("45s", rules...)
}

func wantNoTrialLeft(t *testing.T, vm *lab.Machine) {
	t.Helper()
	const traces = `find /boot /etc/systemd/system -name '*remedy-trial*' -o -name 'remedy-fallback*' -o -name custom.cfg; ls -d /.remedy* 2>/dev/null || true
		grep -ho 'remedy[.]fallback\|remedy[.]trial' /boot/grub/grub.cfg || true; grep -o remedy.fallback /proc/cmdline || true; grep -vx 0 /proc/sys/kernel/panic || true`
	if left := vm.Run(t, traces); left != "" {
		t.Errorf("left of the trial:\n%s", left)
	}
}

// shopWritesAtShutdown does so for each family, which the restore of a snapshot would lose.
const shopWritesAtShutdown = `printf '[Service]\nRemainAfterExit=yes\nExecStart=true\nExecStop=sh -c "echo order >>/srv/orders"\n[Install]\nWantedBy=multi-user.target\n' \
	>/etc/systemd/system/shop.service; systemctl --quiet enable --now shop`

// lateMount puts the family's file on a file system that a fallback boot mounts long after the watchdog starts, as it may /boot.
const lateMount = `mkdir -p /srv/late /etc/default/grub.d; cp -a /etc/default/grub.d/. /srv/late
	printf '[Unit]\nDefaultDependencies=no\nConditionKernelCommandLine=remedy.fallback\n[Service]\nType=oneshot\nExecStart=sleep 30\n' >/etc/systemd/system/late.service
	echo '/srv/late /etc/default/grub.d none bind,x-systemd.requires=late.service 0 0' >>/etc/fstab; systemctl daemon-reload; mount /etc/default/grub.d`

func TestVMKeepsAGoodFamilyAndFallsBackFromOneThatPanics(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Run(t, shopWritesAtShutdown+"\n"+lateMount)
	c := newController(t, bareMetal(vm, "grub2_audit_argument"), auditFamily, unbootableFamily("4m"))
	requireText(t, c.run(t, 0, "plan", "--no-rehearse", "--out", "vm.plan").stdout(), "The reboot is a trial.", "needs someone to reset the machine")
	run := c.run(t, 3, "apply", "vm.plan", "--format", "json")
	wantFamilies(t, run, "kernel-cmdline family_verified", "unbootable family_reboot_timeout")
	wantRecovered(t, vm, "audit=1")
	wantNoTrialLeft(t, vm)
	vm.Run(t, "test $(wc -l </srv/orders) -ge 2")
}
