package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
)

// benchmark names the host's benchmark and its version.
func (h *Host) benchmark() string {
	ds := h.Profile.Policy.Datastream
	name := cmp.Or(ds.Title, ds.BenchmarkID, ds.Name)
	if ds.Version != "" {
		name += ", version " + ds.Version
	}
	return view.Line(name)
}

// profile names the host's profile, and says where the results cover less than it, or rest on an assumption.
func (h *Host) profile() string {
	policy := h.Profile.Policy
	text := policy.Profile.ID
	if len(policy.Deferred) > 0 {
		text += fmt.Sprintf(", narrowed to %s (%s left out)",
			strings.Join(h.Profile.Selection.Only, ", "), view.Plural(len(policy.Deferred), "rule"))
	}
	if policy.AssumePlatform {
		text += ", with its platform assumed: the host may not be the system that the content was written for"
	}
	return view.Line(text)
}

// content says in one phrase what the host was judged by.
func (h *Host) content() string {
	return fmt.Sprintf("benchmark %s (%s), profile %s", h.benchmark(), view.Line(h.Profile.Policy.Datastream.Name), h.profile())
}

// frameworks lists those whose numbers every report gives.
func frameworks() []scap.Framework { return []scap.Framework{scap.CIS, scap.STIG, scap.NIST, scap.CCI} }

// numbersOf lists a rule's numbers as the names that select it, such as "cis:5.1.20".
func numbersOf(rule *config.Rule, frameworks ...scap.Framework) []string {
	var names []string
	for _, framework := range frameworks {
		for _, number := range rule.Numbers(framework) {
			names = append(names, view.Line(string(framework)+":"+number))
		}
	}
	return names
}

// readingOrder puts rules as an auditor reads them.
type readingOrder struct {
	positions map[*scap.Rule]int
	seen      map[*scap.Datastream]bool
}

func newReadingOrder(hosts []*Host) readingOrder {
	o := readingOrder{positions: map[*scap.Rule]int{}, seen: map[*scap.Datastream]bool{}}
	for _, h := range hosts {
		if ds := h.Profile.Policy.Datastream; !o.seen[ds] {
			o.seen[ds] = true
			for _, rule := range ds.Rules {
				o.positions[rule] = len(o.positions)
			}
		}
	}
	return o
}

// inBenchmark compares by place in the benchmark. The site's own rules come last.
func (o readingOrder) inBenchmark(a, b *config.Rule) int {
	position := func(rule *config.Rule) int {
		if rule.Content == nil {
			return len(o.positions)
		}
		return o.positions[rule.Content.Rule]
	}
	return cmp.Compare(position(a), position(b))
}

// byCIS compares by a rule's first CIS number. Those with none come last, in the benchmark's order.
func (o readingOrder) byCIS(a, b *config.Rule) int {
	x, y := a.Numbers(scap.CIS), b.Numbers(scap.CIS)
	if len(x) == 0 || len(y) == 0 {
		return cmp.Or(cmp.Compare(len(y), len(x)), o.inBenchmark(a, b))
	}
	return cmp.Or(scap.CompareNumbers(x[0], y[0]), o.inBenchmark(a, b))
}

// benchmarks lists the distinct benchmarks of the hosts.
func (r *Report) benchmarks() []string {
	var names []string
	for _, h := range r.Hosts {
		if name := h.benchmark(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
