package keeper

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/live"
)

// The files in journal.HostDir, beside the journal and the before-images.
const (
	leaseFile = "lease.json"
	alarmFile = "watchdog.json"
	// restoringFile names the checkpoint that an earlier run is being restored to, for as long as that takes.
	restoringFile = "restoring.json"
	reserveFile   = "reserve"
)

// host is remedy's state on the system at root.
type host struct {
	root  string
	store *undo.Store
}

func newHost(root string) host {
	h := host{root, undo.New(root)}
	h.store.Helper = func(job filecalls.Job, file *os.File) error { return h.detach(string(job), file) }
	return h
}

func (h host) dir() string             { return filepath.Join(h.root, journal.HostDir) }
func (h host) file(name string) string { return filepath.Join(h.dir(), name) }
func (h host) log() journal.Log        { return journal.HostLog(h.dir()) }

// runtimeDir holds what must not outlast a boot, and works when the disk is full.
func (h host) runtimeDir() string { return filepath.Join(h.root, "/run/remedy") }

func (h host) lease() (*journal.Lease, error) { return loadOptional[journal.Lease](h.file(leaseFile)) }
func (h host) alarm() (*alarmState, error)    { return loadOptional[alarmState](h.file(alarmFile)) }

// loadOptional reads a state file, which is nil if it does not exist.
func loadOptional[T any](path string) (*T, error) {
	v, err := journal.Load[*T](path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return v, err
}

func (h host) remove(name string) error {
	err := os.Remove(h.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, journal.SyncDir(h.dir()))
}

func (h host) status() (wire.Status, error) {
	boot, err := live.BootID()
	records, logErr := h.log().Records()
	lease, leaseErr := h.lease()
	alarm, alarmErr := h.alarm()
	status := wire.Status{Records: records, BootID: boot, Lease: lease, Connected: h.connected(), FellBack: h.fellBack()}
	if alarm != nil && !alarm.Done {
		status.Armed = &alarm.Checkpoint
	}
	for _, run := range status.History() {
		if len(run.Checkpoints) > 0 && h.store.Holds(run.ID) {
			status.Undoable = append(status.Undoable, run.ID)
		}
	}
	return status, errors.Join(err, logErr, leaseErr, alarmErr)
}

func (h host) statusAfter(err error) (wire.Status, error) {
	if err != nil {
		return wire.Status{}, err
	}
	return h.status()
}

// story is what the journal says of one run.
func (h host) story(id journal.RunID) (journal.Run, error) {
	history, err := h.log().History()
	run, _ := history.Find(id)
	return run, err
}

// write appends a record to the host's journal.
func (h host) write(rec journal.Record) (journal.Record, error) {
	boot, err := live.BootID()
	if err != nil {
		return rec, err
	}
	if rec.BootID == "" {
		rec.BootID = boot
	}
	return h.log().Append(rec)
}

func (h host) note(kind journal.Kind, checkpoint wire.Checkpoint, detail string) error {
	_, err := h.write(journal.Record{Run: checkpoint.Run, Kind: kind, Checkpoint: checkpoint.Name, Detail: detail})
	return err
}
