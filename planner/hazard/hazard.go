// Package hazard says what the harm that a rehearsal saw means for a plan. Start at Judge.
package hazard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Judge words one of a fix's harms for the reviewer. hold is set if the fix must not run: the harm would cost
// the host a use, and accept does not list it.
func Judge(harm state.Harm, all []state.Harm, accept []sid.SID) (finding sid.Finding, hold bool) {
	finding = harm.SID.Findingf("%s", harm.Detail)
	switch {
	case harm.Holds(accept):
		return finding.WithWayOut(fmt.Sprintf("%s, waive the rule, or add accept = [%s].", wayToKeep(harm), acceptAll(all, accept))), true
	case harm.Holds(nil) || slices.Contains(accept, harm.SID):
		return finding.WithWayOut("The rule accepts this."), false
	}
	return finding.WithWayOut(precautionFor(harm.SID)), false
}

// acceptAll gives the whole list that frees the fix, since accepting one of several harms would not.
func acceptAll(harms []state.Harm, accepted []sid.SID) string {
	list := slices.Clone(accepted)
	for _, harm := range harms {
		if harm.Holds(list) {
			list = append(list, harm.SID)
		}
	}
	slices.Sort(list)
	var numbers []string
	for _, s := range slices.Compact(list) {
		numbers = append(numbers, strconv.Itoa(int(s)))
	}
	return strings.Join(numbers, ", ")
}

// wayToKeep says how the rule can be met at no loss.
func wayToKeep(harm state.Harm) string {
	switch {
	case harm.Use.Loses == state.LosesSudoWithoutPassword && harm.SID == sid.SudoLost:
		return "Give the user a password and set sudo_password"
	case harm.SID == sid.SudoLost:
		return "Override the fix so that it spares this user"
	case harm.SID == sid.LoginLost && harm.Use.Kind == state.AccountUse && harm.Use.Name == "root":
		// Root's own logins, this one among them, then count as a use.
		return fmt.Sprintf("Log in as another user and add accept = [%d]", sid.AccountLost)
	case harm.SID == sid.LoginLost && harm.Use.Kind == state.AccountUse:
		return "Log in with a user and key that the fix allows"
	case harm.SID == sid.FirewallShutsOut, harm.SID == sid.PortClosed && harm.Use.Kind == state.PortUse:
		return "Allow the port in the fix or its value"
	case harm.SID == sid.ServiceLost && harm.Use.Kind == state.ServiceUse && path.Ext(harm.Use.Name) != "":
		return "Stop and disable " + harm.Use.Name + " first if it is not needed"
	case harm.SID == sid.PackageLost:
		return "Remove " + harm.Use.Name + " first if it is not needed"
	case harm.SID == sid.PackageManagerBroken:
		return "Have apt remount it with exec in DPkg::Pre-Invoke, and with noexec in DPkg::Post-Invoke"
	}
	return "Override the fix"
}

func precautionFor(s sid.SID) string {
	switch s {
	case sid.LoginExpires, sid.AccountExpires:
		return "Change the password before then."
	case sid.HaltOnFullDisk:
		return "Watch that disk, or choose another action in the profile's values."
	default:
		return ""
	}
}

// HeldItems words, for each kind of harm, what a rule's fix leaves alone in order to avoid it.
func HeldItems(rule scap.RuleID, fix *state.RehearsedFix, accept []sid.SID) (findings []sid.Finding) {
	const mostSaid = 5
	var order []sid.SID
	said := map[sid.SID][]string{}
	for _, harm := range fix.Avoided {
		if said[harm.SID] == nil {
			order = append(order, harm.SID)
		}
		said[harm.SID] = append(said[harm.SID], harm.Detail)
	}
	for _, s := range order {
		findings = append(findings, s.Findingf("The fix leaves %s alone, so the rule goes on failing. Otherwise: %s",
			phrase.Some(fix.HeldItems, 10), strings.Join(said[s][:min(len(said[s]), mostSaid)], " ")))
	}
	if len(findings) > 0 {
		findings[len(findings)-1].WayOut = WayOutOfItems(rule, fix, accept)
	}
	return findings
}

// WayOutOfItems prints the waiver that would settle a fix's held items.
func WayOutOfItems(rule scap.RuleID, fix *state.RehearsedFix, accept []sid.SID) string {
	return fmt.Sprintf("Add accept = [%s] to fix these too, or waive them:\n%s",
		acceptAll(slices.Concat(fix.Avoided, fix.Harms), accept), Waiver(rule, fix.HeldItems))
}

// WayOutOfScript is for a script that changes files to no avail.
func WayOutOfScript(accept []sid.SID) string {
	return fmt.Sprintf("Override the fix, waive the rule, or add accept = [%s].", acceptAll([]state.Harm{{SID: sid.ScriptDamages}}, accept))
}

// Waiver prints the block that leaves items out of a rule.
func Waiver(rule scap.RuleID, items []edit.Item) string {
	return fmt.Sprintf("waiver %q {\n  items   = %s\n  reason  = \"In use.\"\n  expires = \"never\"\n}", rule, listOf(items))
}

// Waivers prints one block that leaves items out of several rules.
func Waivers(items map[scap.RuleID][]edit.Item) string {
	text := "waiver \"in_use\" {\n  for_each = {\n"
	for _, rule := range slices.Sorted(maps.Keys(items)) {
		text += fmt.Sprintf("    %q = %s\n", rule, listOf(items[rule]))
	}
	return text + "  }\n  items   = each.value\n  reason  = \"In use.\"\n  expires = \"never\"\n}"
}

func listOf(items []edit.Item) string {
	var quoted []string
	for _, item := range items {
		// In HCL, these two would start a template.
		quoted = append(quoted, strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(string(item))))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
