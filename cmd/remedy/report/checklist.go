package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
)

// status is a checklist's verdict. Of two, the greater is the worse.
type status int

const (
	notApplicable status = iota + 1
	notAFinding
	notReviewed
	open
)

func statusOf(verdict scap.Verdict) status {
	switch verdict {
	case scap.NotApplicable:
		return notApplicable
	case scap.Pass:
		return notAFinding
	case scap.Fail:
		return open
	default:
		return notReviewed
	}
}

// review is one entry of a checklist, with what remedy knows about it.
type review struct {
	stigEntry
	status            status
	details, comments []string
}

// Checklist is a host's results under DISA's ids.
type Checklist struct {
	host    *Host
	stig    *STIG
	reviews []review
	// unplaced lists the failing rules that have one of DISA's ids, and no entry in the STIG.
	unplaced []string
}

// Checklist merges the host's rules into the STIG's entries: the worst result of those that serve an entry wins.
// A checklist has no "waived", so a waived rule stays open, with the reason in its comments.
func (h *Host) Checklist(stig *STIG) (*Checklist, error) {
	serving := map[string][]*row{}
	for i := range h.rows {
		r := h.rows[i]
		for _, id := range stig.served(r.Rule) {
			serving[id] = append(serving[id], r)
		}
	}
	list, placed := &Checklist{host: h, stig: stig}, map[*row]bool{}
	for _, entry := range stig.entries {
		r := review{stigEntry: entry}
		var rows []*row
		for _, id := range entry.Names() {
			rows = append(rows, slices.DeleteFunc(slices.Clone(serving[id]), func(r *row) bool { return slices.Contains(rows, r) })...)
		}
		for _, row := range rows {
			placed[row] = true
		}
		list.addRows(&r, rows)
		if !stig.byRuleID {
			list.addAttests(&r, rows)
		}
		r.status = cmp.Or(r.status, notReviewed)
		list.reviews = append(list.reviews, r)
	}
	if !slices.ContainsFunc(list.reviews, func(r review) bool { return len(r.details)+len(r.comments) > 0 }) {
		return nil, fmt.Errorf("%s: none of its rules has an id from %s: is that the STIG for this system?", h.Name, stig.Name)
	}
	for i := range h.rows {
		if r := h.rows[i]; r.verdict == scap.Fail && !placed[r] && !stig.byRuleID && len(stig.served(r.Rule)) > 0 {
			list.unplaced = append(list.unplaced, fmt.Sprintf("%s (%s)", r.ID, strings.Join(stig.served(r.Rule), ", ")))
		}
	}
	return list, nil
}

// Warning is empty unless the checklist lacks open findings, as it may with a manual of another release than the content's.
func (c *Checklist) Warning() string {
	if len(c.unplaced) == 0 {
		return ""
	}
	return view.Line(fmt.Sprintf("The checklist lacks %s, since %s has no entry with those ids. It may be of another release than the content: %s.",
		view.Plural(len(c.unplaced), "open finding"), c.stig.Name, strings.Join(c.unplaced, "; ")))
}

// targetComment is what a checklist says of its host.
func (c *Checklist) targetComment() string {
	return strings.TrimSpace(field([]string{view.Line(c.host.Scanned.Facts.OS), c.Warning()}))
}

func (c *Checklist) addRows(r *review, rows []*row) {
	for _, row := range rows {
		r.status = max(r.status, statusOf(row.verdict))
		name := view.Line(string(row.ID))
		if numbers := numbersOf(row.Rule, scap.CIS, scap.NIST); len(numbers) > 0 {
			name += " (" + strings.Join(numbers, " ") + ")"
		}
		r.details = append(r.details, strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", name, row.scanned, row.evidence())))
		r.comments = append(r.comments, row.remarks()...)
	}
	if len(rows) > 0 {
		heading := fmt.Sprintf("Scanned by remedy on %s, with the %s.", c.host.scanTime().Format(time.RFC3339), c.host.content())
		r.details = slices.Insert(r.details, 0, heading)
	}
}

// addAttests also finds the entries that were only checked in part, which a person or a site rule must complete.
func (c *Checklist) addAttests(r *review, rows []*row) {
	vouched := slices.ContainsFunc(rows, func(row *row) bool { return row.Content == nil })
	for _, attest := range c.host.Attests {
		if !slices.Contains(c.stig.Find(attest.Name), r.Rule) {
			continue
		}
		r.comments = append(r.comments, describeAttest(attest, c.host.about.Now))
		if !attest.Expires.Passed(c.host.about.Now) {
			r.status, vouched = max(r.status, statusOf(attest.Status)), true
		}
	}
	if missing := c.unchecked(r.stigEntry, rows); len(rows) > 0 && len(missing) > 0 && !vouched {
		r.status = max(r.status, notReviewed)
		r.details = append(r.details, view.Line("The entry also needs these rules, which were left out: "+strings.Join(missing, ", ")))
	}
}

// unchecked lists the rules that the content's own STIG profile has for an entry, and the host's lacks.
func (c *Checklist) unchecked(entry stigEntry, rows []*row) []string {
	ds := c.host.Profile.Policy.Datastream
	needed, known := c.stig.needed[ds]
	if !known {
		needed, _ = ds.Resolve(scap.Selection{Profile: "stig"}) // Content without that profile says nothing on this.
		c.stig.needed[ds] = needed
	}
	var missing []string
	for _, rule := range ds.Find(entry.stigID) {
		if needed != nil && needed.Rule(rule.ID) != nil && !slices.ContainsFunc(rows, func(r *row) bool { return r.ID == rule.ID }) {
			missing = append(missing, string(rule.ID))
		}
	}
	return missing
}

// maxField is the most characters that STIG Viewer and STIG Manager keep of details or comments.
const maxField = 32767

func field(paragraphs []string) string {
	const cut = "\n[cut short]"
	text := strings.Join(paragraphs, "\n\n")
	if len(text) > maxField {
		return strings.ToValidUTF8(text[:maxField-len(cut)], "") + cut
	}
	return text
}
