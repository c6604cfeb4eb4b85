package fixes

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/syntax"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/platform"
	"remedy/planner/sid"
)

type values map[scap.ValueID]string

// others maps the profile's other rules to their fixes.
type others map[scap.RuleID]string

func debian(id scap.RuleID, script string, set values, rest others) Rule {
	rule := Rule{
		ID: id, Script: script, Family: platform.Debian,
		Value: func(id scap.ValueID) string { return set[id] },
		Other: func(id scap.RuleID) (string, bool) {
			script, selected := rest[id]
			return script, selected
		},
	}
	for id := range set {
		rule.Uses = append(rule.Uses, id)
	}
	return rule
}

func redHat(id scap.RuleID, script string, rest others) Rule {
	rule := debian(id, script, nil, rest)
	rule.Family = platform.RedHat
	return rule
}

func TestRulesForAPerson(t *testing.T) {
	journald := others{"journald_forward_to_syslog": "", "journald_disable_forward_to_syslog": "", "service_rsyslog_enabled": ""}
	for name, tc := range map[string]struct {
		rule Rule
		want sid.SID
		says string
	}{
		"a partition":                   {debian("partition_for_var", "", nil, nil), sid.ReinstallNeeded, "installed"},
		"a partition that has a fix":    {debian("partition_for_tmp", "enable tmp.mount", nil, nil), 0, ""},
		"FIPS in current content":       {redHat("enable_fips_mode", "image only", others{"enable_fips_mode": "image only"}), sid.ReinstallNeeded, "FIPS"},
		"FIPS in older content":         {redHat("enable_fips_mode", "fips-mode-setup", others{"enable_fips_mode": "fips-mode-setup"}), 0, ""},
		"no more modules":               {debian("sysctl_kernel_modules_disabled", "", nil, nil), sid.FixMissing, "loaded before"},
		"sudo for nobody":               {debian("file_permissions_sudo", "chmod 4110 /usr/bin/sudo", nil, nil), sid.ValueNeeded, "remedy_sudo_users"},
		"no boot password":              {debian("grub2_password", "", values{config.BootUser: "ops"}, nil), sid.ValueNeeded, "remedy_boot_password_hash"},
		"a placeholder in any fix":      {debian("any_rule", "host='logcollector'", values{"var_host": "logcollector"}, nil), sid.ValueNeeded, "var_host"},
		"a banner that is no notice":    {debian("banner_etc_issue_cis", "x", values{"cis_banner_text": "cis"}, nil), sid.ValueNeeded, "cis_banner_text"},
		"a real value in its place":     {debian("any_rule", "host='logs'", values{"var_host": "logs"}, nil), 0, ""},
		"a service without its server":  {debian("service_systemd-journal-upload_enabled", "start", values{journalServer: "remotelogserver"}, nil), sid.ValueNeeded, "var_journal_upload_url"},
		"either of two values will do":  {debian("sshd_limit_user_access", "", values{config.SSHAllowUsers: "deploy"}, nil), 0, ""},
		"a value that would add a line": {debian("sshd_limit_user_access", "", values{config.SSHAllowUsers: "a\nPermitRootLogin yes"}, nil), sid.ValueNeeded, "characters"},
		"a value that would end quotes": {debian("rsyslog_remote_tls", "", values{syslogServer: `a" b="c`}, nil), sid.ValueNeeded, "characters"},
		"the loser of two rivals":       {debian("journald_disable_forward_to_syslog", "x", nil, journald), sid.FixesConflict, "journald_forward_to_syslog"},
		"a firewall that nobody set up": {debian("package_ufw_installed", "x", nil, others{"package_ufw_removed": ""}), sid.FixesConflict, "package_ufw_removed"},
		"the winner":                    {debian("journald_forward_to_syslog", "x", nil, journald), 0, ""},
		"a rival that is not selected":  {debian("package_chrony_installed", "x", values{timeService: "systemd-timesyncd"}, nil), 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got sid.Finding
			if fix := For(tc.rule); fix.Manual != nil {
				got = *fix.Manual
			}
			if got.SID != tc.want || !strings.Contains(got.Detail+got.WayOut, tc.says) {
				t.Errorf("got %+v, want SID %d saying %q", got, tc.want, tc.says)
			}
		})
	}
}

func TestChoice(t *testing.T) {
	password := values{config.BootPasswordHash: "${remedy_boot_password_hash}"}
	for name, tc := range map[string]struct {
		rule   Rule
		source plan.Source
		starts string
	}{
		"an unknown rule keeps its fix":         {debian("other", "echo", nil, nil), plan.FromDatastream, "echo"},
		"so does one with a check of another's": {debian("package_x_installed", "apt-get install x", nil, nil), plan.FromDatastream, "apt-get"},
		"a boot password":                       {debian("grub2_password", "", password, nil), plan.FromBuiltin, "user='bootadmin'\nhash='${remedy_boot_password_hash}'\nput_file()"},
	} {
		t.Run(name, func(t *testing.T) {
			fix := For(tc.rule)
			if fix.Source != tc.source || !strings.HasPrefix(fix.Script, tc.starts) {
				t.Errorf("got a %s fix:\n%s\nwant a %s fix that starts:\n%s", fix.Source, fix.Script, tc.source, tc.starts)
			}
			whole := (&plan.Step{Script: fix.Script, Schedule: fix.Schedule}).Bash()
			if _, err := syntax.NewParser().Parse(strings.NewReader(whole), ""); err != nil {
				t.Errorf("not bash: %v", err)
			}
		})
	}
}

func TestUpdateGrubBecomesAFollowUp(t *testing.T) {
	want := Fix{
		Script: "if x; then\n: # update-grub follows\nfi", Source: plan.FromDatastream,
		Schedule: plan.Schedule{FollowUps: []plan.FollowUp{{Script: "update-grub\n", Decides: true}}},
	}
	if diff := cmp.Diff(want, For(debian("grub2_x_argument", "if x; then\n    update-grub \nfi", nil, nil))); diff != "" {
		t.Errorf("fix (-want +got):\n%s", diff)
	}
}
