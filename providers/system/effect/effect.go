// Package effect tells whether what a rule wants is really in effect. Start at [Judge.Rule].
//
// A check reads files, and a file may be overridden, ignored or never reached. So this package asks whoever obeys the
// setting: sshd, sudo's parser, modprobe, the kernel. Where that has no way to be asked, it reads the files as they do.
// What a rule wants is its edits, whether or not those are its fix.
package effect

import (
	"fmt"

	"remedy/config/scap"
	"remedy/planner/edit"
)

// Wants has the edits of each rule for which they are known.
type Wants map[scap.RuleID][]edit.Edit

// Standing says whether something is in effect. Of two, the greater speaks for both.
type Standing int

// The standings.
const (
	Holds Standing = iota + 1
	// Unknown is for what cannot be asked, or is of a kind for which the check is all there is to know.
	Unknown
	// AwaitsBoot is right in the files, and not yet in the kernel.
	AwaitsBoot
	// Blocked is not in effect, for a reason that the rule's edits leave as it is.
	Blocked
	// Mendable is not in effect, and the rule's edits would change that.
	Mendable
)

// Answer is a Standing with its reason.
type Answer struct {
	Standing Standing
	// Reason is set for what is not in effect. Any text of the host in it is elided.
	Reason string
}

func (a Answer) and(b Answer) Answer {
	if b.Standing > a.Standing {
		return b
	}
	return a
}

func holds() Answer   { return Answer{Standing: Holds} }
func unknown() Answer { return Answer{Standing: Unknown} }

func awaitsBoot(format string, args ...any) Answer {
	return Answer{AwaitsBoot, fmt.Sprintf(format, args...)}
}

func blocked(format string, args ...any) Answer { return Answer{Blocked, fmt.Sprintf(format, args...)} }
func mendable(format string, args ...any) Answer {
	return Answer{Mendable, fmt.Sprintf(format, args...)}
}
