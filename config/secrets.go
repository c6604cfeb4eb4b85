package config

import (
	"slices"
	"strings"
)

// SecretsFor returns a function that lists the secrets that a host may be told, so that it can mask
// them. It leaves out those that serve only the controller or other hosts: a host that is broken
// into must not learn its neighbour's sudo password. A secret whose use cannot be seen, because it is
// only ever encoded, is told to all.
func (c *Config) SecretsFor() func(*Host) []string {
	if len(c.secrets) == 0 {
		return func(*Host) []string { return nil }
	}
	var everywhere, anywhere revealed
	for _, d := range c.Drills {
		everywhere.add(d.Break, d.Run)
	}
	for _, d := range c.Detectors {
		everywhere.add(d.Command)
	}
	sets := map[*RuleSet]revealed{}
	for _, h := range c.Hosts {
		if _, seen := sets[h.RuleSet]; !seen {
			sets[h.RuleSet] = h.ruleTexts()
			anywhere = append(anywhere, sets[h.RuleSet]...)
		}
		anywhere.add(h.SudoPassword.value, h.SudoPassword.command, h.Passphrase.value, h.Passphrase.command,
			h.Snapshot.Create, h.Snapshot.Restore, h.Snapshot.Delete, h.Snapshot.List, h.Drain.Before, h.Drain.After, h.Reset)
		for _, check := range h.Healthchecks {
			anywhere.add(check.Target)
		}
	}
	placed := map[string]bool{}
	for _, secret := range c.secrets {
		placed[secret] = anywhere.hold(secret)
	}
	return func(h *Host) []string {
		own := slices.Concat(everywhere, sets[h.RuleSet])
		for _, check := range h.Healthchecks {
			if check.Kind == HealthCommand || check.Kind == HealthService {
				own.add(check.Target)
			}
		}
		return slices.DeleteFunc(c.Secrets(), func(secret string) bool { return placed[secret] && !own.hold(secret) })
	}
}

// revealed is texts that have sensitive parts, in the clear.
type revealed []string

func (r *revealed) add(texts ...Text) {
	for _, text := range texts {
		if text.Sensitive() {
			*r = append(*r, text.Reveal())
		}
	}
}

func (r revealed) hold(secret string) bool {
	return slices.ContainsFunc(r, func(text string) bool { return strings.Contains(text, secret) })
}

func (h *Host) ruleTexts() revealed {
	var texts revealed
	for _, rule := range h.Rules {
		texts.add(rule.Check, rule.Fix)
	}
	for _, family := range h.Families {
		texts.add(family.Verify)
	}
	for _, id := range h.Profile.siteValues() {
		texts.add(h.Profile.Value(id))
	}
	return texts
}
