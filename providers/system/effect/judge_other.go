//go:build !linux

package effect

import (
	"context"

	"remedy/planner/edit"
)

// Judge knows nothing of a system that is not Linux.
type Judge struct{}

// New returns a Judge.
func New(context.Context, bool) *Judge { return &Judge{} }

// Rule is always Unknown.
func (*Judge) Rule([]edit.Edit) Answer { return unknown() }
