package effect

import (
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/editor"
)

// setting merges a file and its drop-ins as their reader does. The check has accepted some line, so only a different
// one that wins over it is a fault.
func (j *Judge) setting(s edit.Setting) Answer {
	lines, err := editor.Assignments(s)
	if err != nil || len(lines) == 0 {
		return unknown()
	}
	last := lines[len(lines)-1]
	switch {
	case allows(s.Want, last.Value):
		return holds()
	case s.Want.Incomplete || !slices.ContainsFunc(lines, func(a editor.Assignment) bool { return allows(s.Want, a.Value) }):
		return unknown()
	}
	return mendable("%s has the last word, with %s", last.Place, j.quote(s.Syntax.Line(s.Key, last.Value)))
}

// allows is Want.Allows for readers that take any case, quotes, and several words for yes and no.
func allows(want edit.Want, value string) bool {
	value = strings.Trim(value, `"`)
	spellings := []string{value, strings.ToLower(value), strings.ToUpper(value)}
	for _, same := range [][]string{{"yes", "true", "on"}, {"no", "false", "off"}} {
		if slices.Contains(same, strings.ToLower(value)) {
			spellings = same
		}
	}
	return strings.EqualFold(value, want.Value) || slices.ContainsFunc(spellings, want.Allows)
}
