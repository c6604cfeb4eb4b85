#!/bin/bash
# Makes new.qcow2, a bootable disk, of the tree at $1, for the firmware $2. $3 may be an archive to unpack on it.
# A disk for UEFI has a third partition that is empty.
set -euo pipefail
uuid=5f1ab000-0000-4000-8000-000000000001
arguments="console=ttyS0 net.ifnames=0"

cp -a "$1" tree
[[ ! $3 ]] || tar --extract --numeric-owner --directory tree --file "$3"
echo vm1 >tree/etc/hostname
printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 vm1\n' >tree/etc/hosts
echo "UUID=$uuid / ext4 defaults 0 1" >tree/etc/fstab
if [[ -x tree/usr/sbin/ifup ]]; then
	printf 'auto eth0\niface eth0 inet static\n\taddress 10.0.2.15/24\n' >tree/etc/network/interfaces.d/eth0
fi
cat >tree/etc/default/grub <<CONF
GRUB_TIMEOUT=0
GRUB_DISTRIBUTOR=Debian
GRUB_TERMINAL=console
GRUB_DISABLE_RECOVERY=true
GRUB_CMDLINE_LINUX_DEFAULT="quiet mitigations=off"
GRUB_CMDLINE_LINUX="$arguments"
CONF
# This serves for the first boot, in which update-grub writes the real one.
printf 'linux /vmlinuz root=UUID=%s ro quiet mitigations=off %s\ninitrd /initrd.img\nboot\n' "$uuid" "$arguments" >tree/boot/grub/grub.cfg

# Under emulation, these save most of a boot, of a login and of update-grub.
sed -i /pam_systemd/d tree/etc/pam.d/common-session
rm -f tree/etc/grub.d/{05_debian_theme,20_linux_xen,25_bli,30_os-prober,30_uefi-firmware}
mount -t proc proc tree/proc
chroot tree systemctl --quiet mask e2scrub_reap.service getty-static.service getty@tty1.service serial-getty@ttyS0.service
if [[ ! -x tree/usr/bin/dracut ]]; then
	printf 'MODULES=list\nRESUME=none\n' >tree/etc/initramfs-tools/conf.d/lab
	printf 'virtio_blk\nvirtio_net\n' >>tree/etc/initramfs-tools/modules
	chroot tree update-initramfs -u
fi

for_bios() {
	cp -r tree/usr/lib/grub/i386-pc tree/boot/grub
	chroot tree grub-mkimage -O i386-pc -p "(hd0,msdos1)/boot/grub" -o /boot/grub/i386-pc/core.img biosdisk part_msdos ext2
	umount tree/proc
	echo 'start=2048, size=4095M, bootable' | sfdisk --quiet disk.raw
	mkfs.ext4 -q -F -U "$uuid" -d tree -E offset=1048576,lazy_itable_init=0 disk.raw 4095M
	dd if=tree/boot/grub/i386-pc/boot.img of=disk.raw bs=440 count=1 conv=notrunc status=none
	dd if=tree/boot/grub/i386-pc/core.img of=disk.raw bs=512 seek=1 conv=notrunc status=none
}

for_uefi() {
	cp -r tree/usr/lib/grub/x86_64-efi tree/boot/grub
	mkdir tree/boot/efi
	echo "/dev/vda1 /boot/efi vfat umask=0077 0 0" >>tree/etc/fstab
	# shellcheck disable=SC2016 # the inner shell expands it
	chroot tree bash -euc '
		grub-mkimage -O x86_64-efi -p "(hd0,gpt2)/boot/grub" -o /BOOTX64.EFI part_gpt ext2
		mformat -C -F -T $((255 * 2048)) -i /esp.img
		mmd -i /esp.img ::EFI ::EFI/BOOT
		mcopy -i /esp.img /BOOTX64.EFI ::EFI/BOOT'
	umount tree/proc
	printf 'label: gpt\nstart=1M, size=255M, type=uefi\nsize=2560M\ntype=lvm\n' | sfdisk --quiet disk.raw
	dd if=tree/esp.img of=disk.raw bs=1M seek=1 conv=notrunc,sparse status=none
	rm tree/{esp.img,BOOTX64.EFI}
	mkfs.ext4 -q -F -U "$uuid" -d tree -E offset=$((256 << 20)),lazy_itable_init=0 disk.raw 2560M
}

truncate -s 8G disk.raw
if [[ $2 == UEFI ]]; then for_uefi; else for_bios; fi
qemu-img convert -O qcow2 disk.raw new.qcow2
rm -rf tree disk.raw
