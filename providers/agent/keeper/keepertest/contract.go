// Package keepertest is the contract of a host's lease, journal and watchdog. The real keeper and the scripted hosts
// of drills both pass it, so what a scripted story shows of the executor holds on a real host. Start at Run.
package keepertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Agent is one connection to the host. The agent's Client documents the operations.
type Agent interface {
	Begin(ctx context.Context, start wire.Start) (wire.Status, error)
	Attach(ctx context.Context, run journal.RunID) (wire.Status, error)
	End(ctx context.Context, last journal.Record) (wire.Status, error)
	Unlock(ctx context.Context, by string) (wire.Status, error)
	Runs(ctx context.Context) (wire.Status, error)
	Record(ctx context.Context, record journal.Record) (journal.Record, error)
	Sync(ctx context.Context, mirror journal.Log) (wire.Status, error)
	Checkpoint(ctx context.Context, name string, rehearsed []string) error
	Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error)
	Undo(ctx context.Context, selection wire.Selection) (wire.Report, error)
	PreviewUndo(ctx context.Context, selection wire.Selection) (wire.Report, error)
	Arm(ctx context.Context, alarm wire.Alarm) error
	Disarm(ctx context.Context) error
	Confirm(ctx context.Context, checkpoint wire.Checkpoint) error
	Close() error
	// Fix runs a fix for the rule.
	Fix(ctx context.Context, rule scap.RuleID) error
}

// Host is a host on which remedy has never run.
type Host struct {
	Connect func() Agent
	// InPlace lists the rules whose fixes are in effect, sorted.
	InPlace func() []scap.RuleID
	// Wait lets time pass until done returns true.
	Wait func(done func() bool)
}

// Run checks the contract, each part on a host of its own.
func Run(t *testing.T, newHost func(t *testing.T) Host) {
	for name, story := range map[string]func(*checker){
		"lease": lease, "unlock": unlock, "checkpoints": checkpoints, "journal": records, "sync": sync,
		"watchdog": watchdog, "recovery": recovery, "undo": undo, "undo taken back": undoTakenBack,
	} {
		t.Run(name, func(t *testing.T) { story(&checker{T: t, Host: newHost(t), ctx: t.Context()}) })
	}
}

type checker struct {
	*testing.T
	Host
	ctx  context.Context
	runs int
}

func (c *checker) is(got, want error) {
	c.Helper()
	if !errors.Is(got, want) {
		c.Fatalf("got %v, want %v", got, want)
	}
}

func (c *checker) same(what string, want, got any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func errOf[T any](_ T, err error) error { return err }

func (c *checker) newRun() journal.RunID {
	c.runs++
	return journal.RunID(fmt.Sprintf("20300101-000000-run%03d", c.runs))
}

// begin starts a run, with a checkpoint and the given fixes.
func (c *checker) begin(verb journal.Verb, fixes ...scap.RuleID) (Agent, wire.Checkpoint) {
	c.Helper()
	a, start := c.Connect(), wire.Checkpoint{Run: c.newRun(), Name: "start"}
	c.is(errOf(a.Begin(c.ctx, wire.Start{Run: start.Run, Verb: verb, Ticket: "T-1"})), nil)
	c.is(a.Checkpoint(c.ctx, start.Name, nil), nil)
	for _, rule := range fixes {
		c.is(a.Fix(c.ctx, rule), nil)
	}
	return a, start
}

func (c *checker) finish(a Agent, checkpoint wire.Checkpoint) wire.Status {
	c.Helper()
	c.is(a.Confirm(c.ctx, checkpoint), nil)
	status, err := a.End(c.ctx, journal.Record{})
	c.is(errors.Join(err, a.Close()), nil)
	return status
}

func (c *checker) status() wire.Status {
	c.Helper()
	a := c.Connect()
	status, err := a.Runs(c.ctx)
	c.is(errors.Join(err, a.Close()), nil)
	return status
}

func (c *checker) story(id journal.RunID) journal.Run {
	run, _ := c.status().History().Find(id)
	return run
}

func lease(c *checker) {
	holder, start := c.begin(journal.Apply)
	rival := c.Connect()
	c.is(errOf(rival.Begin(c.ctx, wire.Start{Run: c.newRun()})), journal.ErrLocked)
	c.is(errOf(rival.Record(c.ctx, journal.Record{Kind: journal.Fixed})), journal.ErrLeaseLost)
	c.is(errOf(rival.End(c.ctx, journal.Record{})), journal.ErrLeaseLost)
	c.is(rival.Checkpoint(c.ctx, "theirs", nil), journal.ErrLeaseLost)

	c.is(holder.Close(), nil)
	c.same("connected", false, c.status().Connected)
	c.is(errOf(rival.Begin(c.ctx, wire.Start{Run: c.newRun()})), nil)
	c.is(errOf(c.Connect().Attach(c.ctx, start.Run)), journal.ErrLeaseLost)
	c.is(rival.Fix(c.ctx, "a"), wire.ErrNoCheckpoint)
}

func unlock(c *checker) {
	holder, start := c.begin(journal.Apply)
	before, err := c.Connect().Unlock(c.ctx, "someone")
	if err != nil || before.Lease == nil || before.Lease.Run != start.Run {
		c.Fatalf("the status from before: %+v, %v", before.Lease, err)
	}
	last := c.status().Records[len(before.Records)]
	c.same("record", []string{string(journal.Unlocked), "someone"}, []string{string(last.Kind), last.Holder})
	if holder.Fix(c.ctx, "a") == nil {
		c.Error("a run went on without its lease")
	}
}

func checkpoints(c *checker) {
	a, start := c.begin(journal.Apply, "a")
	if a.Checkpoint(c.ctx, start.Name, nil) == nil || a.Arm(c.ctx, wire.Alarm{Checkpoint: start}) == nil {
		c.Error("a name was used twice, or the watchdog was set to no time")
	}
	later := wire.Checkpoint{Name: "later"}
	c.is(a.Arm(c.ctx, wire.Alarm{Checkpoint: later, After: time.Hour}), wire.ErrNoCheckpoint)
	c.is(a.Confirm(c.ctx, later), wire.ErrNoCheckpoint)
	c.is(errors.Join(a.Checkpoint(c.ctx, later.Name, nil), a.Fix(c.ctx, "b"), errOf(a.Restore(c.ctx, later))), nil)
	c.same("after the later one is restored", []scap.RuleID{"a"}, c.InPlace())
	c.is(errors.Join(a.Fix(c.ctx, "c"), errOf(a.Restore(c.ctx, start))), nil)
	c.same("after the first", []scap.RuleID(nil), c.InPlace())
	c.is(errOf(a.Restore(c.ctx, later)), wire.ErrNoCheckpoint)
}

func records(c *checker) {
	a, start := c.begin(journal.Apply)
	alarm := wire.Alarm{Checkpoint: start, After: time.Hour}
	c.is(errors.Join(a.Arm(c.ctx, alarm), a.Fix(c.ctx, "a"), errOf(a.Restore(c.ctx, start))), nil)
	c.same("armed after a restore", &start, c.status().Armed)
	c.is(errors.Join(a.Disarm(c.ctx), a.Disarm(c.ctx), a.Fix(c.ctx, "a"), a.Arm(c.ctx, alarm)), nil)
	status := c.finish(a, start)
	var kinds []journal.Kind
	for _, record := range status.Records {
		kinds = append(kinds, record.Kind)
	}
	c.same("records", []journal.Kind{
		journal.Began, journal.Checkpointed, journal.Armed, journal.Restored, journal.Disarmed,
		journal.Resumed, journal.Armed, journal.Confirmed, journal.Ended,
	}, kinds)
	c.same("ticket", "T-1", status.Records[0].Ticket)
	status.Records, status.BootID = nil, ""
	c.same("status", wire.Status{Undoable: []journal.RunID{start.Run}}, status)
}

func sync(c *checker) {
	a, start := c.begin(journal.Apply)
	mirror := journal.HostLog(c.TempDir())
	c.is(errOf(a.Sync(c.ctx, mirror)), nil)
	stranger := c.newRun()
	for _, run := range []journal.RunID{start.Run, stranger} {
		c.is(errOf(mirror.Append(journal.Record{Run: run, Kind: journal.Fixed, Rules: []scap.RuleID{"a"}})), nil)
	}
	c.is(errOf(a.Sync(c.ctx, mirror)), nil)
	c.same("a run that the host knows", []scap.RuleID{"a"}, c.story(start.Run).Fixed)
	c.same("one that it does not", journal.Run{}, c.story(stranger))
}

func watchdog(c *checker) {
	a, start := c.begin(journal.Apply)
	c.is(errors.Join(a.Arm(c.ctx, wire.Alarm{Checkpoint: start, After: time.Second}), a.Fix(c.ctx, "a"), a.Close()), nil)
	c.Wait(func() bool { return c.status().Armed == nil })
	c.same("in place", []scap.RuleID(nil), c.InPlace())
	c.same("fired", true, c.story(start.Run).Fired)
	a = c.Connect()
	c.is(errOf(a.Attach(c.ctx, start.Run)), nil)
	c.is(a.Confirm(c.ctx, start), wire.ErrFired)
	c.is(a.Fix(c.ctx, "b"), wire.ErrFired)
	c.is(a.Arm(c.ctx, wire.Alarm{Checkpoint: start, After: time.Hour}), wire.ErrFired)
}

func recovery(c *checker) {
	dead, start := c.begin(journal.Apply)
	c.is(errors.Join(dead.Arm(c.ctx, wire.Alarm{Checkpoint: start, After: time.Hour}), dead.Fix(c.ctx, "a"), dead.Close()), nil)
	next, _ := c.begin(journal.Apply)
	c.same("unconfirmed", start.Name, c.story(start.Run).Unconfirmed)
	c.is(errOf(next.Restore(c.ctx, start)), nil)
	c.same("in place", []scap.RuleID(nil), c.InPlace())
	c.same("armed", (*wire.Checkpoint)(nil), c.status().Armed)
	c.same("rolled back by", journal.RunID(""), c.story(start.Run).RolledBackBy)
}

func undo(c *checker) {
	a, applied := c.begin(journal.Apply, "a", "b", "c")
	c.is(errOf(a.Undo(c.ctx, wire.Selection{Rules: []scap.RuleID{"c"}})), nil)
	c.is(errOf(a.Record(c.ctx, journal.Record{Kind: journal.Fixed, Rules: []scap.RuleID{"a", "b"}})), nil)
	c.finish(a, applied)

	a, start := c.begin(journal.Rollback)
	one := wire.Selection{Run: applied.Run, Rules: []scap.RuleID{"a"}}
	preview, err := a.PreviewUndo(c.ctx, one)
	c.is(err, nil)
	c.same("after a preview", []scap.RuleID{"a", "b"}, c.InPlace())
	report, err := a.Undo(c.ctx, one)
	c.is(err, nil)
	c.same("rules", [][]wire.RuleUndo{{{Rule: "a"}}, {{Rule: "a"}}}, [][]wire.RuleUndo{preview.Rules, report.Rules})
	c.same("undoable", []journal.RunID{applied.Run}, c.finish(a, start).Undoable)
	c.same("in place, and by the journal", [][]scap.RuleID{{"b"}, {"b"}}, [][]scap.RuleID{c.InPlace(), c.story(applied.Run).Fixed})

	a, start = c.begin(journal.Rollback)
	report, err = a.Undo(c.ctx, wire.Selection{Run: applied.Run})
	c.is(err, nil)
	c.same("the rest", []wire.RuleUndo{{Rule: "b"}}, report.Rules)
	c.same("undoable in the end", []journal.RunID(nil), c.finish(a, start).Undoable)
	c.same("rolled back by", start.Run, c.story(applied.Run).RolledBackBy)
	c.is(errOf(c.Connect().PreviewUndo(c.ctx, one)), wire.ErrNoCheckpoint)
}

func undoTakenBack(c *checker) {
	a, applied := c.begin(journal.Apply, "a", "b")
	c.finish(a, applied)
	a, start := c.begin(journal.Rollback)
	all := wire.Selection{Run: applied.Run}
	c.is(errors.Join(errOf(a.Undo(c.ctx, all)), errOf(a.Restore(c.ctx, start))), nil)
	c.same("after a restore", []scap.RuleID{"a", "b"}, c.InPlace())

	c.is(errors.Join(a.Arm(c.ctx, wire.Alarm{Checkpoint: start, After: time.Second}), errOf(a.Undo(c.ctx, all))), nil)
	c.same("after a second undo", []scap.RuleID(nil), c.InPlace())
	c.is(a.Close(), nil)
	c.Wait(func() bool { return c.status().Armed == nil })
	c.same("after the watchdog", []scap.RuleID{"a", "b"}, c.InPlace())
	c.same("still undoable", true, slices.Contains(c.status().Undoable, applied.Run) && c.story(applied.Run).RolledBackBy == "")
}
