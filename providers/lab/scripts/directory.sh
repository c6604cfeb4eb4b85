#!/bin/bash
# Runs an LDAP server on a host that has slapd and SSSD, and joins the host to it. The directory has one user, dana, whose
# password is $PASSWORD. Her key and her right to sudo are in the directory too.
set -euo pipefail
mkdir -p /srv/ldap /etc/sssd
cat >/srv/ldap/slapd.conf <<'END'
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
attributetype ( 1.3.6.1.4.1.32473.1 NAME 'sudoUser' EQUALITY caseExactIA5Match SUBSTR caseExactIA5SubstringsMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.26 )
attributetype ( 1.3.6.1.4.1.32473.2 NAME 'sudoHost' SUP sudoUser )
attributetype ( 1.3.6.1.4.1.32473.3 NAME 'sudoCommand' SUP sudoUser )
attributetype ( 1.3.6.1.4.1.32473.4 NAME 'sshPublicKey' SUP sudoUser )
objectclass ( 1.3.6.1.4.1.32473.5 NAME 'sudoRole' STRUCTURAL MUST ( cn $ sudoUser $ sudoHost $ sudoCommand ) )
objectclass ( 1.3.6.1.4.1.32473.6 NAME 'ldapPublicKey' AUXILIARY MUST sshPublicKey )
moduleload back_mdb
database mdb
suffix o=lab
directory /srv/ldap
access to attrs=userPassword by self write by * auth
access to * by * read
END
slapadd -f /srv/ldap/slapd.conf <<END
dn: o=lab
objectClass: organization

dn: cn=operators,o=lab
objectClass: posixGroup
gidNumber: 50000

dn: uid=dana,o=lab
objectClass: account
objectClass: posixAccount
objectClass: ldapPublicKey
cn: dana
uidNumber: 50001
gidNumber: 50000
homeDirectory: /home/dana
loginShell: /bin/bash
userPassword: $PASSWORD
sshPublicKey: $(cat /root/.ssh/authorized_keys)

dn: cn=everything,o=lab
objectClass: sudoRole
sudoUser: %operators
sudoHost: ALL
sudoCommand: ALL
END
install -d -m 700 -o 50001 -g 50000 /home/dana
update-cracklib >/dev/null # without its dictionary, no password can be changed

cat >/etc/systemd/system/slapd.service <<'END'
[Unit]
Before=sssd.service
[Service]
Type=forking
ExecStart=slapd -f /srv/ldap/slapd.conf -h ldap://127.0.0.1
[Install]
WantedBy=sssd.service
END
install -m 600 /dev/stdin /etc/sssd/sssd.conf <<'END'
[sssd]
domains = lab
[domain/lab]
id_provider = ldap
ldap_uri = ldap://127.0.0.1
ldap_search_base = o=lab
ldap_id_use_start_tls = false
ldap_auth_disable_tls_never_use_in_production = true
[nss]
memcache_timeout = 0
END
printf 'AuthorizedKeysCommand /usr/bin/sss_ssh_authorizedkeys\nAuthorizedKeysCommandUser nobody\n' >/etc/ssh/sshd_config.d/directory.conf
systemctl daemon-reload
systemctl --quiet reenable slapd sssd sssd-{nss,pam,ssh,sudo}.socket
systemctl restart slapd sssd ssh
until sudo --list --other-user dana | grep -q ALL; do
	systemctl --quiet is-active sssd
	sleep 0.5
done
