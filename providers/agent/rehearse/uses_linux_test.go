package rehearse_test

import (
	"testing"

	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/lab"
)

func livedIn(t *testing.T, more string) *lab.Host {
	t.Helper()
	h := lab.Container(t, lab.Options{})
	h.Settle(t, lab.Web())
	h.Run(t, more)
	return h
}

func TestHarmToOtherAccounts(t *testing.T) {
	h := livedIn(t, `useradd -r -s /bin/bash idle; useradd -m outcast; echo outcast:Wrong-Side-42 | chpasswd
		echo 'DenyUsers outcast' >/etc/ssh/sshd_config.d/site.conf
		sed -i '/^@include common-auth/a auth required pam_exec.so /usr/bin/false' /etc/pam.d/login`)
	account, refusal := harms(sid.AccountLost), harms(sid.RefusalLost)
	checkHarms(t, connect(t, h, lab.Deploy, agent.Options{}), []harmCase{
		{"shell", "usermod -s /usr/sbin/nologin watcher", account, "watcher would lose its shell. It is in use: a key; a sudoers line"},
		{"shell_of_the_idle", "usermod -s /usr/sbin/nologin idle", nil, ""},
		{"deleted", "userdel stats", account, "stats would lose its account"},
		{"locked", "passwd -l piet", account, "piet would lose its password"},
		{"expired", "chage -M 365 olga", account, "olga would lose its logins and cron jobs, since its password expires on"},
		{"expires_in_days", "chage -M 13 piet", account, "piet"},
		{"expires_next_year", "chage -M 365 piet", harms(sid.AccountExpires), `"piet" would expire on`},
		{"left_out", sshd("AllowGroups deploy operators"), account, "watcher would lose its SSH login by key, since AllowGroups"},
		{"key_type", sshd("PubkeyAcceptedAlgorithms ecdsa-sha2-nistp256"), account, "no key of that type"},
		{"keys_unreadable", "chown root ~olga/.ssh/authorized_keys", account, "cannot read"},
		{"pam_access", "echo -:watcher:ALL >>/etc/security/access.conf; echo account required pam_access.so >>/etc/pam.d/sshd", account, "watcher"},
		{"no_sftp", "sed -i /^Subsystem/d /etc/ssh/sshd_config", account, "supplier would lose SFTP"},
		{"sudo_group_emptied", "gpasswd -M '' operators", account, "olga would lose sudo"},
		{"sudo_asks", "sed -i s/NOPASSWD:// /etc/sudoers.d/site", account, "watcher would lose sudo"},
		{"sudo_terminal", "echo 'Defaults requiretty' >/etc/sudoers.d/tty", account, "watcher would lose sudo without a terminal"},
		{"cron_allow", "echo root >/etc/cron.allow", account, "stats would lose the use of crontab"},
		{"cron_allow_unreadable", "echo stats >/etc/cron.allow; chmod 600 /etc/cron.allow", account, "crontab"},
		{"cron_allow_lists", "echo stats >/etc/cron.allow", nil, ""},
		{"no_password_works", "sed -i '1i auth requisite pam_deny.so' /etc/pam.d/su", account, "PAM service su"},

		{"ban_lifted", "rm /etc/ssh/sshd_config.d/site.conf", refusal, "outcast would lose its ban"},
		{"jail_opened", "sed -i /ForceCommand/d /etc/ssh/sshd_config", refusal, "supplier would lose its forced command"},
		{"factor_skipped", "echo 'auth sufficient pam_faillock.so authsucc' >>/etc/pam.d/common-auth", refusal, "login would let a user in without pam_exec"},
		{"any_password", "sed -i /pam_deny/d /etc/pam.d/common-auth; echo auth required pam_permit.so >>/etc/pam.d/common-auth", refusal, "without the password"},
		{"factor_kept", `echo 'auth sufficient pam_faillock.so authsucc' | cat /etc/pam.d/common-auth - >/etc/pam.d/inner
			echo 'auth substack inner' >/etc/pam.d/common-auth`, nil, ""},

		{"no_passwords", sshd("PasswordAuthentication no"), harms(sid.BehaviourChanges), "olga would lose its SSH login by password"},
		{"umask", "echo 'umask 027' >/etc/profile.d/umask.sh", harms(sid.BehaviourChanges), "no longer readable by others"},
		{"tunnels", "echo 'DisableForwarding yes' >/etc/ssh/sshd_config.d/01.conf", harms(sid.BehaviourChanges), "tunnels"},
	})
}

func TestHarmToWhatTheHostRuns(t *testing.T) {
	h := livedIn(t, `echo 'deb [trusted=yes] file:/srv/lab/apt ./' >/etc/apt/sources.list; apt-get -qq update; apt-get -qq install rsync time
		printf 'nas:/export /mnt/nas nfs4 noauto 0 0\nUUID=AB-CD /mnt/stick vfat nofail 0 0\n' >>/etc/fstab; install /usr/bin/true /usr/sbin/mount.nfs4
		echo br-netfilter >/etc/modules-load.d/site.conf
		ip link add br0 type bridge; ip link add guest0 master br0 type veth peer name guest1; sysctl -q net.ipv4.ip_forward=1
		install -D -m 666 /dev/null /var/lib/docker/volumes/v/file; mkdir -p /srv/jail/{etc,bin}; install -m 666 /dev/null /srv/jail/etc/passwd
		systemd-run --unit names python3 -c 'import socket as s; u = s.socket(type=s.SOCK_DGRAM); u.bind(("", 5300)); u.recv(1)'
		until grep -q :14B4 /proc/net/udp; do sleep 0.1; done`)
	c := connect(t, h, lab.Deploy, agent.Options{})
	c.request.JumpedBy = []string{"db1"}
	service, kernel, port := harms(sid.ServiceLost), harms(sid.KernelUseLost), harms(sid.PortClosed)
	const allow = `nft add table inet f; nft 'add chain inet f in { type filter hook input priority 0; policy drop; }'
		nft add rule inet f in ct state established accept; nft add rule inet f in `
	checkHarms(t, c, []harmCase{
		{"silent_stopped", "systemctl stop shop-worker", service, "shop-worker.service would be stopped"},
		{"silent_disabled", "systemctl disable cron", service, "cron.service would be disabled"},
		{"program_unreadable", "chmod 600 /srv/shop/shop.py", service, "shop.service would lose access to /srv/shop/shop.py"},
		{"pages_unreadable", "chmod 750 /srv/www", service, "nginx.service would lose access to /srv/www"},
		{"settings_unreadable", "chgrp root /etc/shop/shop.conf", harms(sid.ServiceLost, sid.FileAccessLost), "/etc/shop/shop.conf"},
		{"log_read_only", "chmod g-w /var/log/shop/orders.log", harms(sid.ServiceLost, sid.FileAccessLost), "may not write"},
		{"log_of_a_job", "chown root /var/log/stats.log", harms(sid.FileAccessLost), "stats would lose access to /var/log/stats.log"},
		{"log_of_a_group", "chgrp root /var/log/nginx/*", harms(sid.FileAccessLost), "olga would lose access to /var/log/nginx/access.log, /var/log/nginx/error.log"},
		{"closed_to_others", "chmod -R o= /var/log/shop /var/log/stats.log /etc/nginx/nginx.conf", nil, ""},
		{"noexec", "mount -o remount,noexec /tmp", service, "the right to run code from /tmp"},
		{"noexec_at_boot", "echo 'tmpfs /tmp tmpfs noexec 0 0' >>/etc/fstab", service, "/tmp"},

		{"web_port", allow + "tcp dport 22 accept; nft add rule inet f in udp dport 5300 accept", port, "80/tcp would lose connections from outside"},
		{"udp_port", allow + "tcp dport '{ 22, 80, 5300 }' accept", port, "5300/udp"},
		{"all_ports_open", allow + "tcp dport '{ 22, 80 }' accept; nft add rule inet f in udp dport 5300 accept", nil, ""},
		{"jump_host", sshd("AllowTcpForwarding no"), port, "remedy reaches db1 through it"},

		{"module_for_boot", "echo 'blacklist br_netfilter' >/etc/modprobe.d/a.conf", kernel, "loaded at boot"},
		{"module_for_fstab", "echo 'install vfat /bin/false' >/etc/modprobe.d/a.conf", kernel, "fstab needs it for /mnt/stick"},
		{"module_unused", "echo 'install dccp /bin/false' >/etc/modprobe.d/a.conf", nil, ""},
		{"forwarding", "sysctl -q net.ipv4.conf.all.forwarding=0", kernel, "the bridge br0"},
		{"forwarding_at_boot", "echo net.ipv4.ip_forward=0 >/etc/sysctl.d/99-off.conf", kernel, "at the next boot"},
		{"mount_helper", "rm /usr/sbin/mount.nfs4", kernel, "/mnt/nas"},
		{"mount_line", "sed -i /stick/d /etc/fstab", kernel, "its line in fstab"},

		{"collateral", "dpkg --remove --force-depends libpopt0 $(dpkg -S /usr/bin/*sync | grep ^r | cut -d: -f1)", harms(sid.PackageLost), "rsync"},
		{"named", "apt-get remove -y time", nil, ""},
		{"containers", "chmod o-w /var/lib/docker/volumes/v/file", harms(sid.OthersFilesChanged), "below /var/lib/docker"},
		{"chroot", "chmod o-w /srv/jail/etc/passwd", harms(sid.OthersFilesChanged), "below /srv/jail"},
	})
}

func TestRootsKeyCountsOnlyOnceItIsUsed(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	c := connect(t, h, lab.Deploy, agent.Options{})
	checkHarms(t, c, []harmCase{{"unused", sshd("PermitRootLogin no"), harms(sid.BehaviourChanges), "Root can no longer log in"}})
	_, err := h.SSH(t.Context(), lab.Root, "journalctl --sync")
	must(t, err)
	checkHarms(t, c, []harmCase{{"used", sshd("PermitRootLogin no"), harms(sid.AccountLost), "a login in the last 90 days"}})
}

func TestNogroupGrantsOnlyToAccountsInUse(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	h.Run(t, "install -m 0640 -g nogroup /dev/null /var/log/site.log")
	c := connect(t, h, lab.Deploy, agent.Options{})
	const fix = "chgrp root /var/log/site.log"
	checkHarms(t, c, []harmCase{{"stock_accounts", fix, nil, ""}})
	h.Run(t, "useradd -r -g nogroup reporter; echo '0 3 * * * reporter true' >/etc/cron.d/report")
	checkHarms(t, c, []harmCase{{"account_with_a_job", fix, harms(sid.FileAccessLost), "reporter would lose access to /var/log/site.log"}})
}
