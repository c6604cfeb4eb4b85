package report

import (
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestOpenSCAPValidatesAndRenders(t *testing.T) {
	judge := lab.Container(t, lab.Options{})
	// Real content declares its namespaces outside the benchmark, and the baseline inside.
	cfg := load(t, fmt.Sprintf("datastream \"d\" { path = %q }\nprofile \"cis_level2_server\" {}", lab.Content(t, "debian13"))+siteConfig)
	verdicts := state.Verdicts{"sshd_disable_root_login": scap.Fail, "motd": scap.Fail}
	debian := New(cfg.Hosts, &state.State{Hosts: []state.Host{scanOf(cfg.Host("web1"), verdicts)}}, nil, about()).Hosts[0]
	hosts := fleet(t).Hosts
	baseline := hosts[0]

	// Once one result has an override, the Schematron rules wrongly demand one of every result.
	judge.WriteFile(t, "/root/no-overrides.xml", render(t, hosts[1].XCCDF), 0o600)
	judge.Run(t, "oscap xccdf validate /root/no-overrides.xml")

	for name, test := range map[string]struct {
		write    func(io.Writer) error
		validate string
	}{
		"debian-xccdf":   {debian.XCCDF, "xccdf validate --skip-schematron"},
		"debian-arf":     {debian.ARF, "ds rds-validate"},
		"baseline-xccdf": {baseline.XCCDF, "xccdf validate --skip-schematron"},
		"baseline-arf":   {baseline.ARF, "ds rds-validate"},
	} {
		t.Run(name, func(t *testing.T) {
			path := "/root/" + name + ".xml"
			judge.WriteFile(t, path, render(t, test.write), 0o600)
			page := judge.Run(t, fmt.Sprintf("oscap %s %s; oscap xccdf generate report %[2]s", test.validate, path))
			for _, want := range []string{"web1", "192.0.2.7", "xccdf_remedy.site_rule_motd", "waived by <strong>ISSM"} {
				if !strings.Contains(page, want) {
					t.Errorf("OpenSCAP's report lacks %q", want)
				}
			}
		})
	}
}

func TestPageInChromium(t *testing.T) {
	lab.Require(t)
	path := writeTemp(t, "report.html", render(t, fleet(t).HTML))
	for filters, want := range map[string]string{
		"standing=fail":                "accounts_tmout sshd_set_max_auth_tries motd",
		"standing=fail&host=1":         "accounts_tmout",
		"standing=changed":             "grub2_audit_argument",
		"severity=high&search=SSH+log": "sshd_disable_empty_passwords",
	} {
		t.Run(filters, func(t *testing.T) {
			out, shown := inChromium(t, path+"#"+filters)
			if shown != want {
				t.Errorf("the page shows %q, want %q", shown, want)
			}
			for _, text := range []string{"<title>Compliance report: 4 hosts</title>", "No results for 2 hosts", `<b>4</b> failing<span class="faint">was 5`} {
				if !strings.Contains(out, text) {
					t.Errorf("the page lacks %q", text)
				}
			}
			if n := strings.Count(out, "<script"); n != 1 {
				t.Errorf("the page has %d scripts", n)
			}
		})
	}
}

var visibleRule = regexp.MustCompile(`<details class="rule" [^>]*data-severity="\w+"(?: open="")?>(?s:.*?)<code>(\S+)`)

// inChromium returns the page once its script has run, and the rules that it shows.
func inChromium(t *testing.T, location string) (page, rules string) {
	t.Helper()
	// No name resolves, so the browser's own background requests go nowhere.
	out, err := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir(),
		"--dump-dom", "file://"+location).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	var shown []string
	for _, match := range visibleRule.FindAllStringSubmatch(string(out), -1) {
		shown = append(shown, match[1])
	}
	return string(out), strings.Join(shown, " ")
}

func TestPageOrdersInChromium(t *testing.T) {
	lab.Require(t)
	path := writeTemp(t, "report.html", render(t, numbered(t).HTML))
	for view, want := range map[string]string{"order=benchmark": "first second third", "order=cis&open=on": "second third first"} {
		page, shown := inChromium(t, path+"#"+view)
		if shown != want || strings.Contains(page, `open=""`) != strings.Contains(view, "open") {
			t.Errorf("%s: the page shows %q, want %q, with the evidence open only if asked", view, shown, want)
		}
	}
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	lab.Require(t)
	for _, r := range []*Report{fleet(t), numbered(t)} {
		r.Unreached = append(r.Unreached, Unreached{Name: hostile + "\"} 1\n\\"})
		check := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
		check.Stdin = strings.NewReader(render(t, r.OpenMetrics))
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, out)
		}
	}
}
