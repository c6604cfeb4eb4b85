package report

import (
	"crypto/fips140"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	"remedy/config/scap"
)

type cklb struct {
	Title   string     `json:"title"`
	ID      string     `json:"id"`
	Version string     `json:"cklb_version"`
	Active  bool       `json:"active"`
	Mode    int        `json:"mode"`
	HasPath bool       `json:"has_path"`
	Target  cklbTarget `json:"target_data"`
	STIGs   []cklbSTIG `json:"stigs"`
}

type cklbTarget struct {
	Type           string `json:"target_type"`
	HostName       string `json:"host_name"`
	IP             string `json:"ip_address"`
	MAC            string `json:"mac_address"`
	FQDN           string `json:"fqdn"`
	Comments       string `json:"comments"`
	Role           string `json:"role"`
	IsWebDatabase  bool   `json:"is_web_database"`
	TechnologyArea string `json:"technology_area"`
	WebDBSite      string `json:"web_db_site"`
	WebDBInstance  string `json:"web_db_instance"`
}

type cklbSTIG struct {
	Name        string     `json:"stig_name"`
	DisplayName string     `json:"display_name"`
	ID          string     `json:"stig_id"`
	Version     string     `json:"version"` // not in the schema, but STIG Manager reads it
	Release     string     `json:"release_info"`
	UUID        string     `json:"uuid"`
	Reference   string     `json:"reference_identifier"`
	Size        int        `json:"size"`
	Rules       []cklbRule `json:"rules"`
}

type cklbRule struct {
	UUID              string       `json:"uuid"`
	STIGUUID          string       `json:"stig_uuid"`
	GroupID           string       `json:"group_id"`
	GroupIDSource     string       `json:"group_id_src"`
	RuleID            string       `json:"rule_id"`
	RuleIDSource      string       `json:"rule_id_src"`
	Weight            string       `json:"weight"`
	Classification    string       `json:"classification"`
	Severity          string       `json:"severity"`
	RuleVersion       string       `json:"rule_version"`
	GroupTitle        string       `json:"group_title"`
	RuleTitle         string       `json:"rule_title"`
	FixText           string       `json:"fix_text"`
	Discussion        string       `json:"discussion"`
	CheckContent      string       `json:"check_content"`
	CheckRef          cklbCheckRef `json:"check_content_ref"`
	Reference         string       `json:"reference_identifier"`
	FalsePositives    string       `json:"false_positives"`
	FalseNegatives    string       `json:"false_negatives"`
	Documentable      string       `json:"documentable"`
	Mitigations       string       `json:"mitigations"`
	PotentialImpacts  string       `json:"potential_impacts"`
	ThirdPartyTools   string       `json:"third_party_tools"`
	MitigationControl string       `json:"mitigation_control"`
	Responsibility    string       `json:"responsibility"`
	OverrideGuidance  string       `json:"security_override_guidance"`
	IAControls        string       `json:"ia_controls"`
	LegacyIDs         []string     `json:"legacy_ids"`
	CCIs              []string     `json:"ccis"`
	GroupTree         []cklbGroup  `json:"group_tree"`
	CreatedAt         string       `json:"createdAt"`
	UpdatedAt         string       `json:"updatedAt"`
	Status            string       `json:"status"`
	Overrides         struct{}     `json:"overrides"`
	Comments          string       `json:"comments"`
	FindingDetails    string       `json:"finding_details"`
}

type cklbCheckRef struct {
	Href string `json:"href"`
	Name string `json:"name"`
}

type cklbGroup struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

func (s status) cklb() string {
	return [...]string{notApplicable: "not_applicable", notAFinding: "not_a_finding", notReviewed: "not_reviewed", open: "open"}[s]
}

// uuid names a part of this checklist, and is the same whenever the same scan is exported.
func (c *Checklist) uuid(part string) string {
	name := scap.DigestOf(c.host.Name, c.host.scanTime().String(), c.stig.BenchmarkID, part)
	var id uuid.UUID
	// The id protects nothing, so FIPS 140 has no objection to its SHA-1.
	fips140.WithoutEnforcement(func() { id = uuid.NewSHA1(uuid.NameSpaceOID, []byte(name)) })
	return id.String()
}

// CKLB writes the JSON checklist of STIG Viewer 3.
func (c *Checklist) CKLB(w io.Writer) error {
	const fillMode = 2
	version, release := c.stig.release()
	stig := cklbSTIG{
		Name:        c.stig.Title,
		DisplayName: strings.TrimSpace(strings.TrimSuffix(c.stig.Title, "Security Technical Implementation Guide")),
		ID:          c.stig.id(), Version: version, Release: release,
		UUID: c.uuid("stig"), Reference: c.reviews[0].TargetKey, Size: len(c.reviews),
	}
	for _, r := range c.reviews {
		stig.Rules = append(stig.Rules, c.cklbRule(r, stig.UUID))
	}
	asset := c.host.asset()
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(cklb{
		Title: asset.name + " " + stig.ID, ID: c.uuid("checklist"), Version: "1.0", Mode: fillMode, STIGs: []cklbSTIG{stig},
		Target: cklbTarget{
			Type: "Computing", HostName: asset.name, IP: asset.addressList(), MAC: strings.Join(asset.macs, ", "), FQDN: asset.fqdn,
			Comments: c.targetComment(), Role: "None", TechnologyArea: "UNIX OS",
		},
	})
}

func (c *Checklist) cklbRule(r review, stigUUID string) cklbRule {
	at := c.host.scanTime().Format(time.RFC3339)
	return cklbRule{
		UUID: c.uuid(r.FullID), STIGUUID: stigUUID,
		GroupID: r.vulnID, GroupIDSource: r.vulnID, RuleID: strings.TrimSuffix(string(r.ID), "_rule"), RuleIDSource: string(r.ID),
		Weight: fmt.Sprintf("%.1f", r.Weight), Classification: "Unclassified", Severity: r.severity(),
		RuleVersion: r.stigID, GroupTitle: r.GroupTitle, RuleTitle: r.Title,
		FixText: r.FixText, Discussion: r.Description, CheckContent: r.CheckText,
		CheckRef: cklbCheckRef{Href: r.CheckRef.Href, Name: r.CheckRef.Text}, Reference: r.TargetKey,
		FalsePositives: r.DISA["FalsePositives"], FalseNegatives: r.DISA["FalseNegatives"], Documentable: r.DISA["Documentable"],
		Mitigations: r.DISA["Mitigations"], PotentialImpacts: r.DISA["PotentialImpacts"], ThirdPartyTools: r.DISA["ThirdPartyTools"],
		MitigationControl: r.DISA["MitigationControl"], Responsibility: r.DISA["Responsibility"],
		OverrideGuidance: r.DISA["SeverityOverrideGuidance"], IAControls: r.DISA["IAControls"],
		LegacyIDs: r.idents("legacy"), CCIs: r.idents("cci"), GroupTree: []cklbGroup{{ID: r.vulnID, Title: r.GroupTitle}},
		CreatedAt: at, UpdatedAt: at,
		Status: r.status.cklb(), Comments: field(r.comments), FindingDetails: field(r.details),
	}
}
