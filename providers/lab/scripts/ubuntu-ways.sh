#!/bin/bash
# Gives a host that has sudo-rs, rust-coreutils and needrestart the ways of Ubuntu 25.10.
set -euo pipefail
replace() {
	dpkg-divert --quiet --local --rename --divert "$1.ws" "$1"
	/usr/lib/cargo/bin/coreutils/ln -s "$2" "$1"
}
replace /usr/bin/sudo /usr/lib/cargo/bin/sudo
replace /usr/sbin/visudo /usr/lib/cargo/bin/visudo
# Ubuntu keeps GNU's for these.
for program in /usr/lib/cargo/bin/coreutils/*; do
	name=${program##*/}
	[[ $name == @(cp|df|mv|rm|true|chmod|chown|chgrp) || ! -f /usr/bin/$name ]] || replace "/usr/bin/$name" "$program"
done
# shellcheck disable=SC2016 # it is Perl
echo '$nrconf{restart} = "a";' >/etc/needrestart/conf.d/ubuntu.conf
printf 'Defaults use_pty\nroot ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n' >/etc/sudoers
systemctl --quiet disable --now ssh.service
systemctl --quiet enable --now ssh.socket
