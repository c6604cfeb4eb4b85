#!/bin/bash
# Builds the reference host in the current directory: its tree, the same as an
# ext4 image, and the key that logs in to it.
# Given a release, a key and a hook, it builds that release with no security
# update, and runs the hook last. The hook finds the security suite in ./security.list.
set -euo pipefail
suite=${1:-trixie} key=${2:-} hook=${3:-true} setup=true
# shellcheck disable=SC2016 # mmdebstrap expands the hook
[[ ! $key ]] || setup='grep security "$1/etc/apt/sources.list" >security.list && sed -i "/security/d; /-updates/d" "$1/etc/apt/sources.list"'

installed=systemd-sysv,dbus,libpam-systemd,openssh-server,sudo,auditd,iproute2,curl,python3
installed+=,linux-image-cloud-amd64,grub-pc,initramfs-tools,nginx-light
[[ $suite == bullseye ]] || installed+=,openscap-scanner
# What the Debian fixes install or remove, then what tests install.
export OFFERED="aide apparmor apparmor-utils audispd-plugins chrony libpam-apparmor libpam-pwquality
	ntpsec rsyslog rsyslog-gnutls systemd-journal-remote systemd-timesyncd ufw
	nginx nginx-common nginx-light libnginx-mod-http-echo nftables cron sudo
	acl attr iptables rpm rsync telnet time"

# One at a time, since some of them conflict.
# shellcheck disable=SC2016 # mmdebstrap expands the hook
mmdebstrap --variant=important --aptopt="$APT_OPTIONS" --include="$installed" --setup-hook="$setup" --customize-hook='
	set -e
	mkdir -p "$1/srv/lab/apt/partial"
	for package in $OFFERED; do
		chroot "$1" env -u APT_CONFIG apt-get -qq install --download-only --reinstall --install-recommends \
			-o Dir::Cache::Archives=/srv/lab/apt -o Dir::Cache::pkgcache=/srv/lab/pkgcache.bin "$package"
	done' --customize-hook="$hook" "$suite" tree

if [[ $key ]]; then cp "$key.pub" .; else ssh-keygen -q -t ecdsa -N '' -C lab -f id_ecdsa; fi
# shellcheck disable=SC2016 # the inner shell expands it
chroot tree bash -euc '
	cd /srv/lab/apt
	rm -r partial lock ../pkgcache.bin /etc/apt/apt.conf.d/99mmdebstrap
	for deb in *%3a*; do mv "$deb" "${deb/_*%3a/_}"; done
	apt-ftparchive packages . >Packages
	echo "deb [trusted=yes] file:/srv/lab/apt ./" >/etc/apt/sources.list
	apt-get -qq update </dev/null
	systemctl --quiet disable apt-daily.timer apt-daily-upgrade.timer
	: >/etc/resolv.conf

	useradd --create-home --shell /bin/bash deploy
	echo "deploy ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/deploy
	chmod 440 /etc/sudoers.d/deploy
	umask 077
	mkdir -p /root/.ssh
	cat >/root/.ssh/authorized_keys
	cp -a /root/.ssh /home/deploy
	chown -R deploy: /home/deploy/.ssh' <id_ecdsa.pub

mkfs.ext4 -q -d tree -E lazy_itable_init=0 root.img 4G
fallocate --dig-holes root.img
