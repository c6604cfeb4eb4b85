package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/state"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is the data of page.html.
type page struct {
	*Report
	Title      string
	Style      template.CSS
	Script     template.JS
	ScriptHash string

	Total      comparison
	Severities []severityTally
	HasRun     bool // some host has an apply to show
	Summaries  []hostSummary
	Decisions  []*decision
	Rules      []*ruleEntry
	Advisories []*advisoryEntry
	Standings  []standing
	Benchmarks []string
	HasCIS     bool // some rule has a CIS number
}

// HTML writes one page that needs no other file. Hosts on which a rule came out alike share one entry,
// so that the page grows with the differences between hosts more than with their number.
func (r *Report) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{"text": view.Lines, "plural": view.Plural}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(pageScript))
	p := &page{
		Report: r, Title: view.Plural(len(r.Hosts)+len(r.Unreached), "host"), Standings: standings(),
		Style: template.CSS(pageStyle), Script: template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
		Decisions: decisionsOf(r.Hosts), Rules: ruleEntries(r.Hosts), Advisories: advisoryEntries(r.Hosts), Benchmarks: r.benchmarks(),
	}
	p.HasCIS = slices.ContainsFunc(p.Rules, func(e *ruleEntry) bool { return e.CIS() != "" })
	if len(r.Hosts) == 1 && len(r.Unreached) == 0 {
		p.Title = r.Hosts[0].Name
	}
	p.count()
	return t.Execute(w, p)
}

// hostSet names some of a report's hosts.
type hostSet struct {
	indexes []int
	names   []string // of the first few
}

const mostHostsNamed = 12

func (s *hostSet) add(index int, name string) {
	if !slices.Contains(s.indexes[max(len(s.indexes)-1, 0):], index) {
		s.indexes = append(s.indexes, index)
		if len(s.names) < mostHostsNamed {
			s.names = append(s.names, name)
		}
	}
}

// Indexes lists the hosts for the page's script, with runs written as "3-17".
func (s *hostSet) Indexes() string {
	var runs []string
	for first := 0; first < len(s.indexes); {
		last := first
		for last+1 < len(s.indexes) && s.indexes[last+1] == s.indexes[last]+1 {
			last++
		}
		runs = append(runs, strconv.Itoa(s.indexes[first])+"-"+strconv.Itoa(s.indexes[last]))
		first = last + 1
	}
	return strings.Join(runs, " ")
}

// Names lists the first few hosts for a reader.
func (s *hostSet) Names() string {
	if more := len(s.indexes) - len(s.names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(s.names, ", "), more)
	}
	return strings.Join(s.names, ", ")
}

// ruleEntry is one rule across the fleet.
type ruleEntry struct {
	*config.Rule
	Prose    scap.Prose
	Outcomes []*outcome
	// BenchmarkRank and CISRank are its places in the other orders that the page offers.
	BenchmarkRank, CISRank int
}

// Names lists what else the rule is called.
func (e *ruleEntry) Names() string {
	names := e.STIGIDs
	if e.Content != nil {
		names = e.Content.Names()[1:]
	}
	return strings.Join(slices.Concat(names, numbersOf(e.Rule, scap.CIS, scap.NIST, scap.CCI)), " ")
}

// CIS is the rule's first CIS number.
func (e *ruleEntry) CIS() string {
	if numbers := e.Numbers(scap.CIS); len(numbers) > 0 {
		return numbers[0]
	}
	return ""
}

// Tally counts the hosts by how the rule stands on them, worst first.
func (e *ruleEntry) Tally() []segment {
	var counts []segment
	for _, o := range e.Outcomes {
		if len(counts) == 0 || counts[len(counts)-1].Standing != o.Standing {
			counts = append(counts, segment{Standing: o.Standing})
		}
		counts[len(counts)-1].Count += len(o.indexes)
	}
	return counts
}

// outcome is how a rule came out on some hosts.
type outcome struct {
	hostSet
	Standing standing
	Verdict  scap.Verdict
	Before   scap.Verdict // empty unless an apply changed it
	Attested bool
	Evidence []evidenceLine
	Remarks  []string
}

type evidenceLine struct {
	Text, Class string
}

func newOutcome(r *row) *outcome {
	o := &outcome{Standing: r.standing(), Verdict: r.verdict, Attested: r.isAttested(), Remarks: r.remarks()}
	if r.before != r.scanned {
		o.Before = r.before
	}
	for line := range strings.Lines(r.evidence()) {
		mark, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		o.Evidence = append(o.Evidence, evidenceLine{Text: line, Class: map[string]string{"✓": "true", "✗": "false"}[mark]})
	}
	return o
}

func ruleEntries(hosts []*Host) []*ruleEntry {
	type ruleKey struct {
		content *scap.PolicyRule
		id      scap.RuleID
		check   scap.Digest
	}
	type outcomeKey struct {
		entry           *ruleEntry
		scanned, before scap.Verdict
		reason          string
		criteria        state.Ref
		waiver          *config.Waiver
		attest          *config.Attest
		itemWaivers     string
	}
	var entries []*ruleEntry
	byRule, outcomes, criteria := map[ruleKey]*ruleEntry{}, map[outcomeKey]*outcome{}, state.NewInterner[state.Criterion]()
	outcomeOf := once(func(r *row) *outcome {
		rule := ruleKey{r.Content, r.ID, r.CheckDigest}
		if byRule[rule] == nil {
			byRule[rule] = &ruleEntry{Rule: r.Rule, Prose: proseOf(r.Rule)}
			entries = append(entries, byRule[rule])
		}
		key := outcomeKey{byRule[rule], r.scanned, r.before, r.reason, criteria.Put(r.criteria), r.Waiver, r.Attest, ""}
		if len(r.ItemWaivers) > 0 {
			key.itemWaivers = strings.Join(r.remarks(), "\n")
		}
		if outcomes[key] == nil {
			outcomes[key] = newOutcome(r)
			key.entry.Outcomes = append(key.entry.Outcomes, outcomes[key])
		}
		return outcomes[key]
	})
	for i, h := range hosts {
		for _, r := range h.rows {
			outcomeOf(r).add(i, h.Name)
		}
	}
	rank(entries, newReadingOrder(hosts))
	sortWorstFirst(entries)
	return entries
}

// rank numbers the entries in each order, and leaves them in the benchmark's.
func rank(entries []*ruleEntry, order readingOrder) {
	slices.SortStableFunc(entries, func(a, b *ruleEntry) int { return order.byCIS(a.Rule, b.Rule) })
	for i, entry := range entries {
		entry.CISRank = i
	}
	slices.SortStableFunc(entries, func(a, b *ruleEntry) int { return order.inBenchmark(a.Rule, b.Rule) })
	for i, entry := range entries {
		entry.BenchmarkRank = i
	}
}

func sortWorstFirst(entries []*ruleEntry) {
	byStanding := func(a, b *outcome) int {
		return slices.Index(standings(), a.Standing) - slices.Index(standings(), b.Standing)
	}
	for _, entry := range entries {
		slices.SortStableFunc(entry.Outcomes, byStanding)
	}
	slices.SortStableFunc(entries, func(a, b *ruleEntry) int {
		return cmp.Or(byStanding(a.Outcomes[0], b.Outcomes[0]), slices.Index(severities(), a.Severity)-slices.Index(severities(), b.Severity))
	})
}
