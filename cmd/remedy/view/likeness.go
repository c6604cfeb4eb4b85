package view

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
)

// changeKey is equal for changes that read the same. Like hosts share what the pointers lead to.
type changeKey struct {
	rule      scap.RuleID
	action    plan.Action
	verdict   scap.Verdict
	words     string
	rehearsed bool
	step      *plan.Step
	criteria  *state.Criterion
	rehearsal *state.RehearsedFix
}

func keyOf(h *plan.Host, c *plan.Change) changeKey {
	words := []string{c.Title, string(c.Severity), c.Waiver, strings.Join(c.STIGIDs, " ")}
	for _, f := range c.Findings {
		words = append(words, f.Error(), f.WayOut)
	}
	return changeKey{c.Rule, c.Action, c.Verdict, strings.Join(words, "\x00"), h.Rehearsed, c.Step, c.Criteria, c.Rehearsal}
}

// likeness finds, for each host of a fleet, the changes that were already shown for the first host with its profile.
// Hosts are seldom quite alike, and a few hundred changes for each would bury those that differ.
type likeness struct {
	options PlanOptions
	texts   map[changeKey]string
	models  map[string]model // by profile
}

type model struct {
	*plan.Host
	texts map[scap.RuleID]string
}

func newLikeness(o PlanOptions) *likeness {
	// Changes are compared in full, so that a short view hides no difference.
	return &likeness{options: PlanOptions{Scripts: o.Scripts}, texts: map[changeKey]string{}, models: map[string]model{}}
}

// shared returns the rules whose changes need not be shown again, and lines that say so.
func (l *likeness) shared(h *plan.Host) (same map[scap.RuleID]bool, lines []string) {
	texts := l.textsOf(h)
	first, known := l.models[h.Profile]
	if !known {
		if len(texts) > manyFixes {
			l.models[h.Profile] = model{h, texts}
		}
		return nil, nil
	}
	same = map[scap.RuleID]bool{}
	var absent []scap.RuleID
	for rule, text := range first.texts {
		if own, has := texts[rule]; !has {
			absent = append(absent, rule)
		} else if own == text {
			same[rule] = true
		}
	}
	if len(same) <= manyFixes || len(absent) > len(same) {
		return nil, nil
	}
	line := fmt.Sprintf("= %d rules as on %s", len(same), first.Name)
	slices.Sort(absent)
	if len(absent) > 0 {
		line += ", but not " + ruleList(absent)
	}
	return same, []string{Line(line)}
}

// textsOf renders the changes that are listed by themselves. Those of a family stay under its heading on each host.
func (l *likeness) textsOf(h *plan.Host) map[scap.RuleID]string {
	texts := make(map[scap.RuleID]string, len(h.Changes))
	for i := range h.Changes {
		c := h.Changes[i]
		if c.Family != "" && c.Action != plan.Hold || Folded(c) && !l.options.Scripts {
			continue
		}
		key := keyOf(h, c)
		if l.texts[key] == "" {
			l.texts[key] = strings.Join(ChangeLines(l.options, c, h.Rehearsed), "\n")
		}
		texts[c.Rule] = l.texts[key]
	}
	return texts
}
