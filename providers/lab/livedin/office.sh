# shellcheck shell=bash disable=SC2154
# An office's server: a Samba share, DNS, an rsync mirror, git over SSH, a queued at job, and a timer of a service's account.

settle() {
	groupadd office
	person lena 600 --groups office
	install -d -g office -m 2770 /srv/share
	printf '[share]\npath = /srv/share\nread only = no\nvalid users = @office\n' >>/etc/samba/smb.conf
	mkdir -p /var/log/samba
	printf '%s\n' "$password" "$password" | smbpasswd -s -a lena >/dev/null

	printf 'no-resolv\nbind-interfaces\naddress=/printer.office.test/198.18.250.9\n' >/etc/dnsmasq.d/office.conf
	echo IGNORE_RESOLVCONF=yes >>/etc/default/dnsmasq

	install -D -m 644 /etc/hostname /srv/mirror/readme
	printf '[mirror]\npath = /srv/mirror\n' >/etc/rsyncd.conf

	useradd --system --create-home --home-dir /srv/git --shell /usr/bin/git-shell git
	authorize git
	runuser -u git -- env -C / git init --quiet --bare /srv/git/notes.git

	useradd --system --home-dir /var/lib/tally --create-home --shell /usr/sbin/nologin --groups adm tally
	install -m 755 /dev/stdin /usr/local/bin/tally <<<$'#!/bin/sh\nwc -l </var/log/nginx/access.log >/var/lib/tally/count'
	printf '[Service]\nType=oneshot\nUser=tally\nExecStart=/usr/local/bin/tally\n' >/etc/systemd/system/tally.service
	printf '[Timer]\nOnCalendar=daily\n[Install]\nWantedBy=timers.target\n' >/etc/systemd/system/tally.timer

	systemctl daemon-reload
	systemctl --quiet enable --now smbd dnsmasq rsync atd tally.timer
	by_key lena 'at -M now + 30 days <<<true' 2>/dev/null
}

push() {
	local work
	work=$(mktemp -d)
	git init --quiet "$work" &&
		git -C "$work" -c user.name=lab -c user.email=lab@localhost commit --quiet --allow-empty --message note &&
		GIT_SSH_COMMAND="ssh ${client[*]} -i $keys/id" git -C "$work" push --quiet git@127.0.0.1:notes.git "HEAD:refs/heads/note$RANDOM"
}

try() {
	works "the daemons start again" systemctl restart smbd dnsmasq rsync atd
	works "Samba listens" answers 445
	works "lena saves to the share" smbclient //127.0.0.1/share --user "lena%$password" --command "put /etc/hostname note$RANDOM"
	works "a name resolves" sh -c 'busybox nslookup -type=a printer.office.test 127.0.0.1 | grep 198.18.250.9'
	works "rsync listens" answers 873
	works "the mirror is fetched" rsync rsync://127.0.0.1/mirror/readme /root/fetched
	works "a commit is pushed" push
	works "lena's job is still queued" by_key lena 'atq | grep lena'
	works "lena queues another" by_key lena 'at -M now + 30 days <<<true'
	works "the timer's job runs" systemctl start tally.service
	works "the timer is set" systemctl is-active tally.timer
}
