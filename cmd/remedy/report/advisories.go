package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/state"
)

// advisory is one that applies to a host.
type advisory struct {
	state.Advisory
	// waiver is set if valid ones cover it.
	waiver *config.Waiver
}

// advisories is empty in a report that is narrowed to some rules.
func (h *Host) advisories() []advisory {
	if h.Updates == nil || len(h.rows) < len(h.Rules) {
		return nil
	}
	waived, all := h.Updates.Waived(h.about.Now), make([]advisory, len(h.Scanned.Advisories))
	for i, a := range h.Scanned.Advisories {
		a.Severity = cmp.Or(a.Severity, scap.SeverityUnknown)
		all[i].Advisory = a
		if names := a.Names(); a.CoveredBy(waived) {
			all[i].waiver = h.Updates.Waivers[names[slices.IndexFunc(names, func(id string) bool { return slices.Contains(waived, id) })]]
		}
	}
	return all
}

func (a advisory) standing() standing {
	switch {
	case a.waiver != nil:
		return waived
	case a.Fix == state.FixUnknown:
		return undecided
	}
	return failing
}

// evidence is plain text.
func (a advisory) evidence() string {
	text := "An advisory " + view.RemedyWords(a.Fix) + "."
	if len(a.Packages) > 0 {
		text += " Packages: " + strings.Join(a.Packages, ", ") + "."
	}
	if others := a.Names()[1:]; len(others) > 0 {
		text += " CVEs: " + strings.Join(a.CVEs, ", ") + "."
	}
	return view.Lines(text)
}

// asRow lets the formats that list findings treat an advisory as they do a rule.
func (a advisory) asRow(now time.Time) *row {
	rule := &config.Rule{ID: scap.RuleID(a.ID), Title: cmp.Or(a.Title, a.ID), Severity: a.Severity, Waiver: a.waiver}
	verdict := scap.Fail
	if a.Fix == state.FixUnknown {
		verdict = scap.Unknown
	}
	return &row{Rule: rule, verdict: verdict, scanned: verdict, before: verdict, reason: a.evidence(), now: now}
}

// advisoryKey is equal for the rows that hosts can share.
type advisoryKey struct {
	words    string
	severity scap.Severity
	waiver   *config.Waiver
}

// advisoryRows has one for each of the host's advisories.
func (h *Host) advisoryRows() (rows []*row) {
	for _, a := range h.advisories() {
		key := advisoryKey{a.ID + a.Title + a.evidence(), a.Severity, a.waiver}
		if h.sharedAdvisories[key] == nil {
			h.sharedAdvisories[key] = a.asRow(h.about.Now)
		}
		rows = append(rows, h.sharedAdvisories[key])
	}
	return rows
}

// advisoryEntry is an advisory with the hosts on which it stands alike.
type advisoryEntry struct {
	state.Advisory
	hostSet
	Standing standing
	Words    string
}

// Affects lists its packages.
func (e *advisoryEntry) Affects() string { return strings.Join(e.Packages, ", ") }

// OtherIDs lists its CVEs, unless it is one.
func (e *advisoryEntry) OtherIDs() string { return strings.Join(e.Advisory.Names()[1:], " ") }

// Hosts names the first few.
func (e *advisoryEntry) Hosts() string { return e.hostSet.Names() }

// advisoryEntries puts first those that an update closes, and then goes by severity.
func advisoryEntries(hosts []*Host) (entries []*advisoryEntry) {
	byKey := map[string]*advisoryEntry{}
	for i, h := range hosts {
		for _, a := range h.advisories() {
			key := fmt.Sprint(a.ID, a.Fix, a.standing(), a.Packages)
			if byKey[key] == nil {
				byKey[key] = &advisoryEntry{Advisory: a.Advisory, Standing: a.standing(), Words: view.RemedyWords(a.Fix)}
				entries = append(entries, byKey[key])
			}
			byKey[key].add(i, h.Name)
		}
	}
	fixes := []state.Remedy{state.FixPending, state.FixReleased, state.FixUnknown, state.FixNone}
	slices.SortStableFunc(entries, func(a, b *advisoryEntry) int {
		return cmp.Or(slices.Index(fixes, a.Fix)-slices.Index(fixes, b.Fix),
			slices.Index(severities(), a.Severity)-slices.Index(severities(), b.Severity), cmp.Compare(a.ID, b.ID))
	})
	return entries
}

func (h *Host) gaugeAdvisories(sample gauge) {
	for _, a := range h.advisories() {
		sample(1, labelsOf("advisory", a.ID, "severity", string(a.Severity), "fix", string(a.Fix), "status", string(a.standing())))
	}
}

// gaugeUpdates gives zeros too, so that a series goes on when its last update is installed.
func (h *Host) gaugeUpdates(sample gauge) {
	for _, r := range h.rows {
		if r.Installs() && h.Scanned.Updates != nil {
			sample(int64(len(h.Scanned.Updates.Of(r.Family.Name))), labelsOf("family", r.Family.Name))
		}
	}
}
