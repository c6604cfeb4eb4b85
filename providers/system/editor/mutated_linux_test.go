package editor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/planner/edit"
	"remedy/providers/lab"
)

// A kind is an edit, the files that it may find, and the program that knows whether it took effect.
type kind struct {
	edit edit.Edit
	// files start with header, and then get random lines of own and of others.
	files       []string
	header      string
	own, others []string
	// about matches the lines that the edit may add, change or comment out.
	about string
	// inEffect is a script that must succeed afterwards.
	inEffect string
	// made lists files that the edit may create.
	made []string
}

func kinds() map[string]kind {
	return map[string]kind{
		"sshd": {
			edit:     edit.Edit{Setting: &edit.Setting{Syntax: edit.SSHD, Path: "/etc/ssh/sshd_config", Key: "MaxAuthTries", Want: edit.Want{Value: "4", Min: new(int64(1)), Max: new(int64(4))}}},
			files:    []string{"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/10 image.conf", "/etc/ssh/sshd_config.d/50.conf"},
			own:      []string{"MaxAuthTries 9", "  maxauthtries=12 # why", "MaxAuthTries\t2", "#MaxAuthTries 6", "Match User deploy", "Include sshd_config.d/5*.conf.none"},
			others:   []string{"X11Forwarding no", "MaxSessions 9"},
			about:    `(?i)maxauthtries`,
			inEffect: `for user in root deploy; do sshd -T -C user=$user,addr=127.0.0.1,host=localhost | grep -x 'maxauthtries [1-4]'; done`,
		},
		"systemd": {
			edit:     edit.Edit{Setting: &edit.Setting{Syntax: edit.Systemd, Path: "/etc/systemd/journald.conf", Section: "Journal", Key: "Storage", Want: edit.Want{Value: "persistent"}}},
			files:    []string{"/etc/systemd/journald.conf", "/etc/systemd/journald.conf.d/50.conf", "/usr/lib/systemd/journald.conf.d/60-vendor.conf"},
			header:   "[Journal]",
			own:      []string{"Storage=volatile", "Storage = none", "#Storage=auto", "Storage=persistent"},
			others:   []string{"Compress=no", "Seal=yes"},
			about:    `Storage`,
			made:     []string{"/etc/systemd/journald.conf.d/zz-remedy.conf"},
			inEffect: `systemd-analyze cat-config systemd/journald.conf | grep '^Storage' | tail -1 | tr -d ' ' | grep -x Storage=persistent`,
		},
		"login.defs": {
			edit:     edit.Edit{Setting: &edit.Setting{Syntax: edit.Words, Path: "/etc/login.defs", Key: "PASS_MAX_DAYS", Want: edit.Want{Value: "60", Max: new(int64(60))}}},
			files:    []string{"/etc/login.defs"},
			own:      []string{"PASS_MAX_DAYS\t99999", " PASS_MAX_DAYS 60", "#PASS_MAX_DAYS 5", "PASS_MAX_DAYS   400"},
			others:   []string{"PASS_MIN_DAYS 0", "UMASK 022"},
			about:    `PASS_MAX_DAYS`,
			inEffect: `useradd aged; days=$(getent shadow aged | cut -d: -f5); userdel aged; [[ $days == 60 ]]`,
		},
		"sysctl": {
			edit:     edit.Edit{Sysctl: &edit.Sysctl{Key: "net.ipv4.conf.all.log_martians", Want: edit.Want{Value: "1"}}},
			files:    []string{"/etc/sysctl.d/10-a.conf", "/etc/sysctl.d/zz last.conf", "/usr/lib/sysctl.d/70-vendor.conf"},
			own:      []string{"net.ipv4.conf.all.log_martians=0", "-net/ipv4/conf/all/log_martians = 0", "net.ipv4.conf.all.log_martians = 1", "net.ipv4.conf.*.log_martians = 0"},
			others:   []string{"net.ipv4.conf.default.log_martians = 0"},
			about:    `all.log_martians`,
			made:     []string{ownSysctls},
			inEffect: `file=/proc/sys/net/ipv4/conf/all/log_martians; grep 1 $file; echo 0 >$file; /usr/lib/systemd/systemd-sysctl --prefix=/net/ipv4/conf/all; grep 1 $file`,
		},
		"kernel argument": {
			edit:  edit.Edit{KernelArgument: &edit.KernelArgument{Name: "audit", Want: edit.Want{Value: "1"}}},
			files: []string{grubDefaults, grubDefaults + ".d/50-cloud.cfg"},
			own: []string{
				`GRUB_CMDLINE_LINUX=""`, `GRUB_CMDLINE_LINUX='audit=0 quiet' # why`, "GRUB_CMDLINE_LINUX=quiet",
				`GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ro"`, `GRUB_CMDLINE_LINUX_DEFAULT="audit=0 noaudit=0"`,
			},
			others: []string{"GRUB_TIMEOUT=1"},
			about:  `GRUB_CMDLINE_LINUX`,
			inEffect: `. /etc/default/grub; . /etc/default/grub.d/50-cloud.cfg; [[ " $GRUB_CMDLINE_LINUX " == *' audit=1 '* ]]
				[[ " $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT " != *' audit=0 '* ]]`,
		},
		"module": {
			edit:     edit.Edit{Module: &edit.Module{Name: "usb-storage"}},
			files:    []string{"/etc/modprobe.d/a.conf", "/etc/modprobe.d/usb-storage.conf"},
			own:      []string{"install usb_storage /sbin/modprobe -i usb_storage", "blacklist usb-storage", "# install usb-storage /bin/false"},
			others:   []string{"options loop max_loop=8", "install usb-storage-extra /bin/echo"},
			about:    `usb.storage( |$)`,
			inEffect: `modprobe --showconfig | grep -m1 '^install usb_storage ' | grep -x 'install usb_storage /bin/false'`,
		},
		"mount": {
			edit:     edit.Edit{Mount: &edit.Mount{Dir: "/srv/a b", Option: "noexec"}},
			files:    []string{"/etc/fstab"},
			own:      []string{`tmpfs /srv/a\040b tmpfs defaults 0 0`, "tmpfs\t/srv/a\\040b/\ttmpfs\tnoexec,exec,size=1m", `tmpfs /srv/a\040b tmpfs`},
			others:   []string{"tmpfs /srv/a tmpfs exec 0 0", `#tmpfs /srv/a\040b tmpfs defaults 0 0`},
			about:    `^tmpfs\s/srv/a\\040b`,
			inEffect: `findmnt -no OPTIONS '/srv/a b' | grep noexec; umount '/srv/a b'; mount '/srv/a b'; findmnt -no OPTIONS '/srv/a b' | grep noexec; mount -o remount,exec '/srv/a b'`,
		},
		"audit": {
			edit:     edit.Edit{Audit: &edit.Audit{Line: "-w /etc/hosts -p wa -k net", Pattern: `^-w\s+/etc/hosts\s+-p\s+wa\b`, File: "net.rules", Once: true}},
			files:    []string{"/etc/audit/rules.d/20.rules", "/etc/audit/rules.d/net.rules"},
			own:      []string{"-w /etc/hosts -p wa -k site", "-w /etc/hosts -p r"},
			others:   []string{"-w /etc/issue -p wa", "-e 1"},
			about:    `/etc/hosts -p wa`,
			made:     []string{"/etc/audit/rules.d/00-remedy.rules"},
			inEffect: `augenrules; cd /etc/audit; [[ $(grep -c 'hosts -p wa' audit.rules) == 1 ]]; grep -x -e -c audit.rules || [[ -z $(grep ^-w audit.rules | sort | uniq -d) ]]`,
		},
		"sudoers": {
			edit:     edit.Edit{Sudoers: &edit.Sudoers{Default: "timestamp_timeout=5"}},
			files:    []string{"/etc/sudoers.d/10-site", "/etc/sudoers.d/zzz"},
			own:      []string{"Defaults timestamp_timeout=-1", `Defaults  timestamp_timeout = 30, passprompt="a, b"`, "Defaults timestamp_timeout=5"},
			others:   []string{"Defaults env_reset", "Defaults:nobody lecture"},
			about:    `timestamp_timeout|passprompt="a, b"`,
			made:     []string{ownSudoers},
			inEffect: `chmod 440 /etc/sudoers.d/*; visudo -c; sudo -V | grep 'timestamp timeout: 5.0 '`,
		},
		"umask": {
			edit:     edit.Edit{Umask: &edit.Umask{Paths: []string{"/etc/profile.d/a.sh", "/etc/profile.d/[bc].sh"}, Mask: 0o027}},
			files:    []string{"/etc/profile.d/a.sh", "/etc/profile.d/b.sh"},
			own:      []string{"umask 002", "  umask 0077", "if false; then umask 022; fi", "true && umask 006 # shared"},
			others:   []string{"export EDITOR=vi"},
			about:    `umask`,
			inEffect: `for shell in dash bash; do (( ($($shell -lc umask) & 027) == 027 )); done`,
		},
		"timeout": {
			edit:     edit.Edit{Timeout: &edit.Timeout{Seconds: 600}},
			files:    []string{"/etc/profile.d/c.sh"},
			own:      []string{"TMOUT=0", "export TMOUT=9000", "(TMOUT=1) 2>/dev/null && readonly TMOUT=7200; true"},
			others:   []string{"export PAGER=less"},
			about:    `TMOUT`,
			made:     []string{ownTimeout},
			inEffect: `seconds=$(bash -lc 'echo $TMOUT' 2>/dev/null); (( 0 < seconds && seconds <= 600 )); if bash -lc 'unset TMOUT' 2>/dev/null; then exit 1; fi`,
		},
	}
}

// mutate writes a file as someone might have left it: with settings given twice, no final newline, or behind a link.
func (k kind) mutate(t *testing.T, random *rand.Rand, path string) {
	var lines []string
	for range random.IntN(6) {
		pool := slices.Concat(k.own, k.others, []string{"", fmt.Sprint("# note ", random.Int())})
		if line := pool[random.IntN(len(pool))]; !strings.Contains(line, "readonly") || len(lines) == 0 {
			lines = append(lines, line)
		}
		if len(lines) > 0 && strings.Contains(lines[0], "readonly") {
			break // a shell refuses to set it again
		}
	}
	if path == "/etc/ssh/sshd_config" {
		lines = slices.Insert(lines, 0, "Include /etc/ssh/sshd_config.d/*.conf")
	} else if k.header != "" {
		lines = slices.Insert(lines, 0, k.header)
	}
	text, target := strings.Join(lines, "\n")+strings.Repeat("\n", random.IntN(2)), path
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.RemoveAll(path))
	if random.IntN(4) == 0 && strings.HasPrefix(path, "/etc/") {
		target = "/srv/managed/" + filepath.Base(path)
		must(t, os.Symlink(target, path))
	}
	must(t, os.WriteFile(target, []byte(text), 0o640))
}

// picture has what an edit must leave of each file: its inode, mode and link, and the lines that are not its own.
func (k kind) picture(t *testing.T) map[string][]string {
	about, picture := regexp.MustCompile(k.about), map[string][]string{}
	for _, path := range k.files {
		lines, err := readLines(path)
		must(t, err)
		if strings.HasPrefix(path, "/etc/") {
			lines = slices.DeleteFunc(lines, about.MatchString)
		}
		picture[path] = append(lines, sh(t, fmt.Sprintf("stat -c %%N %[1]q; stat -Lc '%%i %%a' %[1]q", path)))
	}
	return picture
}

func TestEditsOfMutatedFiles(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, `mkdir -p /srv/managed /run/sshd '/srv/a b'; mount -t tmpfs tmpfs '/srv/a b'`)
	const seeds = 20
	for name, k := range kinds() {
		t.Run(name, func(t *testing.T) {
			contents := func() string {
				return sh(t, "tail -n+1 '"+strings.Join(slices.Concat(k.files, k.made), "' '")+"' 2>&1 || true")
			}
			for seed := range uint64(seeds) {
				random := rand.New(rand.NewPCG(seed, 0))
				for _, path := range k.made {
					must(t, os.RemoveAll(path))
				}
				for _, path := range k.files {
					k.mutate(t, random, path)
				}
				before, found := k.picture(t), contents()
				apply(t, newEditor(), k.edit)
				once := contents()
				if diff := cmp.Diff(before, k.picture(t)); diff != "" {
					t.Fatalf("seed %d changed more than its setting:\n%s", seed, diff)
				}
				apply(t, newEditor(), k.edit)
				if diff := cmp.Diff(once, contents()); diff != "" {
					t.Fatalf("seed %d: a second run changed:\n%s", seed, diff)
				}
				if err := newEditor().Run(t.Context(), "bash", "-ec", k.inEffect); err != nil {
					t.Fatalf("seed %d is not in effect: %v\nbefore:\n%s\nafter:\n%s", seed, err, found, once)
				}
			}
		})
	}
}
