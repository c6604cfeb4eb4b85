package view

import (
	"fmt"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
)

// Event renders an event on one line, with any further detail and the fix's output indented below.
func Event(style Style, e state.Event) []string {
	kind, detail := outcomeWords(Line(string(e.Kind))), splitSafe(e.Detail)
	subject := Line(string(e.Rule))
	if e.Rule == "" && e.Family != "" {
		subject, kind = `family "`+Line(e.Family)+`"`, strings.TrimPrefix(kind, "family ")
	}
	var summary string
	if len(detail) > 0 {
		summary, detail = strings.TrimPrefix(detail[0], kind+": "), detail[1:]
	}
	line := joinPresent(": ", style.Bold(Line(e.Host)), subject, paintOutcome(style, e.SID, kind), summary)
	if e.SID != 0 {
		line += fmt.Sprintf("  [SID %d]", e.SID)
	}
	if e.Output != "" {
		detail = append(detail, scriptLines(style, "the fix printed:", e.Output)...)
	}
	return append([]string{line}, indent(4, detail)...)
}

// outcomeWords makes "still failing" of "rule_still_failing".
func outcomeWords(name string) string {
	return words(strings.TrimPrefix(name, "rule_"))
}

func paintOutcome(style Style, outcome sid.SID, text string) string {
	switch {
	case outcome == 0:
		return text
	case outcome.Class() == sid.Success:
		return style.Green(text)
	case outcome.Class() == sid.Note:
		return style.Yellow(text)
	default:
		return style.Red(text)
	}
}
