//go:build long

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
)

// aboutOneProgram reports whether both rules are named after a program that the plan installs.
func aboutOneProgram(planned *plan.Host, a, b scap.RuleID) bool {
	return slices.ContainsFunc(planned.Changes, func(c *plan.Change) bool {
		words := strings.Split(string(c.Rule), "_")
		names := func(rule scap.RuleID) bool { return slices.Contains(strings.Split(string(rule), "_"), words[1]) }
		return len(words) == 3 && words[0] == "package" && words[2] == "installed" && names(a) && names(b)
	})
}

// related reports whether a rule's verdict may follow another's fix: that fix made it apply or fail, it was met
// without a fix of its own, or the two fixes have a program, an edit or a PAM module in common.
func related(planned *plan.Host, fixed []scap.RuleID, undone, other scap.RuleID) bool {
	// The check of the time-out includes that of the keep-alive count.
	if undone == "sshd_set_keepalive" && other == "sshd_set_idle_timeout" || aboutOneProgram(planned, undone, other) {
		return true
	}
	first, second := planned.Change(undone), planned.Change(other)
	if r := first.Rehearsal; r != nil && slices.Contains(slices.Concat(r.Enables, r.Breaks), other) {
		return true
	}
	if second == nil || second.Step == nil {
		return second != nil && second.Action == plan.Fix
	}
	return second.Action == plan.Fix && !slices.Contains(fixed, other) || slices.ContainsFunc(first.Step.Edits, func(a edit.Edit) bool {
		return slices.ContainsFunc(second.Step.Edits, func(b edit.Edit) bool {
			return a.Change().String() == b.Change().String() || a.PAM != nil && b.PAM != nil && a.PAM.Module == b.PAM.Module
		})
	})
}

// Each undo is itself undone, so that every rule is taken back from the whole hardened host.
func TestEachRuleGoesBackAlone(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	c, planned, fixed := hardenedByRule(t, h)
	ctx, run, hardened := t.Context(), pastRuns(t, c)[0].ID, state.VerdictsOf(scanResults(t, c))
	host := connectAgent(t, h, lab.Deploy)
	_, err := host.Begin(ctx, wire.Start{Run: journal.NewRunID(time.Now()), Verb: journal.Rollback})
	must(t, err)
	must(t, host.Checkpoint(ctx, "whole", nil))
	back := 0
	for _, rule := range fixed {
		report, err := host.Undo(ctx, wire.Selection{Run: run, Rules: []scap.RuleID{rule}})
		must(t, err)
		if report.Back() {
			back++
		} else {
			t.Logf("%s stays: %+v", rule, report.Rules)
		}
		for other, verdict := range state.VerdictsOf(scanResults(t, c)) {
			switch {
			case other == rule && report.Back() && verdict == scap.Pass && report.Undone.Len() > 0:
				t.Logf("%s is undone, and still met by others", rule)
			case other != rule && verdict != hardened[other] && !related(planned, fixed, rule, other):
				t.Errorf("without %s, %s goes from %s to %s", rule, other, hardened[other], verdict)
			}
		}
		_, err = host.Restore(ctx, wire.Checkpoint{Name: "whole"})
		must(t, err)
	}
	t.Logf("%d of %d rules went back", back, len(fixed))
	if back*100 < len(fixed)*95 {
		t.Error("under 95%")
	}
}
