package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/beevik/etree"
	"github.com/google/go-cmp/cmp"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// hostile would be markup in HTML, XML, Markdown, SARIF or a terminal.
const hostile = "<script>document.title='owned'</script> `id` ]]> [a](https://example.com) {0} \x1b[2J\u009b"

const siteConfig = `
locals {
  hostile = "<script>document.title='owned'</script> \u0060id\u0060 ]]> [a](https://example.com) {0} \u001b[2J\u009b"
}
host "web1" { address = "web1.example.com" }
host "web2" { address = "web2.example.com" }
host "down" { address = "down.example.com" }
host "new"  { address = "new.example.com" }

waiver "sshd_disable_root_login" {
  reason   = local.hostile
  approver = "ISSM"
  expires  = "2030-01-01"
}
waiver "sshd_set_max_auth_tries" {
  reason  = "Old clients."
  expires = "2020-01-01"
}
rule "motd" {
  sid     = 1000001
  title   = local.hostile
  check   = "true"
  stig_id = "TEST-01-000001"
}
`

const baselineConfig = `
datastream "b" { path = "builtin:baseline" }
profile "baseline" {}
attest "encrypt_partitions" {
  status   = "pass"
  evidence = "The array encrypts."
  by       = "ISSO"
  expires  = "2030-01-01"
}
`

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func load(t testing.TB, hcl string) *config.Config {
	t.Helper()
	cfg, diags := config.Load(t.Context(), filepath.Dir(writeTemp(t, "main.hcl", hcl)), config.Options{})
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	return cfg
}

func about() About {
	return About{Now: time.Date(2027, 3, 6, 5, 0, 0, 0, time.UTC), Version: "1.2.3", ConfigFile: "main.hcl"}
}

// scanOf passes every rule that verdicts does not name.
func scanOf(host *config.Host, verdicts state.Verdicts) state.Host {
	scanned := state.Host{Name: host.Name, Status: state.OK, ScannedAt: about().Now.Add(-time.Hour), Facts: state.Facts{
		Hostname: host.Name, OS: "Linux " + hostile, Addresses: []string{"192.0.2.7", "2001:db8::7", "junk"}, MACs: []string{"02:00:00:00:00:07"},
	}}
	for _, rule := range host.Rules {
		result := state.Result{Rule: rule.ID, Result: scap.Pass, Check: rule.CheckDigest.Short()}
		if verdict, named := verdicts[rule.ID]; named {
			result.Result = verdict
		}
		if result.Result == scap.Fail {
			result.Criteria = &state.Criterion{Truth: state.False, Comment: "it is set", Found: []string{hostile + "\x00"}}
		}
		scanned.Results = append(scanned.Results, &result)
	}
	return scanned
}

func lastRun() *state.Run {
	at := func(minute int) time.Time { return time.Date(2027, 3, 6, 2, minute, 0, 0, time.UTC) }
	return &state.Run{ID: "run-1", Before: state.Verdicts{"grub2_audit_argument": scap.Fail}, Events: []state.Event{
		{Time: at(0), Kind: state.Started},
		{Time: at(2), Kind: state.Snapshot, Family: "kernel-cmdline"},
		{Time: at(4), Kind: "rule_fixed", SID: sid.RuleFixed, Rule: "grub2_audit_argument", Family: "kernel-cmdline"},
		{Time: at(5), Kind: "family_verified", SID: sid.FamilyVerified, Family: "kernel-cmdline"},
		{Time: at(5), Kind: state.Rebooting, Family: "fips", Detail: hostile},
		{Time: at(10), Kind: "family_reboot_timeout", SID: sid.FamilyRebootTimeout, Family: "fips"},
	}}
}

// fleet has a case of each kind on web1. web2 passes all but one rule.
func fleet(t testing.TB) *Report {
	cfg := load(t, baselineConfig+siteConfig)
	web1 := scanOf(cfg.Host("web1"), state.Verdicts{
		"accounts_tmout": scap.Fail, "motd": scap.Fail, "sshd_disable_root_login": scap.Fail, "sshd_set_max_auth_tries": scap.Fail,
		"encrypt_partitions": scap.NotChecked, "file_permissions_etc_shadow": scap.Error, "mount_option_boot_nosuid": scap.NotApplicable,
	})
	web1.LastRun = lastRun()
	web1.Results[1].Check = "another" // accounts_logon_fail_delay passed under other values.
	web2 := scanOf(cfg.Host("web2"), state.Verdicts{"accounts_tmout": scap.Fail})
	down := state.Host{Name: "down", Status: state.Unreachable, Problem: new(sid.HostUnreachable.Findingf("no route %s", hostile))}
	return New(cfg.Hosts, &state.State{Hosts: []state.Host{web1, web2, down}}, nil, about())
}

func render(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func renderXML(t *testing.T, write func(io.Writer) error) *etree.Document {
	t.Helper()
	doc := etree.NewDocument()
	if err := doc.ReadFromString(render(t, write)); err != nil {
		t.Fatal(err)
	}
	return doc
}

func texts(doc *etree.Document, path string) string {
	var found []string
	for _, el := range doc.FindElements(path) {
		found = append(found, el.Text())
	}
	return strings.Join(found, "|")
}

func TestOnlyACurrentVerdictOrDecisionCounts(t *testing.T) {
	r := fleet(t)
	got := map[scap.RuleID]standing{}
	for _, row := range r.Hosts[0].rows {
		if row.standing() != passing || row.isAttested() {
			got[row.ID] = row.standing()
		}
	}
	want := map[scap.RuleID]standing{
		"accounts_tmout": failing, "motd": failing, "sshd_disable_root_login": waived, "sshd_set_max_auth_tries": failing,
		"encrypt_partitions": passing, "file_permissions_etc_shadow": undecided, "mount_option_boot_nosuid": inapplicable,
		"accounts_logon_fail_delay": undecided,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(r.Unreached) != 2 || r.Unreached[0].Name != "down" || r.Unreached[1].Name != "new" {
		t.Errorf("unreached: %v", r.Unreached)
	}
}

func TestAnAttestationNeverOverrulesTheScanner(t *testing.T) {
	r := row{Rule: &config.Rule{Attest: &config.Attest{Status: scap.Pass, Expires: "2027-03-06"}}, now: about().Now}
	if got := r.attested(scap.Fail); got != scap.Fail {
		t.Errorf("a failing rule became %s", got)
	}
	r.now = r.now.AddDate(0, 0, 1)
	if got := r.attested(scap.NotChecked); got != scap.NotChecked {
		t.Errorf("an expired attestation gave %s", got)
	}
}

func TestXCCDFAndARF(t *testing.T) {
	web1 := fleet(t).Hosts[0]
	for name, write := range map[string]func(io.Writer) error{"xccdf": web1.XCCDF, "arf": web1.ARF} {
		doc := renderXML(t, write)
		for path, want := range map[string]string{
			"//TestResult/target":         "web1",
			"//TestResult/target-address": "192.0.2.7|2001:db8::7",
			"//rule-result[@idref='xccdf_remedy_rule_sshd_disable_root_login']/result":                            "informational",
			"//rule-result/override[@authority='ISSM']/old-result":                                                "fail",
			"//rule-result[@idref='xccdf_remedy_rule_encrypt_partitions']/override[@authority='ISSO']/*":          "notchecked|pass|Attested as pass by ISSO, until 2030-01-01: The array encrypts.",
			"//rule-result[@idref='xccdf_remedy_rule_sshd_set_max_auth_tries']/result":                            "fail",
			"//rule-result[@idref='xccdf_remedy.site_rule_motd']/result":                                          "fail",
			"//TestResult/set-value[@idref='xccdf_remedy_value_var_accounts_tmout']":                              "600",
			"//Benchmark/Group[@id='xccdf_remedy.site_group_site']/Rule[@id='xccdf_remedy.site_rule_motd']/title": strings.NewReplacer("\x1b", `\x1b`, "\u009b", `\u009b`).Replace(hostile),
		} {
			if got := texts(doc, path); got != want {
				t.Errorf("%s: %s = %q, want %q", name, path, got, want)
			}
		}
	}
}

func TestJUnit(t *testing.T) {
	doc := renderXML(t, fleet(t).JUnit)
	var got []string
	for _, el := range append(doc.FindElements("//testsuite"), doc.Root()) {
		count := func(name string) string { return el.SelectAttrValue(name, "") }
		got = append(got, fmt.Sprintln(count("name"), count("tests"), count("failures"), count("errors"), count("skipped")))
	}
	want := []string{"web1 26 3 1 3\n", "web2 26 1 0 0\n", "down 1 0 1 0\n", "new 1 0 1 0\n", "remedy 54 4 3 3\n"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("tests, failures, errors and skipped: %s", diff)
	}
}

func TestSARIF(t *testing.T) {
	var log sarifLog
	if err := json.Unmarshal([]byte(render(t, fleet(t).SARIF)), &log); err != nil {
		t.Fatal(err)
	}
	run, fingerprints := log.Runs[0], map[string]bool{}
	var got []string
	for _, result := range run.Results {
		got = append(got, fmt.Sprint(result.Locations[0].Logical[0].Name, " ", run.Tool.Driver.Rules[result.RuleIndex].ID, " ",
			result.Kind, " ", result.Level, " ", len(result.Suppressions)))
		fingerprints[result.Fingerprints["primaryLocationLineHash"]] = true
		if strings.Contains(result.Message.Text, "](") || strings.Contains(result.Message.Text, " {0} ") {
			t.Errorf("a link or placeholder in %q", result.Message.Text)
		}
	}
	want := []string{
		"web1 accounts_tmout fail warning 0", "web1 accounts_logon_fail_delay review none 0", "web1 file_permissions_etc_shadow review none 0",
		"web1 sshd_disable_root_login fail warning 1", "web1 sshd_set_max_auth_tries fail warning 0", "web1 motd fail warning 0",
		"web2 accounts_tmout fail warning 0",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(fingerprints) != len(want) {
		t.Errorf("%d fingerprints; results: %s", len(fingerprints), diff)
	}
	if invocation := run.Invocations[0]; invocation.Successful || len(invocation.Notifications) != 2 {
		t.Errorf("the hosts that were not reached are not listed: %+v", invocation)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	r := fleet(t)
	web1 := r.Hosts[0]
	list := must[*Checklist](t)(web1.Checklist(testSTIG(t)))
	for name, write := range map[string]func(io.Writer) error{
		"html": r.HTML, "sarif": r.SARIF, "junit": r.JUnit, "xccdf": web1.XCCDF, "arf": web1.ARF, "ckl": list.CKL, "cklb": list.CKLB,
	} {
		out := render(t, write)
		for _, raw := range []string{"<script>document", "]]>", "\x1b", `\u001b`, "\x00", `\u0000`, "\u009b"} {
			if strings.Contains(out, raw) {
				t.Errorf("%s holds %q", name, raw)
			}
		}
		if !strings.Contains(out, "document.title") || !strings.Contains(out, `\x1b[2J`) {
			t.Errorf("%s lost the text", name)
		}
	}
}

func TestTimeline(t *testing.T) {
	line := newTimeline(lastRun())
	var got []string
	for _, f := range line.Families {
		got = append(got, fmt.Sprintf("%s: %s (%s) from %v%% for %v%%, %s", f.Name, f.Outcome, f.Standing, f.Left, f.Width, f.Took))
	}
	want := []string{"kernel-cmdline: verified (pass) from 20% for 30%, 3m0s", "fips: reboot timeout (fail) from 50% for 50%, 5m0s"}
	if diff := cmp.Diff(want, got); diff != "" || line.Fixed != 1 {
		t.Errorf("%d fixed; families: %s", line.Fixed, diff)
	}
}

func TestHostSetIndexes(t *testing.T) {
	var set hostSet
	for _, i := range []int{0, 1, 1, 2, 5, 7, 8} {
		set.add(i, "h")
	}
	if got := set.Indexes(); got != "0-2 5-5 7-8" {
		t.Error(got)
	}
}
