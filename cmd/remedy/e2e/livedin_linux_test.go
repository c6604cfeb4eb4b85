//go:build long || vm

package e2e

import (
	"strings"
	"testing"

	"remedy/planner/plan"
	"remedy/planner/sid"
)

// hardenLivedIn applies the whole profile, and requires that all which broken tries still works after a reboot.
func hardenLivedIn(t *testing.T, c *controller, broken func() []string, reboot func()) {
	if failing := broken(); len(failing) > 0 {
		t.Fatalf("before any fix:\n%s", strings.Join(failing, "\n"))
	}
	planned, text := planOf(t, c)
	wantShortPlan(t, planned, text)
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
	// Some rules cannot be met in a container, or without a value.
	applied := c.start(t, "apply", "plan.json", "--format", "json")
	if status := applied.status(); status != 0 && status != 3 {
		t.Fatalf("apply: exit status %d\n%s", status, applied.stderr())
	}
	if undone := applied.events(t).withSID(sid.RuleUndone); len(undone) > 0 {
		t.Errorf("the guard met harm that the rehearsal missed: %+v", undone)
	}
	reboot()
	if failing := broken(); len(failing) > 0 {
		t.Errorf("after the profile and a reboot:\n%s", strings.Join(failing, "\n"))
	}
}

func wantShortPlan(t *testing.T, planned *plan.Host, text string) {
	t.Helper()
	opening, _, found := strings.Cut(text, "\n  Accounts\n")
	all, first := strings.Count(text, "\n"), strings.Count(opening, "\n")
	t.Logf("the plan has %d lines, of which %d are the opening", all, first)
	if !found || all > 150 || first > 40 {
		t.Errorf("the plan is too long:\n%s", text)
	}
	for _, a := range planned.Affected {
		if !strings.Contains(strings.Join(strings.Fields(opening), " "), a.Loses) && !strings.Contains(opening, a.Name) {
			t.Errorf("the opening lacks %+v", a)
		}
	}
}
