package config

import (
	"fmt"
	"strconv"

	"remedy/config/scap"
)

// digestRules leaves out prose, such as a waiver's reason: rewording it makes no plan stale.
func digestRules(p *Profile, set *RuleSet) scap.Digest {
	parts := []string{string(p.digest)}
	for _, r := range set.Rules {
		parts = append(parts, string(r.ID))
		if r.Content == nil || r.FixSource != FixDatastream {
			parts = append(parts, string(r.CheckDigest), r.Fix.Shown())
		}
		if r.SID != 0 || r.Timeout != 0 || len(r.After)+len(r.Accept) > 0 {
			parts = append(parts, fmt.Sprintf("%d %d %s %d", r.SID, r.Timeout, r.After, r.Accept))
		}
		if r.Waiver != nil {
			parts = append(parts, "waiver "+string(r.Waiver.Expires))
		}
		parts = append(parts, r.itemWaiverDigests()...)
		if r.Attest != nil {
			parts = append(parts, fmt.Sprint("attest ", r.Attest.Status, " ", r.Attest.Expires))
		}
	}
	for _, f := range set.Families {
		parts = append(parts, f.Name, f.Verify.Shown(), fmt.Sprintf("%s %d %s %s %d", f.Rules, f.Wait, f.OnStillFailing, f.OnFailure, f.Accept))
	}
	return scap.DigestOf(parts...)
}

// sum covers the content and the values, once for all the rule sets of a profile.
func (p *Profile) sum() scap.Digest {
	parts := []string{strconv.FormatBool(p.Policy.AssumePlatform)}
	for _, id := range p.siteValues() {
		parts = append(parts, string(id), p.Value(id).Shown())
	}
	for _, r := range p.Policy.Rules {
		parts = append(parts, string(r.ID), string(r.CheckDigest), r.Fix)
	}
	return scap.DigestOf(parts...)
}
