package fixes

import (
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/edit"
)

func wholeFile(rule Rule, c *Check) []edit.Edit {
	for _, path := range []string{"/etc/cron.allow", "/etc/at.allow", "/etc/issue", "/etc/issue.net", "/etc/motd"} {
		if tests := c.tests(); len(tests) == 0 || !c.reads(c.Objects[tests[0].Object], path) {
			continue
		}
		if rule.is("file_*_allow_exists") {
			return []edit.Edit{{File: &edit.File{Path: path, Action: edit.AllowJobOwners}}}
		}
		if id := noticeOf(rule); id != "" {
			return []edit.Edit{{File: &edit.File{Path: path, Action: edit.Write, Content: strings.ReplaceAll(rule.Value(id), `\n`, "\n") + "\n"}}}
		}
	}
	return nil
}

// noticeOf names the value that a banner's fix writes, or is empty. The other values of such a rule are patterns.
func noticeOf(rule Rule) scap.ValueID {
	i := slices.IndexFunc(rule.Uses, func(id scap.ValueID) bool {
		return id == "cis_banner_text" || strings.HasSuffix(string(id), "_banner_contents")
	})
	if i < 0 || !rule.is("banner_etc_*") {
		return ""
	}
	return rule.Uses[i]
}

// isNotice reports whether a value is a sentence for people, and no selector's name or pattern.
func isNotice(text string) bool {
	return len(strings.Fields(text)) > 1 && !strings.HasPrefix(text, "^") && !strings.Contains(text, `[\s`)
}
