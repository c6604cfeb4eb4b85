package rehearse

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/pathhash"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/uses"
)

const opRehearse rpc.Stream[job, scap.RuleID, state.Rehearsal] = "rehearse.steps"

// job is all that the sandbox is told.
type job struct {
	Request
	Checks  *scap.Checks
	Secrets []string
	Uses    *uses.Survey
	// Devices lists the paths under the host's /dev.
	Devices []string
}

// Run rehearses on this host, and tells progress of each fix that it starts. A host that cannot give a
// sandbox is no error: the result says why.
func Run(ctx context.Context, req Request, checks *scap.Checks, secrets []string, progress func(scap.RuleID)) (state.Rehearsal, error) {
	result, err := run(ctx, job{Request: req, Checks: checks, Secrets: secrets}, progress)
	if errors.Is(err, sandbox.ErrUnavailable) || errors.Is(err, sandbox.ErrFull) {
		return state.Rehearsal{Unavailable: err.Error()}, nil
	}
	return result, err
}

// inSandbox surveys the host for the job, and calls f while a sandbox lasts.
func inSandbox[T any](ctx context.Context, j *job, f func(*sandbox.Sandbox) (T, error)) (result T, err error) {
	var box *sandbox.Sandbox
	var starting errgroup.Group
	starting.Go(func() error {
		host, err := sandbox.Survey(ctx)
		if err == nil {
			box, err = sandbox.Start(ctx, host, sandbox.Options{})
		}
		return err
	})
	j.Uses, j.Devices = uses.Take(ctx, j.Caller), listDevices()
	if err := starting.Wait(); err != nil {
		return result, err
	}
	defer box.Close()
	result, err = f(box)
	if err != nil {
		err = box.Explain(err)
	}
	return result, err
}

func run(ctx context.Context, j job, progress func(scap.RuleID)) (state.Rehearsal, error) {
	result, err := inSandbox(ctx, &j, func(box *sandbox.Sandbox) (state.Rehearsal, error) { return opRehearse.Call(ctx, box.RPC, j, progress) })
	if err != nil {
		return state.Rehearsal{}, err
	}
	result.OpenPorts, result.LogIn = j.Uses.OpenPorts(), j.Uses.LogIn()
	before, err := pathhash.Sum(result.After.Paths())
	// Any update of a library rewrites this, and should not make a plan stale.
	delete(before, "/etc/ld.so.cache")
	result.Before = state.HashesOf(before)
	return result, err
}

// Handler is the part of a rehearsal that runs in the sandbox.
func Handler(box *sandbox.Box) rpc.Handler {
	return opRehearse.Handle(func(ctx context.Context, j job, progress func(scap.RuleID)) (state.Rehearsal, error) {
		r, err := newRehearsal(ctx, box, j, progress)
		if err != nil {
			return state.Rehearsal{}, err
		}
		return r.run(ctx)
	})
}
