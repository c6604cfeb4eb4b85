# shellcheck shell=bash disable=SC2154
# A mail server: Postfix takes mail from the network, has OpenDKIM sign what it sends, and delivers through Dovecot.
# maria has an account, and sales is a virtual user. Both read their mail by IMAP, and submit it with a password over TLS.

settle() {
	person maria 500
	useradd --uid 5000 --home-dir /srv/vmail --create-home --shell /usr/sbin/nologin vmail
	install -m 640 -g dovecot /dev/stdin /etc/dovecot/users <<<"sales:{PLAIN}$password:5000:5000::/srv/vmail/sales"
	cat >/etc/dovecot/conf.d/11-site.conf <<-'END'
		mail_driver = maildir
		mail_home =
		mail_path = ~/Maildir
		mail_inbox_path = ~/Maildir
		auth_username_format = %{user | username}
		passdb passwd-file {
		  passwd_file_path = /etc/dovecot/users
		}
		userdb passwd-file {
		  passwd_file_path = /etc/dovecot/users
		}
		service auth {
		  unix_listener /var/spool/postfix/private/auth {
		    user = postfix
		  }
		}
		service lmtp {
		  unix_listener /var/spool/postfix/private/dovecot {
		    user = postfix
		  }
		}
	END
	install -d -o opendkim -m 700 /etc/dkimkeys
	openssl genrsa 2048 | install -o opendkim -m 600 /dev/stdin /etc/dkimkeys/mail.key
	sed -i '/^Socket/d' /etc/opendkim.conf
	printf 'Socket inet:8891@127.0.0.1\nDomain shop.test\nSelector mail\nKeyFile /etc/dkimkeys/mail.key\nMode s\n' >>/etc/opendkim.conf
	postconf inet_interfaces=all inet_protocols=ipv4 mydestination=localhost virtual_mailbox_domains=shop.test smtpd_peername_lookup=no \
		virtual_transport=lmtp:unix:private/dovecot smtpd_sasl_type=dovecot smtpd_sasl_path=private/auth smtpd_milters=inet:127.0.0.1:8891
	postconf -M 'submission/inet=submission inet n - y - - smtpd -o smtpd_sasl_auth_enable=yes -o smtpd_tls_security_level=encrypt'
	postfix check >/dev/null # makes the directory for Dovecot's sockets
	systemd-tmpfiles --create opendkim.conf
	systemctl --quiet enable --now postfix dovecot opendkim
}

# mails PORT SENDER RECIPIENT sends a message to the host's own address on the network, and waits until the recipient can read it.
mails() {
	PASSWORD=$password python3 - "$(hostname -I | cut -d' ' -f1)" "$@" <<-'END'
		import imaplib, os, smtplib, sys, time, uuid
		address, port, sender, recipient = sys.argv[1:]
		subject, submitted = str(uuid.uuid4()), port == "587"
		with smtplib.SMTP(address, int(port), "client.test", timeout=30) as smtp:
		    if submitted:
		        smtp.starttls()
		        smtp.login(sender.split("@")[0], os.environ["PASSWORD"])
		    smtp.sendmail(sender, recipient + "@shop.test", f"From: {sender}\r\nSubject: {subject}\r\n\r\nHello\r\n")
		imap = imaplib.IMAP4_SSL(address, timeout=30)
		imap.login(recipient, os.environ["PASSWORD"])
		signed = ["HEADER", "DKIM-Signature", "shop.test"] if submitted else []
		for _ in range(60):
		    imap.select()
		    if imap.search(None, "SUBJECT", subject, *signed)[1][0]:
		        sys.exit()
		    time.sleep(0.5)
		sys.exit("the message did not arrive")
	END
}

try() {
	works "the daemons start again" systemctl restart postfix dovecot opendkim
	for port in 25 993 8891; do works "port $port listens" answers $port; done
	works "maria gets mail from outside" mails 25 customer@elsewhere.test maria
	works "maria writes to sales" mails 587 maria@shop.test sales
	works "sales answers" mails 587 sales@shop.test maria
	works "maria sends from her shell" by_key maria '/usr/sbin/sendmail sales@shop.test <<<"Subject: note"'
}
