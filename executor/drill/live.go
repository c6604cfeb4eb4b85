package drill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/exercise"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/scanner"
)

const (
	// watchdogAfter is how long a host stays broken if the controller goes away in mid-drill.
	watchdogAfter = time.Minute
	cleanUpWithin = 10 * time.Minute
)

func (r Runner) runLive(ctx context.Context, client *agent.Client, results []*Result) error {
	status, err := client.Begin(ctx, wire.Start{Run: journal.NewRunID(r.Now()), Verb: journal.Drill, Holder: r.Holder})
	if err != nil {
		return err
	}
	if status.Armed != nil {
		return fmt.Errorf("run %s is unfinished: run remedy rollback, or apply again", status.Armed.Run)
	}
	stage := &live{client: client}
	for _, result := range results {
		start := r.Now()
		err = stage.run(ctx, result)
		result.Took = r.Now().Sub(start)
		if left := stage.reset(ctx); left != nil {
			return errors.Join(err, left) // without End, so that the watchdog stays armed
		}
		if err != nil {
			break
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpWithin)
	defer cancel()
	_, ended := client.End(ctx, journal.Record{})
	return errors.Join(err, ended)
}

// live is the host itself as a stage. Each script runs after a checkpoint of its own, and is taken
// back by the code that rolls back an apply.
type live struct {
	client *agent.Client
	made   int
	// checkpoints has the checkpoint before each script that is not yet undone.
	checkpoints []wire.Checkpoint
}

func (l *live) run(ctx context.Context, result *Result) error {
	if result.detector != nil {
		return l.provoke(ctx, result)
	}
	if err := l.client.Load(ctx, agent.Subject{Checks: result.rule.Checks}); err != nil {
		return err
	}
	outcome, err := exercise.Run(ctx, l, *result.rule)
	if err == nil {
		result.record(outcome)
	}
	return err
}

func (l *live) Check(ctx context.Context) (state.Result, error) {
	scan, err := l.client.Scan(ctx, scanner.Request{})
	if err != nil {
		return state.Result{}, err
	}
	return exercise.Only(scan)
}

func (l *live) Run(ctx context.Context, step *plan.Step) (exercise.Ran, error) {
	l.made++
	checkpoint := wire.Checkpoint{Name: fmt.Sprint("drill-", l.made)}
	if err := l.client.Checkpoint(ctx, checkpoint.Name, nil); err != nil {
		return exercise.Ran{}, err
	}
	l.checkpoints = append(l.checkpoints, checkpoint)
	if len(l.checkpoints) == 1 {
		if err := l.client.Arm(ctx, wire.Alarm{Checkpoint: checkpoint, After: watchdogAfter}); err != nil {
			return exercise.Ran{}, err
		}
	}
	execution, err := l.client.Provoke(ctx, *step)
	if err != nil {
		return exercise.Ran{}, err
	}
	changes, err := l.client.Changed(ctx, checkpoint)
	return exercise.Ran{Execution: execution, Changed: files(changes)}, err
}

func (l *live) Undo(ctx context.Context, runs int) ([]string, error) {
	first := len(l.checkpoints) - runs
	report, err := l.client.Restore(ctx, l.checkpoints[first])
	if err != nil {
		return nil, err
	}
	// The first checkpoint stays, since reset has yet to disarm the watchdog.
	l.checkpoints = l.checkpoints[:max(first, 1)]
	return append(files(report.Kept), files(report.Left)...), nil
}

// reset returns the host to how the drill found it, even if the drill was interrupted.
func (l *live) reset(ctx context.Context) error {
	if len(l.checkpoints) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpWithin)
	defer cancel()
	report, err := l.client.Restore(ctx, l.checkpoints[0])
	if err != nil {
		return fmt.Errorf("undoing the drill: %w", err)
	}
	if report.Incomplete {
		return fmt.Errorf("the drill could not be undone in full: %d changes are left", report.Left.Len())
	}
	l.checkpoints = nil
	return l.client.Disarm(ctx)
}

func files(changes wire.Changes) []string {
	var paths []string
	for _, change := range changes.List {
		if change.Subject == wire.File {
			paths = append(paths, change.Name)
		}
	}
	return paths
}
