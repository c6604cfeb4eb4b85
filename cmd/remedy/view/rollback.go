package view

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"remedy/executor"
	"remedy/providers/agent/wire"
)

// foldAbove is the number of files outside /etc past which a rollback only counts them.
const foldAbove = 20

// Rollback writes what a rollback would do. Hosts with the same changes are shown once. With all, it folds nothing else.
func Rollback(w io.Writer, p executor.RollbackPlan, all bool, style Style) error {
	var texts, lines []string
	hosts := map[string][]string{}
	var undone, kept, left, staying int
	for _, h := range p.Hosts {
		if h.Problem != nil {
			continue
		}
		text := strings.Join(indent(2, hostRollbackLines(style, h, all)), "\n")
		hosts[text] = append(hosts[text], h.Host.Name)
		if len(hosts[text]) == 1 {
			texts = append(texts, text)
		}
		undone, kept, left = undone+h.Report.Undone.Len(), kept+h.Report.Kept.Len(), left+h.Report.Left.Len()
		staying += len(stayingRules(h.Report))
	}
	for _, text := range texts {
		lines = append(lines, style.Bold(Line(strings.Join(hosts[text], ", "))), text, "")
	}
	if len(lines) == 0 {
		return nil
	}
	if !slices.ContainsFunc(p.Hosts, executor.HostRollback.HasWork) {
		return writeLines(w, append(lines, `Nothing to roll back. "remedy history" lists the runs.`)...)
	}
	var what string
	if len(p.Rules) > 0 {
		what = "the fixes for " + strings.Join(p.Rules, ", ")
	}
	if p.Run != "" {
		what = joinPresent(" in ", what, "run "+string(p.Run))
	}
	summary := fmt.Sprintf("Rollback of %s: %d to undo, %d to keep, %d that cannot be undone.", Line(what), undone, kept, left)
	if staying > 0 {
		summary += fmt.Sprintf(" %s would stay.", Plural(staying, "rule"))
	}
	return writeLines(w, append(lines, summary)...)
}

func hostRollbackLines(style Style, h executor.HostRollback, all bool) (lines []string) {
	switch {
	case h.Down:
		return []string{style.Red("Down since a run that did not end. If it stays silent, its snapshot is restored, " +
			"which discards all written since. Then the run is undone.")}
	case h.Recover:
		lines = append(lines, style.Yellow("A run did not end. What it left unconfirmed is undone first, with a reboot if need be."))
	}
	if h.Idle != "" {
		return append(lines, "Nothing to undo: "+Line(h.Idle)+".")
	}
	if h.Unavailable != "" {
		lines = append(lines, style.Yellow("Not rehearsed, so the guard alone judges it: "+Line(h.Unavailable)))
	}
	for _, harm := range h.Harms {
		lines = append(lines, style.Red("! held")+" "+Line(harm.Detail))
	}
	if len(h.Harms) > 0 {
		lines = append(lines, style.Red("This host is left as it is, unless you go ahead with "+executor.AcceptFlag(h.Hazards())+"."))
	}
	for _, run := range h.Later {
		lines = append(lines, style.Yellow("Run "+Line(string(run))+" came later. What it changed stays."))
	}
	shown := h.Report.Undone.List
	elsewhere := func(c wire.Change) bool { return c.Subject == wire.File && !strings.HasPrefix(c.Name, "/etc/") }
	if folded := slices.DeleteFunc(slices.Clone(shown), elsewhere); !all && len(shown)-len(folded) > foldAbove {
		shown = folded
	}
	inside := map[string]int{}
	listed := shown
	if !all {
		listed, inside = foldNewDirectories(shown)
	}
	for _, c := range sortedChanges(listed) {
		line := undoLine(style, c)
		if n := inside[c.Name]; n > 0 {
			line += style.Faint("  and " + Plural(n, "path") + " in it")
		}
		lines = append(lines, line)
	}
	if more := h.Report.Undone.Len() - len(shown); more > 0 {
		lines = append(lines, style.Faint("and "+Plural(more, "more file")))
	}
	lines = append(lines, stayLines(style.Yellow("= keep"), h.Report.Kept)...)
	lines = append(lines, stayLines(style.Red("! cannot undo"), h.Report.Left)...)
	for _, rule := range stayingRules(h.Report) {
		lines = append(lines, style.Red("! stays")+" "+Line(joinPresent(": ", string(rule.Rule), rule.Stays)))
	}
	if h.Report.RebootNeeded {
		lines = append(lines, style.Cyan("Some of this takes effect only at the next reboot, which is left to you."))
	}
	return lines
}

func stayingRules(report wire.Report) []wire.RuleUndo {
	return slices.DeleteFunc(slices.Clone(report.Rules), func(rule wire.RuleUndo) bool { return rule.Stays == "" })
}

// foldNewDirectories leaves out the paths that the run made inside a directory that it also made, and counts them
// for the outermost one.
func foldNewDirectories(changes []wire.Change) (listed []wire.Change, inside map[string]int) {
	made := map[string]bool{}
	for _, c := range changes {
		made[c.Name] = c.Subject == wire.File && c.Action == wire.Added
	}
	inside = map[string]int{}
	for _, c := range changes {
		top := c.Name
		for made[c.Name] && made[path.Dir(top)] && path.Dir(top) != top {
			top = path.Dir(top)
		}
		if top == c.Name {
			listed = append(listed, c)
		} else {
			inside[top]++
		}
	}
	return listed, inside
}

func sortedChanges(changes []wire.Change) []wire.Change {
	return slices.SortedFunc(slices.Values(changes), func(a, b wire.Change) int { return strings.Compare(changeName(a), changeName(b)) })
}

func changeName(c wire.Change) string {
	if c.Subject == wire.File {
		return Line(c.Name)
	}
	return Line(string(c.Subject) + " " + c.Name)
}

// undoLine shows the reverse of what the run did.
func undoLine(style Style, c wire.Change) string {
	switch {
	case c.Action == wire.Added && c.Subject == wire.Unit:
		return style.Red("-") + " " + changeName(c) + style.Faint("  stop")
	case c.Action == wire.Removed && c.Subject == wire.Unit:
		return style.Green("+") + " " + changeName(c) + style.Faint("  start")
	case c.Action == wire.Added:
		return style.Red("-") + " " + changeName(c)
	case c.Action == wire.Removed:
		return style.Green("+") + " " + changeName(c)
	case c.Action == wire.Attributes:
		return style.Yellow("~") + " " + changeName(c) + style.Faint("  mode, owner or xattrs")
	default:
		return style.Yellow("~") + " " + changeName(c)
	}
}

func stayLines(mark string, changes wire.Changes) (lines []string) {
	for _, c := range sortedChanges(changes.List) {
		lines = append(lines, mark+" "+changeName(c)+": "+Line(c.Reason))
	}
	if changes.More > 0 {
		lines = append(lines, mark+" "+Plural(changes.More, "more file"))
	}
	return lines
}
