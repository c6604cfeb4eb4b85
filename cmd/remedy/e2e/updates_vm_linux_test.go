//go:build vm

package e2e

import (
	"strings"
	"testing"

	"remedy/providers/lab"
)

// newKernel offers a metapackage that brings a second kernel, as Debian's does. The command may spoil it.
const newKernel = `
new_kernel() {
	# A copy still reports its old release. Under the same flavour, it would count as a newer kernel that is yet to boot.
	local old=$(uname -r) new=$1-copy tree=/root/kernel
	rm -rf $tree; mkdir -p $tree/{DEBIAN,boot,usr/lib/modules} /srv/suites/stable-security
	cp /boot/vmlinuz-$old $tree/boot/vmlinuz-$new; cp /boot/initrd.img-$old $tree/boot/initrd.img-$new
	(cd $tree/boot && eval "$2")
	printf 'Package: linux-image-%s\nSource: linux-signed-amd64\nVersion: 1\nArchitecture: amd64\nMaintainer: lab\nDescription: x\n' $new >$tree/DEBIAN/control
	install /dev/stdin $tree/DEBIAN/postinst <<<$'#!/bin/sh\nupdate-grub'
	dpkg-deb -Znone --build $tree /srv/suites/stable-security/kernel.deb >/dev/null
	rm -r $tree/{boot,usr,DEBIAN/postinst}
	printf 'Package: linux-image-cloud-amd64\nSource: linux-signed-amd64\nVersion: %s\nDepends: linux-image-%s\nArchitecture: amd64\nMaintainer: lab\nDescription: x\n' $1 $new >$tree/DEBIAN/control
	dpkg-deb -Znone --build $tree /srv/suites/stable-security/meta.deb >/dev/null
	index stable-security
}
`

func TestVMFallsBackFromAKernelThatDoesNotBoot(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	// The lab's own server would not outlive a reboot.
	const onDisk = `; systemctl stop suites; sed -i 's,http://127.0.0.1:8800,file:/srv/suites,' /etc/apt/sources.list.d/*`
	vm.Run(t, publishDeb+newKernel+`new_kernel 9.1 'truncate --size 100k initrd*'`+onDisk)
	c := newController(t, vm.Endpoint.HCL(lab.Deploy), securityUpdates)
	requireText(t, c.run(t, 0, "plan", "--out", "vm.plan").stdout(), "reboots, since it changes what the host boots", "The reboot is a trial.")
	wantFamilies(t, c.run(t, 3, "apply", "vm.plan", "--format", "json"), "kernel family_reboot_timeout")
	if left := vm.Run(t, `dpkg --audit; { ls /boot; cat /boot/grub/grub.cfg; dpkg-query -W 'linux-image-*'; } | grep -F 9.1 || true`); left != "" {
		t.Errorf("left of the kernel:\n%s", left)
	}
	wantNoTrialLeft(t, vm)

	vm.Run(t, publishDeb+newKernel+`new_kernel 9.2 'ln -s $old ../usr/lib/modules/$new'`+onDisk)
	wantFamilies(t, c.run(t, 0, "apply", "--auto-approve", "--format", "json"), "kernel family_verified")
	if booted := vm.Run(t, "cat /proc/cmdline"); !strings.Contains(booted, "vmlinuz-9.2") {
		t.Errorf("the host has booted %s", booted)
	}
}
