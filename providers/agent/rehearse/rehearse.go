// Package rehearse runs a plan's fixes in a sandbox, and reports what each did and whom it would hurt.
//
// On the host, [Run] surveys what the sandbox cannot see and starts one. Inside it, [Handler] runs the
// steps with package converge, and after each step diffs the files and tries the host's
// uses. A step that does harm is taken back, so that later steps are rehearsed as apply will run them.
package rehearse

import (
	"golang.org/x/crypto/ssh"

	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/system/uses"
)

// Request says what to rehearse, and what must survive it.
type Request struct {
	// Steps have their sensitive variables filled in.
	Steps []plan.Step
	// Verdicts are the host's own. Where the untouched sandbox gives another, nothing is predicted.
	Verdicts     state.Verdicts
	Healthchecks []plan.Healthcheck
	// Login is nil where remedy runs on the host itself.
	Login  *Login
	Caller uses.Caller
}

// Login is how the controller gets in and becomes root.
type Login struct {
	User string
	// Key is the public key or certificate, in SSH's wire format.
	Key          []byte
	Algorithms   ssh.Algorithms
	SudoPassword string
}
