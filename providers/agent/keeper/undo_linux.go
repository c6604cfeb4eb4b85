package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/boot"
)

// PreviewUndo reports what Undo would do.
func (s *Session) PreviewUndo(ctx context.Context, selection wire.Selection) (wire.Report, error) {
	selection.Run = cmp.Or(selection.Run, s.run)
	return s.store.PreviewUndo(ctx, selection)
}

// Undo takes rules back, as a change of the current run. Once it has started, only a kill stops it.
func (s *Session) Undo(ctx context.Context, selection wire.Selection) (report wire.Report, err error) {
	ctx = context.WithoutCancel(ctx)
	err = s.holding(ctx, func(journal.Lease) error {
		selection.Run = cmp.Or(selection.Run, s.run)
		// The programs of an undo, such as a package manager, need no cgroup: the kernel stops their changes when the agent dies.
		recording, err := s.record(undo.Origin{})
		if err != nil {
			return err
		}
		report, err = s.store.Undo(ctx, selection, recording)
		return errors.Join(err, recording.End(ctx))
	})
	return report, err
}

// Preview reports what Restore would do.
func (s *Session) Preview(ctx context.Context, checkpoint wire.Checkpoint) (wire.Report, error) {
	checkpoint = s.resolve(checkpoint)
	run, err := s.story(checkpoint.Run)
	if err != nil {
		return wire.Report{}, err
	}
	return s.store.Restore(ctx, checkpoint, undo.Mode{DryRun: true, WholeRules: run.Finished()})
}

// Restore undoes the run from a checkpoint on. Once it has started, only a kill stops it.
func (s *Session) Restore(ctx context.Context, checkpoint wire.Checkpoint) (report wire.Report, err error) {
	ctx = context.WithoutCancel(ctx)
	err = s.holding(ctx, func(journal.Lease) (err error) {
		checkpoint = s.resolve(checkpoint)
		if _, err := s.store.BootOf(checkpoint); err != nil {
			return err
		}
		if checkpoint.Run != s.run {
			report, err = s.restoreEarlier(ctx, checkpoint, s.run)
			return err
		}
		report, err = s.restore(ctx, checkpoint, undo.Mode{})
		if err != nil || report.Incomplete {
			return err
		}
		if err := s.note(journal.Restored, checkpoint, summary(report)); err != nil {
			return err
		}
		return errors.Join(s.store.Retake(ctx, checkpoint), s.resetAlarm(ctx))
	})
	return report, err
}

// restoreEarlier restores a checkpoint of another run. Restoring the first of a finished run rolls that run back.
func (h host) restoreEarlier(ctx context.Context, checkpoint wire.Checkpoint, by journal.RunID) (report wire.Report, err error) {
	run, err := h.story(checkpoint.Run)
	if err := errors.Join(err, journal.Save(h.file(restoringFile), checkpoint)); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, h.remove(restoringFile)) }()
	confirmed := run.Finished() && run.Unconfirmed != checkpoint.Name
	report, err = h.restore(ctx, checkpoint, undo.Mode{WholeRules: confirmed})
	if err != nil || report.Incomplete {
		return report, err
	}
	if err := errors.Join(h.note(journal.Restored, checkpoint, summary(report)), h.removeAlarmOf(checkpoint.Run)); err != nil {
		return report, err
	}
	stays := confirmed && slices.ContainsFunc(report.Rules, func(rule wire.RuleUndo) bool { return rule.Stays != "" })
	if run.Finished() && slices.Index(run.Checkpoints, checkpoint.Name) == 0 && !stays {
		_, err = h.write(journal.Record{Run: checkpoint.Run, Kind: journal.RolledBack, By: by, Detail: summary(report)})
	}
	return report, err
}

// finishRestore completes a restore that the death of its agent, or a power cut, left half done.
func (h host) finishRestore(ctx context.Context, by journal.RunID) (repairs []string, err error) {
	checkpoint, err := loadOptional[wire.Checkpoint](h.file(restoringFile))
	if checkpoint == nil {
		return nil, err
	}
	report, err := h.restoreEarlier(context.WithoutCancel(ctx), *checkpoint, by)
	return []string{fmt.Sprintf("went on with the interrupted restore of run %s: %s", checkpoint.Run, summary(report))}, err
}

// restore is the way back to a checkpoint, for the controller and the watchdog alike.
func (h host) restore(ctx context.Context, checkpoint wire.Checkpoint, mode undo.Mode) (wire.Report, error) {
	if _, err := h.killFixes(ctx); err != nil {
		return wire.Report{}, err
	}
	if h.fellBack() {
		if err := boot.Uncover(); err != nil {
			return wire.Report{}, err
		}
	}
	// The seal lets a restore that is cut short be repeated. On a full disk, do without.
	if h.seal(ctx, checkpoint) != nil {
		h.spendReserve()
	}
	return h.store.Restore(ctx, checkpoint, mode)
}

func summary(r wire.Report) string {
	return fmt.Sprintf("%d undone, %d kept, %d left", r.Undone.Len(), r.Kept.Len(), r.Left.Len())
}
