//go:build long

package e2e

import (
	"strings"
	"testing"

	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

func TestAllThatWorkedOnALivedInHostStillWorks(t *testing.T) {
	for _, life := range []lab.Life{lab.Web(), lab.Database()} {
		t.Run(life.Name, func(t *testing.T) {
			h := lab.Container(t, lab.Options{})
			h.Settle(t, life)
			if broken := h.Broken(t, life); len(broken) > 0 {
				t.Fatalf("before any fix:\n%s", strings.Join(broken, "\n"))
			}
			c := referenceController(t, h, lab.Deploy)
			planned, _ := planOf(t, c)
			rules := map[string]bool{}
			for _, a := range planned.Affected {
				t.Logf("%s: %s %s: %s %v", a.Action, a.Kind, a.Name, a.Loses, a.Rules)
				for _, rule := range a.Rules {
					if a.Action == plan.RuleHeld || a.Action == plan.ItemHeld {
						rules[string(rule)] = true
					}
				}
			}
			const onReferenceHost = 3
			if len(rules) > onReferenceHost+12 {
				t.Errorf("%d rules are held, in whole or in part", len(rules))
			}
			// Some rules cannot be met in a container.
			applied := c.run(t, 3, "apply", "plan.json", "--format", "json")
			if undone := applied.events(t).withSID(sid.RuleUndone); len(undone) > 0 {
				t.Errorf("the guard met harm that the rehearsal missed: %+v", undone)
			}
			h.Reboot(t)
			if broken := h.Broken(t, life); len(broken) > 0 {
				t.Errorf("after the profile and a reboot:\n%s", strings.Join(broken, "\n"))
			}
		})
	}
}
