package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

const leasePath = journal.HostDir + "/lease.json"

// How long Begin waits for the agent of another run to go.
const (
	// exitWait covers an agent whose controller has only just died.
	exitWait = 2 * time.Second
	// ghostWait covers one that the restore of a VM brought back, until it misses its controller.
	ghostWait = 75 * time.Second
	// fixWait covers one that has lost its controller, and is letting a fix finish.
	fixWait = 15 * time.Minute
)

func hostLog() journal.Log { return journal.HostLog(journal.HostDir) }

// loadOptional reads a state file, which is nil if it does not exist.
func loadOptional[T any](path string) (*T, error) {
	v, err := journal.Load[*T](path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return v, err
}

func removeState(path string) error {
	if err := os.Remove(path); err != nil {
		if missing(err) {
			return nil
		}
		return err
	}
	return journal.SyncDir(journal.HostDir)
}

// ReadStatus reads the journal and the lock, and changes nothing.
func ReadStatus() (wire.Status, error) {
	boot, err := bootID()
	records, logErr := hostLog().Records()
	lease, leaseErr := loadOptional[journal.Lease](leasePath)
	alarm, alarmErr := loadOptional[alarmState](alarmPath)
	status := wire.Status{Records: records, BootID: boot, Lease: lease, Connected: connected()}
	if alarm != nil && !alarm.Done {
		status.Armed = &alarm.Checkpoint
	}
	for _, run := range status.History() {
		if len(run.Checkpoints) > 0 && run.ID.Check() == nil && exists(runDir(run.ID)) {
			status.Undoable = append(status.Undoable, run.ID)
		}
	}
	return status, errors.Join(err, logErr, leaseErr, alarmErr)
}

// write appends a record to the host's journal.
func write(rec journal.Record) (journal.Record, error) {
	boot, err := bootID()
	if err != nil {
		return rec, err
	}
	if rec.BootID == "" {
		rec.BootID = boot
	}
	return hostLog().Append(rec)
}

func note(kind journal.Kind, point wire.Checkpoint, detail string) error {
	_, err := write(journal.Record{Run: point.Run, Kind: kind, Checkpoint: point.Name, Detail: detail})
	return err
}

// rival returns the lease of another run, if there is one.
func rival(run journal.RunID) (*journal.Lease, error) {
	lease, err := loadOptional[journal.Lease](leasePath)
	if lease != nil && lease.Run == run {
		return nil, nil
	}
	return lease, err
}

func locked(lease *journal.Lease) error { return fmt.Errorf("%w: %s", journal.ErrLocked, lease) }

// awaitLease waits until the lease has expired, or it is clear that its holder lives.
func awaitLease(ctx context.Context, run journal.RunID) error {
	start := time.Now()
	for seen := start; ctx.Err() == nil; time.Sleep(pollEvery) {
		lease, err := rival(run)
		if lease == nil {
			return err
		}
		pids, leaving := agents()
		switch {
		case len(pids) == 0 && time.Since(seen) >= lease.Grace():
			return nil
		case len(pids) == 0:
			continue
		case time.Since(start) >= patience(leaving):
			return locked(lease)
		}
		seen = time.Now()
	}
	return ctx.Err()
}

// patience is how long it is worth waiting for another run's agent to go.
func patience(leaving bool) time.Duration {
	if leaving {
		return fixWait
	}
	// Begin reports a journal that cannot be read.
	if records, _ := hostLog().Records(); len(records) > 0 && records[len(records)-1].Kind == journal.SnapshotIntended {
		return ghostWait
	}
	return exitWait
}

// bury stops a run that lost its controller from changing anything more, and fixes what it has changed.
func bury(ctx context.Context, run journal.RunID) (repairs []string, err error) {
	killed, err := killFixes(ctx)
	if killed > 0 {
		repairs = append(repairs, fmt.Sprintf("ended %d processes left by run %s", killed, run))
	}
	segments, loadErr := loadSegments(run)
	if err = errors.Join(err, loadErr); err != nil || len(segments) == 0 {
		return repairs, err
	}
	// Where every write was watched, a restore takes the package manager back to before it started.
	if !last(segments).exact() {
		if repaired, err := repairPackages(ctx); err != nil {
			repairs = append(repairs, "could not finish an interrupted dpkg: "+err.Error())
		} else if repaired {
			repairs = append(repairs, "finished an interrupted dpkg")
		}
	}
	if err := last(segments).seal(ctx); !errors.Is(err, unix.ENOSPC) {
		return repairs, err
	}
	return repairs, nil // a restore can do without the seal
}

// Unlock breaks the lease, and returns the status from before.
func Unlock(ctx context.Context, by string) (wire.Status, error) {
	status, err := ReadStatus()
	if err != nil || status.Lease == nil {
		return status, err
	}
	pids, _ := agents()
	for _, pid := range pids {
		if pid != os.Getpid() {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have gone
		}
	}
	return status, exclusively(ctx, func() error {
		if _, err := bury(ctx, status.Lease.Run); err != nil {
			return err
		}
		if _, err := write(journal.Record{Run: status.Lease.Run, Kind: journal.Unlocked, Holder: by}); err != nil {
			return err
		}
		return removeState(leasePath)
	})
}
