//go:build !linux

package rehearse

import (
	"context"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/wire"
)

// Run reports that there is no sandbox.
func Run(context.Context, Request, *scap.Checks, []string, func(scap.RuleID)) (state.Rehearsal, error) {
	return state.Rehearsal{Unavailable: "a sandbox takes Linux"}, nil
}

// Handler is never served, since no sandbox starts.
func Handler(*sandbox.Box) rpc.Handler { return rpc.Handler{} }

// Rollback reports that there is no sandbox.
func Rollback(context.Context, Request, []wire.Selection, wire.Report, []string) state.UndoRehearsal {
	return state.UndoRehearsal{Unavailable: "a sandbox takes Linux"}
}

// RollbackHandler is never served either.
func RollbackHandler(*sandbox.Box) rpc.Handler { return rpc.Handler{} }
