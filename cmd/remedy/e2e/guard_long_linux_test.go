//go:build long

package e2e

import (
	"fmt"
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// Each halving costs a refused login, and sshd bars an address that is refused several times in a row.
func TestGuardFindsOneBadRuleAmongMany(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	rules := []trialRule{{id: "pam_line", fix: "sed -i '1i account requisite pam_deny.so' /etc/pam.d/sshd"}}
	want := map[scap.RuleID]sid.SID{"pam_line": sid.RuleUndone}
	for i := range 31 {
		id := scap.RuleID(fmt.Sprint("r", i))
		rules, want[id] = append(rules, trialRule{id: id}), sid.RuleFixed
	}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(rules...))
	wantRuleOutcomes(t, c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json"), want)
}

// The second rule also cuts the connection that is open, so that only the host's watchdog can undo it.
func TestGuardUndoesAFirewall(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "deny_new", fix: denyNewConnections}))
	wantRuleOutcomes(t, c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json"), map[scap.RuleID]sid.SID{"deny_new": sid.RuleUndone})
	wantAccess(t, h.Endpoint, lab.Deploy)

	c.write(t, "main.hcl", siteRulesOnly+h.HCL(lab.Deploy)+trialRulesHCL(trialRule{id: "deny_all", fix: denyAllPackets}))
	run := c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"deny_all": sid.RuleUndone})
	if len(run.events(t).withSID(sid.WatchdogFired)) != 1 {
		t.Error("the watchdog did not fire")
	}
	wantAccess(t, h.Endpoint, lab.Deploy)
}

func TestReferenceHostAsRootWithoutOverlay(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: hideOverlay})
	hardenReferenceHost(t, h, referenceController(t, h, lab.Root), lab.Root, "sshd_disable_root_login", "sudo_require_authentication")
}
