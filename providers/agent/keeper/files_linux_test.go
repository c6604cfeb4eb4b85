package keeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/lab"
	"remedy/providers/system/fsys"
)

const sample = `rm -rf /opt/app /etc/app; mkdir -p /opt/app/{sub/deep,empty} /etc/app; cd /opt/app
	echo one >conf; echo two >sub/deep/file; echo odd >$'sub/caf\xe9\n"'; echo etc >/etc/app/conf
	echo twin >twin; ln twin twin2; ln -s conf link; ln -s /opt/app/nowhere dangling; ln -s /opt/app /etc/app/out; mkfifo pipe
	cp /bin/true suid; chown deploy suid; chmod 4755 suid
	setfattr -n user.note -v kept conf; setfattr -n security.selinux -v system_u:object_r:etc_t:s0 conf; setfacl -m u:deploy:r conf`

const sampleDirs = "/opt/app /etc/app"

func TestFiles(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, "apt-get install -y acl attr")
	t.Run("restored", testRestored)
	t.Run("later edits stay", testLaterEdits)
	t.Run("application data stays", testApplicationData)
	t.Run("replay", testReplay)
	t.Run("two checkpoints", testCheckpoints)
	t.Run("swapped directory", testSwappedDirectory)
	t.Run("bulk", testBulk)
	t.Run("too large", testTooLarge)
	t.Run("daemon outlives the agent", testDaemon)
	t.Run("unwatched", testUnwatched)
}

func testRestored(t *testing.T) {
	sh(t, sample)
	before := tree(t, sampleDirs)
	r := beginAtCheckpoint(t)
	defer r.end()
	for name, fix := range map[string]string{
		"append":             "echo more >>conf; echo more >>/etc/app/conf",
		"sed -i":             "sed -i s/one/1/ conf; sed -i s/etc/x/ /etc/app/conf",
		"through links":      "echo x >link; echo x >dangling; echo x >/etc/app/out/sub/deep/file",
		"remove all":         "rm -r /opt/app /etc/app",
		"rename a directory": "mv sub moved; echo x >moved/deep/new; mv -T moved empty",
		"exchange":           "mv --exchange -T sub empty",
		"modes and owners":   "chmod -R o-rwx .; chown -hR nobody:nogroup .",
		"mode then content":  "chmod 600 conf; echo x >conf",
		"xattrs":             "setfacl -b conf; setfattr -x user.note conf; setfattr -n user.new -v 1 sub; setfattr -n security.selinux -v other conf",
		"change of type":     "rm conf; mkdir conf; touch conf/x; rm -r sub; ln -s /etc sub; rm link; echo x >link",
		"hard link":          "echo changed >twin; echo again >twin2",
		// As dpkg replaces files: a new one gets the inode number that the last has freed.
		"inode used again": `ln conf old; echo 1 >new; ln new other; mv new conf; free=$(stat -c %i old); rm old
			for n in {1..500}; do echo 2 >$n; [[ $(stat -c %i $n) != "$free" ]] || break; done
			mv $n sub/deep/file; ln sub/deep/file old; echo 3 >new; mv new sub/deep/file`,
		"new tree":        "mkdir -p a/b/c; echo x >a/b/c/d; ln conf a/hard; mkfifo a/pipe; truncate -s0 suid",
		"by descriptor":   `python3 -c 'import os; os.fchmod(os.open("conf", os.O_RDONLY), 0); os.chmod("/proc/self/fd/%d" % os.open("twin", os.O_PATH), 0)'`,
		"as another user": "chown deploy .; runuser -u deploy -- sh -c 'rm -f conf; echo x >mine'",
	} {
		t.Run(name, func(t *testing.T) {
			r.t = t
			r.fix("cd /opt/app; " + fix)
			preview, err := r.Preview(t.Context(), r.start)
			must(t, err)
			report := r.restore(r.start)
			same(t, "files", before, tree(t, sampleDirs))
			same(t, "preview", names(report.Undone), names(preview.Undone))
			same(t, "kept", nil, report.Kept.List)
			if report.Undone.Len() == 0 {
				t.Error("the report lists nothing")
			}
		})
	}
}

func testLaterEdits(t *testing.T) {
	sh(t, sample)
	checkpoint := applied(t, "cd /opt/app; echo fix >>conf; echo fix >/etc/app/conf; echo fix >/etc/app/new; chmod 600 sub/deep/file; chmod u-s suid; rm link")
	sh(t, "cd /opt/app; echo mine >>/etc/app/conf; echo mine >/etc/app/other; echo mine >sub/deep/file; chmod 640 conf; cp /bin/sh suid")
	report := rolledBack(t, checkpoint)
	same(t, "kept", []string{"/opt/app/suid"}, names(report.Kept))
	same(t, "contents", "etc\nmine\nmine\nmine\none\none", sh(t, "cd /opt/app; cat /etc/app/{conf,other} sub/deep/file conf link; test ! -e /etc/app/new"))
	same(t, "modes", "644\n640\n755", sh(t, "cd /opt/app; stat -c %a sub/deep/file conf suid"))
}

func testApplicationData(t *testing.T) {
	sh(t, sample+"; echo old >/var/log/app.log")
	r := beginAtCheckpoint(t)
	defer r.end()
	r.fix("useradd -r db; install -do db /var/lib/db; echo fix >>/var/log/app.log; chmod 600 /var/log/app.log; chmod 600 /opt/app/twin")
	sh(t, "runuser -u db -- sh -c 'echo rows >/var/lib/db/table'; echo data >/opt/app/twin; echo admin >/etc/app/conf")
	report := r.restore(r.start)
	same(t, "kept", []string{"/var/lib/db"}, names(report.Kept))
	same(t, "contents", "rows\ndata\nadmin\nold\nfix", sh(t, "cat /var/lib/db/table /opt/app/twin /etc/app/conf /var/log/app.log"))
	same(t, "owners and modes", "root 644\nroot 644", sh(t, "grep ^db: /etc/passwd || true; stat -c '%U %a' /var/lib/db/table /var/log/app.log"))
	same(t, "a second restore", nil, r.restore(r.start).Undone.List)
}

func testReplay(t *testing.T) {
	sh(t, sample)
	before := tree(t, sampleDirs)
	r := beginAtCheckpoint(t)
	r.fix("echo bad >/etc/app/conf; echo good >/opt/app/conf")
	r.restore(r.start)
	r.fix("echo good >/opt/app/conf")
	changes, err := r.Changed(t.Context(), wire.Checkpoint{Name: "start"})
	must(t, err)
	want := wire.Change{Subject: wire.File, Name: "/opt/app/conf", Action: wire.Modified, Hash: scap.Digest(sh(t, "sha256sum </opt/app/conf | cut -c-64"))}
	same(t, "changes", []wire.Change{want}, changes.List)
	r.end()
	rolledBack(t, r.start)
	same(t, "files", before, tree(t, sampleDirs))
}

func testCheckpoints(t *testing.T) {
	sh(t, sample)
	before := tree(t, sampleDirs)
	r := beginAtCheckpoint(t)
	r.fix("cd /opt/app; echo 1 >conf; chmod 600 sub/deep/file; echo 1 >new; echo 1 >/etc/app/conf")
	middle := tree(t, sampleDirs)
	second := "cd /opt/app; echo 2 >conf; echo 2 >sub/deep/file; rm new; chmod 600 /etc/app/conf; rm pipe"
	must(t, r.Checkpoint(t.Context(), "family", nil))
	r.fix(second)
	r.restore(wire.Checkpoint{Name: "family"})
	same(t, "files at the second checkpoint", middle, tree(t, sampleDirs))
	r.fix(second)
	r.end()
	same(t, "kept", nil, rolledBack(t, r.start).Kept.List)
	same(t, "files at the first", before, tree(t, sampleDirs))
}

func testSwappedDirectory(t *testing.T) {
	sh(t, sample)
	checkpoint := applied(t, "rm /opt/app/sub/deep/file")
	sh(t, "cd /opt/app; rmdir sub/deep; ln -s /etc/app sub/deep")
	same(t, "kept", []string{"/opt/app/sub/deep/file"}, names(rolledBack(t, checkpoint).Kept))
	sh(t, "test ! -e /etc/app/file")
}

func testBulk(t *testing.T) {
	const files = wire.MaxListed/2 + 500
	sh(t, fmt.Sprintf("mkdir /srv/bulk; cd /srv/bulk; seq %d | xargs touch; chmod -R o+w .", files))
	report := rolledBack(t, applied(t, "chmod -R o-w /srv/bulk"))
	same(t, "files without their mode", "", sh(t, "find /srv/bulk ! -perm -o+w; rm -r /srv/bulk"))
	same(t, "listed and counted", [2]int{wire.MaxListed / 2, files + 1}, [2]int{len(report.Undone.List), report.Undone.Len()})
}

func testTooLarge(t *testing.T) {
	sh(t, "truncate -s 2G /srv/large")
	r := beginAtCheckpoint(t)
	defer r.end()
	if err := r.tryFix("rm /srv/large"); !errors.Is(err, wire.ErrRefused) || !strings.Contains(err.Error(), "/srv/large") {
		t.Errorf("got %v, want a refusal that names the file", err)
	}
	sh(t, "rm /srv/large")
}

func testDaemon(t *testing.T) {
	sh(t, "mkfifo /run/go")
	checkpoint := applied(t, "(read -r _ </run/go; echo data >/srv/daemon-data) &>/dev/null &")
	rolledBack(t, checkpoint)
	sh(t, "echo >/run/go")
	eventually(t, "the daemon to write", func() bool { return fsys.Taken("/srv/daemon-data") })
	eventually(t, "the relay to end", func() bool { return sh(t, "pgrep -fc 'undo-helper ([r]elay|[t]race)' || true") == "0" })
}

// Yama's level 3 cannot be set in a container, so a file is mounted over the setting.
func testUnwatched(t *testing.T) {
	sh(t, sample+`; mkdir -p /run/fake/{random,yama}; cp /proc/sys/kernel/random/boot_id /run/fake/random
		echo 3 >/run/fake/yama/ptrace_scope; mount --bind /run/fake /proc/sys/kernel`)
	defer sh(t, "umount /proc/sys/kernel")
	before, packages := tree(t, sampleDirs), sh(t, listPackages)
	r := begin(t)
	defer r.end()
	must(t, r.Checkpoint(t.Context(), "start", []string{"/opt/app/conf", "/opt/app/new"}))
	r.fix("echo x | tee /etc/app/{conf,new} /opt/app/{conf,new}; apt-get install -y time; apt-get remove -y acl")
	report, err := r.Restore(t.Context(), r.start)
	must(t, err)
	same(t, "files", before, tree(t, sampleDirs))
	same(t, "packages", packages, sh(t, listPackages))
	if !slices.Equal(names(report.Left), []string{"/"}) || report.Incomplete {
		t.Errorf("the report must say what it could not see, and no more: %+v", report.Left)
	}
}
