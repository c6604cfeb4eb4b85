package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/image"
	"remedy/providers/agent/rehearse"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/journal"
	"remedy/providers/system/editor"
)

func imageHandlers(box *sandbox.Box) []rpc.Handler { return image.Handlers(box) }

func (s *session) imageOps() []rpc.Handler {
	return []rpc.Handler{
		opHashRoot.Handle(func(ctx context.Context, req rootPaths) (map[string]scap.Digest, error) {
			root, err := image.Open(ctx, req.Root, false)
			if err != nil {
				return nil, err
			}
			defer root.Close()
			return root.Hash(ctx, req.Paths)
		}),
		opForget.Handle(func(context.Context, rpc.None) (rpc.None, error) {
			status, err := s.undo.Status()
			if err != nil {
				return rpc.None{}, err
			}
			if status.Lease != nil {
				return rpc.None{}, fmt.Errorf("%w: by %s", journal.ErrLocked, status.Lease)
			}
			return rpc.None{}, image.Forget()
		}),
	}
}

func (s *session) rehearseRoot(ctx context.Context, req rehearse.Request, l *loadedChecks, progress func(scap.RuleID)) (state.Rehearsal, error) {
	root, err := image.Open(ctx, l.root, false)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return state.Rehearsal{Unavailable: err.Error()}, nil
	} else if err != nil {
		return state.Rehearsal{}, err
	}
	defer root.Close()
	// These are the builder's, and not the image's.
	req = rehearse.Request{Steps: req.Steps, Verdicts: req.Verdicts}
	return root.Rehearse(ctx, req, l.checks, s.secretValues(), progress)
}

// onImage turns a host whose fixes are recorded into one that has not booted. Call end after the last fix.
func (s *session) onImage(ctx context.Context, host converge.Host) (_ converge.Host, end func(), err error) {
	run, end := func(ctx context.Context, fix image.Fix) (converge.Execution, error) { return image.Run(ctx, fix) }, func() {}
	if dir := s.scan.loaded.Load().root; dir != "" {
		root, err := image.Open(ctx, dir, true)
		if err != nil {
			return host, nil, err
		}
		run, end = root.Run, root.Close
	}
	s.redactor().Learn(editor.Texts())
	ran, check := map[scap.RuleID]bool{}, host.Check
	host.RunShared = nil
	host.Run = func(ctx context.Context, step *plan.Step) (converge.Execution, error) {
		ran[step.Rule] = true
		s.redactor().Learn(plan.Texts(*step))
		return run(ctx, s.imageFix(ctx, step))
	}
	// A fix that only a boot can judge runs once.
	host.Check = func(ctx context.Context, rules []scap.RuleID) ([]*state.Result, error) {
		results, err := check(ctx, rules)
		results = state.AsImage(results)
		for i, result := range results {
			if result.Unbooted && ran[result.Rule] {
				results[i] = &state.Result{Rule: result.Rule, Result: scap.Unknown}
			}
		}
		return results, err
	}
	return host, end, nil
}

func (s *session) imageFix(ctx context.Context, step *plan.Step) image.Fix {
	fix := image.Fix{Step: *step}
	if slices.ContainsFunc(step.Edits, func(e edit.Edit) bool { return e.Access != nil }) {
		var err error
		fix.Offenders, err = s.offenders(ctx, step.Rule)
		if err != nil {
			fix.Unlisted = err.Error()
		}
	}
	return fix
}
