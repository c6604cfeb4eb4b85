package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

const (
	// watchdogMargin is what the controller gets, beyond its own limits, before the host gives up on it.
	watchdogMargin = 30 * time.Second
	// restoreTime is allowed for putting files and packages back.
	restoreTime = 2 * time.Minute
	// penaltyTime is how long sshd may bar an address under its default PerSourcePenalties.
	penaltyTime = time.Minute
)

// trial runs steps behind a checkpoint and the watchdog, and keeps their changes only if prove finds no harm.
// Otherwise the host is as it was before, and proven well. accepted is given the steps that ran.
func (r *hostRun) trial(ctx context.Context, steps []plan.Step, accepted func([]plan.Step) []sid.SID, prove proof) (ran []plan.Step, hurt *harm, err error) {
	r.trials++
	point, err := r.saveFiles(ctx, snapshot.NewName(r.run, fmt.Sprintf("fixes.%d", r.trials)), r.rehearsedPaths())
	if err != nil {
		return nil, nil, err
	}
	alarm := wire.Alarm{Checkpoint: point, After: loginTime + r.healthTime() + watchdogMargin}
	if err := r.agent.Arm(ctx, alarm); err != nil {
		return nil, nil, err
	}
	endRelay := r.relayStop(ctx)
	ran, result, err := r.converge(ctx, agent.Work{Steps: steps, Budget: r.budget(alarm.After + restoreTime)}, "")
	endRelay()
	switch {
	case err != nil && (r.connected() || len(ran) == 0):
		return nil, nil, errors.Join(err, r.takeBack(ctx, alarm, prove))
	case err != nil:
		hurt = &harm{sid.LoginLost, fmt.Errorf("the connection was lost: %w", err)}
	case len(ran) > 0:
		hurt = r.examine(ctx, wire.Settling{Since: point, Accept: accepted(ran)}, prove)
	}
	if hurt == nil {
		err := r.agent.Confirm(ctx, point)
		if err == nil {
			return ran, nil, r.keep(ctx, point, ran, result)
		}
		return nil, nil, errors.Join(err, r.takeBack(ctx, alarm, prove))
	}
	r.tell(state.Event{Kind: state.Restoring, Detail: hurt.err.Error()})
	return ran, hurt, r.takeBack(ctx, alarm, prove)
}

// converge runs steps on the host. ran lists those that started, even if the connection was then lost.
func (r *hostRun) converge(ctx context.Context, work agent.Work, family string) (ran []plan.Step, result converge.Result, err error) {
	work.Overruled = r.overruled
	started := map[scap.RuleID]bool{}
	result, err = r.agent.Converge(ctx, work, func(rule scap.RuleID) {
		started[rule], r.result.Changed = true, true
		r.progress(r.host.Name, state.Event{Kind: state.Fixing, Rule: rule, Family: family})
	})
	return slices.DeleteFunc(slices.Clone(work.Steps), func(step plan.Step) bool { return !started[step.Rule] }), result, err
}

// relayStop passes a request to stop on to the host, until the returned function is called.
func (r *hostRun) relayStop(ctx context.Context) (end func()) {
	over, host := make(chan struct{}), r.agent
	go func() {
		select {
		case <-r.opts.Stop:
			_ = host.StopFixes(ctx) // if this is lost, so is the connection
		case <-over:
		}
	}()
	return func() { close(over) }
}

// examine validates and reloads what the fixes configured, and then asks prove.
func (r *hostRun) examine(ctx context.Context, request wire.Settling, prove proof) *harm {
	r.progress(r.host.Name, state.Event{Kind: state.Verifying})
	settled, err := r.agent.Settle(ctx, request)
	if err != nil {
		return &harm{sid.HostFailed, fmt.Errorf("the changed daemons could not be reloaded: %w", err)}
	}
	if len(settled.Problems) == 0 {
		return prove(ctx)
	}
	return &harm{settled.Problems[0].Hazard, settled.Problems[0]}
}

// takeBack undoes a trial, by the old connection or else by the watchdog, and proves the host well again.
func (r *hostRun) takeBack(ctx context.Context, alarm wire.Alarm, prove proof) error {
	err := r.restoreFiles(ctx, alarm.Checkpoint)
	if !r.connected() {
		r.tell(state.Event{Kind: state.Waiting, Detail: "for the host to undo the changes by itself"})
		if err = r.outwait(ctx, rpc.Silence+alarm.After+restoreTime); errors.Is(err, journal.ErrLeaseLost) {
			return err
		} else if err == nil {
			r.noteWatchdog(alarm.Checkpoint)
			err = r.restoreFiles(ctx, alarm.Checkpoint)
		}
	}
	if err == nil {
		err = r.proveRecovered(ctx, prove)
	}
	if err != nil {
		return sid.HostLost.Findingf("the host is not well, and undoing the fixes did not bring it back: %v", err)
	}
	return r.agent.Disarm(ctx)
}

// proveRecovered bears with a host that turns connections away, as sshd does for a while after the few
// refused logins that it takes to find a rule at fault.
func (r *hostRun) proveRecovered(ctx context.Context, prove proof) error {
	for start := r.World.Now(); ; {
		hurt := prove(ctx)
		if hurt == nil {
			return nil
		}
		if hurt.hazard != sid.FirewallShutsOut || r.World.Now().Sub(start) > penaltyTime || ctx.Err() != nil {
			return hurt.err
		}
	}
}

// keep books the changes of a confirmed checkpoint.
func (r *hostRun) keep(ctx context.Context, point wire.Checkpoint, ran []plan.Step, result converge.Result) error {
	r.kept = append(r.kept, point.Name)
	maps.Copy(r.verdicts, result.Verdicts)
	r.reportUnfinished(result)
	for _, outcome := range result.Outcomes {
		r.attempts[outcome.Rule] = attempt{outcome}
	}
	for _, rule := range result.Skipped {
		r.settle(rule, "", r.leftOver())
	}
	var fixed, owed []scap.RuleID
	for _, step := range ran {
		if fixed = append(fixed, step.Rule); step.NeedsReboot && !r.reboots() {
			owed = append(owed, step.Rule)
		}
	}
	if len(owed) > 0 {
		if err := r.record(ctx, journal.Record{Kind: journal.RebootOwed, Rules: owed}); err != nil {
			return err
		}
	}
	return r.record(ctx, journal.Record{Kind: journal.Fixed, Rules: fixed})
}
