package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/state"
)

// RuleLabel is what a configuration adds to a rule's verdict.
type RuleLabel struct {
	Title    string
	Severity scap.Severity
	Waived   bool
	Attested scap.Verdict
}

// StateOptions say how a state is rendered.
type StateOptions struct {
	Style Style
	// Label is nil where there is no configuration at hand.
	Label func(host string, rule scap.RuleID) RuleLabel
	// All lists the rules that are met, too.
	All bool
}

// State writes, for each host, the rules that are not met and a count of all verdicts.
func State(w io.Writer, st *state.State, o StateOptions) error {
	style := o.Style
	for i := range st.Hosts {
		h := &st.Hosts[i]
		heading := []string{hostHeading(style, h.Name, h.Profile, h.Facts.OS)}
		if h.Status != state.OK {
			if err := writeBlocks(w, heading, indent(2, ProblemLines(style, h.Status, h.Problem))); err != nil {
				return err
			}
			continue
		}
		var notes []string
		for _, f := range h.Findings {
			notes = append(notes, NoteLines(style, f)...)
		}
		results, waived := resultLines(o, h)
		counts := []string{verdictCounts(h, waived)}
		if err := writeBlocks(w, heading, indent(2, results), indent(2, pendingLines(style, h)), indent(2, notes), indent(2, counts)); err != nil {
			return err
		}
	}
	return nil
}

// resultLines also counts the failures that are waived.
func resultLines(o StateOptions, h *state.Host) (lines []string, waived int) {
	for _, r := range h.Results {
		if !o.All && r.Verdict() != scap.Fail && !r.Result.Undecided() {
			continue
		}
		var label RuleLabel
		if o.Label != nil {
			label = o.Label(h.Name, r.Rule)
		}
		if label.Waived && r.Verdict() == scap.Fail {
			waived++
		}
		lines = append(lines, resultLine(o.Style, r, label))
	}
	return lines, waived
}

func resultLine(style Style, r *state.Result, label RuleLabel) string {
	paint := style.Green
	switch {
	case label.Waived:
		paint = style.Faint
	case r.Verdict() == scap.Fail:
		paint = style.Red
	case r.Result.Undecided():
		paint = style.Yellow
	}
	word := string(r.Result)
	if r.Ineffective() {
		word = "not in effect"
	}
	parts := []string{paint(fmt.Sprintf("%-13s", word)), Line(string(r.Rule))}
	if label.Waived {
		parts = append(parts, "waived")
	}
	if label.Attested != "" && r.Result.Undecided() {
		parts = append(parts, "attested: "+Line(string(label.Attested)))
	}
	if label.Severity != scap.SeverityUnknown {
		parts = append(parts, Line(string(label.Severity)))
	}
	if r.SID != 0 {
		parts = append(parts, fmt.Sprintf("[SID %d]", r.SID))
	}
	reason, _, _ := strings.Cut(r.Reason, "\n")
	return joinPresent("  ", append(parts, style.Faint(Line(cmp.Or(reason, label.Title))))...)
}

func verdictCounts(h *state.Host, waived int) string {
	var parts, ofFailing []string
	if n := len(slices.DeleteFunc(slices.Clone(h.Results), func(r *state.Result) bool { return !r.Ineffective() })); n > 0 {
		ofFailing = append(ofFailing, fmt.Sprintf("%d not in effect", n))
	}
	if waived > 0 {
		ofFailing = append(ofFailing, fmt.Sprintf("%d waived", waived))
	}
	for _, v := range []scap.Verdict{scap.Pass, scap.Fail, scap.Error, scap.Unknown, scap.NotChecked, scap.NotApplicable, scap.Informational} {
		if n := h.Count(v); n > 0 || v == scap.Pass || v == scap.Fail {
			parts = append(parts, fmt.Sprintf("%d %s", n, v))
		}
		if v == scap.Fail && len(ofFailing) > 0 {
			parts[len(parts)-1] += " (" + strings.Join(ofFailing, ", ") + ")"
		}
	}
	return Plural(len(h.Results), "rule") + ": " + strings.Join(parts, ", ") + "."
}
