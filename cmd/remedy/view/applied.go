package view

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Applied writes how an apply ended: the rules that need a look, which hundreds of good outcomes have scrolled out
// of sight, each host's counts, and the way back.
func Applied(w io.Writer, hosts []executor.Applied, style Style) error {
	lines := append([]string{""}, openOutcomeLines(style, hosts)...)
	undo := ""
	for _, h := range hosts {
		lines = append(lines, appliedLine(style, h))
		if h.Changed && !h.Image {
			undo = h.State.LastRun.ID
		}
	}
	if undo != "" {
		lines = append(lines, style.Faint("To take this run back: remedy rollback "+Line(undo)))
	}
	return writeLines(w, lines...)
}

func appliedLine(style Style, applied executor.Applied) string {
	h, line := applied.State, style.Bold(Line(applied.State.Name))+": "
	switch {
	case h.Status == state.OK:
		fixed := slices.DeleteFunc(slices.Clone(h.LastRun.Events), func(e state.Event) bool { return !isFixed(e) })
		line += fmt.Sprintf("%s fixed, %d failing", Plural(len(fixed), "rule"), state.VerdictsOf(h.Results).Count(scap.Fail))
	case h.LastRun.Before == nil && !applied.Changed:
		line += "nothing applied"
	default:
		line += "no final scan"
	}
	if outcomes := outcomeCounts(h.LastRun.Events, h.Status == state.OK); outcomes != "" {
		line += " (" + outcomes + ")"
	}
	return line
}

// openOutcomeLines lists, for each outcome that asks something of a person, its rules on any host and what to do.
func openOutcomeLines(style Style, hosts []executor.Applied) (lines []string) {
	const mostRules = 20
	rules := map[sid.SID][]scap.RuleID{}
	for _, h := range hosts {
		for _, e := range h.State.LastRun.Events {
			if e.Rule != "" && e.SID != 0 && e.SID.Class() != sid.Success && !slices.Contains(rules[e.SID], e.Rule) {
				rules[e.SID] = append(rules[e.SID], e.Rule)
			}
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(rules)) {
		entry, _ := sid.Lookup(outcome) // the executor raises no other
		lines = append(lines,
			fmt.Sprintf("%s: %s  [SID %d]", paintOutcome(style, outcome, outcomeWords(entry.Name)), Line(phrase.Some(rules[outcome], mostRules)), outcome),
			"    "+entry.Advice)
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	return lines
}

func isFixed(e state.Event) bool {
	return e.Rule != "" && (e.SID == sid.RuleFixed || e.SID == sid.FamilyVerified)
}

// outcomeCounts counts the rules with each outcome, and names the outcomes of the host itself. Where the rules that
// are fixed have been counted, it leaves those out.
func outcomeCounts(events []state.Event, fixedCounted bool) string {
	rules := map[sid.SID]int{}
	for _, e := range events {
		if e.SID == 0 || e.SID == sid.RehearsalDiffers || fixedCounted && (e.SID == sid.RuleFixed || e.SID == sid.FamilyVerified) {
			continue
		}
		count := rules[e.SID]
		if e.Rule != "" {
			count++
		}
		rules[e.SID] = count
	}
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(rules)) {
		part := outcomeWords(outcome.Name())
		if rules[outcome] > 0 {
			part = fmt.Sprintf("%d %s", rules[outcome], part)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
