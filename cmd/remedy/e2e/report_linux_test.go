package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beevik/etree"

	"remedy/config/scap"
	"remedy/providers/lab"
)

func TestReportsOfARealHost(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), `
datastream "baseline" { path = "builtin:baseline" }
profile "baseline" {}
family "modules" {
  rules  = ["kernel_module_dccp_disabled"]
  accept = [100120]
}`)
	report := func(args []string, wants ...string) {
		t.Helper()
		out := filepath.Join(t.TempDir(), "report")
		c.run(t, 0, append([]string{"report", "--out", out}, args...)...)
		text, err := os.ReadFile(out)
		must(t, err)
		for _, want := range wants {
			if !strings.Contains(string(text), want) {
				t.Errorf("report %s lacks %q", args, want)
			}
		}
	}

	// With no state it scans, and keeps the evidence of rules that pass too.
	report([]string{"--format", "xccdf"}, "<target-address>"+h.Address+"<", "X11Forwarding yes", "found: /etc/login.defs: PASS_WARN_AGE")

	c.run(t, 0, "apply", "--auto-approve", "--no-rehearse", "--rule", "kernel_module_dccp_disabled", "--rule", "accounts_tmout", "--out", "state.json")
	report([]string{"--state", "state.json"}, "2 rules fixed", "<b>modules</b>", "<span>verified, ", "was fail before the apply",
		"found: /etc/profile.d/tmout.sh")
}

// ovalResultsIn maps the ids of definitions and tests to their results.
func ovalResultsIn(t *testing.T, arf string) (results map[string]string, documents []*etree.Element) {
	t.Helper()
	doc := etree.NewDocument()
	must(t, doc.ReadFromString(arf))
	results, documents = map[string]string{}, doc.FindElements("//oval_results")
	for _, document := range documents {
		for _, el := range document.FindElements("results/system/*/*[@result]") {
			if result := el.SelectAttrValue("result", ""); result != "not evaluated" {
				results[el.SelectAttrValue(el.Tag+"_id", "")+" version "+el.SelectAttrValue("version", "")] = result
			}
		}
	}
	return results, documents
}

func TestARFHasOscapsOVALResults(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	baseline, err := scap.Load(scap.Baseline)
	must(t, err)
	h.WriteFile(t, "/root/baseline.xml", string(baseline.XML()), 0o600)
	theirs, _ := ovalResultsIn(t, h.Run(t,
		"cd /root; oscap xccdf eval --profile baseline --results-arf theirs.xml baseline.xml >/dev/null || [[ $? == 2 ]]; cat theirs.xml"))

	c := newController(t, h.HCL(lab.Deploy), drillBaseline)
	c.run(t, 0, "scan", "--out", "full.json")
	// A state that was printed has the criteria of failures only, as have those of earlier versions.
	c.write(t, "brief.json", c.run(t, 0, "scan", "--format", "json").stdout())
	for _, saved := range []string{"full.json", "brief.json"} {
		ours, documents := ovalResultsIn(t, validARF(t, h, c, "--state", saved))
		for id, result := range ours {
			if result != theirs[id] {
				t.Errorf("%s: %s is %q, and %q for oscap", saved, id, result, theirs[id])
			}
		}
		if len(ours) < 20 || (saved == "full.json") != (len(documents) == 1) {
			t.Errorf("%s: %d results in %d documents", saved, len(ours), len(documents))
		}
	}
	for _, file := range []string{"old.xml", "site-oval.xml"} {
		loose := newController(t, h.HCL(lab.Deploy), fmt.Sprintf("datastream \"d\" { path = %q }\nprofile \"p\" { id = \"(all)\" }", file))
		must(t, os.CopyFS(loose.dir, os.DirFS("testdata/content")))
		validARF(t, h, loose)
	}
}

// validARF writes a report, and has oscap validate it and each of its OVAL results.
func validARF(t *testing.T, judge *lab.Host, c *controller, args ...string) string {
	t.Helper()
	c.run(t, 0, append([]string{"report", "--out", "host.arf"}, args...)...)
	arf, err := os.ReadFile(filepath.Join(c.dir, "host.arf"))
	must(t, err)
	judge.WriteFile(t, "/root/host.arf", string(arf), 0o600)
	judge.Run(t, "oscap ds rds-validate /root/host.arf")
	_, documents := ovalResultsIn(t, string(arf))
	if len(documents) == 0 {
		t.Fatal("the report has no OVAL results")
	}
	for _, document := range documents {
		text, err := etree.NewDocumentWithRoot(document.Copy()).WriteToString()
		must(t, err)
		judge.WriteFile(t, "/root/results.xml", text, 0o600)
		judge.Run(t, "oscap oval validate --results /root/results.xml")
	}
	return string(arf)
}
