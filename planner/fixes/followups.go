package fixes

import (
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/planner/plan"
)

var updateGrub = regexp.MustCompile(`(?m)^[ \t]*update-grub[ \t]*$`)

// withFollowUps takes out of a fix what needs doing only once for all fixes.
func withFollowUps(rule Rule, fix Fix) Fix {
	setsArgument := slices.ContainsFunc(fix.Edits, func(e edit.Edit) bool { return e.KernelArgument != nil })
	if rule.debian() && (setsArgument || updateGrub.MatchString(fix.Script)) {
		fix.Script = updateGrub.ReplaceAllString(fix.Script, ": # update-grub follows")
		fix.FollowUps = append(fix.FollowUps, plan.FollowUp{Script: "update-grub\n", Decides: true})
	}
	addsRules := strings.Contains(fix.Script, "/etc/audit/rules.d") || slices.ContainsFunc(fix.Edits, func(e edit.Edit) bool { return e.Audit != nil })
	if rule.is("audit_*") && rule.ID != "audit_rules_immutable" && addsRules {
		fix.FollowUps = append(fix.FollowUps, plan.FollowUp{Script: source("audit_load")})
	}
	return fix
}
