package editor

import (
	"context"
	"slices"
	"testing"

	"remedy/planner/edit"
	"remedy/providers/lab"
)

func TestEditsOfItems(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, `useradd -m -s /bin/bash pat; useradd -m -s /bin/bash sam; useradd -r -s /bin/sh db; useradd -r -s /bin/sh web
		useradd -M -d /usr/sbin -s /bin/bash squatter; useradd -M -d /srv/team -s /bin/bash one; useradd -M -d /srv/team -s /bin/bash two; mkdir /srv/team
		printf 'pat:a\nsam:b\n' | chpasswd`)
	sixty := edit.Want{Value: "60", Max: new(int64(60))}
	for name, tc := range map[string]struct {
		setup  string
		edit   edit.Edit
		found  []string
		except []edit.Item
		// look prints want afterwards.
		look, want string
		spared     []edit.Item
	}{
		"ageing spares an account, a stricter age and a locked password": {
			setup: "useradd -p x kim; chage -M 30 kim", edit: edit.Edit{Accounts: &edit.Accounts{Change: edit.MaxAge, Days: sixty}}, except: []edit.Item{"sam", "kim"},
			look: "getent shadow pat sam kim deploy | cut -d: -f5 | xargs", want: "60 99999 30 99999", spared: []edit.Item{"sam"},
		},
		"shells": {
			edit: edit.Edit{Accounts: &edit.Accounts{Change: edit.NoShell}}, except: []edit.Item{"db"},
			look: "getent passwd root pat db web sync | cut -d: -f7 | xargs", want: "/bin/bash /bin/bash /bin/sh /usr/sbin/nologin /bin/sync", spared: []edit.Item{"db"},
		},
		"only a person's own home is given to them": {
			setup: "chown root /home/pat", edit: edit.Edit{Homes: &edit.Homes{Change: edit.HomeOwner}}, except: []edit.Item{"sam"},
			look: "stat -c %U /home/pat /usr/sbin /srv/team | xargs", want: "pat root root", spared: []edit.Item{"/srv/team", "/usr/sbin"},
		},
		"a link in a home leads to no other's file": {
			setup: "touch /srv/secret '/home/pat/.a b'; ln /srv/secret /home/pat/.hard; ln -s /etc/shadow /home/pat/.soft",
			edit:  edit.Edit{Homes: &edit.Homes{Change: edit.DotFileOwner}},
			look:  "stat -c %U /srv/secret /etc/shadow '/home/pat/.a b' | xargs", want: "root root pat", spared: []edit.Item{"/home/pat/.hard"},
		},
		"modes in homes": {
			setup: "chmod 755 /home/pat /home/sam", edit: edit.Edit{Access: &edit.Access{Clear: 0o027, InHomes: true}},
			found: []string{"/home/pat", "/home/sam", "/usr/sbin"}, except: []edit.Item{"sam"},
			look: "stat -c %a /home/pat /home/sam /usr/sbin | xargs", want: "750 755 755", spared: []edit.Item{"/usr/sbin", "sam"},
		},
		"a directory stands for all below it": {
			setup: "mkdir -p /srv/data /srv/database; install -m 666 /dev/null /srv/data/a; install -m 666 /dev/null /srv/database/a",
			edit:  edit.Edit{Access: &edit.Access{Clear: 0o002}}, found: []string{"/srv/data/a", "/srv/database/a", "/srv/gone"}, except: []edit.Item{"/srv/data"},
			look: "stat -c %a /srv/data/a /srv/database/a | xargs", want: "666 664", spared: []edit.Item{"/srv/data"},
		},
		"a new owner's rights are not given away": {
			setup: "install -o pat -g sam -m 6755 /bin/true /srv/program", edit: edit.Edit{Access: &edit.Access{Users: []string{"absent", "0"}}}, found: []string{"/srv/program"},
			look: "stat -c %U:%G:%a /srv/program", want: "root:sam:2755",
		},
		"a service keeps its log": {
			setup: "install -g web -m 660 /dev/null /var/log/web.log; install -g pat -m 660 /dev/null /var/log/pat.log",
			edit:  edit.Edit{Access: &edit.Access{Groups: []string{"root"}}}, found: []string{"/var/log/pat.log", "/var/log/web.log"},
			look: "stat -c %G /var/log/{pat,web}.log | xargs", want: "root web", spared: []edit.Item{"/var/log/web.log"},
		},
		"a service keeps a program that only its group may run": {
			setup: "install -g web -m 4754 /bin/true /srv/helper; install -g web -m 755 /bin/true /srv/public",
			edit:  edit.Edit{Access: &edit.Access{Groups: []string{"root"}}}, found: []string{"/srv/helper", "/srv/public"},
			look: "runuser -u web /srv/helper; stat -c %G /srv/{helper,public} | xargs", want: "web root", spared: []edit.Item{"/srv/helper"},
		},
		"the tag goes and the grant stays": {
			setup: `printf 'pat ALL=(ALL) /bin/id, \\\n NOPASSWD : /bin/true\n# NOPASSWD: is bad\nDefaults:pat !authenticate, !lecture' | install -m 440 /dev/stdin /etc/sudoers.d/pat`,
			edit:  edit.Edit{Sudoers: &edit.Sudoers{Drop: edit.NoPassword}}, except: []edit.Item{"deploy", "%sudo"},
			look: "sudo -lU pat | tail -1 | xargs; sudo -lU deploy | tail -1 | xargs; grep '^#' /etc/sudoers.d/pat",
			want: "(ALL) /bin/id, /bin/true\n(ALL) NOPASSWD: ALL\n# NOPASSWD: is bad", spared: []edit.Item{"deploy"},
		},
		"one flag of several goes": {
			setup: `echo 'Defaults:sam,web !authenticate, !lecture # old' | install -m 440 /dev/stdin /etc/sudoers.d/sam`,
			edit:  edit.Edit{Sudoers: &edit.Sudoers{Drop: edit.NoAuthenticate}}, look: "cat /etc/sudoers.d/sam", want: "Defaults:sam,web !lecture # old",
		},
		"cron.allow lists who has a crontab": {
			setup: "echo '@daily true' | crontab -u pat -", edit: edit.Edit{File: &edit.File{Path: "/etc/cron.allow", Action: edit.AllowJobOwners}},
			look: "runuser -u pat -- crontab -l; runuser -u sam -- crontab -l 2>&1 | grep -o 'not allowed'", want: "@daily true\nnot allowed",
		},
		"a package's file is diverted": {
			edit: edit.Edit{Sysctl: &edit.Sysctl{Key: "net.ipv4.conf.default.rp_filter", Want: edit.Want{Value: "1"}, Packaged: true}},
			look: "dpkg --verify linux-sysctl-defaults; grep -h 'default.rp_filter' /usr/lib/sysctl.d/50-default.conf{,.distrib}",
			want: "# net.ipv4.conf.default.rp_filter = 2\nnet.ipv4.conf.default.rp_filter = 2",
		},
		"su's restriction moves ahead of what could skip it": {
			setup: "echo 'auth required pam_wheel.so group=old' >>/etc/pam.d/su", edit: edit.Edit{PAM: &edit.PAM{Module: edit.Wheel, Enable: true, Set: []string{"group=new", "use_uid"}}},
			look: "grep -E '^(auth|@include common-auth)' /etc/pam.d/su | xargs", want: "auth sufficient pam_rootok.so auth required pam_wheel.so group=new use_uid @include common-auth",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh(t, tc.setup)
			e := newEditor(tc.except...)
			e.Found = func(context.Context) ([]string, error) { return tc.found, nil }
			apply(t, e, tc.edit)
			if got := sh(t, tc.look); got != tc.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, tc.want)
			}
			if !slices.Equal(e.Spared(), tc.spared) {
				t.Errorf("spared %v, want %v", e.Spared(), tc.spared)
			}
		})
	}

	t.Run("a stack that was edited by hand is left alone", func(t *testing.T) {
		const stack = "/etc/pam.d/common-auth"
		before := sh(t, "sed -i '/pam_unix.so/i auth optional pam_echo.so hello' "+stack+"; cat "+stack)
		err := newEditor().Apply(t.Context(), []edit.Edit{{PAM: &edit.PAM{Module: edit.Faillock, Enable: true}}})
		if err == nil || sh(t, "cat "+stack) != before {
			t.Errorf("got %v, and:\n%s", err, sh(t, "cat "+stack))
		}
	})
}
