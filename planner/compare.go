package planner

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
)

// Comparison is how a plan differs from an older one. It is for reading, and cannot be applied.
type Comparison struct {
	// Altered has only the changes that are new or differ, on the hosts that have any.
	Altered *plan.Plan
	// Notes say what Altered cannot: what the old plan had instead, and what is gone.
	Notes []Note
}

// Note is one difference, and the hosts that share it.
type Note struct {
	Text  string   `json:"text"`
	Hosts []string `json:"hosts"`
}

// Same reports whether nothing differs.
func (c Comparison) Same() bool { return len(c.Notes)+len(c.Altered.Hosts) == 0 }

// Compare finds what differs in the actions and scripts of two plans. Evidence is not compared.
func Compare(old, current *plan.Plan) Comparison {
	c, noted := Comparison{Altered: &plan.Plan{Digest: current.Digest}}, map[string]int{}
	note := func(host string, texts ...string) {
		for _, text := range texts {
			if _, ok := noted[text]; !ok {
				noted[text], c.Notes = len(c.Notes), append(c.Notes, Note{Text: text})
			}
			c.Notes[noted[text]].Hosts = append(c.Notes[noted[text]].Hosts, host)
		}
	}
	same := stepComparer()
	for _, p := range pairUp(hostsOf(old), hostsOf(current), func(h *plan.Host) string { return h.Name }) {
		switch {
		case p.now == nil:
			note(p.key, "The host is no longer in the plan.")
		case p.was == nil:
			note(p.key, "The host is new.")
			c.Altered.Hosts = append(c.Altered.Hosts, *p.now)
		case p.now.Problem != nil || p.was.Problem != nil:
			// Whatever the configuration alters here is unknown, which must not read as nothing.
			note(p.key, "Not compared, since one of the plans has no result for the host.")
			c.Altered.Hosts = append(c.Altered.Hosts, *p.now)
		default:
			altered, notes := compareChanges(p.was, p.now, same)
			note(p.key, slices.Concat(compareSettings(p.was, p.now), notes)...)
			if len(altered.Changes) > 0 {
				c.Altered.Hosts = append(c.Altered.Hosts, altered)
			}
		}
	}
	return c
}

// stepComparer compares each pair of steps once, however many hosts have it.
func stepComparer() func(a, b *plan.Step) bool {
	known := map[[2]*plan.Step]bool{}
	return func(a, b *plan.Step) bool {
		same, found := known[[2]*plan.Step{a, b}]
		if !found {
			same = reflect.DeepEqual(a, b)
			known[[2]*plan.Step{a, b}] = same
		}
		return same
	}
}

func hostsOf(p *plan.Plan) []*plan.Host {
	hosts := make([]*plan.Host, len(p.Hosts))
	for i := range hosts {
		hosts[i] = &p.Hosts[i]
	}
	return hosts
}

func compareChanges(was, now *plan.Host, same func(a, b *plan.Step) bool) (altered plan.Host, notes []string) {
	altered = *now
	altered.Changes = nil
	var spare []scap.RuleID // these come and go by the hundred
	for _, p := range pairUp(was.Changes, now.Changes, func(c *plan.Change) string { return string(c.Rule) }) {
		switch {
		case p.now == nil && p.was.Action == plan.Conditional:
			spare = append(spare, p.was.Rule)
			continue
		case p.now == nil:
			notes = append(notes, fmt.Sprintf("%s is no longer in the plan (it was: %s).", p.key, p.was.Action))
			continue
		case p.was == nil:
		case p.was.Action != p.now.Action:
			notes = append(notes, fmt.Sprintf("%s goes from %s to %s.", p.key, p.was.Action, p.now.Action))
		case !same(p.was.Step, p.now.Step):
			notes = append(notes, fmt.Sprintf("%s has another fix, or other settings for it.", p.key))
		case p.was.Family == p.now.Family && p.was.Waiver == p.now.Waiver && slices.Equal(p.was.SIDs, p.now.SIDs):
			continue
		}
		altered.Changes = append(altered.Changes, p.now)
	}
	if len(spare) > 0 {
		notes = append(notes, fmt.Sprintf("The plan no longer has a conditional fix for %s.", listRules(spare)))
	}
	altered.Families = slices.DeleteFunc(slices.Clone(now.Families), func(f plan.Family) bool {
		return !slices.ContainsFunc(altered.Changes, func(c *plan.Change) bool { return c.Family == f.Name })
	})
	return altered, notes
}

// setting is a part of a host's plan other than its changes, spelt out in full.
type setting struct{ name, value string }

func compareSettings(was, now *plan.Host) []string {
	var notes []string
	for _, p := range pairUp(settingsOf(was), settingsOf(now), func(s *setting) string { return s.name }) {
		switch {
		case p.now == nil:
			notes = append(notes, fmt.Sprintf("The %s is gone (it was: %s).", p.key, p.was.value))
		case p.was == nil:
			notes = append(notes, fmt.Sprintf("The %s is new: %s.", p.key, p.now.value))
		case *p.was != *p.now:
			notes = append(notes, fmt.Sprintf("The %s is now: %s (it was: %s).", p.key, p.now.value, p.was.value))
		}
	}
	return notes
}

func settingsOf(h *plan.Host) []*setting {
	settings := []*setting{{"profile", h.Profile}, {"content", h.Content}, {"snapshot", cmp.Or(h.Snapshot.Name, "file")}}
	for _, f := range h.Families {
		value := "wait " + f.Wait.String()
		if f.Verify != "" {
			value += fmt.Sprintf(", verify %q", f.Verify)
		}
		if f.RollbackStillFailing {
			value += ", roll back if a rule still fails"
		}
		if f.StopOnFailure {
			value += ", stop on failure"
		}
		settings = append(settings, &setting{fmt.Sprintf("family %q", f.Name), value})
	}
	for _, check := range h.Healthchecks {
		settings = append(settings, &setting{fmt.Sprintf("healthcheck %q", check.Name), fmt.Sprintf("%s %q within %s", check.Kind, check.Target, check.Timeout)})
	}
	for _, command := range h.Commands {
		settings = append(settings, &setting{fmt.Sprintf("command %q", command.Purpose), fmt.Sprintf("%q", command.Script)})
	}
	return settings
}

type pair[T any] struct {
	key      string
	was, now *T
}

// pairUp matches two lists by key: first all of now, in order, and then what only was has.
func pairUp[T any](was, now []*T, key func(*T) string) []pair[T] {
	unmatched := make(map[string]*T, len(was))
	for _, old := range was {
		unmatched[key(old)] = old
	}
	var pairs []pair[T]
	for _, current := range now {
		k := key(current)
		pairs = append(pairs, pair[T]{k, unmatched[k], current})
		delete(unmatched, k)
	}
	for _, old := range was {
		if k := key(old); unmatched[k] != nil {
			pairs = append(pairs, pair[T]{k, old, nil})
		}
	}
	return pairs
}
