package plan

import (
	"remedy/config/scap"
	"remedy/planner/state"
)

// Affected is a use of the host that fixes bear on, and what the plan does about that.
type Affected struct {
	state.Use
	Rules  []scap.RuleID  `json:"rules"`
	Action AffectedAction `json:"action"`
	// WayOut says how to settle a hold. Its later lines, if any, are configuration to copy.
	WayOut string `json:"way_out,omitempty"`
}

// AffectedAction is what a plan does about a use.
type AffectedAction string

// The first three keep the use, and the others do not.
const (
	Adapted  AffectedAction = "adapt"     // the rules are met, in a way that keeps the use
	ItemHeld AffectedAction = "hold_item" // the rules are fixed for all else, and go on failing
	RuleHeld AffectedAction = "hold_rule" // the rules' fixes do not run
	Accepted AffectedAction = "accept"    // the configuration accepts the loss
	Changed  AffectedAction = "change"    // the loss lies in the future, or nobody is known to rely on the use
)
