// Package file keeps snapshots on the host itself, as the agent's before-images.
// It needs no hypervisor, and cannot bring back a host that does not boot.
package file

import (
	"context"
	"slices"
	"time"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// Host is a connection to the agent that holds the host's lease.
type Host interface {
	Checkpoint(ctx context.Context, name string, rehearsed []string) error
	Restore(ctx context.Context, to wire.Checkpoint) (wire.Report, error)
	Runs(ctx context.Context) (wire.Status, error)
	Record(ctx context.Context, record journal.Record) (journal.Record, error)
}

// Options are all optional.
type Options struct {
	Rehearsed []string          // the paths that the fixes are known to write
	Restored  func(wire.Report) // is told what each restore did, and left undone
	Timeout   time.Duration
}

// New returns a provider that lasts as long as the connection. Each snapshot is
// the checkpoint of the same name.
func New(host Host, options Options) snapshot.Provider {
	return snapshot.Over(checkpoints{host, options}, options.Timeout)
}

type checkpoints struct {
	host    Host
	options Options
}

func (c checkpoints) Create(ctx context.Context, name snapshot.Name) (snapshot.Handle, error) {
	return snapshot.Handle{Name: name}, c.host.Checkpoint(ctx, string(name), c.options.Rehearsed)
}

func (c checkpoints) Restore(ctx context.Context, handle snapshot.Handle) error {
	report, err := c.host.Restore(ctx, wire.Checkpoint{Run: handle.Name.Run(), Name: string(handle.Name)})
	if err == nil && c.options.Restored != nil {
		c.options.Restored(report)
	}
	return err
}

// Delete only closes the snapshot. Its before-images stay, for remedy rollback.
func (c checkpoints) Delete(ctx context.Context, handle snapshot.Handle) error {
	_, err := c.host.Record(ctx, journal.Record{
		Run:      handle.Name.Run(),
		Kind:     journal.SnapshotDeleted,
		Snapshot: &journal.Snapshot{Name: string(handle.Name), Provider: "file"},
	})
	return err
}

func (c checkpoints) List(ctx context.Context) ([]snapshot.Handle, error) {
	status, err := c.host.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var handles []snapshot.Handle
	for _, record := range status.Records {
		switch {
		case record.Kind == journal.Checkpointed && slices.Contains(status.Undoable, record.Run):
			handles = append(handles, snapshot.Handle{Name: snapshot.Name(record.Checkpoint), Created: record.Time})
		case record.Kind == journal.SnapshotDeleted && record.Snapshot != nil:
			handles = slices.DeleteFunc(handles, func(h snapshot.Handle) bool { return string(h.Name) == record.Snapshot.Name })
		}
	}
	return handles, nil
}
