package view

import (
	"io"
	"strings"

	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Comparison writes as text how a plan differs from an older one.
func Comparison(w io.Writer, whole *plan.Plan, c planner.Comparison, o PlanOptions) error {
	if err := PlanHosts(w, c.Altered, o); err != nil {
		return err
	}
	var notes []string
	for _, note := range c.Notes {
		notes = append(notes, o.Style.Bold(hostList(note.Hosts))+": "+Line(note.Text))
	}
	if err := writeBlocks(w, notes); err != nil {
		return err
	}
	return writeLines(w, o.Style.Bold(comparisonSummary(c)), "The whole plan: "+tally(whole), o.Style.Faint("Digest: "+whole.Digest.Short()))
}

func comparisonSummary(c planner.Comparison) string {
	switch {
	case c.Same():
		return "Nothing differs from the old plan."
	case len(c.Altered.Hosts) == 0:
		return Plural(len(c.Notes), "difference") + " from the old plan, and no new change."
	}
	return "New or different: " + tally(c.Altered)
}

func tally(p *plan.Plan) string { return strings.TrimPrefix(Summary(p), "Plan: ") }

// ComparisonJSON writes a document that has the shape of a plan, and a kind that apply refuses.
func ComparisonJSON(w io.Writer, c planner.Comparison) error {
	document := struct {
		state.Header
		Digest scap.Digest    `json:"digest"`
		Hosts  []plan.Host    `json:"hosts"`
		Notes  []planner.Note `json:"notes"`
	}{state.Header{FormatVersion: state.PlainVersion, Kind: "comparison"}, c.Altered.Digest, []plan.Host{}, append([]planner.Note{}, c.Notes...)}
	for _, h := range c.Altered.Hosts {
		h.Changes, h.Basis = append([]*plan.Change{}, h.Changes...), plan.Basis{}
		for i := range h.Changes {
			h.Changes[i].SIDs = append([]sid.SID{}, h.Changes[i].SIDs...)
		}
		document.Hosts = append(document.Hosts, h)
	}
	return state.Encode(w, &document)
}

// hostList names the first hosts, and counts the rest.
func hostList(names []string) string {
	const most, longest = 12, 80
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = clip(Line(names[i]), longest)
	}
	if len(names) > most {
		return strings.Join(shown, ", ") + " and " + Plural(len(names)-most, "more host")
	}
	return strings.Join(shown, ", ")
}

// clip cuts text to about that many bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
