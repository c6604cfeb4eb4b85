package rehearse

import (
	"context"
	"maps"
	"slices"

	"remedy/config/base/subtree"
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
)

// timeline holds the changes that were kept, and can take the sandbox back or forward among them. Position n
// is after n of them. Scanning every rule after every fix would take minutes, so the fix that made a
// rule fail is found afterwards, by bisection.
type timeline struct {
	box   *sandbox.Box
	runs  []keptRun
	at    int
	turns []turn

	lastRound    state.Verdicts
	lastRoundsAt int
}

type keptRun struct {
	rule    scap.RuleID
	worked  bool
	changes sandbox.Changes
}

// turn lists rules that were met at one position, with their verdicts then, and fail at a later one.
type turn struct {
	from, to int
	was      state.Verdicts
}

func (t *timeline) add(run keptRun) {
	t.runs = append(t.runs, run)
	t.at = len(t.runs)
}

// observe takes the verdicts between two rounds.
func (t *timeline) observe(verdicts state.Verdicts) {
	t.compare(t.lastRoundsAt, t.lastRound, verdicts)
	// A rule that was fixed and undone within the round fails at both its ends.
	for i := t.lastRoundsAt; i < t.at; i++ {
		if rule := t.runs[i].rule; t.runs[i].worked && verdicts[rule] == scap.Fail {
			t.turns = append(t.turns, turn{i + 1, t.at, state.Verdicts{rule: scap.Pass}})
		}
	}
	t.lastRound, t.lastRoundsAt = verdicts, t.at
}

func (t *timeline) compare(from int, then, now state.Verdicts) {
	was := state.Verdicts{}
	for rule, verdict := range now {
		if verdict == scap.Fail && then[rule].Met() {
			was[rule] = then[rule]
		}
	}
	t.turns = append(t.turns, turn{from, t.at, was})
}

func (t *timeline) seek(to int) error {
	var path []sandbox.Changes
	for ; t.at > to; t.at-- {
		path = append(path, t.runs[t.at-1].changes)
	}
	for ; t.at < to; t.at++ {
		path = append(path, t.runs[t.at].changes.Inverse())
	}
	return t.box.Revert(path...)
}

type scanFunc func(context.Context, []scap.RuleID) (state.Verdicts, error)

// search bisects all turns together, so that one scan serves all the rules that share a midpoint.
func (t *timeline) search(ctx context.Context, scan scanFunc, found func(culprit, rule scap.RuleID, was scap.Verdict)) error {
	for stack := slices.Clone(t.turns); len(stack) > 0; {
		span := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if len(span.was) == 0 || span.from >= span.to {
			continue
		}
		mid := (span.from + span.to) / 2
		if t.seek(mid) != nil {
			return nil // the rehearsal itself stands, so the rest goes unnamed
		}
		rules := slices.Sorted(maps.Keys(span.was))
		verdicts, err := scan(ctx, rules)
		if err != nil {
			return err
		}
		early, late := turn{span.from, mid, state.Verdicts{}}, turn{mid, span.to, state.Verdicts{}}
		for _, rule := range rules {
			switch {
			case !verdicts[rule].Met():
				early.was[rule] = span.was[rule]
			case mid+1 == span.to:
				found(t.runs[mid].rule, rule, verdicts[rule])
			default:
				late.was[rule] = verdicts[rule]
			}
		}
		stack = append(stack, early, late)
	}
	return nil
}

// stablePaths lists the changed paths that running services leave alone, which apply can be compared with.
func (t *timeline) stablePaths() []string {
	paths := map[string]bool{}
	for _, run := range t.runs {
		for _, c := range run.changes.Files {
			if subtree.Within(c.Path, "/etc") || subtree.Within(c.Path, "/boot", "/usr", "/opt") && !c.ByPackage && !noise(c) {
				paths[c.Path] = true
			}
		}
	}
	return slices.Collect(maps.Keys(paths))
}
