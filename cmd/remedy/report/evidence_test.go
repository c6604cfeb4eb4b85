package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/state"
)

// numbered has rules whose order differs by benchmark, by CIS number and by result.
func numbered(t testing.TB) *Report {
	var rules string
	for _, rule := range [][3]string{{"first", "5.1.10", "high"}, {"second", "1.10", "high"}, {"third", "5.1.2", "high"}, {"later", "9", "low"}} {
		rules += fmt.Sprintf(`<Rule id="%s" severity="%[3]s"><title>Título %[1]s</title><version>TEST-01-000001</version>
			<reference href="urn:cis">%[2]s</reference><reference href="urn:nist">AC-6(1)</reference></Rule>`, rule[0], rule[1], rule[2])
	}
	content := writeTemp(t, "ds.xml", `<data-stream-collection><data-stream><checklists><component-ref href="#x"/></checklists></data-stream>
<component id="x"><Benchmark><title>Guide to Testing</title><version>0.1.82</version>
<reference href="urn:cis">cis</reference><reference href="urn:nist">nist</reference><Profile id="p"/>`+rules+
		`</Benchmark></component></data-stream-collection>`)
	cfg := load(t, fmt.Sprintf(`datastream "d" { path = %q }
profile "p" { only = ["severity:high"] }
host "007" { address = "192.0.2.1" }
host "down" { address = "192.0.2.2" }
waiver "third" {
  items   = ["postgres"]
  reason  = "Backups."
  expires = "never"
}
`, content))
	scanned := scanOf(cfg.Host("007"), state.Verdicts{"third": scap.Fail})
	scanned.Results[0].InEffect, scanned.Results[0].Reason = new(false), "=cmd|' /C calc'!A0;@SUM(1)\n-2+3"
	scanned.Results[1].InEffect = new(true)
	scanned.Results[1].Criteria = &state.Criterion{Truth: state.True, Comment: "it is set", Found: []string{`a "quoted", line`}}
	return New(cfg.Hosts, &state.State{Hosts: []state.Host{scanned}}, nil, about())
}

func TestEveryReportNamesTheBenchmarkAndTheNumbers(t *testing.T) {
	r := numbered(t)
	host := r.Hosts[0]
	list := must[*Checklist](t)(host.Checklist(testSTIG(t)))
	for name, write := range map[string]func(io.Writer) error{
		"html": r.HTML, "csv": r.CSV, "openmetrics": r.OpenMetrics, "sarif": r.SARIF, "junit": r.JUnit,
		"xccdf": host.XCCDF, "arf": host.ARF, "ckl": list.CKL, "cklb": list.CKLB,
	} {
		out := render(t, write)
		for _, want := range []string{"Guide to Testing", "0.1.82", "5.1.2", "TEST-01-000001", "AC-6(1)", "severity:high"} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestCSV(t *testing.T) {
	text, marked := strings.CutPrefix(render(t, numbered(t).CSV), "\ufeff")
	if !marked || !strings.HasSuffix(text, "\r\n") {
		t.Errorf("no byte order mark, or no CRLF: %q", text)
	}
	records := must[[][]string](t)(csv.NewReader(strings.NewReader(text)).ReadAll())
	columns := map[string][]string{}
	for _, record := range records[1:] {
		for i, cell := range record {
			columns[records[0][i]] = append(columns[records[0][i]], cell)
		}
	}
	for name, want := range map[string][]string{
		"host":      {"'007", "'007", "'007", "down"},
		"cis":       {"cis:1.10", "cis:5.1.2", "cis:5.1.10", ""},
		"title":     {"Título second", "Título third", "Título first", ""},
		"status":    {"passing", "failing", "failing", "no results"},
		"result":    {"pass", "fail", "pass", ""},
		"in_effect": {"true", "", "false", ""},
		"remarks":   {"", "Waived for postgres with no expiry: Backups.", "", ""},
	} {
		if diff := cmp.Diff(want, columns[name]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	evidence := columns["evidence"]
	if !strings.Contains(evidence[0], `found: a "quoted", line`) || evidence[2] != "'=cmd|' /C calc'!A0;'@SUM(1)\n'-2+3" {
		t.Errorf("evidence: %q", evidence)
	}
}

func TestOpenMetricsCountsWhatThePageDoes(t *testing.T) {
	out := render(t, fleet(t).OpenMetrics) + render(t, numbered(t).OpenMetrics)
	for _, want := range []string{
		`remedy_host_scanned{host="web1"} 1`, `remedy_host_scanned{host="down"} 0`,
		`remedy_scan_timestamp_seconds{host="web1"} 1804305600`,
		`remedy_waiver_expiry_timestamp_seconds{host="web1",rule="sshd_disable_root_login"} 1893542400`,
		`remedy_rules{host="007",severity="high",status="fail"} 2`, `remedy_rules{host="007",severity="high",status="waived"} 0`,
		`remedy_rule_open{host="007",rule="third",severity="high",status="fail",cis="5.1.2",stig="TEST-01-000001",nist="AC-6(1)"} 1`,
		`remedy_rule_in_effect{host="007",rule="first"} 0`, "# EOF",
	} {
		if !strings.Contains(out, want+"\n") {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
	if strings.Contains(out, `remedy_rule_open{host="web1",rule="sshd_disable_root_login"`) {
		t.Error("a waived rule is open")
	}
}
