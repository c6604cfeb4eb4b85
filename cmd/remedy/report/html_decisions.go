package report

import (
	"strings"

	"remedy/config"
)

// decision is a waiver or an attestation, with the hosts that it covers.
type decision struct {
	hostSet
	decisionKey
	Expired bool
}

type decisionKey struct {
	Kind, Rule, Why, By string
	Expires             config.Date
}

func decisionsOf(hosts []*Host) []*decision {
	var decisions []*decision
	known := map[decisionKey]*decision{}
	for i, h := range hosts {
		note := func(key decisionKey) {
			if known[key] == nil {
				known[key] = &decision{decisionKey: key, Expired: key.Expires.Passed(h.about.Now)}
				decisions = append(decisions, known[key])
			}
			known[key].add(i, h.Name)
		}
		noteAttest := func(rule string, a *config.Attest) {
			note(decisionKey{"Attested: " + string(a.Status), rule, a.Evidence, a.By, a.Expires})
		}
		for _, r := range h.rows {
			if w := r.Waiver; w != nil {
				note(decisionKey{"Waiver", string(r.ID), w.Reason, w.Approver, w.Expires})
			}
			for _, w := range r.ItemWaivers {
				note(decisionKey{"Waiver for " + strings.Join(w.Items, ", "), string(r.ID), w.Reason, w.Approver, w.Expires})
			}
			if r.Attest != nil {
				noteAttest(string(r.ID), r.Attest)
			}
		}
		for _, attest := range h.Attests {
			noteAttest(attest.Name, attest)
		}
	}
	return decisions
}
