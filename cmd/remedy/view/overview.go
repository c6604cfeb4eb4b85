package view

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/hazard"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

// overview reports whether the host's plan is shown by area, in place of rule by rule.
func (o PlanOptions) overview(h *plan.Host) bool {
	return !o.ByRule && !o.ByFile && !o.Brief && !o.Scripts && isLong(h)
}

// overviewBlocks follow the opening of a long plan. They leave out the rules in shown.
func overviewBlocks(o PlanOptions, h *plan.Host, shown map[scap.RuleID]bool) [][]string {
	s := surveyOf(impactOf(h, shown), netOf)
	blocks := [][]string{slices.Concat(s.vitalBlocks(o.Style)...), slices.Concat(s.otherBlocks(o.Style)...)}
	var unseen []string
	for i := range h.Changes {
		// Nobody but the site has read its own scripts.
		if c := h.Changes[i]; slices.Contains(s.unseen, c.Rule) && c.Step != nil && c.Step.Source == plan.FromSite {
			blocks = append(blocks, ChangeLines(o, c, h.Rehearsed))
		} else if slices.Contains(s.unseen, c.Rule) {
			unseen = append(unseen, Line(string(c.Rule)))
		}
	}
	left := captioned("? Only their scripts tell what they do:", ", ", unseen)
	if s.folded > 0 {
		left = append(left, o.Style.Faint(fmt.Sprintf("= %s not listed: backup copies, files made from others, and changes that come to nothing",
			Plural(s.folded, "path"))))
	}
	blocks = append(blocks, append(left, foldedLines(o, h)...))
	for _, family := range h.Families {
		var rules []string
		for i := range h.Changes {
			if c := h.Changes[i]; c.Family == family.Name && c.Action != plan.Hold && !Folded(c) && c.Updates == nil {
				rules = append(rules, Line(string(c.Rule)))
			}
		}
		if len(rules) > 0 {
			blocks = append(blocks, append(FamilyLines(o.Style, h, family), indent(4, wrap(", ", rules...))...))
		}
	}
	return append(blocks, noRebootLines(o.Style, h),
		titled(o.Style.Bold("Left to a person"), leftLines(h, shown)), titled(o.Style.Bold("To settle what is held"), wayOutLines(h)))
}

// leftLines names the rules that are waived, and those with findings that the opening does not have, by their SID.
func leftLines(h *plan.Host, shown map[scap.RuleID]bool) (lines []string) {
	const mostRules = 4
	var groups grouping[string]
	for i := range h.Changes {
		c := h.Changes[i]
		if c.Action == plan.Hold || shown[c.Rule] {
			continue
		}
		if c.Action == plan.Waive {
			groups.add("waived:", Line(string(c.Rule)))
		}
		for _, f := range c.Findings {
			if entry, _ := sid.Lookup(f.SID); entry.Engine != sid.Hazard {
				groups.add(fmt.Sprintf("%s [SID %d]:", outcomeWords(entry.Name), f.SID), Line(string(c.Rule)))
			}
		}
	}
	for _, caption := range groups.keys {
		lines = append(lines, wrap(" ", caption+" "+phrase.Some(groups.values[caption], mostRules))...)
	}
	return lines
}

// wayOutLines has each way out once. One waiver, there to be copied, covers all items. A family's block is left to --rule, since rules
// that share a family would each bring their own.
func wayOutLines(h *plan.Host) (lines []string) {
	var ways grouping[string]
	items := map[scap.RuleID][]edit.Item{}
	for i := range h.Changes {
		c := h.Changes[i]
		for _, f := range c.Findings {
			sentence, block, _ := strings.Cut(f.WayOut, "\n")
			if strings.HasPrefix(block, "waiver ") {
				items[c.Rule] = c.ItemsLeft()
				break
			}
			if block != "" {
				sentence = strings.TrimSuffix(sentence, ":") + ", as --rule shows."
			}
			if sentence != "" && c.Action == plan.Hold {
				ways.add(sentence, Line(string(c.Rule)))
				break
			}
		}
	}
	for _, way := range ways.keys {
		lines = append(lines, wrap(" ", strings.Join(ways.values[way], ", ")+":", Line(way))...)
	}
	if len(items) > 0 {
		lines = append(lines, "Waive the items that are left alone, or see --rule for the SIDs to accept:")
		lines = append(lines, indent(2, splitSafe(hazard.Waivers(items)))...)
	}
	return lines
}
