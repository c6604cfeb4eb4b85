package executor

import (
	"context"
	"time"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/scanner"
	"remedy/providers/system/updates"
	"remedy/providers/system/uses"
)

// Agent is one connection to a host, in all its roles. Only a session holds one: other code is given the role that
// it needs. The methods are those of agent.Client, which documents them, with the host's checks loaded.
type Agent interface {
	Reader
	Rehearser
	Fixer
	Prover
	Machine
	Lease
	Journaler
	Checkpoints
	Undoer
	Watchdog
	// Done is closed when the connection is over.
	Done() <-chan struct{}
	Close() error
}

// Scanner judges rules.
type Scanner interface {
	Scan(ctx context.Context, request scanner.Request) (state.Scan, error)
	// ScanWithOscap has the host's own OpenSCAP judge them.
	ScanWithOscap(ctx context.Context, rules []scap.RuleID) (state.Scan, error)
}

// Reader tells all that a state holds of a host, and what a plan rests on.
type Reader interface {
	Scanner
	UpdateReader
	Facts(ctx context.Context) (state.Facts, error)
	Runs(ctx context.Context) (wire.Status, error)
	HashFiles(ctx context.Context, paths []string) (map[string]scap.Digest, error)
	SurveyUses(ctx context.Context) (uses.Survey, error)
	TryUses(ctx context.Context, survey uses.Survey) (uses.Attempt, error)
}

// UpdateReader asks the host's repositories, and a feed.
type UpdateReader interface {
	SurveyUpdates(ctx context.Context, policy updates.Policy) (state.Updates, []state.Advisory, error)
	Advisories(ctx context.Context, feed *oval.Feed) ([]state.Advisory, error)
}

// Rehearser tries fixes, or their undo, in the sandbox.
type Rehearser interface {
	Rehearse(ctx context.Context, request agent.RehearseRequest, progress func(scap.RuleID)) (state.Rehearsal, error)
	RehearseUndo(ctx context.Context, request agent.RehearseRequest, undo []wire.Selection, preview wire.Report) (state.UndoRehearsal, error)
}

// Fixer runs fixes on the host.
type Fixer interface {
	Converge(ctx context.Context, work agent.Work, progress func(scap.RuleID)) (converge.Result, error)
	FetchUpdates(ctx context.Context, pins []edit.Pin) error
	StopFixes(ctx context.Context) error
	Forget(ctx context.Context) error
}

// Prover finds out whether a change has hurt the host.
type Prover interface {
	Settle(ctx context.Context, request wire.Settling) (wire.Settled, error)
	Health(ctx context.Context, check plan.Healthcheck) error
}

// Machine is what a trial boot, a reboot and the restore of a snapshot need.
type Machine interface {
	PrepareTrial(ctx context.Context) error
	StartTrial(ctx context.Context) error
	Reboot(ctx context.Context) error
	CatchUpClock(ctx context.Context, now time.Time) error
}

// Lease keeps two runs apart.
type Lease interface {
	Begin(ctx context.Context, start wire.Start) (wire.Status, error)
	Attach(ctx context.Context, run journal.RunID) (wire.Status, error)
	End(ctx context.Context, last journal.Record) (wire.Status, error)
	Unlock(ctx context.Context, by string) (wire.Status, error)
}

// Journaler writes the host's journal, and keeps the controller's copy in step.
type Journaler interface {
	Record(ctx context.Context, record journal.Record) (journal.Record, error)
	Sync(ctx context.Context, mirror journal.Log) (wire.Status, error)
}

// Checkpoints save the state that a group of fixes can be taken back to.
type Checkpoints interface {
	Checkpoint(ctx context.Context, name string, rehearsed []string) error
	Changed(ctx context.Context, since wire.Checkpoint) (wire.Changes, error)
	Preview(ctx context.Context, to wire.Checkpoint) (wire.Report, error)
	Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error)
}

// Undoer takes back rules of any run.
type Undoer interface {
	PreviewUndo(ctx context.Context, selection wire.Selection) (wire.Report, error)
	Undo(ctx context.Context, selection wire.Selection) (wire.Report, error)
}

// Watchdog undoes the changes since a checkpoint, unless they are confirmed in time.
type Watchdog interface {
	Arm(ctx context.Context, alarm wire.Alarm) error
	Disarm(ctx context.Context) error
	Confirm(ctx context.Context, checkpoint wire.Checkpoint) error
}
