package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
)

func writeTemp(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// testSTIG has the entries TEST-01-000001 to TEST-01-000009, laid out as in DISA's manuals.
func testSTIG(t testing.TB) *STIG {
	manual := `<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.1" id="TEST_STIG"><title>Test STIG</title>
<plain-text id="release-info">Release: 9 Benchmark Date: 01 Jul 2026</plain-text><version>2</version>`
	for n := 1; n <= 9; n++ {
		manual += fmt.Sprintf(`<Group id="V-10%d"><title>SRG-%[1]d</title><Rule id="SV-10%[1]dr7_rule" weight="10.0" severity="high">
<version>TEST-01-00000%[1]d</version><title>Entry %[1]d</title><description>&lt;VulnDiscussion&gt;Why %[1]d&lt;/VulnDiscussion&gt;</description>
<ident system="http://cyber.mil/cci">CCI-00000%[1]d</ident><fixtext>Fix %[1]d</fixtext>
<check system="C-1"><check-content>Check %[1]d</check-content></check></Rule></Group>`, n)
	}
	return must[*STIG](t)(NewSTIG(must[*scap.Datastream](t)(scap.LoadManual(writeTemp(t, "manual.xml", manual+"</Benchmark>")))))
}

// stigHost serves each entry of testSTIG in another way, with rules named after their verdicts.
func stigHost(t *testing.T) *Host {
	var rules string
	verdicts := state.Verdicts{}
	for _, id := range strings.Fields("pass_1 notapplicable_1 pass_2 fail_2 error_2 pass_3 error_3 notapplicable_4 fail_5 pass_6 excluded_6") {
		verdict, entry, _ := strings.Cut(id, "_")
		rules += fmt.Sprintf(`<Rule id="%s"><reference href="stig">TEST-01-00000%s</reference></Rule>`, id, entry)
		verdicts[scap.RuleID(id)] = scap.Verdict(verdict)
	}
	content := writeTemp(t, "ds.xml", `<data-stream-collection><data-stream><checklists><component-ref href="#x"/></checklists></data-stream>
<component id="x"><Benchmark><Profile id="stig"/>`+rules+`</Benchmark></component></data-stream-collection>`)
	attest := func(id, expires string) string {
		return fmt.Sprintf("attest %q {\n status = \"pass\"\n evidence = \"Seen.\"\n by = \"ISSO\"\n expires = %q\n}\n", id, expires)
	}
	cfg := load(t, fmt.Sprintf(`datastream "d" { path = %q }
profile "stig" { exclude = ["excluded_6"] }
host "web1" { address = "web1.example.com" }
waiver "TEST-01-000005" {
  reason  = "Needed."
  expires = "2030-01-01"
}
`, content)+attest("V-107", "2030-01-01")+attest("TEST-01-000008", "2020-01-01"))
	return New(cfg.Hosts, &state.State{Hosts: []state.Host{scanOf(cfg.Hosts[0], verdicts)}}, nil, about()).Hosts[0]
}

func TestCKL(t *testing.T) {
	doc := renderXML(t, must[*Checklist](t)(stigHost(t).Checklist(testSTIG(t))).CKL)
	for path, want := range map[string]string{
		// Met; worst wins; an error; none applies; waived; checked in part; attested; no longer attested; unmapped.
		"//VULN/STATUS":                         "NotAFinding|Open|Not_Reviewed|Not_Applicable|Open|Not_Reviewed|NotAFinding|Not_Reviewed|Not_Reviewed",
		"//VULN[5]/COMMENTS":                    "Waived until 2030-01-01: Needed.",
		"//ASSET/HOST_NAME":                     "web1",
		"//ASSET/HOST_FQDN":                     "web1.example.com",
		"//ASSET/HOST_IP":                       "192.0.2.7, 2001:db8::7",
		"//SI_DATA[SID_NAME='stigid']/SID_DATA": "TEST_STIG",
		"//VULN[2]/STIG_DATA[VULN_ATTRIBUTE='Rule_ID']/ATTRIBUTE_DATA":       "SV-102r7_rule",
		"//VULN[2]/STIG_DATA[VULN_ATTRIBUTE='Vuln_Discuss']/ATTRIBUTE_DATA":  "Why 2",
		"//VULN[2]/STIG_DATA[VULN_ATTRIBUTE='Check_Content']/ATTRIBUTE_DATA": "Check 2",
		"//VULN[2]/STIG_DATA[VULN_ATTRIBUTE='CCI_REF']/ATTRIBUTE_DATA":       "CCI-000002",
	} {
		if got := texts(doc, path); got != want {
			t.Errorf("%s = %q, want %q", path, got, want)
		}
	}
	if details := texts(doc, "//VULN[6]/FINDING_DETAILS"); !strings.Contains(details, "left out: excluded_6") {
		t.Errorf("the details do not say what is missing: %s", details)
	}
}

func TestCKLB(t *testing.T) {
	var list cklb
	if err := json.Unmarshal([]byte(render(t, must[*Checklist](t)(stigHost(t).Checklist(testSTIG(t))).CKLB)), &list); err != nil {
		t.Fatal(err)
	}
	var statuses []string
	uuids := map[string]bool{list.ID: true, list.STIGs[0].UUID: true}
	for _, rule := range list.STIGs[0].Rules {
		statuses, uuids[rule.UUID] = append(statuses, rule.Status), true
	}
	const want = "not_a_finding open not_reviewed not_applicable open not_reviewed not_a_finding not_reviewed not_reviewed"
	if got := strings.Join(statuses, " "); got != want || len(uuids) != 11 {
		t.Errorf("statuses %q, with %d UUIDs", got, len(uuids))
	}
	if rule := list.STIGs[0].Rules[0]; rule.RuleID != "SV-101r7" || rule.GroupID != "V-101" || rule.FixText != "Fix 1" || list.Target.MAC != "02:00:00:00:00:07" {
		t.Errorf("got %+v for %+v", rule, list.Target)
	}
}

func TestChecklistCarriesItsVersionAndWhatItLacks(t *testing.T) {
	host, stig := stigHost(t), testSTIG(t)
	if warning := must[*Checklist](t)(host.Checklist(stig)).Warning(); warning != "" {
		t.Errorf("every failure has an entry, and yet: %s", warning)
	}
	stig.entries = stig.entries[2:] // as in a release that has dropped or renumbered two
	list := must[*Checklist](t)(host.Checklist(stig))
	var read struct {
		Target struct{ Comments string } `json:"target_data"`
		STIGs  []struct{ Version string }
	}
	if err := json.Unmarshal([]byte(render(t, list.CKLB)), &read); err != nil || read.STIGs[0].Version != "2" {
		t.Errorf("%+v, %v", read.STIGs, err)
	}
	for _, said := range []string{list.Warning(), read.Target.Comments, texts(renderXML(t, list.CKL), "//TARGET_COMMENT")} {
		if !strings.Contains(said, "lacks 1 open finding") || !strings.Contains(said, "fail_2 (TEST-01-000002)") {
			t.Errorf("the lost finding is not named: %s", said)
		}
	}
}

func TestChecklistNeedsTheRightSTIG(t *testing.T) {
	cfg := load(t, baselineConfig+`host "a" { local = true }`)
	host := New(cfg.Hosts, &state.State{Hosts: []state.Host{scanOf(cfg.Hosts[0], nil)}}, nil, about()).Hosts[0]
	if _, err := host.Checklist(testSTIG(t)); err == nil {
		t.Error("a checklist was made although no rule belongs to the STIG")
	}
	if _, err := NewSTIG(host.Profile.Policy.Datastream); !errors.Is(err, ErrNotSTIG) {
		t.Errorf("the baseline as a STIG: %v", err)
	}
}

func TestChecklistOfAProfileWithNoSTIG(t *testing.T) {
	cfg := load(t, baselineConfig+`host "a" { local = true }`)
	verdicts := state.Verdicts{"accounts_tmout": scap.Fail, "encrypt_partitions": scap.NotChecked, "sshd_disable_root_login": scap.Error}
	host := New(cfg.Hosts, &state.State{Hosts: []state.Host{scanOf(cfg.Hosts[0], verdicts)}}, nil, about()).Hosts[0]
	var list cklb
	if err := json.Unmarshal([]byte(render(t, must[*Checklist](t)(host.Checklist(must[*STIG](t)(OwnSTIG(host.Host)))).CKLB)), &list); err != nil {
		t.Fatal(err)
	}
	statuses := map[string]string{}
	for _, rule := range list.STIGs[0].Rules {
		statuses[rule.GroupID] = rule.Status
	}
	if len(statuses) != len(host.Rules) || statuses["accounts_tmout"] != "open" || statuses["encrypt_partitions"] != "not_a_finding" ||
		statuses["sshd_disable_root_login"] != "not_reviewed" {
		t.Errorf("got %v", statuses)
	}
	if _, err := OwnSTIG(stigHost(t).Host); !errors.Is(err, ErrNotSTIG) {
		t.Errorf("a STIG profile got a checklist without DISA's ids: %v", err)
	}
}

func TestLongFieldsAreCut(t *testing.T) {
	if got := field([]string{strings.Repeat("é", maxField)}); len(got) > maxField || !strings.HasSuffix(got, "é\n[cut short]") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-20:])
	}
}
