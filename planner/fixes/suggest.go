package fixes

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Suggest puts, in place of the example in a finding that asks for a value, the value that keeps a host's uses.
func Suggest(rule scap.RuleID, needed sid.Finding, seen *state.Rehearsal) sid.Finding {
	d := decisionFor(Rule{ID: rule})
	if d == nil || seen == nil || needed.SID != sid.ValueNeeded || needed.WayOut == "" {
		return needed
	}
	for _, known := range []struct {
		id     scap.ValueID
		values []string
		what   string
	}{
		{config.FirewallAllowIn, seen.OpenPorts, "the ports that this host serves"},
		{config.SSHAllowUsers, seen.LogIn, "the accounts that log in here"},
	} {
		value := strings.Join(known.values, " ")
		if slices.Contains(d.anyOf, known.id) && value != "" && plainValue.MatchString(value) && !strings.Contains(value, "$") {
			return needed.WithWayOut(fmt.Sprintf("To keep %s, set it in the profile: values = { %s = %q }", known.what, known.id, value))
		}
	}
	return needed
}
