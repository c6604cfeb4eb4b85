package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
)

// manyFixes is the size past which a plan is easier to read by file than rule by rule.
const manyFixes = 20

func isLong(h *plan.Host) bool {
	rehearsed := 0
	for i := range h.Changes {
		if c := h.Changes[i]; c.Rehearsal != nil && c.Runs() {
			rehearsed++
		}
	}
	return rehearsed > manyFixes
}

// impact is what the rehearsed fixes of a host do together.
type impact struct {
	// rest has the packages, accounts, ports and effects.
	rest  state.RehearsedFix
	files map[string][]fileEdit
	// unlisted counts the paths past what a rehearsal lists, of fixes that are not about packages.
	unlisted []string
	// unseen are the fixes that are due, of which no rehearsal shows anything.
	unseen []scap.RuleID
}

// fileEdit is what one fix does to a file.
type fileEdit struct {
	rule scap.RuleID
	*state.FileChange
}

// inOrderOfRunning lists the fixes that are expected to run. Those that install packages go first.
func inOrderOfRunning(h *plan.Host) []*plan.Change {
	var installs, others []*plan.Change
	for i := range h.Changes {
		switch c := h.Changes[i]; {
		case !c.Runs() || Folded(c):
		case c.Rehearsal != nil && len(c.Rehearsal.Installed) > 0:
			installs = append(installs, c)
		default:
			others = append(others, c)
		}
	}
	return append(installs, others...)
}

// impactOf leaves out the rules in shown.
func impactOf(h *plan.Host, shown map[scap.RuleID]bool) impact {
	all := impact{files: map[string][]fileEdit{}}
	for _, c := range inOrderOfRunning(h) {
		if shown[c.Rule] {
			continue
		}
		if onlyScriptTells(c, h.Rehearsed) {
			all.unseen = append(all.unseen, c.Rule)
		}
		if fix := c.Rehearsal; fix != nil {
			all.rest.Installed, all.rest.Removed = append(all.rest.Installed, fix.Installed...), append(all.rest.Removed, fix.Removed...)
			all.rest.Effects, all.rest.Accounts = append(all.rest.Effects, fix.Effects...), append(all.rest.Accounts, fix.Accounts...)
			all.rest.Ports = cmp.Or(fix.Ports, all.rest.Ports)
			for _, summary := range fix.Bulk {
				all.rest.Bulk = append(all.rest.Bulk, fmt.Sprintf("%s, by %s", summary, c.Rule))
				if len(fix.Installed)+len(fix.Removed) == 0 {
					all.unlisted = append(all.unlisted, Line(all.rest.Bulk[len(all.rest.Bulk)-1]))
				}
			}
			for i := range fix.Files {
				all.files[fix.Files[i].Path] = append(all.files[fix.Files[i].Path], fileEdit{c.Rule, &fix.Files[i]})
			}
		}
	}
	return all
}

// blocks has a block of lines for the packages, for each file, and for the running system. file renders a file.
func (all impact) blocks(style Style, file func([]fileEdit) []string) [][]string {
	slices.Sort(all.rest.Installed)
	slices.Sort(all.rest.Removed)
	slices.SortStableFunc(all.rest.Effects, func(a, b state.Effect) int { return cmp.Compare(a.Kind, b.Kind) })
	blocks := [][]string{effectLines(style, &state.RehearsedFix{Installed: all.rest.Installed, Removed: all.rest.Removed}),
		effectLines(style, &state.RehearsedFix{Accounts: all.rest.Accounts, Ports: all.rest.Ports})}
	for _, path := range slices.Sorted(maps.Keys(all.files)) {
		blocks = append(blocks, file(all.files[path]))
	}
	blocks = append(blocks,
		effectLines(style, &state.RehearsedFix{Bulk: all.rest.Bulk}), effectLines(style, &state.RehearsedFix{Effects: slices.Compact(all.rest.Effects)}))
	if len(all.unseen) > 0 {
		blocks = append(blocks, []string{style.Yellow("Not shown here, since only their scripts tell what they do: ") + ruleList(all.unseen)})
	}
	return blocks
}

// netFileLines renders the edits of one file as one, with the rules that make them.
func netFileLines(style Style, edits []fileEdit) []string {
	const mostRules = 2
	var rules []scap.RuleID
	for _, e := range edits {
		rules = append(rules, e.rule)
	}
	rendered := fileLines(style, netOf(edits).FileChange)
	rendered[0] += "  " + style.Faint(Line(phrase.Some(slices.Compact(rules), mostRules)))
	return rendered
}

// afterEdit adds a diff's changed lines to those of earlier fixes. A line that one of those added and this one
// removes never reaches the host's file, so it is left out. Two elided lines may differ, and both stay.
func afterEdit(earlier []string, diff string) []string {
	var own []string
	for line := range strings.SplitSeq(diff, "\n") {
		if text, removed := strings.CutPrefix(line, "-"); removed {
			if i := slices.Index(earlier, "+"+text); i >= 0 && !strings.Contains(text, redact.Elided) {
				earlier = slices.Delete(earlier, i, i+1)
				continue
			}
		} else if !strings.HasPrefix(line, "+") {
			continue
		}
		own = append(own, line)
	}
	return append(earlier, own...)
}
