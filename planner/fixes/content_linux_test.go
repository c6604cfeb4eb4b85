package fixes

import (
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/platform"
	"remedy/providers/lab"
)

// library gives the fix of each rule of one of the content's profiles.
func library(t *testing.T, product, profile string, set map[string]string) map[scap.RuleID]Fix {
	t.Helper()
	datastream, err := scap.Load(lab.Content(t, product))
	if err != nil {
		t.Fatal(err)
	}
	policy, err := datastream.Resolve(scap.Selection{Profile: profile, Values: set})
	if err != nil {
		t.Fatal(err)
	}
	all := map[scap.RuleID]Fix{}
	for _, rule := range policy.Rules {
		all[rule.ID] = For(Rule{
			ID: rule.ID, Script: rule.Fix, Uses: rule.Values, Family: platform.OfContent(datastream.Platforms).Family(), Check: CheckOf(policy, rule),
			Value: func(id scap.ValueID) string { return policy.Values[id] },
			Other: func(scap.RuleID) (string, bool) { return "", false },
		})
	}
	return all
}

func TestEditsComeFromTheCheckAndTheProfile(t *testing.T) {
	t.Parallel()
	all := library(t, "debian13", "(all)", map[string]string{
		"sshd_max_auth_tries_value": "2", "var_accounts_user_umask": "077", "var_accounts_maximum_age_login_defs": "123",
	})
	for rule, want := range map[scap.RuleID]string{
		"sshd_set_max_auth_tries":                 "set MaxAuthTries 2 in /etc/ssh/sshd_config",
		"accounts_maximum_age_login_defs":         "set PASS_MAX_DAYS 123 in /etc/login.defs",
		"accounts_password_set_max_life_existing": "to 123 days",
		"accounts_umask_etc_profile":              "set umask 077 in /etc/profile",
		"file_permissions_etc_shadow":             "clear the mode bits 7137",
		"kernel_module_overlayfs_disabled":        "install overlay /bin/false",
		"audit_rules_dac_modification_chown":      "-F arch=b64 -S chown -F auid>=1000 -F auid!=unset -F key=perm_mod",
		"sudo_require_authentication":             "take NOPASSWD off",
		"grub2_audit_argument":                    "with audit=1,",
		"package_avahi_removed":                   "remove avahi-daemon",
	} {
		if got := edit.Describe(all[rule].Edits, nil); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want it to say %q", rule, got, want)
		}
	}
	// Its check reads log_group only to know which mode applies.
	if got := all["file_permissions_var_log_audit"]; len(got.Edits) > 0 || got.Script == "" {
		t.Errorf("a condition was taken for a setting: %v", got.Edits)
	}
	if want := all["sshd_set_max_auth_tries"].Edits[0].Setting.Want; !want.Allows("1") || want.Allows("3") || want.Allows("0") {
		t.Errorf("the bounds are %+v", want)
	}
}

func TestNoEditHasTextThatWasMadeUp(t *testing.T) {
	t.Parallel()
	for _, product := range []string{"debian12", "debian13", "ubuntu2404", "rhel9"} {
		edited := 0
		for rule, fix := range library(t, product, "(all)", nil) {
			edited += min(len(fix.Edits), 1)
			if strings.ContainsAny(edit.Describe(fix.Edits, nil), anything+captured+`\^`) {
				t.Errorf("%s: %s: %q", product, rule, edit.Describe(fix.Edits, nil))
			}
		}
		if edited < 300 {
			t.Errorf("%s: only %d rules have edits", product, edited)
		}
	}
}
