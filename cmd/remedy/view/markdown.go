package view

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"slices"

	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Markdown writes a plan as a pull request comment. Whatever hosts have in common is shown once.
func Markdown(w io.Writer, p *plan.Plan, o PlanOptions) error {
	head := fmt.Sprintf("### %s\n\n%s, digest %s\n", Summary(p), Plural(len(p.Hosts), "host"), code(p.Digest.Short()))
	return newComment(p, o).write(w, head)
}

// ComparisonMarkdown is Markdown for how a plan differs from an older one.
func ComparisonMarkdown(w io.Writer, whole *plan.Plan, c planner.Comparison, o PlanOptions) error {
	comment := newComment(c.Altered, o)
	for _, note := range c.Notes {
		comment.differences.addLines([]string{Line(note.Text)}, note.Hosts)
	}
	return comment.write(w, fmt.Sprintf("### %s\n\nThe whole plan, for %s, digest %s: %s\n",
		comparisonSummary(c), Plural(len(whole.Hosts), "host"), code(whole.Digest.Short()), tally(whole)))
}

// comment is a plan sorted into what a reviewer reads first, and what is folded.
type comment struct {
	options                                        PlanOptions
	unrehearsed, opening, vital, rest, updates     *section
	problems, hazards, reboots, differences, notes *section
	surroundings, left, files, fixes               *section
	rendered                                       map[changeKey]passage
	net                                            func([]fileEdit) []string
	netFile                                        func([]fileEdit) netFile
	hazardSIDs                                     []sid.SID
}

func newComment(p *plan.Plan, o PlanOptions) *comment {
	c := &comment{
		options: PlanOptions{Scripts: o.Scripts, Brief: o.Brief, ByFile: o.ByFile}, rendered: map[changeKey]passage{},
		net: perEdits(func(edits []fileEdit) []string { return netFileLines(Style{}, edits) }), netFile: perEdits(netOf),
		unrehearsed: newSection("Not rehearsed", essential), opening: newSection("To decide", essential),
		vital: newSection("Accounts, PAM, sudo, SSH and removals", essential), rest: newSection("Other changes, in short", unfolded),
		updates:  newSection("Updates", unfolded),
		problems: newSection("Not planned", unfolded), hazards: newSection("Held and hazardous", unfolded),
		reboots: newSection("Reboots", unfolded), differences: newSection("Differences", unfolded), notes: newSection("Notes", unfolded),
		surroundings: newSection("Healthchecks and commands", folded), left: newSection("Not fixed", folded),
		files: newSection("What changes, file by file", folded), fixes: newSection("Fixes", folded),
	}
	for _, entry := range sid.Registry() {
		if entry.Engine == sid.Hazard {
			c.hazardSIDs = append(c.hazardSIDs, entry.SID)
		}
	}
	for _, group := range p.Groups() {
		c.addHosts(group.Host, group.Names)
	}
	return c
}

func (c *comment) write(w io.Writer, head string) error {
	_, err := io.WriteString(w, layOut(head, "run `remedy show --by-rule` on the saved plan", c.unrehearsed, c.opening, c.problems, c.vital, c.updates, c.rest,
		c.hazards, c.reboots, c.differences, c.notes, c.surroundings, c.left, c.files, c.fixes))
	return err
}

func (c *comment) addHosts(h *plan.Host, names []string) {
	if h.Status != state.OK {
		c.problems.addLines(ProblemLines(Style{}, h.Status, h.Problem), names)
		return
	}
	c.unrehearsed.addLines(unrehearsedLines(Style{}, h), names)
	c.opening.addBlocks(openingBlocks(Style{}, h), names)
	if isLong(h) {
		s := surveyOf(impactOf(h, nil), c.netFile)
		c.vital.addBlocks(s.vitalBlocks(Style{}), names)
		c.rest.addBlocks(s.otherBlocks(Style{}), names)
	}
	for _, block := range updateBlocks(c.options, h) {
		c.updates.addLines(block, names)
	}
	for i := range h.Changes {
		if change := h.Changes[i]; change.Updates == nil || change.Rehearsal != nil {
			c.addChange(h, change, names)
		}
	}
	c.fixes.addLines(foldedLines(c.options, h), names)
	if c.options.ByFile || !c.options.Brief && isLong(h) {
		for _, block := range impactOf(h, nil).blocks(Style{}, c.net) {
			c.files.addLines(block, names)
		}
	}
	for _, family := range h.Families {
		var rules []string
		for i := range h.Changes {
			if change := h.Changes[i]; change.Family == family.Name && change.Action != plan.Hold && change.Updates == nil {
				rules = append(rules, changeHeading(Style{}, change))
			}
		}
		if len(rules) > 0 {
			c.reboots.addLines(append(FamilyLines(Style{}, h, family), indent(4, rules)...), names)
		}
	}
	c.reboots.addLines(noRebootLines(Style{}, h), names)
	if plan.Count(*h).Work() {
		c.surroundings.addLines(SurroundingLines(Style{}, h), names)
	}
	for _, finding := range h.Findings {
		if !limitsRehearsal(finding) {
			c.notes.addLines(NoteLines(Style{}, finding), names)
		}
	}
}

// perEdits works a file's summary out once for all the hosts that share its edits.
func perEdits[T any](summarize func([]fileEdit) T) func([]fileEdit) T {
	known := map[string]T{} // by the edits' addresses
	return func(edits []fileEdit) T {
		var key []byte
		for _, e := range edits {
			key = binary.LittleEndian.AppendUint64(key, uint64(reflect.ValueOf(e.FileChange).Pointer()))
		}
		summary, found := known[string(key)]
		if !found {
			summary = summarize(edits)
			known[string(key)] = summary
		}
		return summary
	}
}

func (c *comment) addChange(h *plan.Host, change *plan.Change, names []string) {
	if change.Action == plan.Hold || slices.ContainsFunc(change.SIDs, func(s sid.SID) bool { return slices.Contains(c.hazardSIDs, s) }) {
		lines := []string{changeHeading(Style{}, change)}
		for _, finding := range change.Findings {
			lines = append(lines, indent(4, findingLines(finding))...)
		}
		c.hazards.addLines(lines, names)
	}
	switch change.Action {
	case plan.Hold, plan.Waive, plan.Manual:
		c.left.add(c.render(h, change), names)
	default:
		if c.options.Scripts || !Folded(change) {
			c.fixes.add(c.render(h, change), names)
		}
	}
}

func (c *comment) render(h *plan.Host, change *plan.Change) passage {
	key := keyOf(h, change)
	if _, done := c.rendered[key]; !done {
		p, untitled := newPassage(ChangeLines(c.options, change, h.Rehearsed)), *change
		untitled.Title = "" // hundreds of titles would take the room of the diffs
		p.brief = newPassage([]string{changeHeading(Style{}, &untitled)}).full
		c.rendered[key] = p
	}
	return c.rendered[key]
}
