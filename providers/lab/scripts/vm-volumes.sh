#!/bin/bash
# Runs in the first boot of the UEFI machine, and gives /var a volume of its own from the next boot on.
set -euo pipefail
vgcreate --quiet lab /dev/vda3
lvcreate --quiet --yes --name var --size 1280M lab
mkfs.xfs -q -K /dev/lab/var
mount /dev/lab/var /mnt
cp -a /var/. /mnt
umount /mnt
echo '/dev/lab/var /var xfs nodev,nosuid 0 0' >>/etc/fstab
