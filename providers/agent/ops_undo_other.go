//go:build !linux

package agent

import (
	"context"
	"errors"

	"remedy/planner/plan"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rpc"
)

// Only a Linux host can be changed.
type undoState struct{}

func (s *session) undoOps() []rpc.Handler { return nil }

func (s *session) runFix(context.Context, *plan.Step) (converge.Execution, error) {
	return converge.Execution{}, errors.ErrUnsupported
}

func (s *session) runShared(context.Context, *plan.Step, converge.Shared) (converge.Execution, error) {
	return converge.Execution{}, errors.ErrUnsupported
}
