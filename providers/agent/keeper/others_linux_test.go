package keeper

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"remedy/config/scap"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/lab"
)

func TestUndoLeavesOthersChanges(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	t.Run("accounts", testAccounts)
	t.Run("an account that others use", testUsedAccount)
	t.Run("a named group", testNamedGroup)
	t.Run("a named module", testNamedModule)
	t.Run("a conflict", testConflict)
	t.Run("rules in any order", testAnyOrder)
	t.Run("a follow-up", testFollowUp)
	t.Run("an open file", testOpenFile)
	t.Run("new logs", testNewLogs)
	t.Run("a database", testDatabase)
	t.Run("units", testUnits)
	t.Run("live settings", testOthersSettings)
	t.Run("an unreadable file", testUnreadable)
	t.Run("a file system that is not mounted", testUnmounted)
	t.Run("a reboot", testReboot)
	t.Run("a boot loader", testBootLoader)
}

func testAccounts(t *testing.T) {
	sh(t, "useradd ann; useradd gone; groupadd team; usermod -aG team gone")
	wait := meanwhile(t, "echo ann:Second-2 | chpasswd; useradd -G team ben; userdel gone; getent shadow ann | cut -d: -f2 >/run/hash")
	run := fixed(t, "chage -M 365 ann; gpasswd -M ann team; useradd svc"+pause+"chage -W 14 ann")
	wait()
	wantBack(t, undone(t, run))
	same(t, "ann", sh(t, "cat /run/hash")+":99999:7", sh(t, "getent shadow ann | cut -d: -f2,5,6"))
	same(t, "users and members", "ben\nben", sh(t, "getent passwd ben svc gone | cut -d: -f1; getent group team | cut -d: -f4; grpck -r; pwck -qr"))
}

func testUsedAccount(t *testing.T) {
	run := fixed(t, "useradd backup2; echo x >/etc/beside")
	sh(t, "usermod -aG users backup2")
	report := undone(t, run)
	same(t, "back", false, report.Back())
	sh(t, "id backup2; grpck -r; pwck -qr; test ! -e /etc/beside; gpasswd -d backup2 users")
	wantBack(t, undone(t, run))
	same(t, "left of it", "", sh(t, "grep ^backup2: /etc/passwd /etc/shadow /etc/group /etc/gshadow || true"))
}

func testNamedGroup(t *testing.T) {
	run := fixed(t, "groupadd logins; usermod -aG logins deploy", "echo 'AllowGroups logins' >/etc/ssh/sshd_config.d/allow.conf")
	report := undone(t, run, "a")
	if report.Back() || !strings.Contains(report.Rules[0].Stays, "allow.conf") {
		t.Errorf("the rule must stay for the file that names its group: %+v", report.Rules)
	}
	sh(t, "id -Gn deploy | grep -w logins")
	wantBack(t, undone(t, run))
	sh(t, "! getent group logins")
}

func testNamedModule(t *testing.T) {
	run := fixed(t, "cd /usr/lib/*/security; cp pam_permit.so pam_extra.so; echo 'auth required pam_extra.so' >>/etc/pam.d/chsh")
	sh(t, "echo 'auth required pam_extra.so' >>/etc/pam.d/chfn")
	same(t, "back", false, undone(t, run).Back())
	sh(t, "ls /usr/lib/*/security/pam_extra.so; sed -i /pam_extra/d /etc/pam.d/chfn")
	wantBack(t, undone(t, run))
	sh(t, "! ls /usr/lib/*/security/pam_extra.so")
}

func testConflict(t *testing.T) {
	sh(t, `printf 'days 9\ntries 9\n' >/etc/limits`)
	run := fixed(t, "sed -i 's/days 9/days 1/' /etc/limits; touch /etc/of-a", "sed -i 's/tries 9/tries 1/' /etc/limits")
	later := fixed(t, "sed -i 's/days 1/days 2/' /etc/limits")
	report := undone(t, run)
	same(t, "rules", []wire.RuleUndo{{Rule: "a", Stays: "/etc/limits: changed again since"}, {Rule: "b"}}, report.Rules)
	same(t, "the rule stays whole", "days 2\ntries 9", sh(t, "cat /etc/limits /etc/of-a"))
	wantBack(t, undone(t, later))
	wantBack(t, undone(t, run))
	same(t, "in the end", "days 9\ntries 9", sh(t, "cat /etc/limits; test ! -e /etc/of-a"))
}

func testAnyOrder(t *testing.T) {
	sh(t, `echo 'ARGS="ro"' >/etc/args`)
	before := tree(t, "/etc")
	run := fixed(t,
		`mkdir /etc/thing.d; printf '[Main]\na=1\n' >/etc/thing.d/ours.conf; sed -i 's/"$/ a=1"/' /etc/args; chmod 600 /etc/issue`,
		`echo b=1 >>/etc/thing.d/ours.conf; sed -i 's/"$/ b=1"/' /etc/args; chown deploy /etc/issue`)
	wantBack(t, undone(t, run, "a"))
	same(t, "without the first rule", "[Main]\nb=1\nARGS=\"ro b=1\"\n644 deploy", sh(t, "cat /etc/thing.d/* /etc/args; stat -c '%a %U' /etc/issue"))
	wantBack(t, undone(t, run, "b"))
	same(t, "without both", before, tree(t, "/etc"))
}

func testFollowUp(t *testing.T) {
	const compile = "cat /etc/parts/* | cksum >/etc/compiled"
	sh(t, "mkdir /etc/parts; echo 0 >/etc/parts/0; "+compile)
	r := beginAtCheckpoint(t)
	r.fix("echo a >/etc/parts/a", "a")
	r.fix("echo b >/etc/parts/b", "b")
	origin := undo.Origin{Rules: []scap.RuleID{"a", "b"}, FollowUp: compile}
	must(t, r.Watch(t.Context(), origin, func(Confinement) error { return bash(compile).Run() }))
	must(t, r.Confirm(t.Context(), r.start))
	r.end()
	for _, rule := range origin.Rules {
		wantBack(t, undone(t, r.start.Run, rule))
		same(t, "compiled without "+string(rule), sh(t, "test ! -e /etc/parts/"+string(rule)+"; cat /etc/parts/* | cksum"), sh(t, "cat /etc/compiled"))
	}
}

func openForAppend(t *testing.T, path string) *os.File {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func testOpenFile(t *testing.T) {
	ledger, settings := openForAppend(t, "/srv/ledger"), openForAppend(t, "/etc/held")
	r := beginAtCheckpoint(t)
	defer r.end()
	wait := meanwhile(t, "echo 1 >>/srv/ledger")
	r.fix("touch /srv/ledger; chmod 600 /srv/ledger; echo 'fix 1' >>/etc/held" + pause)
	wait()
	r.restore(r.start)
	for _, f := range []*os.File{ledger, settings} {
		_, err := f.WriteString("2\n")
		must(t, err)
	}
	same(t, "the files", "1\n2\n2\n644", sh(t, "cat /srv/ledger /etc/held; stat -c %a /srv/ledger"))
}

func testNewLogs(t *testing.T) {
	const logs = "/var/log/{ours,shared}.log"
	run := fixed(t, "echo a | tee "+logs, "echo b | tee -a "+logs, "chmod 640 "+logs, "echo d | tee -a "+logs)
	sh(t, "echo mine >>/var/log/shared.log")
	report := undone(t, run)
	wantBack(t, report)
	same(t, "kept", []string{"/var/log/shared.log"}, names(report.Kept))
	same(t, "what stays", "a\nb\nd\nmine\n640", sh(t, "cd /var/log; test ! -e ours.log; cat shared.log; stat -c %a shared.log"))

	run = fixed(t, "echo a >/var/log/ours.log", "echo b >>/var/log/ours.log")
	wantBack(t, undone(t, run, "b"))
	same(t, "after one rule", "a\nb", sh(t, "cat /var/log/ours.log"))
}

// A package script runs the server on its data, as MySQL's does. The server then works on.
func testDatabase(t *testing.T) {
	sh(t, `install -do deploy /var/lib/db; cd /var/lib/db; printf 'old\0' | tee catalog >rows; truncate -s 2G large; chown deploy *; echo 'cache 1' >db.conf`)
	r := beginAtCheckpoint(t)
	defer r.end()
	r.fix(`cd /var/lib/db; printf 'new\0' | tee catalog rows >redo; printf new 1<>large; echo 'cache 2' >db.conf`)
	sh(t, `printf 'more\0' >>/var/lib/db/rows`)
	report := r.restore(r.start)
	same(t, "kept", []string{"/var/lib/db/catalog", "/var/lib/db/large", "/var/lib/db/redo", "/var/lib/db/rows"}, names(report.Kept))
	same(t, "contents", "newnewmorenewcache 1", sh(t, `cd /var/lib/db; cat catalog rows redo db.conf | tr -d '\0'; rm large`))
}

func testUnits(t *testing.T) {
	sh(t, `cd /etc/systemd/system; printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n' | tee {db,ours,killed}.service
		systemctl daemon-reload; systemctl start db killed nginx`)
	r := beginAtCheckpoint(t)
	defer r.end()
	wait := meanwhile(t, `cd /etc/systemd/system; cp db.service billing.service; systemctl enable --now billing
		systemctl restart db; systemctl stop nginx`)
	r.fix("systemctl enable --now ours; kill $(systemctl show -P MainPID killed)" + pause + "while systemctl -q is-active killed; do :; done")
	wait()
	settled, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
	must(t, err)
	same(t, "problems", nil, settled.Problems)
	const states = "systemctl show -P MainPID db; systemctl is-active billing nginx; systemctl is-enabled billing; true"
	theirs := sh(t, "set +e; "+states)
	r.restore(r.start)
	same(t, "their units", theirs, sh(t, "set +e; "+states))
	same(t, "the fix's", "inactive\nactive\ndisabled", sh(t, "systemctl is-active ours killed; systemctl is-enabled ours || true"))
}

func testOthersSettings(t *testing.T) {
	wait := meanwhile(t, "sysctl -w net.ipv4.tcp_keepalive_probes=3; mount -o remount,noexec /dev/shm")
	run := fixed(t, "sysctl -w net.ipv4.ip_default_ttl=65"+pause, "sysctl -w net.ipv4.tcp_fin_timeout=61")
	wait()
	wantBack(t, undone(t, run, "a"))
	same(t, "values", "64\n3\n61", sh(t, "cd /proc/sys/net/ipv4; cat ip_default_ttl tcp_keepalive_probes tcp_fin_timeout; findmnt -O noexec /dev/shm >/dev/null"))
}

// A lease makes remedy's open of a file fail, as fapolicyd does.
func testUnreadable(t *testing.T) {
	r := beginAtCheckpoint(t)
	defer r.end()
	sh(t, "test -p /run/paused || mkfifo /run/paused /run/resume")
	var script *os.File
	leased := make(chan error)
	go func() {
		_, err := os.ReadFile("/run/paused")
		if err == nil {
			script, err = os.Open("/usr/local/bin/script")
		}
		if err == nil {
			_, err = unix.FcntlInt(script.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
		}
		_ = os.WriteFile("/run/resume", []byte("\n"), 0)
		leased <- err
	}()
	r.fix("echo x >/etc/readable; python3 -c 'import os; os.mknod(\"/usr/local/bin/script\")'" + pause)
	must(t, <-leased)
	defer script.Close()
	_, err := r.Settle(t.Context(), wire.Settling{Since: r.start})
	must(t, err)
	sh(t, "! dd if=/usr/local/bin/script iflag=nonblock")
	r.restore(r.start)
	sh(t, "test ! -e /etc/readable; test ! -e /usr/local/bin/script")
}

func testUnmounted(t *testing.T) {
	sh(t, `mkdir /srv/disk /srv/data; cd /srv/disk; echo old | tee edited removed mode
		echo '/srv/disk /srv/data none bind 0 0' >>/etc/fstab; mount /srv/data`)
	defer sh(t, "umount /srv/data; sed -i '$d' /etc/fstab")
	before := tree(t, "/srv/data")
	checkpoint := applied(t, "cd /srv/data; echo new | tee edited made /etc/beside; rm removed; chmod 600 mode")
	sh(t, "umount /srv/data")
	report := undone(t, checkpoint.Run)
	same(t, "not undone", []string{"/srv/data/edited", "/srv/data/made", "/srv/data/mode", "/srv/data/removed"}, names(report.Left))
	same(t, "why", "/srv/data is not mounted", report.Left.List[0].Reason)
	same(t, "under the mount point", "", sh(t, "ls -A /srv/data; test ! -e /etc/beside"))

	sh(t, "mount /srv/data")
	wantBack(t, undone(t, checkpoint.Run))
	same(t, "files", before, tree(t, "/srv/data"))
}

// A container cannot reboot from within, so it is shown another boot id.
func testReboot(t *testing.T) {
	const compiled = "/etc/audit/audit.rules"
	before := sh(t, "echo -D >"+compiled+"; cat "+compiled+" /proc/sys/net/ipv4/tcp_retries1")
	r := beginAtCheckpoint(t)
	r.fix("echo 'net.ipv4.tcp_retries1=4' >/etc/sysctl.d/ours.conf; echo '-w /etc' >/etc/audit/rules.d/ours.rules", "a")
	sh(t, "mkdir /run/next; cat /proc/sys/kernel/random/uuid >/run/next/boot_id; mount --bind /run/next /proc/sys/kernel/random")
	defer sh(t, "umount /proc/sys/kernel/random")
	sh(t, "sysctl -p /etc/sysctl.d/ours.conf; echo '-w /etc' >>"+compiled)
	must(t, r.Confirm(t.Context(), r.start))
	r.end()
	report := undone(t, r.start.Run)
	wantBack(t, report)
	same(t, "reboot needed", true, report.RebootNeeded)
	same(t, "what the boot made", before, sh(t, "cat "+compiled+" /proc/sys/net/ipv4/tcp_retries1"))
}

func testBootLoader(t *testing.T) {
	sh(t, "mkdir -p /boot/grub/i386-pc; cd /boot/grub; echo old | tee grub.cfg i386-pc/normal.mod")
	report := undone(t, fixed(t, "cd /boot/grub; echo new | tee grub.cfg i386-pc/normal.mod"))
	same(t, "kept", []string{"/boot/grub/i386-pc/normal.mod"}, names(report.Kept))
	same(t, "contents", "old\nnew", sh(t, "cd /boot/grub; cat grub.cfg i386-pc/normal.mod"))
}

// RHEL 8 keeps the kernel's arguments in this file, and notes each boot there too.
func TestGRUBsEnvironmentAfterABoot(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	const edit = "grub-editenv /boot/grub/grubenv "
	for _, c := range []struct{ name, since, want string }{
		{"a value changed", "set boot_success=1", "kernelopts=ro quiet\nboot_success=1"},
		{"one added", "set boot_indeterminate=0", "kernelopts=ro quiet\nboot_success=0\nboot_indeterminate=0"},
		{"another argument", "set 'kernelopts=nosmt ro quiet audit=1'", "kernelopts=nosmt ro quiet\nboot_success=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sh(t, edit+"create; "+edit+"set 'kernelopts=ro quiet' boot_success=0")
			checkpoint := applied(t, edit+"set 'kernelopts=ro quiet audit=1'")
			sh(t, edit+c.since)
			same(t, "kept", 0, rolledBack(t, checkpoint).Kept.Len())
			same(t, "variables", c.want, sh(t, edit+"list"))
			same(t, "size", "1024", sh(t, "stat -c %s /boot/grub/grubenv"))
		})
	}
}
