package agent

import (
	"context"
	"errors"

	"remedy/providers/agent/rpc"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

const (
	opBegin        rpc.Op[wire.Start, wire.Status]        = "begin"
	opAttach       rpc.Op[journal.RunID, wire.Status]     = "attach"
	opStatus       rpc.Op[rpc.None, wire.Status]          = "status"
	opRecord       rpc.Op[journal.Record, journal.Record] = "record"
	opSync         rpc.Op[[]journal.Record, wire.Status]  = "sync"
	opCheckpoint   rpc.Op[checkpointRequest, rpc.None]    = "checkpoint"
	opChanged      rpc.Op[wire.Checkpoint, wire.Changes]  = "changed"
	opRestore      rpc.Op[wire.Checkpoint, wire.Report]   = "restore"
	opPreview      rpc.Op[wire.Checkpoint, wire.Report]   = "preview"
	opUndo         rpc.Op[wire.Selection, wire.Report]    = "undo"
	opPreviewUndo  rpc.Op[wire.Selection, wire.Report]    = "preview-undo"
	opArm          rpc.Op[wire.Alarm, rpc.None]           = "arm"
	opDisarm       rpc.Op[rpc.None, rpc.None]             = "disarm"
	opPrepareTrial rpc.Op[rpc.None, rpc.None]             = "prepare-trial"
	opStartTrial   rpc.Op[rpc.None, rpc.None]             = "start-trial"
	opConfirm      rpc.Op[wire.Checkpoint, rpc.None]      = "confirm"
	opSettle       rpc.Op[wire.Settling, wire.Settled]    = "settle"
	opEnd          rpc.Op[journal.Record, wire.Status]    = "end"
	opUnlock       rpc.Op[string, wire.Status]            = "unlock"
)

type checkpointRequest struct {
	Name      string
	Rehearsed []string
}

// Begin takes the host's lease for a run, or fails with journal.ErrLocked if a live run has it.
// From a dead run it takes over: it ends that run's processes, and leaves its changes and its
// watchdog for the caller to Restore or Confirm. The lease is renewed while c is connected.
func (c *Client) Begin(ctx context.Context, start wire.Start) (wire.Status, error) {
	return opBegin.Call(ctx, c.rpc, start)
}

// Attach joins a new connection to a run, also after a reboot or the restore of a VM.
// It fails with journal.ErrLeaseLost if the host's lease is no longer that run's.
func (c *Client) Attach(ctx context.Context, run journal.RunID) (wire.Status, error) {
	return opAttach.Call(ctx, c.rpc, run)
}

// Runs reads the journal and the lock. It needs no lease, and writes nothing.
func (c *Client) Runs(ctx context.Context) (wire.Status, error) {
	return opStatus.Call(ctx, c.rpc, rpc.None{})
}

// Record adds rec to the host's journal, and returns it as written. An empty Run is the
// current run; name an earlier one to finish its story.
func (c *Client) Record(ctx context.Context, rec journal.Record) (journal.Record, error) {
	return opRecord.Call(ctx, c.rpc, rec)
}

// Sync makes the host's journal and the controller's copy agree. The host takes records only
// of runs that it knows, so a rebuilt host does not inherit its predecessor's past.
func (c *Client) Sync(ctx context.Context, mirror journal.Log) (wire.Status, error) {
	records, err := mirror.Records()
	if err != nil {
		return wire.Status{}, err
	}
	status, err := opSync.Call(ctx, c.rpc, records)
	if err != nil {
		return wire.Status{}, err
	}
	return status, errors.Join(mirror.Merge(status.Records), mirror.Trim())
}

// Checkpoint marks the state that Restore returns to. Names are unique within a run.
// The rehearsed paths matter only on a kernel where fixes cannot be watched.
func (c *Client) Checkpoint(ctx context.Context, name string, rehearsed []string) error {
	_, err := opCheckpoint.Call(ctx, c.rpc, checkpointRequest{name, rehearsed})
	return err
}

// Changed lists what has changed between a checkpoint and the next one, or now.
func (c *Client) Changed(ctx context.Context, since wire.Checkpoint) (wire.Changes, error) {
	return opChanged.Call(ctx, c.rpc, since)
}

// Restore undoes all that a run did from a checkpoint on, and reloads the daemons concerned.
// It may be repeated. After restoring a checkpoint of the current run the watchdog stays
// armed, for a replay; after restoring an earlier run's, it is disarmed.
func (c *Client) Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error) {
	return opRestore.Call(ctx, c.rpc, to)
}

// Preview reports what Restore would do. It needs no lease, and changes nothing.
func (c *Client) Preview(ctx context.Context, to wire.Checkpoint) (wire.Report, error) {
	return opPreview.Call(ctx, c.rpc, to)
}

// Undo takes back rules of any run that is still kept, and reloads the daemons concerned. A rule whose change someone
// has changed again stays whole. The undo is recorded like a fix, in the last checkpoint of the current run:
// Confirm makes it final, and Restore or the watchdog put the rules in place again.
func (c *Client) Undo(ctx context.Context, selection wire.Selection) (wire.Report, error) {
	return opUndo.Call(ctx, c.rpc, selection)
}

// PreviewUndo reports what Undo would do. It needs no lease, and changes nothing.
func (c *Client) PreviewUndo(ctx context.Context, selection wire.Selection) (wire.Report, error) {
	return opPreviewUndo.Call(ctx, c.rpc, selection)
}

// Arm starts the watchdog, or sets it anew.
func (c *Client) Arm(ctx context.Context, alarm wire.Alarm) error {
	_, err := opArm.Call(ctx, c.rpc, alarm)
	return err
}

// Disarm stops the watchdog, if it is armed.
func (c *Client) Disarm(ctx context.Context) error {
	_, err := opDisarm.Call(ctx, c.rpc, rpc.None{})
	return err
}

// PrepareTrial makes the kernel, initramfs and arguments that the host runs now its default boot. The watchdog must be
// armed. Confirm, Disarm and the watchdog itself each end the trial, and leave nothing of it.
func (c *Client) PrepareTrial(ctx context.Context) error {
	_, err := opPrepareTrial.Call(ctx, c.rpc, rpc.None{})
	return err
}

// StartTrial has the next boot, and no other, take what the host is now configured to boot.
func (c *Client) StartTrial(ctx context.Context) error {
	_, err := opStartTrial.Call(ctx, c.rpc, rpc.None{})
	return err
}

// Confirm keeps the changes since a checkpoint and disarms the watchdog, in one step.
// It fails with wire.ErrFired if the watchdog was first.
func (c *Client) Confirm(ctx context.Context, checkpoint wire.Checkpoint) error {
	_, err := opConfirm.Call(ctx, c.rpc, checkpoint)
	return err
}

// Settle validates the configuration that changed since a checkpoint and, if all of it is
// valid, reloads the daemons that read it, and looks for services that have gone. The watchdog's
// time then starts to run. A reloaded sshd may refuse connections for a moment.
func (c *Client) Settle(ctx context.Context, request wire.Settling) (wire.Settled, error) {
	return opSettle.Call(ctx, c.rpc, request)
}

// End writes the run's last record, with last's SID and Detail, disarms the watchdog and gives
// up the lease. To leave the watchdog to its work, close the connection instead.
func (c *Client) End(ctx context.Context, last journal.Record) (wire.Status, error) {
	return opEnd.Call(ctx, c.rpc, last)
}

// Unlock breaks the lease, whoever holds it, and ends its holder's processes. It returns the
// status from before. An armed watchdog stays armed.
func (c *Client) Unlock(ctx context.Context, by string) (wire.Status, error) {
	return opUnlock.Call(ctx, c.rpc, by)
}
