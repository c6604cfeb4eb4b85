# shellcheck shell=bash disable=SC2154
# A web host: nginx before an application, a worker that listens on nothing, administrators, a monitor, an upload account.

settle() {
	useradd --system --home-dir /srv/shop --shell /usr/sbin/nologin shop
	install -d -o shop -g shop /srv/shop /var/log/shop
	install -o root -g shop -m 660 /dev/null /var/log/shop/orders.log
	install -D -o root -g shop -m 640 /dev/stdin /etc/shop/shop.conf <<<'log=/var/log/shop/orders.log'
	cat >/srv/shop/shop.py <<-'P'
		import http.server
		log = open("/etc/shop/shop.conf").read().strip().split("=")[1]
		def order(self): print(self.path, file=open(log, "a")); self.send_response(200); self.end_headers()
		http.server.HTTPServer(("127.0.0.1", 8100), type("H", (http.server.BaseHTTPRequestHandler,), {"do_GET": order})).serve_forever()
	P
	unit() { printf '[Service]\nType=exec\nUser=shop\n%s\n[Install]\nWantedBy=multi-user.target\n' "$2" >"/etc/systemd/system/$1.service"; }
	unit shop 'ExecStart=/usr/bin/python3 /srv/shop/shop.py'
	unit shop-worker $'ExecStartPre=/usr/bin/install /usr/bin/sleep /tmp/shop-worker\nExecStart=/tmp/shop-worker infinity'
	install -D -m 644 /dev/stdin /srv/www/index.html <<<shop
	echo 'server { listen 80; root /srv/www; location /order { proxy_pass http://127.0.0.1:8100; } }' >/etc/nginx/sites-available/default

	groupadd operators
	person olga 500 --groups adm,operators
	person piet 10 --groups adm,operators
	useradd --system --create-home --home-dir /var/lib/watcher --shell /bin/sh watcher
	authorize watcher
	install -m 440 /dev/stdin /etc/sudoers.d/site <<-'S'
		%operators ALL=(ALL) ALL
		watcher ALL=(root) NOPASSWD: /usr/bin/systemctl is-active shop
	S

	useradd --create-home --shell /bin/bash stats
	install -o stats -g stats -m 644 /dev/null /var/log/stats.log
	crontab -u stats - <<<'17 3 * * * date >> /var/log/stats.log'

	person supplier 700 --shell /usr/sbin/nologin
	install -d /srv/upload
	install -d -o supplier /srv/upload/in
	printf 'Match User supplier\n\tChrootDirectory /srv/upload\n\tForceCommand internal-sftp\n' >>/etc/ssh/sshd_config

	systemctl daemon-reload
	systemctl --quiet enable --now shop shop-worker cron
	systemctl reload nginx ssh
}

try() {
	works "the application starts again" systemctl restart shop
	works "the worker starts again" systemctl restart shop-worker
	works "the application listens" answers 8100
	works "a page is served" curl -fsS 127.0.0.1/
	works "an order is logged" curl -fsS 127.0.0.1/order
	for admin in olga piet; do
		works "$admin logs in by key" by_key $admin true
		works "$admin logs in by password" by_password $admin true
		works "$admin has sudo" by_key $admin "sudo -S true <<<$password"
		works "$admin reads nginx's log" by_key $admin head -c1 /var/log/nginx/access.log
	done
	works "the monitor checks" by_key watcher sudo -n /usr/bin/systemctl is-active shop
	works "the cron job runs" as_cron stats
	works "the supplier uploads" sftp "${client[@]}" -i "$keys/id" -b <(echo put /etc/hostname /in/$RANDOM) supplier@127.0.0.1
	works "logs rotate" logrotate --force /etc/logrotate.d/nginx
	works "nginx is still up" systemctl is-active nginx
}
