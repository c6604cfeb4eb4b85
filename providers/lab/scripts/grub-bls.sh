#!/bin/bash
# Builds BOOTX64.EFI, a GRUB that reads the entries of the Boot Loader Specification. That of Debian 13 does not.
set -euo pipefail
mmdebstrap --variant=extract --aptopt="$APT_OPTIONS" --include=grub-efi-amd64-bin,grub2-common,libc6,base-files unstable tree
chroot tree grub-mkimage -O x86_64-efi -p "(hd0,gpt2)/boot/grub" -o /BOOTX64.EFI \
	part_gpt ext2 normal configfile linux loadenv test echo reboot search gzio blsuki
mv tree/BOOTX64.EFI .
rm -rf tree
