//go:build vm

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"remedy/planner/sid"
	"remedy/providers/lab"
)

// scriptFamily has one site rule, which is met once its script has run.
func scriptFamily(name string, id sid.SID, script string) string {
	return fmt.Sprintf(`
rule %[1]q {
  sid   = %[2]d
  check = "test -e /etc/ran-%[1]s"
  fix   = <<-EOT
    touch /etc/ran-%[1]s
    %[3]s
  EOT
}
family %[1]q {
  rules = [%[1]q]
  wait  = "150s"
}
`, name, id, script)
}

const (
	cutsInitramfs = `truncate --size 100k /boot/initrd.img-*`
	// hangs stops the kernel for good, once systemd has had the time to start a hardware watchdog.
	hangs = `printf '[Service]\nType=oneshot\nExecStart=sh -c "sleep 35; sysctl kernel.panic=0; echo c >/proc/sysrq-trigger"\n' >/etc/systemd/system/hang.service
    mkdir -p /etc/systemd/system/ssh.service.d; printf '[Unit]\nWants=hang.service\nAfter=hang.service\n' >/etc/systemd/system/ssh.service.d/hang.conf`
	// ownFileSystem puts remedy's journal where a bad line of fstab loses it.
	ownFileSystem = `truncate --size 200M /journal.img; mkfs.ext4 -q /journal.img; mkdir -p /var/lib/remedy
		echo '/journal.img /var/lib/remedy ext4 loop 0 0' >>/etc/fstab; systemctl daemon-reload; mount /var/lib/remedy`
	// outsideAnyFamily also sets a boot password, which every later trial and fallback must get past.
	outsideAnyFamily = `
datastream "ssg" { path = %q }
profile "some" {
  id      = "(default)"
  include = ["grub2_password", "kernel_module_udf_disabled"]
  values  = { remedy_boot_password_hash = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978" }
}`
)

func TestVMFallsBackFromEachKindOfBadFamily(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Monitor(t, "device_add i6300esb")
	vm.Run(t, ownFileSystem+"; until test -e /sys/class/watchdog/watchdog0; do sleep 1; done; cp /boot/initrd.img-* /root/initrd")
	c := newController(t, vm.Endpoint.HCL(lab.Deploy), fmt.Sprintf(outsideAnyFamily, lab.Content(t, "debian13")),
		scriptFamily("initramfs", 1000002, cutsInitramfs),
		scriptFamily("fstab", 1000003, `sed -i 's/ext4 loop/ext4 loop,no_such_option/' /etc/fstab`),
		argumentFamily("driver", 1000004, "module_blacklist=virtio_net", "150s"),
		scriptFamily("hang", 1000005, hangs),
		scriptFamily("last", 1000006, `echo 'blacklist floppy' >/etc/modprobe.d/floppy.conf`))
	run := c.run(t, 3, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	wantFamilies(t, run, "next-boot family_verified", "initramfs family_reboot_timeout", "fstab family_reboot_timeout",
		"driver family_reboot_timeout", "hang family_reboot_timeout", "last family_verified")
	vm.Run(t, `cmp /boot/initrd.img-* /root/initrd; test "$(echo /etc/ran-*)" = /etc/ran-last; grep -q superusers /boot/grub/grub.cfg
		test -z "$(grep -s 'no_such\|module_blacklist' /etc/fstab /boot/grub/grub.cfg /proc/cmdline)"; test -e /etc/modprobe.d/udf.conf
		test "$(cat /sys/class/watchdog/watchdog0/state)" = inactive`)
	wantNoTrialLeft(t, vm)
}

func TestVMIsResetOutOfAHang(t *testing.T) {
	vm, asked := lab.VM(t, lab.QEMU), filepath.Join(t.TempDir(), "vm1")
	host := vm.Endpoint.HCL(lab.Deploy, fmt.Sprintf(`reset = "touch %s/${self.name}"`, filepath.Dir(asked)))
	run := newController(t, host, siteRulesOnly, scriptFamily("hang", 1000005, hangs)).start(t, applyAtOnce()...)
	run.until(t, "the reset", func() bool {
		_, err := os.Stat(asked)
		return err == nil
	})
	vm.Monitor(t, "system_reset")
	wantFamilies(t, run.wait(t, 3), "hang family_reboot_timeout")
	vm.Run(t, "test ! -e /etc/ran-hang")
	wantNoTrialLeft(t, vm)
}

// In each case the controller is gone for good, and the host is on its own.
func TestVMRecoversFromATrialAlone(t *testing.T) {
	const pause = `touch /run/paused; sleep 600`
	paused := func(t *testing.T, vm *lab.Machine, _ *invocation) bool {
		_, err := vm.SSH(t.Context(), lab.Root, "test -e /run/paused")
		return err == nil
	}
	for name, c := range map[string]struct {
		family   string
		due      func(*testing.T, *lab.Machine, *invocation) bool
		powerCut bool
	}{
		"after the order to reboot": {scriptFamily("bad", 1000002, cutsInitramfs), func(_ *testing.T, vm *lab.Machine, _ *invocation) bool {
			return failedBoots(vm) > 0
		}, false},
		"power cut in a fix": {scriptFamily("bad", 1000002, cutsInitramfs+"; sync; "+pause), paused, true},
	} {
		t.Run(name, func(t *testing.T) {
			vm := lab.VM(t, lab.QEMU)
			vm.Run(t, "cp /boot/initrd.img-* /root/initrd; sync")
			run := newController(t, vm.Endpoint.HCL(lab.Deploy), siteRulesOnly, c.family).start(t, applyAtOnce()...)
			run.until(t, name, func() bool { return c.due(t, vm, run) })
			run.kill()
			if c.powerCut {
				vm.Monitor(t, "system_reset")
			}
			vm.Await(t, "test ! -e /etc/ran-bad -a ! -e /run/paused && ! grep -q remedy /proc/cmdline")
			vm.Run(t, "cmp /boot/initrd.img-* /root/initrd")
			wantNoTrialLeft(t, vm)
		})
	}
}
