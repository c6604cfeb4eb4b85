package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
)

// gauge writes the samples of one metric. labels are as labelsOf gives them.
type gauge func(value int64, labels string)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// labelsOf takes name and value in turn, and puts a comma before each.
func labelsOf(pairs ...string) (labels string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			labels += "," + pairs[i] + `="` + labelEscaper.Replace(view.Line(pairs[i+1])) + `"`
		}
	}
	return labels
}

// newMetric returns a function that gives the metric's gauge for a host.
func newMetric(w io.Writer, name, help string) func(host string) gauge {
	fmt.Fprintf(w, "# HELP remedy_%s %s\n# TYPE remedy_%[1]s gauge\n", name, help)
	return func(host string) gauge {
		start := "remedy_" + name + "{" + labelsOf("host", host)[1:]
		return func(value int64, labels string) { fmt.Fprintf(w, "%s%s} %d\n", start, labels, value) }
	}
}

// OpenMetrics writes gauges that are valid in Prometheus's older text format too, which node_exporter reads.
func (r *Report) OpenMetrics(w io.Writer) error {
	out := bufio.NewWriter(w)
	open := once((*row).openLabels)
	scanned := newMetric(out, "host_scanned", "1 if there are results for the host, and 0 if there are none.")
	for _, h := range r.Hosts {
		scanned(h.Name)(1, "")
	}
	for _, h := range r.Unreached {
		scanned(h.Name)(0, "")
	}
	for _, metric := range []struct {
		name, help string
		write      func(*Host, gauge)
	}{
		{"scan_timestamp_seconds", "When the host was scanned.", (*Host).gaugeTime},
		{"benchmark_info", "What the host is judged by.", (*Host).gaugeBenchmark},
		{"rules", "The number of the host's rules of a severity that have a status.", (*Host).gaugeCounts},
		{"rule_open", "1 for each rule that fails or is undecided, and is not waived.", func(h *Host, sample gauge) { h.gaugeOpen(sample, open) }},
		{"rule_in_effect", "0 for each rule that passes its check and is not in effect.", (*Host).gaugeIneffective},
		{"updates_pending", "The number of updates that are pending in a family.", (*Host).gaugeUpdates},
		{"advisory_open", "1 for each advisory that applies to the host.", (*Host).gaugeAdvisories},
		{"waiver_expiry_timestamp_seconds", "When the waiver of a rule that is not met ends.", (*Host).gaugeWaivers},
	} {
		gaugeOf := newMetric(out, metric.name, metric.help)
		for _, h := range r.Hosts {
			metric.write(h, gaugeOf(h.Name))
		}
	}
	fmt.Fprintln(out, "# EOF")
	return out.Flush()
}

func (h *Host) gaugeTime(sample gauge) { sample(h.scanTime().Unix(), "") }

func (h *Host) gaugeBenchmark(sample gauge) {
	ds := h.Profile.Policy.Datastream
	sample(1, labelsOf("benchmark", ds.Title, "version", ds.Version, "profile", h.Profile.Policy.Profile.ID,
		"only", strings.Join(h.Profile.Selection.Only, " ")))
}

// gaugeCounts gives zeros too, so that a series goes on when its last rule is fixed.
func (h *Host) gaugeCounts(sample gauge) {
	counts := map[scap.Severity]tally{}
	for _, r := range h.rows {
		if counts[r.Severity] == nil {
			counts[r.Severity] = tally{}
		}
		counts[r.Severity][r.standing()]++
	}
	for _, severity := range severities() {
		for _, standing := range standings() {
			if counts[severity] != nil {
				sample(int64(counts[severity][standing]), labelsOf("severity", string(severity), "status", string(standing)))
			}
		}
	}
}

func (h *Host) gaugeOpen(sample gauge, labels func(*row) string) {
	for _, r := range h.rows {
		if standing := r.standing(); standing == failing || standing == undecided {
			sample(1, labels(r))
		}
	}
}

func (r *row) openLabels() string {
	labels := labelsOf("rule", string(r.ID), "severity", string(r.Severity), "status", string(r.standing()))
	for _, framework := range frameworks() {
		labels += labelsOf(string(framework), strings.Join(r.Numbers(framework), " "))
	}
	return labels
}

func (h *Host) gaugeIneffective(sample gauge) {
	for _, r := range h.rows {
		if r.ineffective {
			sample(0, labelsOf("rule", string(r.ID)))
		}
	}
}

func (h *Host) gaugeWaivers(sample gauge) {
	for _, r := range h.rows {
		if w := r.Waiver; w != nil && w.Expires != config.Never && !r.verdict.Met() {
			sample(w.Expires.Midnight().AddDate(0, 0, 1).Unix(), labelsOf("rule", string(r.ID)))
		}
	}
}
