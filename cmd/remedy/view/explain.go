package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Explanation is all that remedy knows of one rule, for hosts on which it is alike.
type Explanation struct {
	Rule     scap.RuleID   `json:"rule"`
	SID      sid.SID       `json:"sid,omitempty"`
	Title    string        `json:"title"`
	Severity scap.Severity `json:"severity"`
	// IDs are the rule's other names: STIG ids, V- ids, CCEs, and its CIS and NIST numbers.
	IDs         []string                `json:"ids,omitempty"`
	Description string                  `json:"description,omitempty"`
	Rationale   string                  `json:"rationale,omitempty"`
	Warnings    []string                `json:"warnings,omitempty"`
	References  []Reference             `json:"references,omitempty"`
	Values      map[scap.ValueID]string `json:"values,omitempty"`
	// Check is the command of a site's own rule.
	Check string `json:"check,omitempty"`
	// Criteria say what the check wants, with no host's results.
	Criteria *state.Criterion `json:"criteria,omitempty"`
	Hosts    []HostVerdict    `json:"hosts"`
	Fix      ExplainedFix     `json:"fix"`
}

// Reference lists the parts of one standard that ask for a rule.
type Reference struct {
	Href  string   `json:"href"`
	Parts []string `json:"parts"`
}

// HostVerdict is a rule's result on the hosts where it, and what was found, is the same.
type HostVerdict struct {
	Names    []string         `json:"names"`
	Result   scap.Verdict     `json:"result,omitempty"`
	InEffect *bool            `json:"in_effect,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	Criteria *state.Criterion `json:"criteria,omitempty"`
}

// ExplainedFix is the script that a plan would hold or else why there is none, and what the content tells a person to do.
type ExplainedFix struct {
	Source  plan.Source `json:"source,omitempty"`
	Script  string      `json:"script,omitempty"`
	Missing string      `json:"missing,omitempty"`
	Manual  string      `json:"manual,omitempty"`
}

// Explain writes a rule's explanation.
func Explain(w io.Writer, style Style, e Explanation) {
	head := append([]string{string(e.Severity)}, e.IDs...)
	if e.SID != 0 {
		head = append(head, fmt.Sprintf("[SID %d]", e.SID))
	}
	fmt.Fprintf(w, "%s  %s\n%s\n", style.Bold(Line(string(e.Rule))), Line(strings.Join(head, "  ")), Line(e.Title))
	section := func(title string, lines ...string) { writeSection(w, style.Bold(title), lines) }
	section("Description", proseLines(e.Description)...)
	section("Rationale", proseLines(e.Rationale)...)
	section("Warnings", proseLines(strings.Join(e.Warnings, "\n\n"))...)
	section("Values", valueLines(e.Values)...)
	section("Check", proseLines(e.Check)...)
	if !slices.ContainsFunc(e.Hosts, func(h HostVerdict) bool { return h.Criteria != nil }) {
		section("Criteria", Criteria(style, e.Criteria)...)
	}
	for _, h := range e.Hosts {
		fmt.Fprintf(w, "\n%s\n", style.Bold(Line(h.heading())))
		writeIndented(w, append(proseLines(h.Reason), Criteria(style, h.Criteria)...))
	}
	if e.Fix.Script != "" {
		section("Fix ("+Line(string(e.Fix.Source))+")", proseLines(e.Fix.Script)...)
	} else {
		section("Fix", proseLines(cmp.Or(e.Fix.Missing, "The rule has no fix.")+"\n"+e.Fix.Manual)...)
	}
	var references []string
	for _, r := range e.References {
		references = append(references, Line(strings.Join(r.Parts, ", "))+"  "+style.Faint(Line(r.Href)))
	}
	section("References", references...)
}

func (h HostVerdict) heading() string {
	const named = 5
	heading := "On " + strings.Join(h.Names[:min(len(h.Names), named)], ", ")
	if more := len(h.Names) - named; more > 0 {
		heading += fmt.Sprintf(" and %d more", more)
	}
	if h.Result == "" {
		return heading + ": no result"
	}
	if h.InEffect != nil && !*h.InEffect {
		return heading + ": " + string(h.Result) + ", but not in effect"
	}
	return heading + ": " + string(h.Result)
}

// ExplainSID writes an entry of the registry.
func ExplainSID(w io.Writer, style Style, e sid.Entry) {
	fmt.Fprintf(w, "%s  %s  (%s)\n", style.Bold(fmt.Sprintf("SID %d", e.SID)), e.Name, e.Engine)
	writeSection(w, style.Bold("Meaning"), proseLines(e.Meaning))
	writeSection(w, style.Bold("What to do"), proseLines(e.Advice))
}

func valueLines(values map[scap.ValueID]string) (lines []string) {
	for id, value := range values {
		lines = append(lines, Line(fmt.Sprintf("%s = %s", id, value)))
	}
	slices.Sort(lines)
	return lines
}

func proseLines(text string) []string {
	text = strings.Trim(text, "\n")
	if text == "" {
		return nil
	}
	return strings.Split(Lines(text), "\n")
}

func writeSection(w io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
		writeIndented(w, lines)
	}
}

func writeIndented(w io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, strings.TrimRight("  "+line, " "))
	}
}
