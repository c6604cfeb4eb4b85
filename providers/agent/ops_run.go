package agent

import (
	"context"
	"sync/atomic"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rpc"
	"remedy/providers/scanner"
)

const (
	opConverge rpc.Stream[Work, scap.RuleID, converge.Result] = "converge"
	opStop     rpc.Op[rpc.None, rpc.None]                     = "stop-fixes"
	opClock    rpc.Op[time.Time, rpc.None]                    = "clock"
)

// Work is fixes to run to a fixed point.
type Work struct {
	Steps []plan.Step
	// Budget, unless zero, is the time by which all must be over. A fix whose limit would pass it is not started.
	Budget time.Duration
	// ScanPatience, unless zero, is more than any scan of this host takes.
	ScanPatience time.Duration
	// Overruled is for converge.Host.
	Overruled state.Verdicts
	// Unbooted says that the system is an image. No checkpoint is needed, and nothing can be undone.
	Unbooted bool
}

// runState is this file's part of a session. Its zero value is ready for use.
type runState struct{ stopped atomic.Bool }

func (s *session) runOps() []rpc.Handler {
	return []rpc.Handler{
		opConverge.Handle(s.converge),
		opStop.Handle(func(context.Context, rpc.None) (rpc.None, error) {
			s.run.stopped.Store(true)
			return rpc.None{}, nil
		}),
		opClock.Handle(func(_ context.Context, now time.Time) (rpc.None, error) { return rpc.None{}, catchUpClock(now) }),
	}
}

// Converge runs the fixes of the rules that fail, and names each to progress as it starts. It needs a checkpoint.
func (c *Client) Converge(ctx context.Context, work Work, progress func(scap.RuleID)) (converge.Result, error) {
	return opConverge.Call(rpc.WithPatience(ctx, work.patience()), c.rpc, work, progress)
}

// StopFixes lets the running fix end, and starts no more on this connection.
func (c *Client) StopFixes(ctx context.Context) error {
	_, err := opStop.Call(ctx, c.rpc, rpc.None{})
	return err
}

// CatchUpClock moves the host's clock forward to now, if it is well behind.
func (c *Client) CatchUpClock(ctx context.Context, now time.Time) error {
	_, err := opClock.Call(ctx, c.rpc, now)
	return err
}

func (s *session) converge(ctx context.Context, work Work, emit func(scap.RuleID)) (converge.Result, error) {
	_, judge, err := s.loaded()
	if err != nil {
		return converge.Result{}, err
	}
	host := converge.Host{Run: s.runFix, RunShared: s.runShared, Batch: true, Overruled: work.Overruled}
	host.Check = func(ctx context.Context, rules []scap.RuleID) ([]*state.Result, error) {
		scan, err := judge.Scan(ctx, scanner.Request{Rules: rules, Pins: plan.PinsOf(work.Steps)})
		return scan.Results, err
	}
	if work.Unbooted {
		var end func()
		host, end, err = s.onImage(ctx, host)
		if err != nil {
			return converge.Result{}, err
		}
		defer end()
	}
	start := time.Now()
	result, err := converge.Run(ctx, host, work.Steps, converge.Hooks{
		Skip: func(step *plan.Step) bool {
			return s.run.stopped.Load() || work.Budget != 0 && time.Since(start)+step.Timeout.Std() > work.Budget
		},
		Before: func(_ context.Context, step *plan.Step) error {
			emit(step.Rule)
			return nil
		},
	})
	for i := range result.Outcomes {
		result.Outcomes[i].Output = s.redactor().Output(result.Outcomes[i].Output)
	}
	for i := range result.Unfinished {
		result.Unfinished[i].Output = s.redactor().Output(result.Unfinished[i].Output)
	}
	return result, err
}
