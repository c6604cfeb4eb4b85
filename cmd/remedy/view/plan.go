package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Plan writes a plan as text. Hosts with the same plan are shown once, and those with a like one by how it differs.
func Plan(w io.Writer, p *plan.Plan, o PlanOptions) error {
	if err := PlanHosts(w, p, o); err != nil {
		return err
	}
	end := []string{o.Style.Bold(Summary(p)), o.Style.Faint("Digest: " + p.Digest.Short())}
	if slices.ContainsFunc(p.Hosts, func(h plan.Host) bool { return o.overview(&h) }) {
		end = slices.Insert(end, 0, o.Style.Faint("This is an overview. For every line, plan and show take --by-file, --by-rule, --rule and --scripts."))
	}
	return writeLines(w, end...)
}

// PlanHosts is Plan without the summary and digest, which a part of a plan does not have.
func PlanHosts(w io.Writer, p *plan.Plan, o PlanOptions) error {
	like := newLikeness(o)
	for _, group := range p.Groups() {
		if err := writeBlocks(w, hostBlocks(o, group, like)...); err != nil {
			return err
		}
	}
	return nil
}

func writeLines(w io.Writer, lines ...string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// writeBlocks writes each block that is not empty, and a blank line after it.
func writeBlocks(w io.Writer, blocks ...[]string) error {
	for _, block := range blocks {
		if len(block) > 0 {
			if err := writeLines(w, append(block, "")...); err != nil {
				return err
			}
		}
	}
	return nil
}

// hostBlocks opens with what needs a decision.
func hostBlocks(o PlanOptions, group plan.Group, like *likeness) [][]string {
	h := group.Host
	same, sameLines := like.shared(h)
	heading := []string{hostHeading(o.Style, strings.Join(group.Names, ", "), h.Profile, h.Content)}
	if h.Status != state.OK {
		return [][]string{heading, indent(2, ProblemLines(o.Style, h.Status, h.Problem))}
	}
	blocks := slices.Concat([][]string{unrehearsedLines(o.Style, h)}, openingBlocks(o.Style, h), [][]string{sameLines})
	if !o.showsUpdateRules() {
		same = withUpdateRules(h, same)
	}
	if o.overview(h) {
		blocks = append(blocks, overviewBlocks(o, h, same)...)
	} else {
		blocks = append(blocks, ruleBlocks(o, h, same)...)
	}
	blocks = append(blocks, updateBlocks(o, h)...)
	if plan.Count(*h).Work() {
		blocks = append(blocks, SurroundingLines(o.Style, h))
	}
	for _, f := range h.Findings {
		if !limitsRehearsal(f) {
			blocks = append(blocks, NoteLines(o.Style, f))
		}
	}
	if len(h.Changes) == 0 {
		blocks = append(blocks, []string{o.Style.Green(fmt.Sprintf("Nothing to do: %s met.", Plural(h.Met, "rule")))})
	}
	for i, block := range blocks {
		blocks[i] = indent(2, block)
	}
	return append([][]string{heading}, blocks...)
}

// ruleBlocks list the changes one by one, but for the rules in same.
func ruleBlocks(o PlanOptions, h *plan.Host, same map[scap.RuleID]bool) (blocks [][]string) {
	changes := func(keep func(*plan.Change) bool) (list []string) {
		for i := range h.Changes {
			if c := h.Changes[i]; keep(c) && !same[c.Rule] {
				if len(list) > 0 && !o.Brief && !o.ByFile {
					list = append(list, "")
				}
				list = append(list, ChangeLines(o, c, h.Rehearsed)...)
			}
		}
		return list
	}
	shown := func(c *plan.Change) bool { return o.Scripts || !Folded(c) }
	// By file, a fix is listed only if there is something to say of it.
	listed := func(c *plan.Change) bool { return !o.ByFile || len(c.Findings) > 0 }
	if o.ByFile {
		blocks = append(blocks, slices.Concat(impactOf(h, same).blocks(o.Style, func(edits []fileEdit) []string { return netFileLines(o.Style, edits) })...))
	}
	blocks = append(blocks,
		changes(func(c *plan.Change) bool { return c.Action == plan.Fix && listed(c) }),
		changes(func(c *plan.Change) bool {
			return c.Action == plan.Conditional && c.Family == "" && shown(c) && listed(c)
		}),
		foldedLines(o, h))
	for _, family := range h.Families {
		inFamily := func(c *plan.Change) bool {
			return c.Family == family.Name && c.Action != plan.Hold && c.Action != plan.Fix && shown(c) && (c.Updates == nil || o.showsUpdateRules())
		}
		if slices.ContainsFunc(h.Changes, func(c *plan.Change) bool { return inFamily(c) }) {
			blocks = append(blocks, FamilyLines(o.Style, h, family), indent(4, changes(inFamily)))
		}
	}
	blocks = append(blocks, noRebootLines(o.Style, h))
	for _, action := range []plan.Action{plan.Waive, plan.Manual, plan.Hold} {
		blocks = append(blocks, changes(func(c *plan.Change) bool { return c.Action == action }))
	}
	return blocks
}

func hostHeading(style Style, name string, about ...string) string {
	return style.Bold(Line(name)) + "  (" + Line(joinPresent(", ", about...)) + ")"
}

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Folded reports whether a change is only a fix kept in reserve, with nothing to show but its script.
func Folded(c *plan.Change) bool {
	return c.Action == plan.Conditional && len(c.Findings) == 0 && (c.Rehearsal == nil || c.Rehearsal.Prediction == state.AfterApply && len(c.Rehearsal.Files) == 0)
}

func foldedLines(o PlanOptions, h *plan.Host) []string {
	n, families := 0, []string{}
	for i := range h.Changes {
		if c := h.Changes[i]; Folded(c) {
			n++
			if h.Family(c.Family) != nil && !slices.Contains(families, c.Family) {
				families = append(families, c.Family)
			}
		}
	}
	if n == 0 || o.Scripts {
		return nil
	}
	line := fmt.Sprintf("%s %d conditional: each runs only if other fixes make its rule fail", o.Style.Yellow("?"), n)
	if len(families) > 0 {
		line += fmt.Sprintf(", which may reboot for %s", Line(strings.Join(families, ", ")))
	}
	return []string{line + o.Style.Faint(" (--scripts lists them)")}
}

// noRebootLines name the fixes that a plan made with --no-reboot leaves for the next boot to try.
func noRebootLines(style Style, h *plan.Host) []string {
	var rules []scap.RuleID
	for i := range h.Changes {
		if c := h.Changes[i]; h.NoReboot && c.Runs() && c.Step.NeedsReboot && !Folded(c) && c.Updates == nil {
			rules = append(rules, c.Rule)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	return []string{
		style.Cyan("↻") + " With --no-reboot, the host is not rebooted. These take effect at its next boot, which nothing guards:",
		"    " + ruleList(rules),
	}
}

// FamilyLines says what a family will do, and what undoing it would mean.
func FamilyLines(style Style, h *plan.Host, family plan.Family) []string {
	heading := fmt.Sprintf("%s family %s  snapshot %s, reboot, wait up to %s",
		style.Cyan("↻"), style.Bold(`"`+Line(family.Name)+`"`), Line(h.Snapshot.Name), family.Wait)
	return append([]string{heading}, indent(4, waysBackLines(style, h, family))...)
}

func waysBackLines(style Style, h *plan.Host, family plan.Family) (body []string) {
	switch {
	case family.StopOnFailure:
		body = append(body, "On failure the host is left as it is, and the snapshot is kept.")
	case family.Trial:
		body = trialLines(h)
	case h.Snapshot.WholeMachine && h.NoSnapshot == "":
		body = append(body, "On failure its files are undone. A host that does not answer is restored from the",
			"snapshot, which also discards all application data written since.")
	default:
		body = append(body, "On failure its files, packages and services are undone. Application data is not",
			"touched, and a host that does not boot cannot be brought back.")
	}
	if h.NoSnapshot != "" {
		body = append(body, style.Yellow("There is no snapshot: "+Line(h.NoSnapshot)))
	}
	if family.RollbackStillFailing {
		body = append(body, "It is also undone if a rule still fails after the reboot.")
	}
	if family.Verify != "" {
		body = append(body, scriptLines(style, "verify:", family.Verify)...)
	}
	return body
}

// trialLines lists the ways back from a trial boot, and what none of them covers.
func trialLines(h *plan.Host) []string {
	var ways []string
	if h.Watchdog {
		ways = append(ways, "the hardware watchdog")
	}
	if slices.ContainsFunc(h.Commands, func(c plan.Command) bool { return c.Purpose == plan.ResetPurpose }) {
		ways = append(ways, "the reset command")
	}
	if h.Snapshot.WholeMachine && h.NoSnapshot == "" {
		ways = append(ways, "the snapshot, which discards all written since")
	}
	hang := "A boot that hangs needs someone to reset the machine."
	if len(ways) > 0 {
		hang = "A boot that hangs is left to " + strings.Join(ways, ", then ") + "."
	}
	return []string{"The reboot is a trial. If it fails, the host boots as before and undoes the family, and keeps its data.", hang}
}

// SurroundingLines lists the healthchecks, and the commands that run on the controller.
func SurroundingLines(style Style, h *plan.Host) []string {
	var lines []string
	for _, check := range h.Healthchecks {
		lines = append(lines, fmt.Sprintf(`healthcheck "%s", up to %s: %s`, Line(check.Name), check.Timeout, Line(string(check.Kind)+" "+check.Target)))
	}
	for _, command := range h.Commands {
		lines = append(lines, scriptLines(style, Line(command.Purpose)+", on the controller:", command.Script)...)
	}
	return lines
}

// NoteLines renders a finding about a host as a whole.
func NoteLines(style Style, f sid.Finding) []string {
	lines := withSID(f)
	lines[0] = style.Yellow("Note:") + " " + lines[0]
	return lines
}

// ProblemLines says why a host has no results.
func ProblemLines(style Style, status state.Status, problem *sid.Finding) []string {
	if problem == nil {
		return []string{style.Red(Line(string(status)))}
	}
	lines := withSID(*problem)
	if cause, _, _ := strings.Cut(problem.Detail, ":"); !strings.HasSuffix(cause, string(status)) {
		lines[0] = Line(string(status)) + ": " + lines[0]
	}
	lines[0] = style.Red(lines[0])
	return lines
}

func withSID(f sid.Finding) []string {
	lines := append(findingLines(f), "")
	first := fmt.Sprintf("%s  [SID %d]", lines[0], f.SID)
	return append([]string{first}, indent(4, lines[1:max(len(lines)-1, 1)])...)
}
