package view

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// PlanOptions say how a plan is rendered.
type PlanOptions struct {
	Style Style
	// Scripts shows every fix's script, also where there is a diff and for conditional fixes.
	Scripts bool
	// Brief leaves out criteria, diffs and scripts.
	Brief bool
	// ByFile shows what the fixes do together, in place of what each does.
	ByFile bool
	// ByRule shows a long plan rule by rule too, in place of its overview.
	ByRule bool
	// AllCriteria never shortens the criteria that explain a failure.
	AllCriteria bool
}

// ChangeLines renders one change: a heading, and its details indented below. rehearsed is the host's.
func ChangeLines(o PlanOptions, c *plan.Change, rehearsed bool) []string {
	var body []string
	if c.Waiver != "" {
		body = append(body, splitSafe(c.Waiver)...)
	}
	for _, f := range c.Findings {
		body = append(body, findingLines(f)...)
	}
	if !o.Brief && !o.ByFile {
		body = slices.Concat(body, whyLines(o, c, rehearsed), whatLines(o, c, rehearsed))
	}
	return append([]string{changeHeading(o.Style, c)}, indent(4, body)...)
}

// whyLines say what the scanner wants. Where a diff or a way out follows, that is what a reviewer is there for, so
// they leave out the tests' patterns, and only count the tests if there are many.
func whyLines(o PlanOptions, c *plan.Change, rehearsed bool) []string {
	const mostTests = 3
	if c.Action == plan.Waive || c.Criteria == nil {
		return nil
	}
	hasWayOut := slices.ContainsFunc(c.Findings, func(f sid.Finding) bool { return f.WayOut != "" })
	writer := criteriaWriter{style: o.Style, compact: true, terse: !o.AllCriteria && (hasWayOut || c.Step != nil && !onlyScriptTells(c, rehearsed))}
	tree := c.Criteria.Failing()
	switch all, explain := countTests(tree), "which remedy explain "+Line(string(c.Rule))+" shows"; {
	case writer.terse && all > mostTests:
		return []string{truthMark(o.Style, tree.Truth) + o.Style.Faint(fmt.Sprintf(" %d tests, %s", all, explain))}
	case !o.AllCriteria && all > mostTests+1:
		return append(writer.append(nil, firstTests(tree, mostTests), ""), o.Style.Faint(fmt.Sprintf("and %d more, %s", all-mostTests, explain)))
	default:
		return writer.append(nil, tree, "")
	}
}

// covered reports whether the host's rehearsal had the change's present fix.
func covered(c *plan.Change, rehearsed bool) bool {
	return rehearsed && !slices.Contains(c.SIDs, sid.NotRehearsed) && !slices.Contains(c.SIDs, sid.RescanNeeded)
}

// blind reports whether the sandbox saw nothing of a fix that is due, and cannot tell its result.
func blind(c *plan.Change) bool {
	fix := c.Rehearsal
	return fix != nil && fix.Prediction == state.AfterApply && c.Action != plan.Conditional && len(effectLines(Style{}, fix)) == 0
}

// onlyScriptTells reports whether a fix may run of which there is nothing to review but the script.
func onlyScriptTells(c *plan.Change, rehearsed bool) bool {
	return c.Action != plan.Hold && (!covered(c, rehearsed) || blind(c))
}

// whatLines say what the fix does: by its rehearsal where there is one, and else by its script.
func whatLines(o PlanOptions, c *plan.Change, rehearsed bool) []string {
	var lines []string
	switch {
	case c.Rehearsal != nil && c.Action == plan.Hold:
		lines = effectLines(o.Style, c.Rehearsal)
		if len(lines) > 0 {
			lines = slices.Insert(lines, 0, "if it were not held:")
		}
	case c.Rehearsal != nil:
		lines = effectLines(o.Style, c.Rehearsal)
		if c.Rehearsal.Output != "" && (blind(c) || c.Rehearsal.Prediction == state.WillFail) {
			lines = append(lines, scriptLines(o.Style, "the fix printed:", c.Rehearsal.Output)...)
		}
		lines = append(lines, predictionLines(o.Style, c.Rehearsal.Prediction)...)
	case covered(c, rehearsed) && c.Verdict == scap.Fail && c.Runs():
		lines = append(lines, o.Style.Faint("an earlier fix meets this rule too"))
	}
	if c.Step != nil && (o.Scripts || onlyScriptTells(c, rehearsed)) {
		lines = append(lines, scriptLines(o.Style, fmt.Sprintf("runs (%s fix):", Line(string(c.Step.Source))), c.Step.Whole())...)
	}
	return lines
}

func changeHeading(style Style, c *plan.Change) string {
	mark, word := style.Yellow("~"), ""
	switch c.Action {
	case plan.Hold:
		mark, word = style.Red("!"), style.Red("held")
	case plan.Conditional:
		mark, word = style.Yellow("?"), "conditional"
	case plan.Waive:
		mark, word = style.Faint("-"), "waived"
	case plan.Manual:
		mark, word = style.Cyan("*"), "manual"
	case plan.Fix, plan.Defer:
	}
	parts := []string{mark + " " + style.Bold(Line(string(c.Rule))), word}
	if c.Severity != scap.SeverityUnknown {
		parts = append(parts, Line(string(c.Severity)))
	}
	parts = append(parts, Line(strings.Join(c.STIGIDs, " ")))
	if c.Step != nil && c.Step.Source != plan.FromDatastream {
		parts = append(parts, Line(string(c.Step.Source))+" fix")
	}
	for _, s := range c.SIDs {
		parts = append(parts, fmt.Sprintf("[SID %d]", s))
	}
	parts = append(parts, style.Faint(Line(c.Title)))
	return joinPresent("  ", parts...)
}

func findingLines(f sid.Finding) []string {
	return append(splitSafe(f.Detail), splitSafe(f.WayOut)...)
}

// scriptLines sets off each line with a bar, so that no text can pose as part of the plan.
func scriptLines(style Style, caption, script string) []string {
	lines := []string{caption}
	for _, line := range splitSafe(strings.TrimSpace(script)) {
		lines = append(lines, strings.TrimRight("  "+style.Faint("|")+" "+line, " "))
	}
	return lines
}

func ruleList(rules []scap.RuleID) string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = Line(string(rule))
	}
	return strings.Join(names, ", ")
}
