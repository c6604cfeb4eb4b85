package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/beevik/etree"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
)

// ovalVersions keeps the versions of each OVAL document's parts, for all the hosts of a report.
type ovalVersions map[ovalSource]map[oval.ID]string

type ovalSource struct {
	datastream *scap.Datastream
	href       scap.Href
}

// ovalResults is what a host's rules found by one OVAL document.
type ovalResults struct {
	id       string // in the ARF
	href     scap.Href
	document *oval.Document
	versions map[oval.ID]string

	tests       map[oval.ID]testResult
	definitions map[oval.ID]compare.Result
	// thin says that the state has only the verdict of some rule, and not the results of its tests.
	thin bool
}

type testResult struct {
	result compare.Result
	found  []string
}

// ovalResults returns the documents, and for each rule the one that holds its definitions.
func (h *Host) ovalResults() (all []*ovalResults, byRule map[scap.RuleID]*ovalResults) {
	byRule = map[scap.RuleID]*ovalResults{}
	for _, r := range h.rows {
		if r.Content == nil || r.Content.Check.Check.OVAL == nil {
			continue
		}
		check := r.Content.Check.Check.OVAL
		own := &ovalResults{
			href: check.Href, document: h.Profile.Policy.Checks().OVAL[check.Href],
			tests: map[oval.ID]testResult{}, definitions: map[oval.ID]compare.Result{},
		}
		if !own.read(r) {
			continue
		}
		// Two rules may give one definition different values, and so get different results from it.
		i := slices.IndexFunc(all, own.agreesWith)
		if i < 0 {
			i, all = len(all), append(all, own)
			own.id, own.versions = fmt.Sprint("oval", i), h.versionsOf(check.Href)
		}
		maps.Copy(all[i].tests, own.tests)
		maps.Copy(all[i].definitions, own.definitions)
		byRule[r.ID] = all[i]
	}
	return all, byRule
}

func (h *Host) versionsOf(href scap.Href) map[oval.ID]string {
	source := ovalSource{h.Profile.Policy.Datastream, href}
	if h.versions[source] == nil {
		h.versions[source] = source.datastream.OVALVersions(href)
	}
	return h.versions[source]
}

func (o *ovalResults) agreesWith(other *ovalResults) bool {
	for id, own := range o.tests {
		if theirs, ok := other.tests[id]; ok && theirs.result != own.result {
			return false
		}
	}
	for id, own := range o.definitions {
		if theirs, ok := other.definitions[id]; ok && theirs != own {
			return false
		}
	}
	return o.href == other.href && o.thin == other.thin
}

// read takes one rule's results, and reports whether its check was run.
func (o *ovalResults) read(r *row) bool {
	check := r.Content.Check.Check
	ids := check.OVAL.Definitions(o.document)
	if r.criteria != nil {
		o.readTests(*r.criteria)
	}
	needed := o.document.Subset(ids).Tests
	if len(needed) > 0 && len(o.tests) == len(needed) {
		for _, id := range ids {
			o.definition(id)
		}
		return true
	}
	result, ran := map[scap.Verdict]compare.Result{
		scap.Pass: compare.True, scap.Fail: compare.False, scap.Error: compare.Error, scap.Unknown: compare.Unknown,
	}[r.checked()]
	if !ran || len(ids) != 1 {
		return false
	}
	class := o.document.Definitions[ids[0]].Class
	o.thin, o.definitions[ids[0]] = true, negated(result, check.Negate != (class == oval.Vulnerability || class == oval.Patch))
	clear(o.tests)
	return true
}

func (o *ovalResults) readTests(c state.Criterion) {
	for _, child := range c.Children {
		o.readTests(child)
	}
	for result := compare.True; result <= compare.NotApplicable; result++ {
		if o.document.Tests[c.Test] != nil && result.String() == string(c.Truth) {
			o.tests[c.Test] = testResult{negated(result, c.Negate), c.Found}
		}
	}
}

func negated(result compare.Result, negate bool) compare.Result {
	if negate {
		return compare.Outcome{Result: result}.Not().Result
	}
	return result
}

// definition works out a definition's result from those of its tests, since a state merges the nodes between them.
func (o *ovalResults) definition(id oval.ID) compare.Result {
	if _, known := o.definitions[id]; !known {
		result := compare.NotEvaluated
		if criteria := o.document.Definitions[id].Criteria; criteria != nil {
			result = o.result(criteria)
		}
		o.definitions[id] = result
	}
	return o.definitions[id]
}

func (o *ovalResults) result(node *oval.Criteria) compare.Result {
	switch {
	case node.Test != "":
		return negated(o.tests[node.Test].result, node.Negate)
	case node.Extends != "":
		return negated(o.definition(node.Extends), node.Negate)
	}
	var tally compare.Tally
	for _, child := range node.Children {
		tally.Add(compare.Outcome{Result: o.result(child)})
	}
	return negated(tally.Operator(node.Operator).Result, node.Negate)
}

// element writes an oval_results document. It has no collected items, since those hold a host's files as they are.
// What was found is in each test's messages, as other reports give it.
func (o *ovalResults) element(h *Host) *etree.Element {
	root := element("oval_results", "xmlns", "http://oval.mitre.org/XMLSchema/oval-results-5",
		"xmlns:oval", "http://oval.mitre.org/XMLSchema/oval-common-5")
	h.addGenerator(root)
	directives, content := add(root, "directives", "", "include_source_definitions", "false"), "full"
	if o.thin {
		content = "thin"
	}
	for result := range strings.FieldsSeq("true false unknown error not_evaluated not_applicable") {
		add(directives, "definition_"+result, "", "reported", "true", "content", content)
	}
	system := add(add(root, "results", ""), "system", "")
	definitions := add(system, "definitions", "")
	for _, id := range slices.Sorted(maps.Keys(o.definitions)) {
		definition := o.document.Definitions[id]
		el := add(definitions, "definition", "", "definition_id", string(id), "version", o.version(id),
			"class", string(definition.Class), "result", o.definitions[id].String())
		if !o.thin && definition.Criteria != nil {
			o.addCriteria(el, definition.Criteria)
		}
	}
	if len(o.tests) > 0 {
		o.addTests(add(system, "tests", ""))
	}
	h.addSystem(add(system, "oval_system_characteristics", "", "xmlns", "http://oval.mitre.org/XMLSchema/oval-system-characteristics-5"))
	return root
}

func (o *ovalResults) version(id oval.ID) string { return cmp.Or(o.versions[id], "1") }

func (o *ovalResults) addCriteria(parent *etree.Element, node *oval.Criteria) {
	var el *etree.Element
	switch {
	case node.Test != "":
		el = add(parent, "criterion", "", "test_ref", string(node.Test), "version", o.version(node.Test))
	case node.Extends != "":
		el = add(parent, "extend_definition", "", "definition_ref", string(node.Extends), "version", o.version(node.Extends))
	default:
		el = add(parent, "criteria", "", "operator", string(node.Operator))
		for _, child := range node.Children {
			o.addCriteria(el, child)
		}
	}
	if node.Negate {
		el.CreateAttr("negate", "true")
	}
	el.CreateAttr("result", o.result(node).String())
}

func (o *ovalResults) addTests(parent *etree.Element) {
	for _, id := range slices.Sorted(maps.Keys(o.tests)) {
		test := o.document.Tests[id]
		el := add(parent, "test", "", "test_id", string(id), "version", o.version(id), "check_existence", string(test.Existence),
			"check", string(test.Check), "state_operator", string(test.StateOperator), "result", o.tests[id].result.String())
		for _, found := range o.tests[id].found {
			add(el, "message", "found: "+found, "level", "info")
		}
	}
}

func (h *Host) addGenerator(parent *etree.Element) {
	generator := add(parent, "generator", "")
	add(generator, "oval:product_name", "cpe:/a:remedy:remedy")
	add(generator, "oval:product_version", h.about.Version)
	add(generator, "oval:schema_version", "5.11.2")
	add(generator, "oval:timestamp", h.scanTime().Format(time.RFC3339))
}

func (h *Host) addSystem(characteristics *etree.Element) {
	h.addGenerator(characteristics)
	info := add(characteristics, "system_info", "")
	add(info, "os_name", h.Scanned.Facts.OS)
	add(info, "os_version", h.Scanned.Facts.Kernel)
	add(info, "architecture", "")
	add(info, "primary_host_name", cmp.Or(h.asset().hostname, h.Name))
	add(info, "interfaces", "")
}
