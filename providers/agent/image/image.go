// Package image changes a system that has not booted, and clears a machine that is to become an image.
//
// A [Root] is a mounted image, reached through a process in namespaces of its own. [Run] runs a fix on the system
// that the calling process sees, as in a container build. [Forget] comes last.
package image

import (
	"remedy/planner/plan"
)

// Fix is a step with what the scanner, which stays outside the image, found for it.
type Fix struct {
	Step plan.Step
	// Offenders are the files that the rule's check objects to, and Unlisted says why there may be more.
	Offenders []string
	Unlisted  string
}
