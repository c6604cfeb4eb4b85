package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/beevik/etree"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
)

// XCCDF writes the benchmark with the host's TestResult in it, as "oscap xccdf eval --results" does.
func (h *Host) XCCDF(w io.Writer) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return h.Profile.Policy.Datastream.WriteBenchmark(w, append(h.siteRules(), serialize(h.testResult(nil))...))
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

func xccdfID(rule *config.Rule) string {
	if rule.Content != nil {
		return rule.Content.FullID
	}
	return "xccdf_remedy.site_rule_" + notInID.ReplaceAllStringFunc(string(rule.ID), func(s string) string { return fmt.Sprintf(".%x", s) })
}

// siteRules is a group for the benchmark, without which results for the site's own rules would not be valid.
func (h *Host) siteRules() []byte {
	group := element("Group", "xmlns", scap.XCCDFNamespace, "id", "xccdf_remedy.site_group_site")
	add(group, "title", "The site's own rules")
	for _, r := range h.rows {
		if r.Content == nil {
			rule := add(group, "Rule", "", "id", xccdfID(r.Rule), "severity", string(cmp.Or(r.Severity, scap.SeverityUnknown)))
			add(rule, "title", cmp.Or(r.Title, string(r.ID)))
			add(rule, "description", r.Description)
		}
	}
	if group.SelectElement("Rule") == nil {
		return nil
	}
	return serialize(group)
}

// testResult points each rule at the OVAL results that the same file holds for it, if any.
func (h *Host) testResult(inFile map[scap.RuleID]*ovalResults) *etree.Element {
	policy, at := h.Profile.Policy, h.scanTime().Format(time.RFC3339)
	ds := policy.Datastream
	result := element("TestResult", "xmlns", scap.XCCDFNamespace, "id", "xccdf_remedy_testresult_scan",
		"start-time", at, "end-time", at, "version", ds.Version, "test-system", "cpe:/a:remedy:remedy:"+h.about.Version)
	add(result, "benchmark", "", "href", "#"+ds.BenchmarkID, "id", ds.BenchmarkID)
	add(result, "title", "remedy's scan of "+h.Name)
	add(result, "remark", "Scanned with the "+h.content()+".")
	if id := policy.Profile.FullID; id != scap.ProfileAll && id != scap.ProfileDefault {
		add(result, "profile", "", "idref", id)
	}
	h.addTarget(result)
	for _, value := range ds.Values {
		if text, used := policy.Values[value.ID]; used {
			add(result, "set-value", text, "idref", value.FullID)
		}
	}
	verdicts := map[scap.RuleID]scap.Verdict{}
	for _, r := range h.rows {
		verdicts[r.ID] = r.addResult(result, at, inFile[r.ID])
	}
	for _, rule := range ds.Rules {
		if verdicts[rule.ID] == "" {
			add(add(result, "rule-result", "", "idref", rule.FullID, "severity", string(rule.Severity)), "result", string(scap.NotSelected))
		}
	}
	score := policy.Score(func(id scap.RuleID) scap.Verdict { return verdicts[id] })
	add(result, "score", fmt.Sprintf("%f", score), "system", "urn:xccdf:scoring:default", "maximum", "100")
	return result
}

func (h *Host) addTarget(result *etree.Element) {
	asset := h.asset()
	add(result, "target", asset.name)
	for _, address := range asset.addresses {
		add(result, "target-address", address.String())
	}
	facts := add(result, "target-facts", "")
	fact := func(name, text string) {
		if text != "" {
			add(facts, "fact", text, "name", "urn:xccdf:fact:"+name, "type", "string")
		}
	}
	fact("scanner:name", "remedy")
	fact("scanner:version", h.about.Version)
	fact("asset:identifier:host_name", asset.hostname)
	fact("asset:identifier:fqdn", asset.fqdn)
	for _, mac := range asset.macs {
		fact("asset:identifier:mac", mac)
	}
	for _, address := range asset.addresses {
		fact("asset:identifier:ip"+ipVersion(address), address.String())
	}
}

// addResult returns the result that stands after overrides. A waived rule is informational: XCCDF has no
// "waived", and it does not pass.
func (r *row) addResult(parent *etree.Element, at string, results *ovalResults) scap.Verdict {
	el := add(parent, "rule-result", "", "idref", xccdfID(r.Rule), "time", at, "severity", string(cmp.Or(r.Severity, scap.SeverityUnknown)))
	final := r.verdict
	if r.standing() == waived {
		final = scap.Informational
	}
	add(el, "result", string(final))
	override := func(from, to scap.Verdict, authority, remark string) {
		o := add(el, "override", "", "time", r.now.UTC().Format(time.RFC3339), "authority", authority)
		add(o, "old-result", string(from))
		add(o, "new-result", string(to))
		add(o, "remark", remark)
	}
	if r.ineffective {
		override(scap.Pass, scap.Fail, "remedy", view.Lines(r.reason))
	}
	if r.isAttested() {
		override(r.scanned, r.verdict, r.Attest.By, describeAttest(r.Attest, r.now))
	}
	if final != r.verdict {
		override(r.verdict, final, cmp.Or(r.Waiver.Approver, "the site's configuration"), describeWaiver(r.Waiver, r.now))
	}
	if r.Content != nil {
		el.CreateAttr("role", string(r.Content.Role))
		el.CreateAttr("weight", strconv.FormatFloat(r.Content.Weight, 'f', -1, 64))
		for _, ident := range r.Content.Idents {
			add(el, "ident", ident.Text, "system", ident.System)
		}
	}
	if details := r.details(); details != "" {
		add(el, "message", details, "severity", "info")
	}
	if r.Content != nil && r.Content.Check.Check.OVAL != nil {
		check := r.Content.Check.Check.OVAL
		ref := add(add(el, "check", "", "system", scap.SystemOVAL), "check-content-ref", "", "href", string(check.Href))
		if results != nil {
			ref.CreateAttr("href", "#"+results.id)
		}
		if check.Definition != "" {
			ref.CreateAttr("name", string(check.Definition))
		}
	}
	return final
}
