package scap

import (
	"slices"
	"strings"
	"testing"
)

const numberedBenchmark = `
<reference href="https://example.com/acme">ACME</reference>
<Profile id="P:p"><refine-rule idref="R:low" severity="high"/><select idref="R:extra" selected="false"/></Profile>
<Rule id="R:high" severity="high"><requires idref="R:medium"/>
  <reference href="https://www.cisecurity.org/benchmark/x/">5.1.20</reference>
  <reference href="https://www.cisecurity.org/controls/">6</reference>
  <reference href="http://nvlpubs.nist.gov/NIST.SP.800-53r4.pdf">AC-6(1)</reference></Rule>
<Rule id="R:medium" severity="medium"><version>RHEL-09-412035</version><ident system="x">CCI-000366</ident>
  <reference href="https://www.cisecurity.org/benchmark/x/">5.1.2</reference>
  <reference href="http://nvlpubs.nist.gov/NIST.SP.800-53r4.pdf">AC-60</reference></Rule>
<Rule id="R:low" severity="low"><reference href="https://example.com/acme">R28</reference>
  <reference href="https://www.cisecurity.org/benchmark/x/">5.10</reference></Rule>
<Rule id="R:extra" severity="high"/>`

func TestNamesBySeverityAndNumber(t *testing.T) {
	ds := parse(t, numberedBenchmark)
	for name, want := range map[string]string{
		"severity:high": "high extra", "Severity: Medium": "high medium extra", "severity:critical": "",
		"cis:5.1.20": "high", "cis:5.1.2": "medium", "CIS:5.1.*": "high medium", "cis:5.1": "high medium", "cis:5.*": "high medium low",
		"cis:6": "", "cis:": "", "nist:ac-6": "high", "nist:AC-6(1)": "high", "acme:R28": "low", "acme:R2": "",
		"stig:RHEL-09-41*": "medium", "cci:CCI-000366": "medium", "other:5": "",
	} {
		var got []string
		for _, rule := range ds.Match(name) {
			got = append(got, string(rule.ID))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

func TestOnlyNarrowsTheProfile(t *testing.T) {
	ds := parse(t, numberedBenchmark)
	for want, sel := range map[string]Selection{
		// The profile raises one rule and leaves another out, and what "high" requires may wait.
		"high low":     {Only: []string{"severity:high"}},
		"medium low":   {Only: []string{"cis:5.1.2", "acme:R28"}},
		"medium extra": {Only: []string{"cis:5.1"}, Include: []string{"extra"}, Exclude: []string{"high"}},
		"":             {Only: []string{}},
	} {
		sel.Profile = "p"
		if got := ids(resolve(t, ds, sel).Rules); got != want {
			t.Errorf("%+v: %q, want %q", sel, got, want)
		}
	}
	_, err := ds.Resolve(Selection{Profile: "p", Only: []string{"cis:5.1.21"}})
	wantError(t, err, `no rule "cis:5.1.21"`)
}

func TestNumbersOrderAsInTheDocument(t *testing.T) {
	want := []string{"1.9", "1.10", "5.1", "5.1.2", "5.1.10", "AC-6", "AC-6(1)", "AC-17"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, CompareNumbers)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
