#!/bin/bash
# Makes tree: a copy of the reference host's tree $1, with the packages $2... installed. All that they changed is newer than ./started.
# An emulated host would take many minutes to install them itself.
set -euo pipefail

cp -a "$1" tree
shift
mmdebstrap --variant=extract --aptopt="$APT_OPTIONS" --include=debian-archive-keyring trixie mirror
cp mirror/etc/apt/sources.list tree/etc/apt
cp "$APT_OPTIONS" tree/etc/apt/apt.conf
cp --remove-destination /etc/{hosts,resolv.conf} tree/etc
install -m 755 /dev/stdin tree/usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
mount -t proc proc tree/proc
chroot tree apt-get -qq update

touch started
DEBIAN_FRONTEND=noninteractive chroot tree apt-get -qq install --no-install-recommends "$@" >/dev/null
umount tree/proc
rm -r mirror
