package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/beevik/etree"
)

func (s status) ckl() string {
	return [...]string{notApplicable: "Not_Applicable", notAFinding: "NotAFinding", notReviewed: "Not_Reviewed", open: "Open"}[s]
}

// CKL writes the XML checklist of STIG Viewer 2.
func (c *Checklist) CKL(w io.Writer) error {
	root := element("CHECKLIST")
	asset := c.host.asset()
	target := add(root, "ASSET", "")
	for _, pair := range [][2]string{
		{"ROLE", "None"}, {"ASSET_TYPE", "Computing"}, {"HOST_NAME", asset.name}, {"HOST_IP", asset.addressList()},
		{"HOST_MAC", strings.Join(asset.macs, ", ")}, {"HOST_FQDN", asset.fqdn}, {"TARGET_COMMENT", c.targetComment()},
		{"TECH_AREA", "UNIX OS"}, {"TARGET_KEY", c.reviews[0].TargetKey},
		{"WEB_OR_DATABASE", "false"}, {"WEB_DB_SITE", ""}, {"WEB_DB_INSTANCE", ""},
	} {
		add(target, pair[0], pair[1])
	}
	stig := add(add(root, "STIGS", ""), "iSTIG", "")
	info := add(stig, "STIG_INFO", "")
	version, release := c.stig.release()
	for _, pair := range [][2]string{
		{"version", version}, {"classification", "UNCLASSIFIED"}, {"stigid", c.stig.id()}, {"filename", c.stig.Name},
		{"releaseinfo", release}, {"title", c.stig.Title}, {"uuid", c.uuid("stig")}, {"notice", "terms-of-use"}, {"source", "STIG.DOD.MIL"},
	} {
		data := add(info, "SI_DATA", "")
		add(data, "SID_NAME", pair[0])
		add(data, "SID_DATA", pair[1])
	}
	for _, r := range c.reviews {
		r.addVuln(stig, fmt.Sprintf("%s :: Version %s, %s", c.stig.Title, version, release), c.uuid("stig"))
	}
	_, err := io.WriteString(w, xml.Header+string(serialize(root)))
	return err
}

func (r review) addVuln(stig *etree.Element, stigRef, stigUUID string) {
	attributes := [][2]string{
		{"Vuln_Num", r.vulnID}, {"Severity", r.severity()}, {"Group_Title", r.GroupTitle}, {"Rule_ID", string(r.ID)},
		{"Rule_Ver", r.stigID}, {"Rule_Title", r.Title}, {"Vuln_Discuss", r.Description}, {"IA_Controls", r.DISA["IAControls"]},
		{"Check_Content", r.CheckText}, {"Fix_Text", r.FixText},
		{"False_Positives", r.DISA["FalsePositives"]}, {"False_Negatives", r.DISA["FalseNegatives"]},
		{"Documentable", r.DISA["Documentable"]}, {"Mitigations", r.DISA["Mitigations"]},
		{"Potential_Impact", r.DISA["PotentialImpacts"]}, {"Third_Party_Tools", r.DISA["ThirdPartyTools"]},
		{"Mitigation_Control", r.DISA["MitigationControl"]}, {"Responsibility", r.DISA["Responsibility"]},
		{"Security_Override_Guidance", r.DISA["SeverityOverrideGuidance"]}, {"Check_Content_Ref", r.CheckRef.Text},
		{"Weight", fmt.Sprintf("%.1f", r.Weight)}, {"Class", "Unclass"}, {"STIGRef", stigRef}, {"TargetKey", r.TargetKey}, {"STIG_UUID", stigUUID},
	}
	for _, id := range r.idents("legacy") {
		attributes = append(attributes, [2]string{"LEGACY_ID", id})
	}
	for _, id := range r.idents("cci") {
		attributes = append(attributes, [2]string{"CCI_REF", id})
	}
	vuln := add(stig, "VULN", "")
	for _, pair := range attributes {
		data := add(vuln, "STIG_DATA", "")
		add(data, "VULN_ATTRIBUTE", pair[0])
		add(data, "ATTRIBUTE_DATA", pair[1])
	}
	add(vuln, "STATUS", r.status.ckl())
	add(vuln, "FINDING_DETAILS", field(r.details))
	add(vuln, "COMMENTS", field(r.comments))
	add(vuln, "SEVERITY_OVERRIDE", "")
	add(vuln, "SEVERITY_JUSTIFICATION", "")
}
