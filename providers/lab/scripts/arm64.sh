#!/bin/bash
# Makes new.qcow2 and vmlinuz, a small Debian 13 for arm64, with the keys and the network of the reference host's tree $1.
set -euo pipefail

build() {
	mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
	sed "s|:/usr/libexec/[^:]*:[A-Z]*$|:$PWD/emulator/usr/bin/qemu-aarch64:F|" emulator/usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register

	# The content takes linux-base for the sign of a real host. The kernel is only unpacked, and boots from NVMe
	# with no initramfs, which would take minutes to make.
	# shellcheck disable=SC2016 # mmdebstrap expands the hook
	mmdebstrap --variant=apt --architectures=arm64 --skip=check/qemu --aptopt="$APT_OPTIONS" \
		--include=linux-base,systemd-sysv,udev,dbus,kmod,procps,login,ifupdown,openssh-server,sudo,auditd --customize-hook='
		mkdir -p "$1/srv/lab" && env -u APT_CONFIG chroot "$1" sh -ec "cd /srv/lab
			apt-get -qq download cron cron-daemon-common sensible-utils \$(apt-cache depends linux-image-cloud-arm64 | grep -om1 linux-image-[0-9].*)"' trixie tree
	dpkg-deb --extract tree/srv/lab/linux-image-*.deb kernel
	rm tree/srv/lab/linux-image-*.deb tree/etc/apt/apt.conf.d/99mmdebstrap
	mv kernel/boot/vmlinuz-* vmlinuz
	mv kernel/usr/lib/modules tree/usr/lib
	(cd tree/srv/lab && for deb in *.deb; do
		dpkg-deb --field "$deb"
		printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$deb" "$(stat -c %s "$deb")" "$(sha256sum "$deb" | cut -d' ' -f1)"
	done >Packages)

	cp -a "$1"/etc/ssh/ssh_host_* tree/etc/ssh
	cp -a "$1/etc/sudoers.d/deploy" tree/etc/sudoers.d
	cp -a "$1/root/.ssh" tree/root
	echo vm1 >tree/etc/hostname
	printf '127.0.0.1 localhost vm1\n' >tree/etc/hosts
	echo '/dev/nvme0n1 / ext4 defaults 0 0' >tree/etc/fstab
	printf 'auto eth0\niface eth0 inet static\n\taddress 10.0.2.15/24\n' >tree/etc/network/interfaces.d/eth0
	echo 'deb [trusted=yes] file:/srv/lab ./' >tree/etc/apt/sources.list
	# shellcheck disable=SC2016 # the inner shell expands it
	chroot tree bash -euc '
		: >/etc/resolv.conf
		depmod "$(ls /usr/lib/modules)"
		systemctl --quiet mask apt-daily.timer apt-daily-upgrade.timer getty-static.service serial-getty@ttyAMA0.service
		useradd --create-home --shell /bin/bash deploy
		cp -a /root/.ssh /home/deploy
		chown -R deploy: /home/deploy/.ssh'
}

mmdebstrap --variant=extract --aptopt="$APT_OPTIONS" --include=qemu-user,qemu-user-binfmt trixie emulator

# A user namespace has a binfmt_misc of its own since Linux 6.7, so the emulator is not registered for the whole machine.
mkfifo entered mapped
export -f build
# shellcheck disable=SC2016 # the inner shell expands it
unshare --user --mount --keep-caps bash -c 'echo >entered; read -r <mapped; exec bash -euo pipefail -c "build \"\$0\"" "$0"' "$1" &
read -r <entered
for map in uid_map gid_map; do echo '0 0 65536' >"/proc/$!/$map"; done
echo >mapped
wait $!

mkfs.ext4 -q -d tree -E lazy_itable_init=0 disk.raw 4G
qemu-img convert -O qcow2 disk.raw new.qcow2
rm -rf tree kernel emulator disk.raw entered mapped
