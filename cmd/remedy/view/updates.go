package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// showsUpdateRules reports whether the rules about updates are listed like others too, with their diffs and every advisory.
func (o PlanOptions) showsUpdateRules() bool { return o.ByRule || o.ByFile || o.Scripts }

// withUpdateRules adds to a set the rules that updateBlocks show.
func withUpdateRules(h *plan.Host, shown map[scap.RuleID]bool) map[scap.RuleID]bool {
	all := maps.Collect(maps.All(shown))
	for i := range h.Changes {
		if c := h.Changes[i]; c.Updates != nil {
			all[c.Rule] = true
		}
	}
	return all
}

// updateBlocks show a plan's updates by family, and then those that it leaves.
func updateBlocks(o PlanOptions, h *plan.Host) (blocks [][]string) {
	for i := range h.Changes {
		switch c := h.Changes[i]; {
		case c.Updates == nil:
		case c.Step != nil:
			blocks = append(blocks, updateFamilyLines(o, h, c))
		case c.Verdict == scap.Fail && c.Action == plan.Manual && (c.Updates.Name == "" || !slices.Contains(c.SIDs, sid.UpdateLeft)):
			blocks = append(blocks, ChangeLines(PlanOptions{Style: o.Style, Brief: true}, c, h.Rehearsed))
		}
	}
	return append(blocks, titled(o.Style.Yellow("Updates that are not installed"), leftUpdateLines(h.UpdatesLeft)))
}

func leftUpdateLines(updates []state.Update) (lines []string) {
	var byReason grouping[string]
	for _, update := range updates {
		if update.Left != "" {
			byReason.add(Line(update.Why), Line(update.Package+" "+update.To))
		}
	}
	for _, why := range byReason.keys {
		lines = append(lines, captioned("Since "+why+":", ", ", byReason.values[why])...)
	}
	return lines
}

func updateFamilyLines(o PlanOptions, h *plan.Host, c *plan.Change) []string {
	mark, reboot := o.Style.Yellow("~"), "no reboot"
	switch {
	case c.Action == plan.Hold:
		mark, reboot = o.Style.Red("!"), o.Style.Red("held")
	case c.Step.NeedsReboot && h.NoReboot:
		reboot = "needs a reboot, which this plan leaves out"
	case c.Step.NeedsReboot:
		mark, reboot = o.Style.Cyan("↻"), "reboots, since "+Line(cmp.Or(c.Updates.Reboot, "an earlier run has left that out"))
	}
	var body []string
	for _, f := range c.Findings {
		body = append(body, withSID(f)...)
	}
	ours := func(u state.Update) bool { return u.Family == c.Updates.Name && (u.Left == "" || u.Left == state.Held) }
	updates := slices.DeleteFunc(slices.Concat(h.Updates, h.UpdatesLeft), func(u state.Update) bool { return !ours(u) })
	body = append(body, versionLines(o, updates)...)
	if c.Runs() {
		body = append(body, consequenceLines(o, h, c)...)
	}
	heading := fmt.Sprintf("%s updates %s  %s, %s", mark, o.Style.Bold(`"`+Line(c.Updates.Name)+`"`), Plural(len(updates), "package"), reboot)
	return append([]string{heading}, indent(4, body)...)
}

// versionLines names together the packages that make the same move.
func versionLines(o PlanOptions, updates []state.Update) (lines []string) {
	mostAdvisories := 8
	if o.showsUpdateRules() {
		mostAdvisories = math.MaxInt
	}
	var moves grouping[string]
	closes := map[string][]string{}
	for _, u := range updates {
		move := u.From + " -> " + u.To
		if u.From == "" {
			move = u.To + " (new)"
		} else if u.To == "" {
			move = u.From + " (removed)"
		}
		moves.add(move, Line(u.Package))
		closes[move] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(closes[move], u.Advisories))))
	}
	for _, move := range moves.keys {
		lines = append(lines, wrap("  ", strings.Join(moves.values[move], ", "), Line(move))...)
		if len(closes[move]) > 0 {
			lines = append(lines, indent(4, wrap(" ", "closes "+Line(phrase.Some(closes[move], mostAdvisories))))...)
		}
	}
	return lines
}

func consequenceLines(o PlanOptions, h *plan.Host, c *plan.Change) (lines []string) {
	var files, restarts []string
	for _, unit := range c.Updates.Restarts {
		restarts = append(restarts, unitName(unit))
	}
	switch {
	case c.Rehearsal == nil && c.Step.Update().Kernel:
		lines = append(lines, "Not rehearsed, since only a boot can try it.")
	case c.Rehearsal == nil:
		lines = append(lines, "Not rehearsed, so its changes to configuration are not known. Files that you have edited are kept.")
	case c.Rehearsal.Prediction != state.WillPass:
		lines = append(lines, scriptLines(o.Style, "It did not install in the sandbox:", c.Rehearsal.Output)...)
	default:
		for _, file := range c.Rehearsal.Files {
			files = append(files, configurationChange(file))
		}
	}
	lines = slices.Concat(lines, captioned("Configuration:", ", ", files), captioned("Restarts:", ", ", restarts),
		captioned("Old code runs on, until they end, in:", ", ", strings.Fields(Line(strings.Join(c.Updates.Lingering, " ")))))
	if family := h.Family(c.Family); family != nil && c.Action == plan.Defer {
		lines = append(lines, waysBackLines(o.Style, h, *family)...)
	}
	return lines
}

func configurationChange(file state.FileChange) string {
	for _, suffix := range []string{".dpkg-dist", ".ucf-dist", ".rpmnew"} {
		if own, isBeside := strings.CutSuffix(file.Path, suffix); isBeside {
			return Line(own) + " (yours is kept, and the new one is " + suffix + ")"
		}
	}
	return Line(file.Path) + map[state.FileAction]string{state.Created: " (new)", state.Deleted: " (removed)"}[file.Action]
}

// pendingLines say, for a scan, what the repositories and the feed have for a host.
func pendingLines(style Style, h *state.Host) (lines []string) {
	var left []state.Update
	if h.Updates != nil {
		left = h.Updates.Pending
	}
	const mostNamed = 12
	byFix := map[state.Remedy][]string{}
	for _, a := range slices.Backward(h.Advisories) {
		byFix[a.Fix] = append(byFix[a.Fix], Line(a.ID))
	}
	for _, fix := range []state.Remedy{state.FixPending, state.FixReleased, state.FixNone, state.FixUnknown} {
		if ids := byFix[fix]; len(ids) > 0 {
			lines = append(lines, wrap(" ", fmt.Sprintf("%d %s: %s", len(ids), RemedyWords(fix), phrase.Some(ids, mostNamed)))...)
		}
	}
	return slices.Concat(titled(style.Bold("Advisories"), lines), titled(style.Bold("Updates that are not to be installed"), leftUpdateLines(left)))
}

// RemedyWords describe the advisories that have it.
func RemedyWords(fix state.Remedy) string {
	return map[state.Remedy]string{
		state.FixPending: "with an update pending", state.FixReleased: "with a fix that no known repository offers",
		state.FixNone: "with no update yet", state.FixUnknown: "that could not be judged",
	}[fix]
}
