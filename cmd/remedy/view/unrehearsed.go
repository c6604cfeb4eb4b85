package view

import (
	"remedy/planner/plan"
	"remedy/planner/sid"
)

// limitsRehearsal reports whether a finding about a host says that less was tried than usual.
func limitsRehearsal(f sid.Finding) bool {
	return f.SID == sid.RehearsalUnavailable || f.SID == sid.NotRehearsed
}

// unrehearsedLines open a host's plan, since the rest of it then promises less.
func unrehearsedLines(style Style, h *plan.Host) (lines []string) {
	for _, f := range h.Findings {
		if limitsRehearsal(f) {
			found := withSID(f)
			found[0] = style.Yellow("Warning:") + " " + found[0]
			lines = append(lines, found...)
		}
	}
	return lines
}
