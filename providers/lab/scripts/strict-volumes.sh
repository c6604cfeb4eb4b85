#!/bin/bash
# Runs in the first boot of the strict machine. It moves the system to XFS on LVM, with a separate /boot, and labels it.
set -euo pipefail
sfdisk --quiet --no-reread --no-tell-kernel -N 3 /dev/vda <<<',4800M'
sfdisk --quiet --no-reread --no-tell-kernel --append /dev/vda <<<',,linux'
partx --update /dev/vda
udevadm settle
vgcreate --quiet lab /dev/vda3

# volume DEVICE PATH OPTIONS
volume() {
	mkfs.xfs -q -K "$1"
	mount --mkdir "$1" "/mnt$2"
	echo "$1 $2 xfs $3 0 0" >>/run/fstab
}
while read -r name size path options; do
	lvcreate --quiet --yes --name "$name" --size "$size" lab
	volume "/dev/mapper/lab-$name" "$path" "$options"
done <<'END'
root 2400M / defaults
var 1200M /var nodev,noexec
log 400M /var/log nodev,noexec
tmp 320M /tmp nodev,noexec
home 320M /home noexec
END
volume /dev/vda4 /boot defaults
grep /boot/efi /etc/fstab >>/run/fstab

sync
cp -ax /. /mnt
chmod 1777 /mnt/tmp
cp /run/fstab /mnt/etc/fstab
for path in dev proc sys run boot/efi; do mount --bind "/$path" "/mnt/$path"; done
sed -i 's/^GRUB_CMDLINE_LINUX="/&rd.lvm.vg=lab security=selinux /' /mnt/etc/default/grub
chroot /mnt bash -euc '
	grub-mkimage -O x86_64-efi -p "(hd0,gpt4)/grub" -o /boot/efi/EFI/BOOT/BOOTX64.EFI part_gpt xfs
	update-grub'
umount /mnt/{dev,proc,sys,run,boot/efi}
setfiles -F -r /mnt /etc/selinux/default/contexts/files/file_contexts /mnt /mnt/{boot,home,tmp,var,var/log}
umount --recursive /mnt
