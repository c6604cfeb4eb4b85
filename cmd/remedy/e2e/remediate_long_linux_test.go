//go:build long

package e2e

import (
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

func TestOneApplyFixesAsMuchAsTwoRunsOfOscap(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	c := waivingController(t, h)
	applied := c.run(t, 3, "apply", "--auto-approve", "--no-reboot", "--format", "json") // some rules cannot be met in a container
	ours := requireParity(t, h, "debian13", scannedProfile).Count(scap.Fail)
	wantAccess(t, h.Endpoint, lab.Deploy)

	second, _ := planOf(t, c, "--no-rehearse")
	for _, fixed := range applied.events(t).withSID(sid.RuleFixed) {
		for _, change := range second.Changes {
			if change.Rule == fixed.Rule && change.Action != plan.Conditional {
				t.Errorf("%s was fixed, and the second plan has it as %s", change.Rule, change.Action)
			}
		}
	}

	theirHost, _ := remediateTwice(t)
	theirs := requireParity(t, theirHost, "debian13", scannedProfile).Count(scap.Fail)
	t.Logf("left failing: %d by remedy, %d by oscap", ours, theirs)
	if ours > theirs {
		t.Error("remedy leaves more")
	}
}
