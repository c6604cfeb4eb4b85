// Package report writes what a scan found in the formats that auditors and other tools read.
//
// Start at New, which joins the configuration's hosts with their state. A Report writes the formats that cover
// a fleet (HTML, CSV, OpenMetrics, SARIF, JUnit), and each of its Hosts those that cover one (XCCDF, ARF, checklists).
// Whatever came from a user, the content or a host passes through view.Lines, and then the format's own escaping.
package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/state"
)

// Report is a fleet's compliance at one moment.
type Report struct {
	Hosts     []*Host // those with results
	Unreached []Unreached
	About
}

// About says what made a report.
type About struct {
	Now     time.Time // decides which waivers and attestations have expired
	Version string    // remedy's
	// ConfigFile is where tools that want a source location are pointed.
	ConfigFile string
}

// Unreached is a host for which there are no results.
type Unreached struct {
	Name, Why string
}

// Host is one host's compliance.
type Host struct {
	*config.Host
	Scanned          *state.Host
	rows             []*row
	about            About
	versions         ovalVersions
	sharedAdvisories map[advisoryKey]*row
}

// row is one rule on one host.
type row struct {
	*config.Rule
	verdict  scap.Verdict // the scanner's, or else an attestation's
	scanned  scap.Verdict
	before   scap.Verdict // at the start of the last apply; without one, as scanned
	reason   string
	criteria *state.Criterion
	// ineffective says that the rule passes its check, and counts as failing because it is not in effect.
	ineffective bool
	inEffect    *bool // nil where remedy cannot tell
	now         time.Time
}

// New reports on the hosts. If rules is not empty, it keeps only the rules that go by those names.
func New(hosts []*config.Host, scanned *state.State, rules []string, about About) *Report {
	byName := map[string]*state.Host{}
	for i := range scanned.Hosts {
		byName[scanned.Hosts[i].Name] = &scanned.Hosts[i]
	}
	r, versions, rows, advisories := &Report{About: about}, ovalVersions{}, rowSet{}, map[advisoryKey]*row{}
	for _, host := range hosts {
		switch found := byName[host.Name]; {
		case found == nil:
			r.Unreached = append(r.Unreached, Unreached{host.Name, "the state does not hold this host"})
		case found.Status != state.OK && found.Problem != nil:
			r.Unreached = append(r.Unreached, Unreached{host.Name, found.Problem.Error()})
		case found.Status != state.OK:
			r.Unreached = append(r.Unreached, Unreached{host.Name, string(found.Status)})
		default:
			h := rows.newHost(host, found, rules, about)
			h.versions, h.sharedAdvisories, r.Hosts = versions, advisories, append(r.Hosts, h)
		}
	}
	return r
}

// rowKey has all that a row depends on.
type rowKey struct {
	rule   *config.Rule
	result *state.Result
	before scap.Verdict
}

// rowSet has hosts share the rows that they have in common, so that a report's memory follows what differs.
type rowSet map[rowKey]*row

func (s rowSet) newHost(host *config.Host, scanned *state.Host, names []string, about About) *Host {
	rules := host.Rules
	if len(names) > 0 {
		rules = host.Match(names...)
	}
	h, find := &Host{Host: host, Scanned: scanned, about: about, rows: make([]*row, len(rules))}, scanned.Finder()
	for i, rule := range rules {
		key := rowKey{rule: rule, result: find(rule.ID)}
		if scanned.LastRun != nil {
			key.before = scanned.LastRun.Before[rule.ID]
		}
		if h.rows[i] = s[key]; h.rows[i] == nil {
			h.rows[i] = newRow(key, about.Now)
			s[key] = h.rows[i]
		}
	}
	return h
}

func newRow(key rowKey, now time.Time) *row {
	r := &row{Rule: key.rule, scanned: scap.NotChecked, now: now}
	switch result := key.result; {
	case result == nil:
		r.reason = "the scan did not cover this rule"
	case !strings.HasPrefix(string(r.CheckDigest), result.Check):
		r.reason = "the rule's check or values have changed since the scan: rescan"
	default:
		r.scanned, r.reason, r.criteria = result.Verdict(), result.Reason, result.Criteria
		r.ineffective, r.inEffect = result.Ineffective(), result.InEffect
	}
	r.verdict, r.before = r.attested(r.scanned), cmp.Or(key.before, r.scanned)
	return r
}

// once is f, worked out one time for each row that hosts share.
func once[V any](f func(*row) V) func(*row) V {
	known := map[*row]V{}
	return func(r *row) V {
		value, found := known[r]
		if !found {
			value = f(r)
			known[r] = value
		}
		return value
	}
}

// attested lets a person's verdict stand where the scanner has none, and never against one.
func (r *row) attested(verdict scap.Verdict) scap.Verdict {
	if verdict.Undecided() && r.Attest != nil && !r.Attest.Expires.Passed(r.now) {
		return r.Attest.Status
	}
	return verdict
}

func (r *row) isAttested() bool { return r.verdict != r.scanned }

// standing sorts verdicts into the few kinds that a reader counts.
type standing string

const (
	failing       standing = "fail"
	undecided     standing = "undecided"
	waived        standing = "waived"
	passing       standing = "pass"
	informational standing = "informational"
	inapplicable  standing = "notapplicable"
)

func (r *row) standing() standing { return r.standingOf(r.verdict) }

func (r *row) standingOf(verdict scap.Verdict) standing {
	switch {
	case verdict == scap.Pass:
		return passing
	case verdict == scap.NotApplicable:
		return inapplicable
	case verdict == scap.Informational:
		return informational
	case r.Waiver != nil && !r.Waiver.Expires.Passed(r.now):
		return waived
	case verdict == scap.Fail:
		return failing
	}
	return undecided
}

// remarks says what people have decided about the rule, a line each. A waiver of a rule that passes is left out.
func (r *row) remarks() []string {
	var lines []string
	if w := r.Waiver; w != nil && !r.verdict.Met() {
		lines = append(lines, describeWaiver(w, r.now))
	}
	for _, w := range r.ItemWaivers {
		if !r.verdict.Met() {
			lines = append(lines, describeWaiver(w, r.now))
		}
	}
	if a := r.Attest; a != nil && r.scanned.Undecided() {
		lines = append(lines, describeAttest(a, r.now))
	}
	return lines
}

func describeWaiver(w *config.Waiver, now time.Time) string {
	by := ""
	if len(w.Items) > 0 {
		by = " for " + strings.Join(w.Items, ", ")
	}
	if w.Approver != "" {
		by += " by " + w.Approver
	}
	if w.Expires.Passed(now) {
		return view.Lines(fmt.Sprintf("A waiver%s expired on %s, and no longer applies: %s", by, w.Expires, w.Reason))
	}
	return view.Lines(fmt.Sprintf("Waived%s %s: %s", by, until(w.Expires), w.Reason))
}

func describeAttest(a *config.Attest, now time.Time) string {
	if a.Expires.Passed(now) {
		return view.Lines(fmt.Sprintf("An attestation by %s expired on %s, and no longer applies: %s", a.By, a.Expires, a.Evidence))
	}
	return view.Lines(fmt.Sprintf("Attested as %s by %s, %s: %s", a.Status, a.By, until(a.Expires), a.Evidence))
}

func until(expires config.Date) string {
	if expires == config.Never {
		return "with no expiry"
	}
	return "until " + string(expires)
}

// evidence is what the scanner has to show for its verdict, as plain text.
func (r *row) evidence() string {
	criteria := view.Criteria(view.Style{}, r.criteria)
	return strings.TrimSpace(view.Lines(r.reason) + "\n" + strings.Join(criteria, "\n"))
}

// details is the evidence and then the remarks.
func (r *row) details() string {
	return strings.TrimSpace(r.evidence() + "\n" + strings.Join(r.remarks(), "\n"))
}

// brief is the short form of details, with only the branches that explain a failure.
func (r *row) brief() string {
	short := *r
	if r.ineffective {
		short.criteria = nil // they all hold
	} else if r.verdict == scap.Fail && r.criteria != nil {
		short.criteria = new(r.criteria.Failing())
	}
	return short.details()
}

func proseOf(rule *config.Rule) scap.Prose {
	if rule.Content == nil {
		return scap.Prose{Description: rule.Description}
	}
	return rule.Content.Prose()
}

// scanTime is when the host was scanned, if the state says.
func (h *Host) scanTime() time.Time {
	if h.Scanned.ScannedAt.IsZero() {
		return h.about.Now.UTC()
	}
	return h.Scanned.ScannedAt.UTC()
}
