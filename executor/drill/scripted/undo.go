package scripted

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// change is one run of a fix, or one Undo.
type change struct {
	checkpoint wire.Checkpoint
	rule       scap.RuleID    // of a fix
	undid      []int          // of an Undo: the indexes of the changes that it took back
	was        state.Verdicts // of the rules that it changed
	undone     bool
}

// record adds a change to the last checkpoint of the run that holds the lease.
func (m *machine) record(c change, affected ...scap.RuleID) error {
	if len(m.checkpoints) == 0 || m.checkpoints[len(m.checkpoints)-1].Run != m.lease {
		return wire.ErrNoCheckpoint
	}
	if m.fired && m.alarm.Checkpoint.Run == m.lease {
		return wire.ErrFired
	}
	c.checkpoint, c.was = m.checkpoints[len(m.checkpoints)-1], state.Verdicts{}
	for _, rule := range affected {
		c.was[rule] = m.verdicts[rule]
	}
	if run, _ := journal.Summarize(m.records).Find(m.lease); run.Unconfirmed != c.checkpoint.Name {
		m.note(journal.Resumed, c.checkpoint)
	}
	m.changes = append(m.changes, c)
	return nil
}

// inPlace lists the changes that match and have not been undone.
func (m *machine) inPlace(match func(change) bool) (indexes []int) {
	for i, c := range m.changes {
		if !c.undone && match(c) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// since lists the changes of a run from a checkpoint on.
func (m *machine) since(checkpoint wire.Checkpoint) ([]int, error) {
	at := slices.Index(m.checkpoints, checkpoint)
	if at < 0 {
		return nil, wire.ErrNoCheckpoint
	}
	return m.inPlace(func(c change) bool {
		return c.checkpoint.Run == checkpoint.Run && slices.Contains(m.checkpoints[at:], c.checkpoint)
	}), nil
}

// selected lists the fixes that an Undo is about.
func (m *machine) selected(run journal.RunID, rules []scap.RuleID) ([]int, error) {
	if !slices.Contains(m.status().Undoable, run) {
		return nil, wire.ErrNoCheckpoint
	}
	return m.inPlace(func(c change) bool {
		return c.checkpoint.Run == run && c.rule != "" && (len(rules) == 0 || slices.Contains(rules, c.rule))
	}), nil
}

// describe has a made-up file for each fix.
func (m *machine) describe(indexes []int) (report wire.Report) {
	for _, i := range indexes {
		if rule := m.changes[i].rule; rule != "" && !slices.Contains(report.Rules, wire.RuleUndo{Rule: rule}) {
			report.Rules = append(report.Rules, wire.RuleUndo{Rule: rule})
			report.Undone.Add(wire.Change{Subject: wire.File, Name: "/opt/" + string(rule), Action: wire.Added})
		}
	}
	if m.has(EditedSince) {
		report.Kept.Add(wire.Change{Subject: wire.File, Name: "/etc/motd", Action: wire.Modified, Reason: "edited since"})
	}
	return report
}

// takeBack undoes changes. To undo an Undo is to redo its fixes.
func (m *machine) takeBack(indexes []int) {
	for _, i := range slices.Backward(indexes) {
		maps.Copy(m.verdicts, m.changes[i].was)
		m.changes[i].undone = true
		for _, redone := range m.changes[i].undid {
			m.changes[redone].undone = false
		}
	}
	m.fixed = nil
	for _, i := range m.inPlace(func(c change) bool { return c.rule != "" }) {
		m.fixed = append(m.fixed, m.changes[i].rule)
	}
}

func (m *machine) restore(checkpoint wire.Checkpoint) (wire.Report, error) {
	indexes, err := m.since(checkpoint)
	report := m.describe(indexes)
	m.takeBack(indexes)
	// That has redone the fixes which an Undo among the changes had taken back.
	indexes, _ = m.since(checkpoint)
	m.takeBack(indexes)
	return report, err
}

func (c *connection) Changed(_ context.Context, since wire.Checkpoint) (changes wire.Changes, err error) {
	err = c.do(func() error {
		indexes, err := c.since(c.own(since))
		changes = c.describe(slices.DeleteFunc(indexes, func(i int) bool { return c.changes[i].checkpoint != c.own(since) })).Undone
		return err
	})
	return changes, err
}

func (c *connection) Preview(_ context.Context, to wire.Checkpoint) (report wire.Report, err error) {
	err = c.do(func() error {
		indexes, err := c.since(c.own(to))
		report = c.describe(indexes)
		return err
	})
	return report, err
}

func (c *connection) PreviewUndo(_ context.Context, selection wire.Selection) (report wire.Report, err error) {
	err = c.do(func() error {
		indexes, err := c.selected(cmp.Or(selection.Run, c.run), selection.Rules)
		report = c.describe(indexes)
		return err
	})
	return report, err
}

func (c *connection) Undo(_ context.Context, selection wire.Selection) (report wire.Report, err error) {
	err = c.holding(func() error {
		indexes, err := c.selected(cmp.Or(selection.Run, c.run), selection.Rules)
		if err != nil {
			return err
		}
		var affected []scap.RuleID
		for _, i := range indexes {
			affected = slices.AppendSeq(affected, maps.Keys(c.changes[i].was))
		}
		if err := c.record(change{undid: indexes}, affected...); err != nil {
			return err
		}
		report = c.describe(indexes)
		c.takeBack(indexes)
		return nil
	})
	return report, err
}

// noteUndos journals what the Undos since a checkpoint have taken back, now that it is final.
func (m *machine) noteUndos(checkpoint wire.Checkpoint) {
	indexes, _ := m.since(checkpoint) // Confirm has found the checkpoint
	for _, i := range indexes {
		record := journal.Record{Kind: journal.RulesUndone, By: checkpoint.Run}
		for _, undone := range m.changes[i].undid {
			record.Run = m.changes[undone].checkpoint.Run
			if !slices.Contains(record.Rules, m.changes[undone].rule) {
				record.Rules = append(record.Rules, m.changes[undone].rule)
			}
		}
		if record.Run == "" {
			continue
		}
		m.write(record)
		if left, _ := m.selected(record.Run, nil); len(left) == 0 && record.Run != checkpoint.Run {
			m.write(journal.Record{Run: record.Run, Kind: journal.RolledBack, By: checkpoint.Run})
		}
	}
}
