package keeper

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
	"remedy/providers/system/fsys"
	manager "remedy/providers/system/packages"
)

const (
	listPackages = "dpkg-query -W -f '${Package} ${Version} ${Status}\\n'; dpkg --audit"
	listUnits    = "systemctl list-units --type=service,socket,timer --state=active --plain --no-legend | cut -d' ' -f1 | grep -v remedy-watchdog"
	removeNginx  = "apt-get purge -y 'nginx*' 'libnginx*'"
)

func TestPackages(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	t.Run("byte for byte without a repository", func(t *testing.T) {
		const dirs = "/etc /usr/sbin /usr/share/nginx /usr/lib/systemd /var/lib/dpkg /var/www"
		files, units := tree(t, dirs), sh(t, listUnits)
		checkpoint := applied(t, "apt-get install -y rsyslog; "+removeNginx)
		sh(t, "mount -t tmpfs none /var/lib/apt/lists; systemctl is-active rsyslog")
		defer sh(t, "umount /var/lib/apt/lists")
		report := rolledBack(t, checkpoint)
		same(t, "files", files, tree(t, dirs))
		same(t, "units", units, sh(t, listUnits+"; curl -fsSo /dev/null localhost"))
		if !slices.Contains(report.Undone.List, wire.Change{Subject: wire.Package, Name: "rsyslog", Action: wire.Added}) {
			t.Error("the report does not name rsyslog")
		}
	})
	t.Run("database has moved on", func(t *testing.T) {
		packages := sh(t, listPackages)
		checkpoint := applied(t, "apt-get install -y acl; "+removeNginx)
		sh(t, "apt-get install -y time")
		rolledBack(t, checkpoint)
		sh(t, "/usr/bin/time true; dpkg --purge time; curl -fsS localhost; test ! -e /usr/bin/setfacl")
		same(t, "packages", packages, sh(t, listPackages))
		same(t, "missing files", "", sh(t, "dpkg --verify nginx nginx-common | grep -v /usr/share/ || true"))
	})
	t.Run("a later package needs the run's", func(t *testing.T) {
		checkpoint := applied(t, "apt-get install -y acl attr")
		sh(t, `mkdir -p /run/app/DEBIAN; printf 'Package: app\nVersion: 1\nArchitecture: all\nDepends: acl\nMaintainer: x\nDescription: x\n' >/run/app/DEBIAN/control
			dpkg-deb -b /run/app; dpkg -i /run/app.deb`)
		same(t, "kept", []string{"acl"}, names(rolledBack(t, checkpoint).Kept))
		same(t, "dpkg", "", sh(t, "dpkg --audit; getfacl -p / >/dev/null; test ! -e /usr/bin/getfattr; dpkg --purge app acl >/dev/null"))
	})
	t.Run("killed dpkg", func(t *testing.T) {
		files := tree(t, "/var/lib/dpkg /usr/bin")
		r := beginAtCheckpoint(t)
		defer r.end()
		sh(t, `printf '#!/bin/sh\nkill -9 $PPID\n' >/run/app/DEBIAN/postinst; chmod +x /run/app/DEBIAN/postinst; sed -i /Depends/d /run/app/DEBIAN/control
			install -D /bin/true /run/app/usr/bin/app; dpkg-deb -b /run/app`)
		r.fix("dpkg -i /run/app.deb || ls /var/lib/dpkg/updates/0000")
		r.restore(r.start)
		same(t, "files", files, tree(t, "/var/lib/dpkg /usr/bin"))
	})
	t.Run("lock held", func(t *testing.T) {
		packages := sh(t, listPackages)
		checkpoint := applied(t, "apt-get install -y acl; echo x >/etc/by-the-fix")
		unlock, err := manager.Lock(t.Context(), "/", "/var/lib/dpkg/lock-frontend")
		must(t, err)
		r := begin(t)
		defer r.end()
		report, err := r.Restore(t.Context(), checkpoint)
		unlock()
		must(t, err)
		if !report.Incomplete || !slices.Equal(names(report.Left), []string{"acl"}) || fsys.Taken("/etc/by-the-fix") {
			t.Errorf("the configuration must go back, and the package wait: %+v", report.Left)
		}
		sh(t, "getfacl -p /")
		r.restore(checkpoint)
		same(t, "packages", packages, sh(t, listPackages))
	})
}

func TestRPMs(t *testing.T) {
	if !lab.InsideOf(t, lab.EL9) {
		return
	}
	const list, fix = "rpm -qa | sort", "dnf -y install aide; dnf -y remove vsftpd"
	packages, files := sh(t, list), tree(t, "/etc /usr/sbin")
	rolledBack(t, applied(t, fix))
	same(t, "packages", packages, sh(t, list))
	same(t, "files", files, tree(t, "/etc /usr/sbin"))

	checkpoint := applied(t, fix)
	hardened, r := sh(t, list), beginAtCheckpoint(t)
	_, err := r.Undo(t.Context(), wire.Selection{Run: checkpoint.Run})
	must(t, err)
	r.restore(r.start)
	r.end()
	same(t, "packages after an undo that is taken back", hardened, sh(t, "rpm -V aide; "+list))

	sh(t, "dnf -y install tmux")
	rolledBack(t, checkpoint)
	same(t, "packages once the database has moved on", packages, sh(t, "rpm -V vsftpd; rpm -e tmux; "+list))
}

func TestLiveSettings(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, `apt-get install -y nftables iptables; iptables -N DOCKER; nft add table inet theirs
		printf '[Service]\nEnvironmentFile=/opt/env\nExecStart=sleep ${NAP}\n' >/etc/systemd/system/nap.service
		echo NAP=1000 >/opt/env; systemctl enable nginx; systemctl start nap
		mount -t tmpfs -o ro,noatime,size=1m none /media`)
	for name, c := range map[string]struct{ fix, look string }{
		"sysctl":    {"sysctl -w net.ipv4.conf.all.forwarding=1 net.ipv4.tcp_syncookies=0", "sysctl -a -r '^net.ipv4.(conf|tcp_syn)'"},
		"mount":     {"mount -o remount,noexec /dev/shm", "findmnt /dev/shm"},
		"remount":   {"mount -o remount,suid,nosymfollow /dev/shm; mount -o remount,hidepid=2 /proc", "findmnt /dev/shm; findmnt /proc"},
		"read-only": {"mount -o remount,nodev /media", "findmnt /media"},
		"new mount": {"echo 'none /mnt tmpfs noexec 0 0' >>/etc/fstab; mount /mnt", "findmnt /mnt || true"},
		"nftables":  {"nft add table inet filter; nft add chain inet filter input '{ type filter hook input priority 0; policy drop; }'", "nft -s list table inet theirs; nft list tables inet"},
		"iptables":  {"iptables -P INPUT DROP; iptables -X DOCKER; ip6tables -A INPUT -j DROP", "iptables -S; ip6tables -S"},
		"flush":     {"systemctl start nftables", "iptables -S; nft list tables inet; systemctl is-active nftables || true"},
		"units":     {"systemctl disable --now nginx; systemctl mask nginx", "systemctl show -p ActiveState,UnitFileState nginx"},
		"restart":   {"echo NAP=2000 >/opt/env; systemctl restart nap", "until pgrep -fx 'sleep .000' >/dev/null; do :; done; ps -o args= -C sleep"},
		"reload":    {"sed -i 's/listen 80/listen 81/' /etc/nginx/sites-available/default; systemctl restart nginx", "ss -Hltn | grep -o '0.0.0.0:8.'"},
	} {
		t.Run(name, func(t *testing.T) {
			before := sh(t, c.look)
			checkpoint := applied(t, c.fix)
			if sh(t, c.look) == before {
				t.Fatal("the fix changed nothing")
			}
			rolledBack(t, checkpoint)
			same(t, "after the rollback", before, sh(t, c.look))
		})
	}
	t.Run("changed since", func(t *testing.T) {
		checkpoint := applied(t, "sysctl -w net.ipv4.ip_default_ttl=65")
		sh(t, "sysctl -w net.ipv4.ip_default_ttl=66")
		same(t, "kept", []string{"net/ipv4/ip_default_ttl"}, names(rolledBack(t, checkpoint).Kept))
		same(t, "value", "66", sh(t, "sysctl -n net.ipv4.ip_default_ttl"))
	})
}

func TestSettle(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	r := beginAtCheckpoint(t)
	for name, fix := range map[string]string{
		"sshd":    "echo 'MACs hmac-none' >/etc/ssh/sshd_config.d/00.conf",
		"sudoers": "echo 'Defaults use_pty(' >/etc/sudoers.d/bad",
		"fstab":   "echo 'UUID=0000 /data ext4 defaults 0 2' >>/etc/fstab",
		"nginx":   "echo nonsense >>/etc/nginx/nginx.conf",
	} {
		r.fix(fix + "; echo 'MaxAuthTries 4' >/etc/ssh/sshd_config.d/01.conf")
		settled, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
		must(t, err)
		if len(settled.Problems) != 1 || settled.Problems[0].Name != name || len(settled.Reloaded) > 0 {
			t.Errorf("a broken %s: got %+v", name, settled)
		}
		r.restore(r.start)
	}
	r.end()

	// What was broken already is no fix's fault, and is not reloaded.
	sh(t, "sed -i '1i nonsense;' /etc/nginx/nginx.conf; echo 'UUID=0000 /unplugged ext4 nofail 0 2' >>/etc/fstab; systemctl daemon-reload")
	r = beginAtCheckpoint(t)
	r.fix("echo 'Port 2222' >/etc/ssh/sshd_config.d/00.conf; sed -i '1i # moved down' /etc/nginx/nginx.conf")
	r.fix("sleep 1; echo 'tmpfs /dev/shm tmpfs noexec 0 0' >>/etc/fstab")
	settled, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
	must(t, err)
	same(t, "settled", wire.Settled{Reloaded: []string{"ssh.service"}}, settled)
	eventually(t, "sshd to move", func() bool { return strings.Contains(sh(t, "ss -Hltn"), ":2222 ") })
}

// That is how Ubuntu runs it.
func TestSettleKeepsAnSSHDThatIsStartedByItsSocket(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	const greeting = "ssh -n -o BatchMode=yes -o StrictHostKeyChecking=no nobody@127.0.0.1 2>&1 || true"
	sh(t, "systemctl disable --now ssh.service; systemctl enable --now ssh.socket; "+greeting)
	r := beginAtCheckpoint(t)
	r.fix("echo Keep out >/etc/issue.net; echo Banner /etc/issue.net >/etc/ssh/sshd_config.d/00.conf")
	settled, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
	must(t, err)
	same(t, "settled", wire.Settled{Reloaded: []string{"ssh.service"}}, settled)
	if said := sh(t, greeting); !strings.Contains(said, "Keep out") {
		t.Errorf("sshd says %q", said)
	}
	same(t, "its failures", "", sh(t, "journalctl --sync; journalctl -qu ssh | grep -i 'fatal\\|failed with' || true"))
}

func TestSettleTellsWhichUnitsOthersStopped(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, `printf '[Service]\nExecStart=sleep infinity\n' >/etc/systemd/system/theirs.service; systemctl start theirs`)
	r := beginAtCheckpoint(t)
	r.fix("systemctl stop nginx")
	sh(t, "systemctl stop theirs")
	settled, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
	must(t, err)
	same(t, "stopped by others", []string{"theirs.service"}, settled.StoppedByOthers)
}

func TestDiskFaults(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	t.Run("full", func(t *testing.T) {
		files := tree(t, "/etc")
		sh(t, "echo precious >/srv/file; fallocate -l 64M /srv/big")
		r := beginAtCheckpoint(t)
		r.fix("sed -i s/root/ROOT/ /etc/login.defs; rm /etc/issue")
		sh(t, `fallocate -l $(( ($(stat -fc '%f*%S' /)) - 40*2**20 )) /srv/fill || true; cat /dev/zero >>/srv/fill || true; sync; cat /dev/zero >>/srv/fill || true`)
		if err := r.tryFix("rm /srv/big"); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("a fix on a full disk: %v", err)
		}
		r.restore(r.start)
		r.end()
		must(t, os.Remove("/srv/fill"))
		same(t, "files", files, tree(t, "/etc"))
		sh(t, "rm /srv/big")
	})
	t.Run("read-only", func(t *testing.T) {
		files := tree(t, "/etc")
		checkpoint := applied(t, "echo x >>/etc/issue")
		sh(t, "mount --bind -o ro /etc /etc")
		r := begin(t)
		defer r.end()
		report, err := r.Restore(t.Context(), checkpoint)
		must(t, err)
		same(t, "left", []wire.Change{{Subject: wire.File, Name: "/etc/issue", Action: wire.Modified, Reason: "read-only file system"}}, report.Left.List)
		sh(t, "umount -l /etc")
		r.restore(checkpoint)
		same(t, "files", files, tree(t, "/etc"))
	})
	t.Run("damaged before-image", func(t *testing.T) {
		checkpoint := applied(t, "echo new >/srv/file")
		sh(t, "sed -i s/precious/worthles/ "+journal.HostDir+"/undo/"+string(checkpoint.Run)+"/pack")
		r := begin(t)
		defer r.end()
		report, err := r.Restore(t.Context(), checkpoint)
		must(t, err)
		same(t, "left", []string{"/srv/file"}, names(report.Left))
		same(t, "the file", "new", sh(t, "cat /srv/file"))
	})
}
