#!/bin/bash
# Installs those of the packages "$@" that the host lacks.

# Scenarios name a package as Fedora and RHEL do, whichever system they run on.
debian_name() {
	case $1 in
	audit) echo auditd ;;
	audit-libs) echo libaudit1 ;;
	avahi) echo avahi-daemon ;;
	bind) echo bind9 ;;
	cronie) echo cron ;;
	dconf) echo dconf-cli ;;
	dovecot) echo dovecot-core ;;
	gdm) echo gdm3 ;;
	grub2 | grub2-tools) echo grub2-common ;;
	httpd) echo apache2 ;;
	libpwquality) echo libpam-pwquality ;;
	net-snmp) echo snmpd ;;
	NetworkManager) echo network-manager ;;
	nfs-utils) echo nfs-common ;;
	nss-pam-ldapd) echo libpam-ldapd ;;
	openldap-clients) echo ldap-utils ;;
	openldap-servers) echo slapd ;;
	openssh | openssh-clients) echo openssh-client ;;
	pam) echo libpam-runtime ;;
	procps-ng) echo procps ;;
	shadow-utils) echo passwd ;;
	*) echo "$1" ;;
	esac
}

for package; do
	if command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
		package=$(debian_name "$package")
		[[ $(dpkg-query -Wf '${db:Status-Status}' -- "$package" 2>/dev/null) == installed ]] || apt-get -qy install -- "$package" || exit
	else
		rpm --quiet -q -- "$package" || dnf -qy install -- "$package" || exit
	fi
done
