#!/bin/bash
# Follows install.sh, and sets up the strict machine's tree as far as that needs no boot.
mount -t proc proc tree/proc
# Debian's package of cloud-init refuses firewalld, which the RHEL family runs beside it.
DEBIAN_FRONTEND=noninteractive chroot tree bash -euc '
	cd /tmp
	apt-get -qq download cloud-init
	dpkg-deb --raw-extract cloud-init_*.deb cloud-init
	sed -i /^Conflicts:/d cloud-init/DEBIAN/control
	dpkg-deb --build cloud-init
	apt-get -qq install --no-install-recommends ./cloud-init.deb
	rm -r cloud-init*' >/dev/null
echo "deb [trusted=yes] file:/srv/lab/apt ./" >tree/etc/apt/sources.list
rm started tree/etc/apt/apt.conf tree/usr/sbin/policy-rc.d
: >tree/etc/resolv.conf

install -m 600 /dev/stdin tree/etc/NetworkManager/system-connections/eth0.nmconnection <<'END'
[connection]
id=eth0
type=ethernet
interface-name=eth0
[ipv4]
method=manual
address1=10.0.2.15/24
[ipv6]
method=ignore
END
printf '[main]\nno-auto-default=*\n' >tree/etc/NetworkManager/conf.d/lab.conf

# cloud-init writes its own drop-in for sshd, as it does in most clouds.
mkdir -p tree/var/lib/cloud/seed/nocloud
echo 'instance-id: vm1' >tree/var/lib/cloud/seed/nocloud/meta-data
cat >tree/var/lib/cloud/seed/nocloud/user-data <<'END'
#cloud-config
ssh_pwauth: true
ssh_deletekeys: false
disable_root: false
preserve_hostname: true
growpart: {mode: "off"}
resize_rootfs: false
apt: {preserve_sources_list: true}
bootcmd: [touch /run/cloud-init-ran]
END
printf 'datasource_list: [NoCloud]\nnetwork: {config: disabled}\n' >tree/etc/cloud/cloud.cfg.d/99-lab.cfg

cat >tree/etc/dracut.conf.d/lab.conf <<'END'
hostonly=no
dracutmodules="base fs-lib rootfs-block lvm dm udev-rules systemd systemd-initrd systemd-udevd systemd-journald systemd-tmpfiles systemd-sysctl dracut-systemd kernel-modules"
drivers="virtio_blk virtio_net virtio_pci dm_mod"
filesystems="ext4 xfs"
END

# Debian's policy is behind these daemons. The domains that remedy and the fixes run in are enforced as they are.
cat >tree/lab.cil <<'END'
(typepermissive firewalld_t)
(typepermissive sssd_t)
(typepermissive systemd_generator_t)
END
sed -i s/^SELINUX=.*/SELINUX=enforcing/ tree/etc/selinux/config

# shellcheck disable=SC2016 # the inner shell expands it
chroot tree bash -euc '
	apt-get -qq clean; apt-get -qq update
	semodule --noreload --install /lab.cil; rm /lab.cil
	systemctl --quiet disable fapolicyd slapd
	dracut --quiet --force /boot/initrd.img-* "$(ls /usr/lib/modules)"'
umount tree/proc
