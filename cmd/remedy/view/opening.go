package view

import (
	"fmt"
	"slices"
	"strings"

	"remedy/planner/plan"
	"remedy/planner/state"
)

// openingBlocks say what a reviewer must decide: what is held, what is adapted, and what will behave differently.
// No view shortens them. A short plan whose fixes bear on no use has none, since its rules are all in sight.
func openingBlocks(style Style, h *plan.Host) [][]string {
	if len(h.Affected) == 0 && !isLong(h) {
		return nil
	}
	var adapted []string
	for _, a := range h.Affected {
		if a.Action == plan.Adapted {
			adapted = appendNew(adapted, Line(a.Loses))
		}
	}
	return [][]string{
		titled(style.Red("Held, since the host uses them"), heldUseLines(h)),
		titled(style.Red("Held"), otherHoldLines(h)),
		titled(style.Green("Adapted"), wrap("  ", adapted...)),
		titled(style.Yellow("Will behave differently"), slices.Concat(lossLines(h), wrap("  ", behaviours(h)...), wrap("  ", upheaval(h)...))),
	}
}

// heldUseLines has a paragraph for each set of rules, which names every use that they would cost.
func heldUseLines(h *plan.Host) (lines []string) {
	var byRules grouping[string]
	losses := map[string]*grouping[string]{}
	for _, a := range h.Affected {
		verb := map[plan.AffectedAction]string{plan.RuleHeld: " does not run:", plan.ItemHeld: " is fixed for all else:"}[a.Action]
		if verb == "" {
			continue
		}
		if len(a.Rules) > 1 {
			verb = strings.NewReplacer(" does", " do", " is", " are").Replace(verb)
		}
		caption := ruleList(a.Rules) + verb
		if losses[caption] == nil {
			losses[caption] = &grouping[string]{}
			byRules.add(caption, "")
		}
		losses[caption].add(Line(a.Loses), withEvidence(a.Use))
	}
	for _, caption := range byRules.keys {
		lines = append(lines, captioned(caption, "; ", lossSentences(losses[caption], "would"))...)
	}
	return lines
}

func withEvidence(use state.Use) string {
	if use.Evidence == "" {
		return Line(use.Name)
	}
	return Line(use.Name + " (" + use.Evidence + ")")
}

func lossSentences(losses *grouping[string], verb string) (sentences []string) {
	for _, loses := range losses.keys {
		names, each := losses.values[loses], ""
		if len(names) > 1 {
			each = " each"
		}
		sentences = append(sentences, fmt.Sprintf("%s %s%s lose %s", strings.Join(names, ", "), verb, each, loses))
	}
	return sentences
}

// otherHoldLines has the rules that are held for another reason than a use, by reason.
func otherHoldLines(h *plan.Host) (lines []string) {
	var byReason grouping[string]
	for i := range h.Changes {
		c := h.Changes[i]
		forUse := slices.ContainsFunc(h.Affected, func(a plan.Affected) bool { return a.Action == plan.RuleHeld && slices.Contains(a.Rules, c.Rule) })
		if c.Action != plan.Hold || forUse {
			continue
		}
		var reasons []string
		for _, f := range c.Findings {
			reasons = appendNew(reasons, Line(f.Detail))
		}
		byReason.add(strings.Join(reasons, " "), Line(string(c.Rule)))
	}
	for _, reason := range byReason.keys {
		lines = append(lines, wrap(" ", strings.Join(byReason.values[reason], ", ")+":", reason)...)
	}
	return lines
}

// lossLines has the uses that are lost, because the configuration accepts that.
func lossLines(h *plan.Host) []string {
	var losses grouping[string]
	for _, a := range h.Affected {
		if a.Action == plan.Accepted && a.Kind != state.BehaviourUse {
			losses.add(Line(a.Loses), withEvidence(a.Use))
		}
	}
	return captioned("Accepted:", "; ", lossSentences(&losses, "will"))
}

// behaviours are the harms that hold nothing, since they lie in the future or nobody is known to be hurt.
func behaviours(h *plan.Host) (sentences []string) {
	for i := range h.Changes {
		c := h.Changes[i]
		if c.Rehearsal == nil || !c.Runs() {
			continue
		}
		for _, harm := range c.Rehearsal.Harms {
			if !harm.Holds(nil) || harm.Use.Kind == "" || harm.Use.Kind == state.BehaviourUse {
				sentences = appendNew(sentences, Line(harm.Detail))
			}
		}
	}
	return sentences
}

// upheaval says what is removed, stopped and restarted, and how often the host reboots.
func upheaval(h *plan.Host) (sentences []string) {
	var lists grouping[string]
	all := impactOf(h, nil)
	for _, name := range all.rest.Removed {
		if !slices.ContainsFunc(all.rest.Installed, func(newer string) bool { return packageName(newer) == packageName(name) }) {
			lists.add("Removed", packageName(name))
		}
	}
	for i := range h.Changes {
		if c := h.Changes[i]; c.Updates != nil && c.Runs() {
			for _, unit := range c.Updates.Restarts {
				lists.add("Restarted", unitName(unit))
			}
		}
	}
	for _, effect := range all.rest.Effects {
		verb, unit, _ := strings.Cut(effect.Detail, " ")
		if effect.Kind == state.UnitEffect && verb == "stop" {
			lists.add("Stopped", unitName(unit))
		} else if effect.Kind == state.UnitEffect && strings.HasSuffix(verb, "restart") {
			lists.add("Restarted", unitName(unit))
		}
	}
	if reboots := plan.Count(*h).Reboots; reboots > 0 {
		lists.add("Reboots", fmt.Sprint(reboots))
	}
	for _, caption := range lists.keys {
		sentences = append(sentences, caption+": "+strings.Join(lists.values[caption], ", ")+".")
	}
	return sentences
}

// packageName drops the version and the architecture.
func packageName(installed string) string {
	name, _, _ := strings.Cut(installed, " ")
	name, _, _ = strings.Cut(name, ":")
	return Line(name)
}

func unitName(unit string) string { return Line(strings.TrimSuffix(unit, ".service")) }
