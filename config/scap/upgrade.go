package scap

import (
	"strings"

	"github.com/beevik/etree"
)

// XCCDFNamespace is that of XCCDF 1.2, in which every loaded benchmark is.
const XCCDFNamespace = "http://checklists.nist.gov/xccdf/1.2"

const xccdf11Namespace = "http://checklists.nist.gov/xccdf/1.1"

// upgradedID gives an id of XCCDF 1.1 the form that 1.2 demands. Its short id is the old one.
func upgradedID(id, kind string) string {
	if shortID(id, kind) != id {
		return id
	}
	return "xccdf_remedy_" + kind + "_" + id
}

// upgradeBenchmark rewrites a benchmark of XCCDF 1.1 as 1.2, since a datastream and an ARF report hold no other.
func upgradeBenchmark(root *etree.Element) []byte {
	for _, result := range root.SelectElements("TestResult") {
		root.RemoveChild(result)
	}
	elements := append(root.FindElements(".//*"), root)
	renamed := map[string]string{}
	for _, el := range elements {
		switch el.Tag {
		case benchmarkTag, "Profile", "Group", "Rule", "Value":
			if id := attr(el, "id"); id != "" {
				renamed[id] = upgradedID(id, strings.ToLower(el.Tag))
				el.CreateAttr("id", renamed[id])
			}
		}
	}
	for _, el := range elements {
		for i := range el.Attr {
			upgradeAttribute(&el.Attr[i], el.Tag, renamed)
		}
	}
	return serialize(root)
}

func upgradeAttribute(a *etree.Attr, tag string, renamed map[string]string) {
	switch {
	case a.Value == xccdf11Namespace && (a.Space == "xmlns" || a.Key == "xmlns"):
		a.Value = XCCDFNamespace
	case a.Key == "idref" && tag != "platform", a.Key == "extends", a.Key == "value-id":
		ids := strings.Fields(a.Value)
		for i, id := range ids {
			if upgraded, ok := renamed[id]; ok {
				ids[i] = upgraded
			}
		}
		a.Value = strings.Join(ids, " ")
	}
}
