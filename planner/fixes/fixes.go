// Package fixes is remedy's own library of fixes for ComplianceAsCode content. It also knows which rules no fix can
// meet. Start at For.
//
// Most fixes are edits, made by one function for each kind of rule from what the rule's OVAL asks for. Each gives up
// on a check that it does not wholly understand, and the content's script then stays. A few rules have a script of ours.
package fixes

import (
	"embed"
	"path"
	"slices"
	"strings"

	"remedy/config/base/shell"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/platform"
	"remedy/planner/sid"
)

//go:embed scripts/*.sh
var scripts embed.FS

// Rule is what the library needs to know of a rule.
type Rule struct {
	ID scap.RuleID
	// Script is the content's own fix, or empty.
	Script string
	// Uses lists the values that the rule's check or fix uses.
	Uses []scap.ValueID
	// Family is that of the system which the content is for.
	Family platform.Family
	// Value gives one of the profile's values, or one of remedy's own inputs. It is empty if not set.
	Value func(scap.ValueID) string
	// Other gives the content's fix of another rule, and whether the profile selects that rule.
	Other func(scap.RuleID) (script string, wanted bool)
	// Check is nil unless the rule is judged by ComplianceAsCode's OVAL for it, with no sensitive value.
	Check *Check
}

func (r Rule) debian() bool { return r.Family == platform.Debian }

// editsPackages is false for a system on which the content's scripts install and remove packages.
func (r Rule) editsPackages() bool { return r.debian() || r.Family == platform.RedHat }

// is reports whether the rule's id matches any of the patterns.
func (r Rule) is(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, string(r.ID)) // the patterns are constants
		return matches
	})
}

// Fix is the library's answer. Either Manual is set, or the rest.
type Fix struct {
	// Manual says why a person must act first.
	Manual *sid.Finding
	// A fix has a script or edits. With neither, the rule has no fix.
	Script string
	Edits  []edit.Edit
	Source plan.Source
	plan.Schedule
}

// For chooses the fix for a rule: the library's, else the content's, with the costly parts marked for scheduling.
func For(rule Rule) Fix {
	for _, reason := range []func(Rule) *sid.Finding{needsReinstall, needsPerson, needsValue, losesToRival} {
		if manual := reason(rule); manual != nil {
			return Fix{Manual: manual}
		}
	}
	fix := Fix{Script: rule.Script, Source: plan.FromDatastream}
	for _, kind := range []func(Rule) *Fix{byName, aide, cryptoPolicy, packageInstall, edits} {
		if own := kind(rule); own != nil {
			fix = *own
			break
		}
	}
	return withFollowUps(rule, fix)
}

// edits makes a fix from the rule's check. Where the content has no fix, its authors may have had a reason, so only
// those that have been looked into get one.
func edits(rule Rule) *Fix {
	lookedInto := rule.is("file_ownerships_var_log", "file_groupownerships_var_log", "accounts_passwords_pam_faillock_enabled",
		"accounts_password_pam_pwhistory_enabled", "accounts_password_pam_pwhistory_use_authtok", "audit_rules_time_settimeofday")
	if rule.Check == nil || rule.Script == "" && !lookedInto {
		return nil
	}
	for _, kind := range []func(Rule, *Check) []edit.Edit{
		accounts, pamStack, sudoers, loginShells, wholeFile, kernelSetting, kernelArgument, kernelModule,
		mountOption, unit, packageRemoval, auditRules, fileAccess, settings,
	} {
		if made := kind(rule, rule.Check); len(made) > 0 {
			return edited(made)
		}
	}
	return nil
}

func edited(edits []edit.Edit) *Fix { return &Fix{Edits: edits, Source: plan.FromBuiltin} }

// arg is a shell variable that a script is given.
type arg struct{ name, value string }

// builtin assembles a script of the library: its arguments, put_file if it calls that, and its body.
func builtin(name string, args ...arg) *Fix {
	var script strings.Builder
	for _, a := range args {
		script.WriteString(a.name + "=" + shell.Quote(a.value) + "\n")
	}
	body := source(name)
	if strings.Contains(body, "put_file ") {
		script.WriteString(source("put_file"))
	}
	return &Fix{Script: script.String() + body, Source: plan.FromBuiltin}
}

// source is a script without the lines that are there for shellcheck.
func source(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // the names are constants, and a test asks for each
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool {
		return strings.HasPrefix(line, "# shellcheck ")
	})
	return strings.Join(lines, "")
}
