package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"remedy/config/scap"
)

// Direction says whether a difference between two states is a gain or a loss.
type Direction string

// The directions.
const (
	Worse  Direction = "worse"
	Better Direction = "better"
	Other  Direction = "other"
)

// HostDrift is how a host differs between two states.
type HostDrift struct {
	Name string `json:"name"`
	// From and To are empty where a state lacks the host. Rules are compared only if both are OK.
	From Status `json:"from,omitempty"`
	To   Status `json:"to,omitempty"`
	// Direction is set where they differ.
	Direction Direction `json:"direction,omitempty"`
	// Problem says why the new state has no results.
	Problem string `json:"problem,omitempty"`
	// Failing counts the rules that fail in the new state.
	Failing int `json:"failing"`
	// OtherMachine says that the name leads to another machine than it did.
	OtherMachine bool        `json:"other_machine,omitempty"`
	Rules        []RuleDrift `json:"rules"`
}

// RuleDrift is a rule whose Verdict differs. From or To is empty where that scan did not cover it.
type RuleDrift struct {
	Rule      scap.RuleID  `json:"rule"`
	From      scap.Verdict `json:"from,omitempty"`
	To        scap.Verdict `json:"to,omitempty"`
	Direction Direction    `json:"direction"`
	// CheckChanged says that the rule's check or values differ too, so the host itself may not.
	CheckChanged bool `json:"check_changed,omitempty"`
	// Reason and Criteria explain a rule that got worse.
	Reason   string     `json:"reason,omitempty"`
	Criteria *Criterion `json:"criteria,omitempty"`
}

// Drift lists the hosts that differ, by name.
type Drift []HostDrift

// Worse reports whether any host or rule got worse.
func (d Drift) Worse() bool {
	return slices.ContainsFunc(d, func(h HostDrift) bool {
		return h.Direction == Worse || slices.ContainsFunc(h.Rules, func(r RuleDrift) bool { return r.Direction == Worse })
	})
}

// Compare finds what changed. A rule that fails in both is no difference, so that an alert is about what is new.
func Compare(before, after *State) Drift {
	pairs := map[string][2]Host{}
	for side, s := range []*State{before, after} {
		for _, h := range s.Hosts {
			pair := pairs[h.Name]
			pair[side] = h
			pairs[h.Name] = pair
		}
	}
	drift := Drift{}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		h := compareHost(name, pairs[name][0], pairs[name][1])
		if h.Direction != "" || h.OtherMachine || len(h.Rules) > 0 {
			drift = append(drift, h)
		}
	}
	return drift
}

func compareHost(name string, before, after Host) HostDrift {
	h := HostDrift{Name: name, From: before.Status, To: after.Status, Failing: after.Count(scap.Fail), Rules: []RuleDrift{}}
	if after.Problem != nil {
		h.Problem = after.Problem.Error()
	}
	lost := func(status Status) bool { return status == Unreachable || status == Failed }
	switch {
	case h.From == OK && h.To == OK:
		was, is := before.Facts.MachineID, after.Facts.MachineID
		h.OtherMachine, h.Rules = was != "" && is != "" && was != is, compareRules(before.Results, after.Results)
	case h.From == h.To:
	case lost(h.To) && !lost(h.From):
		h.Direction = Worse
	default:
		h.Direction = Other
	}
	return h
}

func compareRules(before, after []*Result) []RuleDrift {
	rules := []RuleDrift{}
	// Most rules stand at the same place in both scans, and need no index.
	for len(before) > 0 && len(after) > 0 && before[0].Rule == after[0].Rule && before[0].Verdict() == after[0].Verdict() {
		before, after = before[1:], after[1:]
	}
	unseen := make(map[scap.RuleID]*Result, len(before))
	for _, r := range before {
		unseen[r.Rule] = r
	}
	for _, now := range after {
		was := cmp.Or(unseen[now.Rule], &Result{})
		delete(unseen, now.Rule)
		if was.Verdict() == now.Verdict() {
			continue
		}
		r := RuleDrift{
			Rule: now.Rule, From: was.Verdict(), To: now.Verdict(), Direction: direction(was.Verdict(), now.Verdict()),
			CheckChanged: was.Check != "" && now.Check != "" && was.Check != now.Check,
		}
		if r.Direction == Worse {
			r.Reason = now.Reason
			if now.Criteria != nil && !now.Ineffective() {
				r.Criteria = new(now.Criteria.Failing())
			}
		}
		rules = append(rules, r)
	}
	for _, was := range unseen {
		rules = append(rules, RuleDrift{Rule: was.Rule, From: was.Verdict(), Direction: Other})
	}
	slices.SortFunc(rules, func(a, b RuleDrift) int { return cmp.Compare(a.Rule, b.Rule) })
	return rules
}

// direction takes a rule that has only now been selected for neither gain nor loss: adopting more of a profile is no drift.
func direction(from, to scap.Verdict) Direction {
	switch {
	case from == "":
		return Other
	case to == scap.Fail, to.Undecided() && from.Met():
		return Worse
	case to.Met() && (from == scap.Fail || from.Undecided()):
		return Better
	}
	return Other
}

// ScannedAt is the time of the latest scan, or zero if the state has none.
func (s *State) ScannedAt() (latest time.Time) {
	for _, h := range s.Hosts {
		if h.ScannedAt.After(latest) {
			latest = h.ScannedAt
		}
	}
	return latest
}
