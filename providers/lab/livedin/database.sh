# shellcheck shell=bash disable=SC2154
# A database host: PostgreSQL, Postfix for local mail, backups that root's and postgres's jobs make and an account fetches.

settle() {
	systemctl --quiet enable --now postgresql postfix cron
	answers 5432
	runuser -u postgres -- env -C / createdb shop
	authorize postgres
	install -d -o postgres -g backup -m 2750 /var/backups/pg
	crontab -u postgres - <<<'5 2 * * * pg_dump -f /var/backups/pg/shop.sql shop && chmod 640 /var/backups/pg/shop.sql'

	echo "root:$password" | chpasswd
	chage --lastday "$(date -d '900 days ago' +%F)" root
	crontab - <<<'15 2 * * * tar -czf /var/backups/etc.tgz -C / etc/hostname'

	usermod --shell /bin/sh backup
	authorize backup
	person dana 400 --groups sudo,adm
	echo "root: dana" >>/etc/aliases
	newaliases
}

mail_arrives() {
	local token=token$RANDOM$RANDOM
	runuser -u postgres -- env -C / /usr/sbin/sendmail root <<<"Subject: $token" &&
		timeout 60 bash -c "until grep -qs $token /var/mail/dana; do sleep 0.2; done"
}

try() {
	works "the database starts again" systemctl restart 'postgresql@*-main'
	works "the database listens" answers 5432
	works "postgres logs in and queries" by_key postgres psql -c '"select 1"' shop
	works "su reaches postgres" su - postgres -c true
	works "the dump is made" as_cron postgres
	works "root's job runs" as_cron root
	works "the dump is fetched" by_key backup cat /var/backups/pg/shop.sql
	works "dana logs in by password" by_password dana true
	works "dana has sudo" by_key dana "sudo -S true <<<$password"
	works "dana reads the database's log" by_key dana 'head -c1 /var/log/postgresql/*-main.log'
	works "Postfix starts again" systemctl restart postfix
	works "Postfix listens" answers 25
	works "mail arrives" mail_arrives
}
