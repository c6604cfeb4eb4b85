package rehearse_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/lab"
)

func TestRehearsal(t *testing.T) {
	c := connect(t, lab.Container(t, lab.Options{Setup: `printf 'a\nb\n' >/etc/t.conf; echo gone >/etc/old`}), lab.Deploy, agent.Options{})

	t.Run("shows what each fix does", func(t *testing.T) {
		r := c.rehearse(t,
			rule{id: "edit", fix: "sed -i s/b/c/ /etc/t.conf; chmod 664 /etc/t.conf; chgrp adm /etc/t.conf; rm /etc/old; ln -s t.conf /etc/t.link"},
			rule{id: "again", fix: "echo d >>/etc/t.conf; sysctl -w net.ipv4.ip_default_ttl=33; systemctl restart cron"},
			rule{id: "package", fix: "apt-get install -y time; echo own >/etc/time.conf"},
			rule{id: "many", fix: "mkdir /opt/m; touch /opt/m/{100..199}"},
		)
		want := []*state.RehearsedFix{
			{Rule: "edit", Prediction: state.WillPass, Files: []state.FileChange{
				{Path: "/etc/old", Action: state.Deleted, Diff: "@@ -1 +0,0 @@\n-[…]\n"},
				{Path: "/etc/t.conf", Action: state.Modified, Diff: "@@ -2 +2 @@\n-b\n+c\n", Notes: []string{"mode 0644 -> 0664", "owner root:root -> root:adm"}},
				{Path: "/etc/t.link", Action: state.Created, Notes: []string{"link to t.conf"}},
			}},
			{Rule: "again", Prediction: state.WillPass,
				Files:   []state.FileChange{{Path: "/etc/t.conf", Action: state.Modified, Diff: "@@ -2 +2,2 @@\n c\n+d\n"}},
				Effects: []state.Effect{{Kind: state.UnitEffect, Detail: "restart cron.service"}, {Kind: state.SysctlEffect, Detail: "net.ipv4.ip_default_ttl = 33 (was 64)"}}},
		}
		if diff := cmp.Diff(want, r.Fixes[:2]); diff != "" {
			t.Error(diff)
		}
		if f := r.of(t, "package"); len(f.Installed) != 1 || !strings.HasPrefix(f.Installed[0], "time ") || len(f.Files) != 1 || len(f.Bulk) == 0 {
			t.Errorf("package: %+v", f)
		}
		if f := r.of(t, "many"); len(f.Files) != 40 || !slices.Equal(f.Bulk, []string{"/opt: 61 more paths created"}) {
			t.Errorf("many: %d files and %q", len(f.Files), f.Bulk)
		}
		now, err := c.HashFiles(t.Context(), []string{"/etc/t.conf"})
		must(t, err)
		if before := r.Before.Map()["/etc/t.conf"]; before != now["/etc/t.conf"] || before == r.After.Map()["/etc/t.conf"] || r.After.Map()["/etc/old"] != "" {
			t.Errorf("hashes: on the host %v, before %v, after %v", now, r.Before, r.After)
		}
	})

	t.Run("words changes to accounts and to the firewall", func(t *testing.T) { wantChangesAsFacts(t, c) })

	t.Run("predicts", func(t *testing.T) {
		r := c.rehearse(t,
			rule{id: "exits_1_and_works", check: "test -e /etc/p1", fix: "touch /etc/p1 /etc/p2; exit 1"},
			rule{id: "met_by_another", check: "test -e /etc/p2", fix: "exit 9"},
			rule{id: "does_nothing", check: "test -e /etc/p3", fix: "echo all done"},
			rule{id: "needs_a_daemon", check: "systemctl -q is-active nftables || exit 1", fix: "systemctl start nftables"},
			rule{id: "needs_the_boot_loader", check: "test -e /boot/p4", fix: "update-grub"},
			rule{id: "passes_only_in_a_sandbox", check: "! pgrep nginx", fix: "true"},
			rule{id: "passes", check: "true", fix: "exit 9"},
		)
		got := map[scap.RuleID]state.Prediction{}
		for _, f := range r.Fixes {
			got[f.Rule] = f.Prediction
		}
		want := map[scap.RuleID]state.Prediction{
			"exits_1_and_works": state.WillPass, "met_by_another": state.WillPass, "does_nothing": state.WillFail,
			"needs_a_daemon": state.AfterApply, "needs_the_boot_loader": state.AfterApply, "passes_only_in_a_sandbox": state.AfterApply,
		}
		if diff := cmp.Diff(want, got); diff != "" || r.of(t, "does_nothing").Output != "all done" {
			t.Errorf("%s\n%+v", diff, r.of(t, "does_nothing"))
		}
	})

	t.Run("names the fix that breaks a rule", func(t *testing.T) {
		r := c.rehearse(t,
			rule{id: "undone", check: "test -e /etc/b1", fix: "touch /etc/b1"},
			rule{id: "passed", check: "! test -e /etc/b2", fix: "rm /etc/b2"},
			rule{id: "has_no_fix", check: "! test -e /etc/b3"},
			rule{id: "first", fix: "touch /etc/b2"},
			rule{id: "bystander", fix: "touch /etc/b4"},
			rule{id: "last", fix: "rm /etc/b1; touch /etc/b3"},
		)
		got := map[scap.RuleID][]scap.RuleID{}
		for _, f := range r.Fixes {
			if f.Breaks != nil {
				got[f.Rule] = slices.Sorted(slices.Values(f.Breaks))
			}
		}
		if diff := cmp.Diff(map[scap.RuleID][]scap.RuleID{"first": {"passed"}, "last": {"has_no_fix", "undone"}}, got); diff != "" {
			t.Error(diff)
		}
		if got := r.of(t, "passed").Prediction; got != state.WillPass {
			t.Errorf("the rule that was broken and fixed again: %s", got)
		}
	})
}

func wantChangesAsFacts(t *testing.T, c *controller) {
	r := c.rehearse(t,
		rule{id: "new", fix: "useradd -s /bin/sh -p '$6$salt$hash' -G adm kim; chage -d 2020-01-01 kim"},
		rule{id: "old", fix: "chage -M 365 kim; usermod -L -s /usr/sbin/nologin -c Zq81xk kim"},
		rule{id: "firewall", fix: "nft -f - <<<'table inet t { chain in { type filter hook input priority 0; policy drop; " +
			"iif lo accept; ct state established accept; tcp dport 22 accept; }; }'"},
	)
	var got []string
	for _, change := range r.of(t, "old").Accounts {
		got = append(got, change.Name+": "+change.Change)
	}
	want := []string{
		"kim: comment changes", "kim: shell /bin/sh to /usr/sbin/nologin", "kim: password locked", "kim: max age 99999 to 365: expired since 2020-12-31",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if added := r.of(t, "new").Accounts; !slices.Contains(added, state.AccountChange{Name: "adm", Change: "members none to kim"}) {
		t.Errorf("%v", added)
	}
	if diff := cmp.Diff(&state.Ports{Open: []string{"22/tcp"}, Closed: []string{"80/tcp"}, OthersClosed: true}, r.of(t, "firewall").Ports); diff != "" {
		t.Error(diff)
	}
}

func TestRehearsalOfRealContent(t *testing.T) {
	c := connect(t, lab.Container(t, lab.Options{}), lab.Deploy, agent.Options{})
	t.Run("finds what a package makes applicable", func(t *testing.T) {
		r := c.rehearseContent(t, "debian13", "file_permissions_crontab", "accounts_password_pam_minlen", "package_pam_pwquality_installed", "service_cron_enabled")
		if got := r.of(t, "package_pam_pwquality_installed").Enables; !slices.Equal(got, []scap.RuleID{"accounts_password_pam_minlen"}) {
			t.Errorf("enables %v", got)
		}
		if r.of(t, "accounts_password_pam_minlen").Prediction != state.WillPass || r.find("service_cron_enabled") != nil {
			t.Errorf("%+v, %+v", r.of(t, "accounts_password_pam_minlen"), r.find("service_cron_enabled"))
		}
	})

	t.Run("allows for the logs that a daemon will create", func(t *testing.T) {
		r := c.rehearseContent(t, "debian13", "package_rsyslog_installed", "file_permissions_var_log_syslog", "rsyslog_files_permissions", "file_permissions_etc_passwd")
		if diff := cmp.Diff([]scap.RuleID{"file_permissions_var_log_syslog", "rsyslog_files_permissions"}, r.Unforeseen); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRehearsalKeepsSecrets(t *testing.T) {
	const variable, privateText, hash = "hunter2-variable", "only-root-knows", "Zm9vYmFyYmF6cXV4Zm9vYmFyYmF6cXV4"
	h := lab.Container(t, lab.Options{Setup: `echo ` + privateText + ` >/etc/private; chmod 600 /etc/private
		mkdir -m 700 /etc/vault; echo ` + privateText + ` >/etc/vault/readable`})
	c := connect(t, h, lab.Deploy, agent.Options{Secrets: []string{variable}})
	r := c.rehearse(t,
		rule{id: "variable", check: "false", fix: "echo motto " + variable + " | tee -a /etc/t.conf; touch /etc/" + variable + "; reboot " + variable},
		rule{id: "shadow", fix: "usermod -p '$6$salt$" + hash + "' games; cp /etc/shadow /etc/copy; chmod 644 /etc/copy"},
		rule{id: "key", fix: "install -m 644 /etc/ssh/ssh_host_ed25519_key /etc/stray"},
		rule{id: "open_up", fix: "chmod 755 /etc/private /etc/vault"},
		rule{id: "private", fix: "echo more | tee -a /etc/private /etc/vault/readable"},
	)
	text, err := json.Marshal(r)
	must(t, err)
	for _, secret := range []string{variable, privateText, hash, h.Run(t, "sed -n 3p /etc/ssh/ssh_host_ed25519_key")} {
		if strings.Contains(string(text), secret) {
			t.Errorf("%q is in the rehearsal: %s", secret, text)
		}
	}
	if !strings.Contains(string(text), "+motto (sensitive)") || len(r.of(t, "private").Files) != 2 {
		t.Errorf("the changes themselves are missing: %s", text)
	}
}

func TestRehearsalWithDnf(t *testing.T) {
	h := lab.EL9(t, lab.Options{})
	before := h.Run(t, "rpm -qa")
	r := connect(t, h, lab.Deploy, agent.Options{}).rehearseContent(t, "rhel9", "package_aide_installed", "package_vsftpd_removed", "package_nginx_removed")
	if f := r.of(t, "package_aide_installed"); f.Prediction != state.WillPass || len(f.Installed) != 1 || len(f.Files) != 0 {
		t.Errorf("%+v", f)
	}
	if f := r.of(t, "package_vsftpd_removed"); f.Prediction != state.WillPass || len(f.Removed) != 1 || len(f.Harms) != 0 {
		t.Errorf("%+v", f)
	}
	if f := r.of(t, "package_nginx_removed"); len(f.Harms) != 1 || f.Harms[0].SID != sid.ServiceLost {
		t.Errorf("%+v", f)
	}
	if after := h.Run(t, "rpm -qa"); after != before {
		t.Errorf("the host's packages changed: %s", cmp.Diff(before, after))
	}
}
