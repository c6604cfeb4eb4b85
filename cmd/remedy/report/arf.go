package report

import (
	"bytes"
	"encoding/xml"
	"io"
	"regexp"

	"github.com/beevik/etree"
)

// ARF writes an Asset Reporting Format 1.1 collection: the datastream, the host, its TestResult and its OVAL results.
func (h *Host) ARF(w io.Writer) error {
	const datastreamHere = "DATASTREAM"
	root := element("arf:asset-report-collection",
		"xmlns:arf", "http://scap.nist.gov/schema/asset-reporting-format/1.1",
		"xmlns:core", "http://scap.nist.gov/schema/reporting-core/1.1",
		"xmlns:ai", "http://scap.nist.gov/schema/asset-identification/1.1")
	relations := add(root, "core:relationships", "", "xmlns:arfvocab", "http://scap.nist.gov/specifications/arf/vocabulary/relationships/1.0#")
	add(add(relations, "core:relationship", "", "type", "arfvocab:createdFor", "subject", "xccdf1"), "core:ref", "collection1")
	add(add(relations, "core:relationship", "", "type", "arfvocab:isAbout", "subject", "xccdf1"), "core:ref", "asset0")
	add(add(add(root, "arf:report-requests", ""), "arf:report-request", "", "id", "collection1"), "arf:content", datastreamHere)
	h.asset().addDevice(add(add(root, "arf:assets", ""), "arf:asset", "", "id", "asset0"))

	documents, byRule := h.ovalResults()
	result := h.testResult(byRule)
	assetRef := element("target-id-ref", "system", "http://scap.nist.gov/schema/asset-identification/1.1", "name", "asset0", "href", "")
	result.InsertChildAt(result.SelectElement("target-facts").Index()+1, assetRef)
	reports := add(root, "arf:reports", "")
	add(add(reports, "arf:report", "", "id", "xccdf1"), "arf:content", "").AddChild(result)
	for _, document := range documents {
		add(add(reports, "arf:report", "", "id", document.id), "arf:content", "").AddChild(document.element(h))
	}

	// Nothing before the marker comes from outside, so its first occurrence is the marker.
	head, tail, _ := bytes.Cut(serialize(root), []byte(datastreamHere))
	if _, err := io.WriteString(w, xml.Header+string(head)); err != nil {
		return err
	}
	if err := h.Profile.Policy.Datastream.WriteXML(w, h.siteRules()); err != nil {
		return err
	}
	_, err := w.Write(tail)
	return err
}

// dnsName is what the Asset Identification schema allows of a host's name.
var dnsName = regexp.MustCompile(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`)

func (a asset) addDevice(parent *etree.Element) {
	device := add(parent, "ai:computing-device", "")
	if len(a.addresses)+len(a.macs) > 0 {
		connections := add(device, "ai:connections", "")
		for _, address := range a.addresses {
			add(add(add(connections, "ai:connection", ""), "ai:ip-address", ""), "ai:ip-"+ipVersion(address), address.StringExpanded())
		}
		for _, mac := range a.macs {
			add(add(connections, "ai:connection", ""), "ai:mac-address", mac)
		}
	}
	if dnsName.MatchString(a.fqdn) {
		add(device, "ai:fqdn", a.fqdn)
	}
	if dnsName.MatchString(a.hostname) {
		add(device, "ai:hostname", a.hostname)
	}
}
