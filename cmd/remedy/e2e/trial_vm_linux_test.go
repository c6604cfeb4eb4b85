//go:build vm

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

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
  include = ["grub2_password", "grub2_uefi_password", "kernel_module_udf_disabled"]
  values  = { remedy_boot_password_hash = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978" }
}`
)

// onEachFirmware gives the test a machine with a hardware watchdog, on which a bad line of fstab loses remedy's journal.
func onEachFirmware(t *testing.T, test func(*testing.T, *lab.Machine)) {
	for _, firmware := range []lab.Firmware{lab.BIOS, lab.UEFI} {
		t.Run(string(firmware), func(t *testing.T) {
			t.Parallel()
			vm := lab.VMWith(t, firmware)
			vm.Monitor(t, "device_add i6300esb")
			if firmware == lab.BIOS {
				vm.Run(t, ownFileSystem)
			}
			vm.Run(t, shopWritesAtShutdown+"; until test -e /sys/class/watchdog/watchdog0; do sleep 1; done; cp /boot/initrd.img-* /root/initrd; sync")
			test(t, vm)
		})
	}
}

// badFamilies each keep the host from coming back, in a way of their own.
func badFamilies() []string {
	return []string{
		unbootableFamily("150s"),
		scriptFamily("initramfs", 1000002, cutsInitramfs),
		scriptFamily("fstab", 1000003, `sed -i '/ \/var/s/ 0 0$/,no_such_option&/' /etc/fstab`),
		argumentFamily("driver", 1000004, "module_blacklist=virtio_net", "150s"),
		scriptFamily("hang", 1000005, hangs),
	}
}

const nothingBadIsLeft = `cmp -s /boot/initrd.img-* /root/initrd && test ! -e /etc/ran-initramfs -a ! -e /etc/ran-fstab -a ! -e /etc/ran-hang &&
	! grep -qs 'no_such\|module_blacklist\|vdz' /etc/fstab /boot/grub/grub.cfg /proc/cmdline`

func TestVMFallsBackFromEachKindOfBadFamily(t *testing.T) {
	onEachFirmware(t, func(t *testing.T, vm *lab.Machine) {
		c := newController(t, vm.Endpoint.HCL(lab.Deploy), fmt.Sprintf(outsideAnyFamily, lab.Content(t, "debian13")),
			strings.Join(badFamilies(), "\n"), scriptFamily("last", 1000006, `echo 'blacklist floppy' >/etc/modprobe.d/floppy.conf`))
		run := c.run(t, 3, applyAtOnce()...)
		want := []string{"next-boot family_verified", "unbootable family_reboot_timeout", "initramfs family_reboot_timeout",
			"fstab family_reboot_timeout", "driver family_reboot_timeout", "hang family_reboot_timeout", "last family_verified"}
		// The content's check of the password under UEFI reads /boot/grub2, which Debian does not have.
		if succeeds(t, vm, "test -d /sys/firmware/efi", false) {
			want = slices.Insert(want, 0, "next-boot family_still_failing")
		}
		wantFamilies(t, run, want...)
		vm.Run(t, "{ "+nothingBadIsLeft+`; } || exit; test -e /etc/ran-last; grep -q superusers /boot/grub/grub.cfg; test -e /etc/modprobe.d/udf.conf
			test "$(cat /sys/class/watchdog/watchdog0/state)" = inactive; test "$(wc -l </srv/orders)" -ge 7`)
		wantNoTrialLeft(t, vm)
	})
}

func TestVMIsResetOutOfAHang(t *testing.T) {
	vm, asked := lab.VM(t, lab.QEMU), filepath.Join(t.TempDir(), "vm1")
	host := vm.Endpoint.HCL(lab.Deploy, fmt.Sprintf(`reset = "touch %s/${self.name}"`, filepath.Dir(asked)))
	run := newController(t, host, siteRulesOnly, scriptFamily("hang", 1000005, hangs)).start(t, applyAtOnce()...)
	run.until(t, "the hang", func() bool { return strings.Contains(vm.Console(), "end Kernel panic") })
	vm.Monitor(t, "stop") // or it would spin on a core for ten minutes
	run.until(t, "the reset", func() bool {
		_, err := os.Stat(asked)
		return err == nil
	})
	vm.Monitor(t, "system_reset")
	vm.Monitor(t, "cont")
	wantFamilies(t, run.wait(t, 3), "hang family_reboot_timeout")
	vm.Run(t, "test ! -e /etc/ran-hang")
	wantNoTrialLeft(t, vm)
}

// In each case the controller is gone for good, and the host is on its own.
func TestVMRecoversFromATrialAlone(t *testing.T) {
	onEachFirmware(t, func(t *testing.T, vm *lab.Machine) {
		recovers := func(t *testing.T, family string, due func(*invocation) bool, then func()) {
			t.Helper()
			before := vm.Run(t, "cat /proc/sys/kernel/random/boot_id")
			run := newController(t, vm.Endpoint.HCL(lab.Deploy), siteRulesOnly, family).start(t, applyAtOnce()...)
			run.until(t, "its end was due", func() bool { return due(run) })
			run.kill()
			if len(run.events(t).ofKind("restored")) > 0 {
				t.Error("the controller lived to see the host back")
			}
			then()
			vm.Await(t, "! grep -q 'remedy\\|"+before+"' /proc/cmdline /proc/sys/kernel/random/boot_id && "+nothingBadIsLeft)
			wantNoTrialLeft(t, vm)
		}
		for _, family := range badFamilies() {
			t.Run(regexp.MustCompile(`family "(\w+)"`).FindStringSubmatch(family)[1], func(t *testing.T) {
				// The event comes just before the order.
				recovers(t, family, func(run *invocation) bool {
					return len(run.events(t).ofKind("rebooting")) > 0 && succeeds(t, vm, `! systemctl is-system-running | grep -q "running\|degraded"`, true)
				}, func() {})
			})
		}
		t.Run("power cut in the fix", func(t *testing.T) {
			recovers(t, scriptFamily("initramfs", 1000002, cutsInitramfs+"; sync; touch /run/paused; sleep 600"),
				func(*invocation) bool { return succeeds(t, vm, "test -e /run/paused", false) }, func() { vm.Monitor(t, "system_reset") })
		})
	})
}

// succeeds runs a script as root. ifDown is the answer for a machine that cannot be asked.
func succeeds(t *testing.T, vm *lab.Machine, script string, ifDown bool) bool {
	// A login that a reboot cuts would else hang until the machine is back.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	said, err := vm.SSH(ctx, lab.Root, "if "+script+"; then echo yes; fi")
	return said != "" || err != nil && ifDown
}
