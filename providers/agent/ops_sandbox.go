package agent

import (
	"context"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/exercise"
	"remedy/providers/agent/rehearse"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/wire"
	"remedy/providers/transport"
)

const (
	opRehearse     rpc.Stream[rehearse.Request, scap.RuleID, state.Rehearsal] = "rehearse"
	opRehearseUndo rpc.Op[undoRehearsal, state.UndoRehearsal]                 = "rehearse-undo"
)

type undoRehearsal struct {
	Request rehearse.Request
	Undo    []wire.Selection
	Preview wire.Report
}

func (s *session) sandboxOps() []rpc.Handler {
	return []rpc.Handler{
		opRehearse.Handle(func(ctx context.Context, req rehearse.Request, progress func(scap.RuleID)) (state.Rehearsal, error) {
			checks, _, err := s.loaded()
			if err != nil {
				return state.Rehearsal{}, err
			}
			if l := s.scan.loaded.Load(); l.root != "" {
				return s.rehearseRoot(ctx, req, l, progress)
			}
			return rehearse.Run(ctx, req, checks, s.secretValues(), progress)
		}),
		opRehearseUndo.Handle(func(ctx context.Context, req undoRehearsal) (state.UndoRehearsal, error) {
			return rehearse.Rollback(ctx, req.Request, req.Undo, req.Preview, s.secretValues()), nil
		}),
	}
}

// SandboxHandlers are the operations that run inside a sandbox, for [sandbox.Main].
func SandboxHandlers(box *sandbox.Box) []rpc.Handler {
	return append(imageHandlers(box), rehearse.Handler(box), rehearse.RollbackHandler(box), exercise.Handler(box))
}

// RehearseRequest says what to rehearse, and what must survive it.
type RehearseRequest struct {
	// Steps have their sensitive variables filled in.
	Steps []plan.Step
	// Verdicts are those of the scan just made.
	Verdicts     state.Verdicts
	Healthchecks []plan.Healthcheck
	// Login is nil for this machine.
	Login        *transport.Login
	SudoPassword string
	// JumpedBy names the hosts that are reached through this one.
	JumpedBy []string
}

// Rehearse runs the steps in a sandbox on the host, after Load, and tells progress, which may be nil, of
// each fix that starts. A host that cannot give a sandbox is no error: Rehearsal.Unavailable says why.
func (c *Client) Rehearse(ctx context.Context, req RehearseRequest, progress func(scap.RuleID)) (state.Rehearsal, error) {
	return opRehearse.Call(ctx, c.rpc, req.forHost(), progress)
}

// RehearseUndo takes the selections back in a sandbox, and returns whom that would hurt. preview is the sum of their
// previews, and of req only what must survive is read.
func (c *Client) RehearseUndo(ctx context.Context, req RehearseRequest, undo []wire.Selection, preview wire.Report) (state.UndoRehearsal, error) {
	return opRehearseUndo.Call(ctx, c.rpc, undoRehearsal{req.forHost(), undo, preview})
}

func (req RehearseRequest) forHost() rehearse.Request {
	sent := rehearse.Request{Steps: req.Steps, Verdicts: req.Verdicts, Healthchecks: req.Healthchecks}
	sent.Caller.JumpedBy = req.JumpedBy
	if req.Login != nil {
		sent.Caller.User = req.Login.User
	}
	if login := req.Login; login != nil && login.Key != nil {
		sent.Login = &rehearse.Login{User: login.User, Key: login.Key.Marshal(), Algorithms: login.Offered, SudoPassword: req.SudoPassword}
	}
	return sent
}
