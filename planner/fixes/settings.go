package fixes

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap/oval"
	"remedy/planner/edit"
)

const (
	sshdConfig    = "/etc/ssh/sshd_config"
	faillockConf  = "/etc/security/faillock.conf"
	pwqualityConf = "/etc/security/pwquality.conf"
)

// settingFiles are the files whose syntax is known. Each has the drop-in that remedy would use.
func settingFiles() []edit.Setting {
	systemd := func(name, section string) edit.Setting {
		path := "/etc/systemd/" + name + ".conf"
		return edit.Setting{Syntax: edit.Systemd, Path: path, DropIn: path + ".d/zz-remedy.conf", Section: section}
	}
	return []edit.Setting{
		{Syntax: edit.SSHD, Path: sshdConfig, DropIn: sshdConfig + ".d/00-remedy.conf"},
		{Syntax: edit.Words, Path: "/etc/login.defs"},
		{Syntax: edit.Words, Path: "/etc/chrony.conf"},
		{Syntax: edit.Spaced, Path: "/etc/audit/auditd.conf"},
		{Syntax: edit.Spaced, Path: faillockConf},
		{Syntax: edit.Spaced, Path: pwqualityConf, DropIn: pwqualityConf + ".d/zz-remedy.conf"},
		{Syntax: edit.Limits, Path: "/etc/security/limits.conf", DropIn: "/etc/security/limits.d/zz-remedy.conf"},
		{Syntax: edit.Tight, Path: "/etc/default/useradd"},
		{Syntax: edit.Tight, Path: "/etc/dnf/dnf.conf", Section: "main"},
		{Syntax: edit.Tight, Path: "/etc/firewalld/firewalld.conf"},
		{Syntax: edit.Tight, Path: "/etc/libuser.conf", Section: "defaults"},
		{Syntax: edit.Tight, Path: "/etc/usbguard/usbguard-daemon.conf"},
		systemd("coredump", "Coredump"), systemd("journald", "Journal"), systemd("logind", "Login"), systemd("system", "Manager"),
	}
}

// settings covers a rule whose check looks for settings in one file of known syntax, and for nothing else.
func settings(_ Rule, c *Check) []edit.Edit {
	// In a check that also judges files or other things, a setting may be just a condition for that.
	if slices.ContainsFunc(c.tests(), func(test *oval.Test) bool {
		exists := test.Kind == "file" && len(test.States)+len(c.Objects[test.Object].Filters) == 0
		return !exists && test.Kind != "textfilecontent54" && test.Kind != oval.KindVariable
	}) {
		return nil
	}
	for _, file := range settingFiles() {
		found := c.settingsIn(file)
		if len(found) == 0 {
			continue
		}
		// An argument of the module would override its file.
		module := map[string]edit.PAMModule{faillockConf: edit.Faillock, pwqualityConf: edit.Pwquality}[file.Path]
		var edits []edit.Edit
		for _, setting := range found {
			if module != "" {
				edits = append(edits, edit.Edit{PAM: &edit.PAM{Module: module, Enable: true, Drop: []string{setting.Key}}})
			}
			edits = append(edits, edit.Edit{Setting: &setting})
		}
		return edits
	}
	return nil
}

func (c *Check) settingsIn(file edit.Setting) (found []edit.Setting) {
	var readsMain, readsDropIn bool
	for _, test := range c.testsOf("textfilecontent54", oval.KindVariable) {
		for _, object := range c.sources(test.Object) {
			main, dropIn := c.reads(object, file.Path), file.DropIn != "" && c.reads(object, file.DropIn)
			readsMain, readsDropIn = readsMain || main, readsDropIn || dropIn
			// These are other ways to pass, which the edit does not take.
			inStack := file.Path == faillockConf && strings.Contains(c.field(object, "filepath"), "/etc/pam.d/")
			if test.Existence == oval.NoneExist || inStack || c.reads(object, "/etc/login.defs.d/a.defs") {
				continue
			}
			setting, says := c.setting(file, test, object)
			if !main && !dropIn || setting.Key == "" {
				return nil
			}
			if says {
				found = c.merge(found, setting)
			}
		}
	}
	for i := range found {
		found[i].OnlyDropIn = !readsMain
		if !readsDropIn {
			found[i].DropIn = ""
		}
		standsAlone := file.Path == faillockConf || file.Path == pwqualityConf
		if found[i].Want.Value == "" && (found[i].Want.Incomplete || !standsAlone) {
			return nil
		}
	}
	return found
}

var settingExample = regexp.MustCompile(`^(\* \w+ \w+|\w+) ?=? ?(.*)$`)

// setting reads a key and its allowed values from a test. says is false for a test that only wants the key to be there.
func (c *Check) setting(file edit.Setting, test *oval.Test, object *oval.Object) (s edit.Setting, says bool) {
	direct := test.Kind != oval.KindVariable && len(test.States) > 0
	text := example(c.field(object, "pattern"), direct)
	_, afterSection, inSection := strings.Cut(text, "]")
	if inSection {
		text = afterSection
	}
	m := settingExample.FindStringSubmatch(squeeze(text))
	if m == nil {
		return s, false
	}
	s, s.Key = file, m[1]
	value := m[2]
	if len(test.States) == 0 {
		s.Want.Value = value
		// Such a test in a set, or with any value, stands beside one that has states.
		return s, c.Objects[test.Object] == object && !strings.Contains(value, anything) && file.Syntax != edit.Limits
	}
	var ok bool
	s.Want, ok = c.want(test)
	if !ok || direct && strings.TrimSuffix(value, "%") != captured {
		s.Want, _ = c.justChosen()
	} else if strings.HasSuffix(value, "%") {
		s.Want = edit.Want{Value: s.Want.Value + "%", Incomplete: true}
	}
	return s, true
}

// merge adds a setting. Two tests that want different things of one key leave only the profile's value to go by.
func (c *Check) merge(found []edit.Setting, s edit.Setting) []edit.Setting {
	i := slices.IndexFunc(found, func(other edit.Setting) bool { return other.Key == s.Key })
	if i < 0 {
		return append(found, s)
	}
	if !reflect.DeepEqual(found[i].Want, s.Want) {
		found[i].Want, _ = c.justChosen()
	}
	return found
}
