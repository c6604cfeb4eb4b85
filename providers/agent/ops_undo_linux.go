package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/keeper"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
)

// undoState is this file's part of a session.
type undoState struct{ *keeper.Session }

func (s *session) undoOps() []rpc.Handler {
	host := keeper.New("/")
	s.undo.Session = host
	s.onClose(host.Close)
	return []rpc.Handler{
		opBegin.Handle(host.Begin),
		opAttach.Handle(host.Attach),
		opRecord.Handle(host.Record),
		opSync.Handle(host.Merge),
		opChanged.Handle(host.Changed),
		opEnd.Handle(host.End),
		opUnlock.Handle(host.Unlock),
		opStatus.Handle(func(context.Context, rpc.None) (wire.Status, error) { return host.Status() }),
		opCheckpoint.Handle(func(ctx context.Context, req checkpointRequest) (rpc.None, error) {
			return rpc.None{}, host.Checkpoint(ctx, req.Name, req.Rehearsed)
		}),
		opArm.Handle(func(ctx context.Context, alarm wire.Alarm) (rpc.None, error) { return rpc.None{}, host.Arm(ctx, alarm) }),
		opDisarm.Handle(func(ctx context.Context, _ rpc.None) (rpc.None, error) { return rpc.None{}, host.Disarm(ctx) }),
		opPrepareTrial.Handle(func(ctx context.Context, _ rpc.None) (rpc.None, error) { return rpc.None{}, host.PrepareTrial(ctx) }),
		opStartTrial.Handle(func(ctx context.Context, _ rpc.None) (rpc.None, error) { return rpc.None{}, host.StartTrial(ctx) }),
		opConfirm.Handle(func(ctx context.Context, checkpoint wire.Checkpoint) (rpc.None, error) {
			return rpc.None{}, host.Confirm(ctx, checkpoint)
		}),
		opRestore.Handle(func(ctx context.Context, checkpoint wire.Checkpoint) (wire.Report, error) {
			return s.redactReport(host.Restore(ctx, checkpoint))
		}),
		opPreview.Handle(func(ctx context.Context, checkpoint wire.Checkpoint) (wire.Report, error) {
			return s.redactReport(host.Preview(ctx, checkpoint))
		}),
		opUndo.Handle(func(ctx context.Context, selection wire.Selection) (wire.Report, error) {
			return s.redactReport(host.Undo(ctx, selection))
		}),
		opPreviewUndo.Handle(func(ctx context.Context, selection wire.Selection) (wire.Report, error) {
			return s.redactReport(host.PreviewUndo(ctx, selection))
		}),
		opSettle.Handle(func(ctx context.Context, request wire.Settling) (wire.Settled, error) {
			settled, err := host.Settle(ctx, request)
			for i, problem := range settled.Problems {
				settled.Problems[i].Output = s.redactor().Output(problem.Output)
			}
			slog.DebugContext(ctx, "settled", "reloaded", settled.Reloaded, "problems", settled.Problems)
			return settled, err
		}),
	}
}

func (s *session) redactReport(report wire.Report, err error) (wire.Report, error) {
	for _, list := range [][]wire.Change{report.Undone.List, report.Kept.List, report.Left.List} {
		for i, change := range list {
			list[i].Name, list[i].Reason = s.redactor().String(change.Name), s.redactor().String(change.Reason)
		}
	}
	for i, rule := range report.Rules {
		report.Rules[i].Stays = s.redactor().String(rule.Stays)
	}
	slog.Debug("undo", "undone", report.Undone.Len(), "kept", report.Kept.Len(), "left", report.Left.Len(), "incomplete", report.Incomplete)
	for _, change := range slices.Concat(report.Kept.List, report.Left.List) {
		slog.Debug("not undone", "subject", change.Subject, "name", change.Name, "reason", change.Reason)
	}
	return report, err
}

func (s *session) offenders(ctx context.Context, rule scap.RuleID) ([]string, error) {
	_, judge, err := s.loaded()
	if err != nil {
		return nil, err
	}
	return judge.Offenders(ctx, rule)
}

// runFix runs one rule's fix so that it can be undone.
func (s *session) runFix(ctx context.Context, step *plan.Step) (converge.Execution, error) {
	return s.runRecorded(ctx, step, undo.Origin{Rules: []scap.RuleID{step.Rule}})
}

// runShared is runFix for a step that does the work of several rules.
func (s *session) runShared(ctx context.Context, step *plan.Step, shared converge.Shared) (converge.Execution, error) {
	origin := undo.Origin{Installs: map[scap.RuleID][]string{}}
	if shared.FollowUp {
		origin.FollowUp = step.Script
	}
	for _, member := range shared.Steps {
		if !slices.Contains(origin.Rules, member.Rule) {
			origin.Rules = append(origin.Rules, member.Rule)
		}
		if !shared.FollowUp {
			origin.Installs[member.Rule] = member.Install.Packages
		}
	}
	return s.runRecorded(ctx, step, origin)
}

// runRecorded adds to the step's output any write that had to be refused.
func (s *session) runRecorded(ctx context.Context, step *plan.Step, origin undo.Origin) (execution converge.Execution, err error) {
	s.redactor().Learn(plan.Texts(*step))
	var runErr error
	err = s.undo.Watch(ctx, origin, func(c keeper.Confinement) error {
		execution, runErr = converge.Shell{Cgroup: c.Cgroup, Env: c.Env, Offenders: s.offenders}.Run(ctx, step)
		return nil
	})
	if errors.Is(err, wire.ErrRefused) {
		execution.Output, err = strings.TrimSpace(execution.Output+"\nremedy: "+err.Error()), nil
	}
	return execution, errors.Join(runErr, err)
}
