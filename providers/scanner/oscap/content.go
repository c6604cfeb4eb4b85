package oscap

import (
	"errors"
	"slices"

	"github.com/beevik/etree"
	"github.com/klauspost/compress/zstd"

	"remedy/config/scap"
)

const tailoredProfile = "xccdf_remedy_profile_resolved"

// Content is what OpenSCAP needs to evaluate a policy: the datastream unchanged, and a tailoring
// with the site's values. It is plain data, which the agent is sent.
type Content struct {
	Datastream []byte // compressed with zstd
	Benchmark  string // its full id
	Tailoring  []byte
	Rules      []Rule
}

// Rule is a selected rule under both of its names.
type Rule struct {
	ID     scap.RuleID
	FullID string
}

// Pack prepares a policy for a host's OpenSCAP.
func Pack(policy *scap.Policy) (*Content, error) {
	if policy.AssumePlatform {
		return nil, errors.New("OpenSCAP cannot assume a platform: use the native scanner, or the datastream of the host's own distribution")
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	content := &Content{Datastream: encoder.EncodeAll(policy.Datastream.XML(), nil), Benchmark: policy.Datastream.BenchmarkID}
	for _, rule := range policy.Rules {
		content.Rules = append(content.Rules, Rule{ID: rule.ID, FullID: rule.FullID})
	}
	content.Tailoring, err = tailoring(policy).WriteToBytes()
	return content, err
}

// tailoring selects nothing, since rules named on the command line are evaluated whatever the profile says.
func tailoring(policy *scap.Policy) *etree.Document {
	doc := etree.NewDocument()
	doc.WriteSettings.CanonicalText = true // Keeps a carriage return in a value.
	root := doc.CreateElement("Tailoring")
	root.CreateAttr("xmlns", scap.XCCDFNamespace)
	root.CreateAttr("id", "xccdf_remedy_tailoring_resolved")
	version := root.CreateElement("version")
	version.CreateAttr("time", "1970-01-01T00:00:00Z")
	version.SetText("1")
	profile := root.CreateElement("Profile")
	profile.CreateAttr("id", tailoredProfile)
	profile.CreateElement("title").SetText("The profile as remedy resolved it")
	for _, value := range policy.Datastream.Values {
		if text, used := policy.Values[value.ID]; used {
			setting := profile.CreateElement("set-value")
			setting.CreateAttr("idref", value.FullID)
			setting.SetText(text)
		}
	}
	if slices.Contains(policy.Datastream.Profiles, policy.Profile) {
		profile.CreateAttr("extends", policy.Profile.FullID)
		return doc
	}
	for _, rule := range policy.Rules {
		refinement := profile.CreateElement("refine-rule")
		refinement.CreateAttr("idref", rule.FullID)
		refinement.CreateAttr("role", string(rule.Role))
		if rule.CheckSelector != "" {
			refinement.CreateAttr("selector", rule.CheckSelector)
		}
	}
	return doc
}
