package plan

import (
	"reflect"
	"slices"

	"remedy/config/scap"
	"remedy/planner/state"
)

// Alike has hosts share the changes that they have in common, so that a plan grows with what differs between them.
type Alike map[likeKey][]*Change

// likeKey is cheap to compare, and differs for most changes that do.
type likeKey struct {
	rule      scap.RuleID
	criteria  *state.Criterion
	rehearsal *state.RehearsedFix
}

// Share replaces each change by an equal one of an earlier host, if there is any. None may be changed afterwards.
func (a Alike) Share(changes []*Change) {
	const mostVariants = 16
	for i, c := range changes {
		key := likeKey{c.Rule, c.Criteria, c.Rehearsal}
		variants := a[key]
		if at := slices.IndexFunc(variants, c.equal); at >= 0 {
			changes[i] = variants[at]
		} else {
			a[key] = append(variants[max(len(variants)-mostVariants, 0):], c)
		}
	}
}

// equal is reflect.DeepEqual, but many times faster for changes with the same likeKey.
func (c *Change) equal(o *Change) bool {
	return c.Rule == o.Rule && c.Action == o.Action && c.Family == o.Family && c.Verdict == o.Verdict && c.Title == o.Title &&
		c.Severity == o.Severity && c.Waiver == o.Waiver && c.Boot == o.Boot && c.NoRebootOnly == o.NoRebootOnly &&
		slices.Equal(c.SIDs, o.SIDs) && slices.Equal(c.STIGIDs, o.STIGIDs) && slices.Equal(c.Findings, o.Findings) &&
		same(c.Updates, o.Updates) && same(c.Step, o.Step) && same(c.Criteria, o.Criteria) && same(c.Rehearsal, o.Rehearsal)
}

func same[T any](a, b *T) bool { return a == b || reflect.DeepEqual(a, b) }
