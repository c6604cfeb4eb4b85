//go:build !linux

package agent

import (
	"context"
	"errors"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rehearse"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
)

// Only a Linux machine can change an image.

func imageHandlers(*sandbox.Box) []rpc.Handler { return nil }

func (s *session) imageOps() []rpc.Handler { return nil }

func (s *session) rehearseRoot(ctx context.Context, req rehearse.Request, l *loadedChecks, progress func(scap.RuleID)) (state.Rehearsal, error) {
	return rehearse.Run(ctx, req, l.checks, nil, progress)
}

func (s *session) onImage(context.Context, converge.Host) (converge.Host, func(), error) {
	return converge.Host{}, nil, errors.ErrUnsupported
}
