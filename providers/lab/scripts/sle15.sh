#!/bin/bash
# Gives the EL9-shaped host, with zypper added, the identity and the package manager of SLE 15.
set -euo pipefail
cat >/usr/lib/os-release <<'END'
NAME="SLES"
VERSION="15-SP6"
VERSION_ID="15.6"
PRETTY_NAME="SLE-15-shaped lab host"
ID="sles"
ID_LIKE="suse"
CPE_NAME="cpe:/o:suse:sles:15:sp6"
END
rm -rf /etc/{redhat-release,system-release,system-release-cpe,apt} /usr/bin/{dnf,dnf-3,yum} /var/lib/{apt,dpkg}
mkdir -p /etc/zypp/repos.d
printf '[lab]\nname=lab\nbaseurl=dir:/srv/lab/rpm\nenabled=1\nrepo_gpgcheck=0\npkg_gpgcheck=1\n' >/etc/zypp/repos.d/lab.repo
for package in sles-release:15.6 kernel-default:6.4; do
	printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: x\nLicense: x\n%%description\nx\n%%files\n' "${package%:*}" "${package#*:}" >/run/lab.spec
	rpmbuild --quiet --define '_rpmdir /run/rpms' -bb /run/lab.spec 2>/dev/null
done
rpm --erase --justdb --nodeps redhat-release kernel kernel-core dnf
rpm --install --justdb /run/rpms/*/*.rpm
zypper --quiet --non-interactive refresh
