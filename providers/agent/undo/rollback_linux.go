package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// restoringPath names the point that an earlier run is being restored to, for as long as that takes.
const restoringPath = journal.HostDir + "/restoring.json"

// Preview reports what Restore would do.
func (s *Session) Preview(ctx context.Context, point wire.Checkpoint) (wire.Report, error) {
	segments, err := segmentsFrom(s.resolve(point))
	if err != nil {
		return wire.Report{}, err
	}
	return restore(ctx, segments, true)
}

// Restore undoes the run from a checkpoint on. Once it has started, only a kill stops it.
func (s *Session) Restore(ctx context.Context, point wire.Checkpoint) (report wire.Report, err error) {
	ctx = context.WithoutCancel(ctx)
	err = s.holding(ctx, func(journal.Lease) error {
		point = s.resolve(point)
		_ = s.closeRecorder() // a failed sync is no reason not to undo
		segments, err := s.since(point)
		if err != nil {
			return err
		}
		if point.Run != s.run {
			report, err = restoreEarlier(ctx, point, s.run)
			return err
		}
		if report, err = undoSegments(ctx, segments); err != nil || report.Incomplete {
			return err
		}
		if err := note(journal.Restored, point, summary(report)); err != nil {
			return err
		}
		return errors.Join(renew(ctx, point, segments), resetAlarm(ctx))
	})
	return report, err
}

// restoreEarlier restores a checkpoint of another run. Restoring the first of a finished run rolls that run back.
func restoreEarlier(ctx context.Context, point wire.Checkpoint, by journal.RunID) (report wire.Report, err error) {
	segments, err := segmentsFrom(point)
	history, historyErr := hostLog().History()
	if err := errors.Join(err, historyErr, journal.Save(restoringPath, point)); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, removeState(restoringPath)) }()
	if report, err = undoSegments(ctx, segments); err != nil || report.Incomplete {
		return report, err
	}
	if err := errors.Join(voidAll(segments), note(journal.Restored, point, summary(report)), removeAlarmOf(point.Run)); err != nil {
		return report, err
	}
	if run, _ := history.Find(point.Run); run.Finished() && slices.Index(run.Checkpoints, point.Name) == 0 {
		_, err = write(journal.Record{Run: point.Run, Kind: journal.RolledBack, By: by, Detail: summary(report)})
	}
	return report, err
}

// finishRestore completes a restore that the death of its agent, or a power cut, left half done.
func finishRestore(ctx context.Context, by journal.RunID) (repairs []string, err error) {
	point, err := loadOptional[wire.Checkpoint](restoringPath)
	if point == nil {
		return nil, err
	}
	report, err := restoreEarlier(context.WithoutCancel(ctx), *point, by)
	return []string{fmt.Sprintf("went on with the interrupted restore of run %s: %s", point.Run, summary(report))}, err
}

func voidAll(segments []*segment) (err error) {
	for _, seg := range slices.Backward(segments) {
		err = errors.Join(err, seg.void())
	}
	return err
}

// undoSegments is the one way back, for the controller and the watchdog alike.
func undoSegments(ctx context.Context, segments []*segment) (wire.Report, error) {
	if _, err := killFixes(ctx); err != nil {
		return wire.Report{}, err
	}
	// The seal lets a restore that is cut short be repeated. On a full disk, do without.
	if last(segments).seal(ctx) != nil {
		spendReserve()
	}
	return restore(ctx, segments, false)
}

// renew replaces segments that have been undone by a fresh one under the same checkpoint,
// so that a replay does not count as its own what the restore had to keep.
func renew(ctx context.Context, point wire.Checkpoint, undone []*segment) error {
	if err := takeCheckpoint(ctx, point, undone[0].Watched, undone[0].Scope); err != nil {
		return fmt.Errorf("the changes are undone, but no new checkpoint could be taken: %w", err)
	}
	var err error
	for _, seg := range slices.Backward(undone) {
		err = errors.Join(err, os.Remove(seg.file(beforeFile)), os.RemoveAll(seg.dir))
	}
	return err
}

func summary(r wire.Report) string {
	return fmt.Sprintf("%d undone, %d kept, %d left", r.Undone.Len(), r.Kept.Len(), r.Left.Len())
}
