package fixes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/edit"
)

// The checks of these rules pick accounts and PAM lines apart with patterns that say little of what is meant, so the
// kind of edit goes by the rule's id. Its numbers and names still come from the check.

func accounts(rule Rule, c *Check) []edit.Edit {
	homes := map[scap.RuleID]edit.HomeChange{
		"file_ownership_home_directories": edit.HomeOwner, "file_groupownership_home_directories": edit.HomeGroup,
		"accounts_user_dot_user_ownership": edit.DotFileOwner, "accounts_user_dot_group_ownership": edit.DotFileGroup,
		"accounts_user_interactive_home_directory_exists": edit.HomeExists,
	}
	if change := homes[rule.ID]; change != "" {
		return []edit.Edit{{Homes: &edit.Homes{Change: change}}}
	}
	a := edit.Accounts{Change: map[scap.RuleID]edit.AccountChange{
		"accounts_password_set_max_life_existing": edit.MaxAge, "accounts_password_set_min_life_existing": edit.MinAge,
		"accounts_set_post_pw_existing": edit.InactiveDays, "no_shelllogin_for_systemaccounts": edit.NoShell,
		"no_empty_passwords_etc_shadow": edit.LockEmpty, "ensure_pam_wheel_group_empty": edit.EmptyGroup,
	}[rule.ID]}
	switch a.Change {
	case "":
		return nil
	case edit.EmptyGroup:
		a.Group = c.chosen()
		if !packageName.MatchString(a.Group) {
			return nil
		}
	case edit.MaxAge, edit.MinAge, edit.InactiveDays:
		a.Days = c.days(a.Change)
		if a.Days.Value == "" {
			return nil
		}
	default:
	}
	return []edit.Edit{{Accounts: &a}}
}

// days joins the bounds that the tests put on one field of /etc/shadow.
func (c *Check) days(change edit.AccountChange) (days edit.Want) {
	for _, test := range c.tests() {
		if w, ok := c.want(test); ok && w.Min != nil {
			days.Min = w.Min
		} else if ok && w.Max != nil {
			days.Max = w.Max
		}
	}
	bound := days.Max
	if change == edit.MinAge {
		bound = days.Min
	}
	if bound != nil {
		days.Value = strconv.FormatInt(*bound, 10)
	}
	return days
}

// pamStack covers su, and the stacks that all services share.
func pamStack(rule Rule, c *Check) []edit.Edit {
	var p edit.PAM
	switch {
	case rule.ID == "use_pam_wheel_for_su":
		p = edit.PAM{Module: edit.Wheel, Enable: true, Set: []string{"use_uid"}}
	case rule.ID == "use_pam_wheel_group_for_su" && packageName.MatchString(c.chosen()):
		p = edit.PAM{Module: edit.Wheel, Enable: true, Set: []string{"group=" + c.chosen(), "use_uid"}}
	case rule.is("accounts_passwords_pam_faillock_enabled", "account_password_pam_faillock_*_auth"):
		p = edit.PAM{Module: edit.Faillock, Enable: true}
	case rule.is("no_empty_passwords_unix", "no_empty_passwords"):
		p = edit.PAM{Module: edit.Unix, Drop: []string{"nullok", "nullok_secure"}}
	case rule.is("set_password_hashing_algorithm_*auth") && packageName.MatchString(c.chosen()):
		others := slices.DeleteFunc([]string{"sha512", "yescrypt", "gost_yescrypt", "blowfish", "sha256", "md5", "bigcrypt"},
			func(hash string) bool { return hash == c.chosen() })
		p = edit.PAM{Module: edit.Unix, Type: "password", Set: []string{c.chosen()}, Drop: others}
	case rule.is("accounts_password_pam_unix_rounds_*_auth") && !rule.debian() && packageName.MatchString(c.chosen()):
		p = edit.PAM{Module: edit.Unix, Type: "password", Set: []string{"rounds=" + c.chosen()}}
	case !rule.debian():
		return nil
	case rule.is("accounts_password_pam_pwhistory_enabled", "accounts_password_pam_pwhistory_use_authtok"):
		p = edit.PAM{Module: edit.Pwhistory, Enable: true, Set: []string{"use_authtok"}}
	case rule.ID == "accounts_password_pam_pwhistory_enforce_root":
		p = edit.PAM{Module: edit.Pwhistory, Enable: true, Set: []string{"enforce_for_root"}}
	case rule.ID == "accounts_password_pam_pwhistory_remember" && packageName.MatchString(c.chosen()):
		p = edit.PAM{Module: edit.Pwhistory, Enable: true, Set: []string{"remember=" + c.chosen(), "use_authtok"}}
	default:
		return nil
	}
	return []edit.Edit{{PAM: &p}}
}

var defaultsExample = regexp.MustCompile(`^Defaults ?(!?\w+)( ?=.*)?$`)

func sudoers(rule Rule, c *Check) (edits []edit.Edit) {
	if !rule.is("sudo_*", "sudoers_validate_passwd") {
		return nil
	}
	for _, test := range c.tests() {
		object := c.Objects[test.Object]
		text := squeeze(example(c.field(object, "pattern"), false))
		m := defaultsExample.FindStringSubmatch(text)
		var s edit.Sudoers
		switch absent := test.Existence == oval.NoneExist; {
		case !c.reads(object, "/etc/sudoers") && c.reads(object, "/etc/sudoers.d/a"), absent && m != nil:
			continue // the same again, or the opposite of what another test wants
		case !c.reads(object, "/etc/sudoers"):
			return nil
		case absent && strings.HasPrefix(text, string(edit.NoPassword)):
			s.Drop = edit.NoPassword
		case absent && text == string(edit.NoAuthenticate):
			s.Drop = edit.NoAuthenticate
		case m != nil && m[2] == "":
			s.Default = m[1]
		case m != nil && plainSetting.MatchString(c.chosen()):
			s.Default = m[1] + "=" + c.chosen()
		default:
			return nil
		}
		edits = append(edits, edit.Edit{Sudoers: &s})
	}
	return edits
}

// plainSetting needs no quotes in sudoers.
var plainSetting = regexp.MustCompile(`^[\w./-]+$`)

func loginShells(rule Rule, c *Check) []edit.Edit {
	if seconds, err := strconv.ParseInt(c.chosen(), 10, 64); rule.ID == "accounts_tmout" && err == nil && c.wantsLine("typeset -xr TMOUT=1") {
		return []edit.Edit{{Timeout: &edit.Timeout{Seconds: seconds}}}
	}
	mask, err := strconv.ParseUint(c.chosen(), 8, 9)
	if err != nil || !rule.is("accounts_umask_etc_*") {
		return nil
	}
	for _, paths := range [][]string{{"/etc/profile", "/etc/profile.d/*.sh", "/etc/profile.d/sh.local"}, {"/etc/bashrc"}, {"/etc/bash.bashrc"}, {"/etc/csh.cshrc"}} {
		for _, test := range c.tests() {
			if sources := c.sources(test.Object); len(sources) > 0 && c.reads(sources[0], paths[0]) {
				return []edit.Edit{{Umask: &edit.Umask{Paths: paths, Mask: edit.Mode(mask)}}}
			}
		}
	}
	return nil
}

// wantsLine reports whether any of the check's patterns matches the line.
func (c *Check) wantsLine(line string) bool {
	for _, test := range c.testsOf("textfilecontent54") {
		pattern := c.field(c.Objects[test.Object], "pattern")
		if matches, _ := regexp.MatchString(forGo(pattern), line); matches && pattern != "" {
			return true
		}
	}
	return false
}
