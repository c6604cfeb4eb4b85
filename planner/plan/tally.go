package plan

import (
	"slices"

	"remedy/planner/sid"
)

// Tally counts a plan's changes by action.
type Tally struct {
	Fix, Defer, Conditional, Hold, Waive, Manual int
	// Reboots counts the families that have something to do.
	Reboots int
	// Rescan counts the rules on which the state has nothing to say.
	Rescan int
}

// Work reports whether apply may have anything to do. Conditional fixes alone are no work: nothing would set them off.
func (t Tally) Work() bool { return t.Fix+t.Defer+t.Rescan > 0 }

// Count tallies the changes of the hosts.
func Count(hosts ...Host) Tally {
	var t Tally
	by := map[Action]*int{Fix: &t.Fix, Defer: &t.Defer, Conditional: &t.Conditional, Hold: &t.Hold, Waive: &t.Waive, Manual: &t.Manual}
	for _, h := range hosts {
		rebooting := map[string]bool{}
		for i := range h.Changes {
			c := h.Changes[i]
			*by[c.Action]++
			if slices.Contains(c.SIDs, sid.RescanNeeded) {
				t.Rescan++
			}
			if c.Action == Defer {
				rebooting[c.Family] = true
			}
		}
		t.Reboots += len(rebooting)
	}
	return t
}
