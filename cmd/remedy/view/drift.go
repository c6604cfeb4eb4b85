package view

import (
	"fmt"
	"io"
	"strings"

	"remedy/planner/state"
)

// Drift writes what differs between two states. Hosts that changed alike are shown once.
func Drift(w io.Writer, style Style, drift state.Drift) error {
	var order []string
	hosts := map[string][]string{}
	for _, h := range drift {
		var lines []string
		for _, direction := range []state.Direction{state.Worse, state.Better, state.Other} {
			for _, passage := range driftPassages(style, h, direction) {
				lines = append(lines, passage...)
			}
		}
		text := strings.Join(indent(2, lines), "\n")
		if hosts[text] == nil {
			order = append(order, text)
		}
		hosts[text] = append(hosts[text], Line(h.Name))
	}
	for _, text := range order {
		if err := writeBlocks(w, []string{style.Bold(strings.Join(hosts[text], ", ")), text}); err != nil {
			return err
		}
	}
	return writeLines(w, style.Bold(driftSummary(drift)))
}

// DriftMarkdown is Drift as a comment, or as the summary of a CI job.
func DriftMarkdown(w io.Writer, drift state.Drift) error {
	sections := map[state.Direction]*section{
		state.Worse: newSection("Worse", unfolded), state.Better: newSection("Better", folded), state.Other: newSection("Other changes", folded),
	}
	for _, h := range drift {
		for direction, s := range sections {
			for _, passage := range driftPassages(Style{}, h, direction) {
				s.addLines(passage, []string{h.Name})
			}
		}
	}
	const wayToAll = "run `remedy diff` without `--format markdown`"
	_, err := io.WriteString(w, layOut("### "+driftSummary(drift)+"\n", wayToAll, sections[state.Worse], sections[state.Better], sections[state.Other]))
	return err
}

func driftPassages(style Style, h state.HostDrift, direction state.Direction) (passages [][]string) {
	mark := map[state.Direction]string{state.Worse: style.Red("-"), state.Better: style.Green("+"), state.Other: style.Faint("~")}[direction] + " "
	if h.Direction == direction {
		passages = append(passages, []string{mark + Line(hostDrift(h))})
	}
	if h.OtherMachine && direction == state.Other {
		passages = append(passages, []string{mark + "This is another machine than before."})
	}
	for _, r := range h.Rules {
		if r.Direction == direction {
			details := append(splitSafe(r.Reason), Criteria(style, r.Criteria)...)
			passages = append(passages, append([]string{mark + Line(string(r.Rule)+"  "+ruleDrift(r))}, indent(10, details)...))
		}
	}
	return passages
}

func hostDrift(h state.HostDrift) string {
	switch {
	case h.To == "":
		return "The new state does not hold this host."
	case h.To != state.OK:
		return joinPresent(": ", "No results ("+string(h.To)+")", h.Problem)
	case h.From == "":
		return "A new host, which fails " + Plural(h.Failing, "rule") + "."
	}
	return "The old state has no results to compare with. It now fails " + Plural(h.Failing, "rule") + "."
}

func ruleDrift(r state.RuleDrift) string {
	switch {
	case r.From == "":
		return "newly scanned: " + string(r.To)
	case r.To == "":
		return "no longer scanned; was " + string(r.From)
	case r.CheckChanged:
		return fmt.Sprintf("%s → %s, with another check or other values", r.From, r.To)
	}
	return fmt.Sprintf("%s → %s", r.From, r.To)
}

func driftSummary(drift state.Drift) string {
	if len(drift) == 0 {
		return "No verdict has changed."
	}
	counts := map[state.Direction]int{}
	for _, h := range drift {
		counts[h.Direction]++
		if h.OtherMachine {
			counts[state.Other]++
		}
		for _, r := range h.Rules {
			counts[r.Direction]++
		}
	}
	return fmt.Sprintf("Drift on %s: %d worse, %d better, %s.", Plural(len(drift), "host"),
		counts[state.Worse], counts[state.Better], Plural(counts[state.Other], "other change"))
}
