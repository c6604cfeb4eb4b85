# shellcheck shell=bash disable=SC2154
# Older content looks for the option's former name, which is added only if this AIDE still takes it.
former=database=file:/var/lib/aide/aide.db
if [[ $wants_former == true ]] && ! grep -q ^database= /etc/aide/aide.conf &&
	aide --config /etc/aide/aide.conf --after "$former" --config-check; then
	echo "$former" >>/etc/aide/aide.conf
fi
# A database that exists is evidence, and is never replaced.
if [[ -e /var/lib/aide/aide.db ]]; then
	exit
elif [[ -x /usr/sbin/aideinit ]]; then
	aideinit --yes --force
else
	aide --config /etc/aide/aide.conf --before "$skip_watchdog" --init && mv /var/lib/aide/aide.db.new /var/lib/aide/aide.db
fi
