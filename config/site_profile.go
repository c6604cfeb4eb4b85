package config

import (
	_ "embed"

	"github.com/hashicorp/hcl/v2"

	"remedy/config/scap"
)

// noContent is a datastream with one profile and no rule.
//
//go:embed site_profile.xml
var noContent []byte

// siteOnly reports whether the configuration's own rules and updates are all that it has.
func (l *loader) siteOnly() bool {
	return len(l.blocks[kindRule])+len(l.blocks[kindUpdates]) > 0 && len(l.blocks[kindProfile]) == 0 && len(l.blocks[kindDatastream]) == len(l.isFeed)
}

// hostProfile is nil for a host of a configuration that has no content.
func (a args) hostProfile() *block {
	if a.siteOnly() && !a.has(string(kindProfile)) {
		return nil
	}
	return a.referenceOrOnly(kindProfile)
}

// siteProfile serves such hosts, so that every host has a profile.
func (l *loader) siteProfile() *Profile {
	const name = "site"
	selection := scap.Selection{Profile: name}
	content, err := scap.Parse("no datastream", noContent)
	var policy *scap.Policy
	if err == nil {
		policy, err = content.Resolve(selection)
	}
	if err != nil {
		l.add(hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Invalid profile", Detail: err.Error()}})
		return nil
	}
	p := &Profile{Name: name, ID: name, Datastream: &Datastream{Name: name, Content: content}, Selection: selection, Policy: policy, revealed: policy}
	p.digest = p.sum()
	return p
}
