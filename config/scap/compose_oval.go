package scap

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/beevik/etree"

	"remedy/config/scap/oval"
)

// addBareOVAL writes a benchmark that has a rule for each definition.
func (c *composer) addBareOVAL(source *span) error {
	const href = "oval.xml"
	root, err := parseXML(source.raw)
	if err != nil {
		return err
	}
	definitions := judgingDefinitions(root)
	if len(definitions) == 0 {
		return errors.New("the OVAL document has no definition")
	}
	benchmark := etree.NewElement(benchmarkTag)
	setAttrs(benchmark, "xmlns", XCCDFNamespace, "id", "xccdf_remedy_benchmark_oval", "resolved", "true")
	benchmark.CreateElement("status").SetText("accepted")
	benchmark.CreateElement("title").SetText(strings.TrimSpace(line(root.FindElement("generator/product_name")) + " OVAL definitions"))
	benchmark.CreateElement("version").SetText(text(root.FindElement("generator/timestamp")))
	for _, definition := range definitions {
		addRuleFor(benchmark, definition, href)
	}
	c.components = append(c.components,
		component{section: checkFiles, name: href, xml: source.raw},
		component{section: checklists, xml: serialize(benchmark), uses: []string{href}})
	return nil
}

// judgingDefinitions leaves out those of the class inventory, unless there are no others. They only say what is
// installed, which is no failure either way.
func judgingDefinitions(root *etree.Element) []*etree.Element {
	all := root.FindElements("definitions/definition")
	var judging []*etree.Element
	for _, definition := range all {
		if oval.Class(attr(definition, "class")) != oval.Inventory {
			judging = append(judging, definition)
		}
	}
	if len(judging) == 0 {
		return all
	}
	return judging
}

var notInXCCDFID = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// ovalRuleID is the id of the rule for a definition. An XCCDF id cannot hold the colons of an OVAL one.
func ovalRuleID(definition string) string { return notInXCCDFID.ReplaceAllString(definition, "-") }

func addRuleFor(benchmark, definition *etree.Element, href string) {
	id := attr(definition, "id")
	rule := benchmark.CreateElement("Rule")
	setAttrs(rule, "id", "xccdf_remedy_rule_"+ovalRuleID(id), "selected", "true",
		"severity", string(AdvisorySeverity(text(definition.FindElement("metadata/advisory/severity")))))
	rule.CreateElement("title").SetText(cmp.Or(line(definition.FindElement("metadata/title")), id))
	rule.CreateElement("description").SetText(text(definition.FindElement("metadata/description")))
	check := rule.CreateElement("check")
	check.CreateAttr("system", SystemOVAL)
	setAttrs(check.CreateElement("check-content-ref"), "href", href, "name", id)
}
