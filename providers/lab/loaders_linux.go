package lab

import (
	_ "embed"
	"path/filepath"
	"testing"
)

//go:embed scripts/grub-bls.sh
var grubBLSScript string

// blsEntry describes the running kernel, whose files are in the directory $from, as lab.conf in the directory $1.
const blsEntry = `entry() {
	mkdir -p "$1"
	printf 'title Lab\nlinux %s\ninitrd %s\noptions %s\n' $from/{vmlinuz,initrd.img}-$(uname -r) "$(cut -d' ' -f2- /proc/cmdline)" >"$1/lab.conf"
}
`

// BootByBLS has a UEFI machine boot /boot/loader/entries/lab.conf through GRUB, as Red Hat's systems do.
func (m *Machine) BootByBLS(t testing.TB) {
	t.Helper()
	built, err := recipe{name: "grub-bls", script: grubBLSScript}.build(t.Context())
	check(t, err)
	m.Copy(t, filepath.Join(built, "BOOTX64.EFI"), "/boot/efi/EFI/BOOT/BOOTX64.EFI")
	m.Run(t, blsEntry+`from=/boot entry /boot/loader/entries; rm -r /boot/grub/x86_64-efi
		printf 'set timeout=0\nblscfg --path /boot/loader/entries/\nif [ -f $prefix/custom.cfg ]; then\nsource $prefix/custom.cfg\nfi\n' >/boot/grub/grub.cfg`)
	m.Reboot(t, "")
}

// BootBySystemdBoot has a UEFI machine boot /boot/efi/loader/entries/lab.conf through systemd-boot.
func (m *Machine) BootBySystemdBoot(t testing.TB) {
	t.Helper()
	m.Run(t, blsEntry+`from= entry /boot/efi/loader/entries; cp /boot/{vmlinuz,initrd.img}-* /boot/efi
		cp /usr/lib/systemd/boot/efi/systemd-bootx64.efi /boot/efi/EFI/BOOT/BOOTX64.EFI`)
	m.Reboot(t, "")
}
