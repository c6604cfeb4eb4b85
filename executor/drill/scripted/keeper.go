package scripted

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

func (c *connection) own(checkpoint wire.Checkpoint) wire.Checkpoint {
	checkpoint.Run = cmp.Or(checkpoint.Run, c.run)
	return checkpoint
}

// holding is do for what needs the lease.
func (c *connection) holding(f func() error) error {
	return c.do(func() error {
		if c.run == "" || c.run != c.lease {
			return journal.ErrLeaseLost
		}
		return f()
	})
}

func (c *connection) withStatus(f func() error) (status wire.Status, err error) {
	err = c.do(func() error {
		err := f()
		status = c.status()
		return err
	})
	return status, err
}

func (c *connection) Begin(_ context.Context, start wire.Start) (wire.Status, error) {
	return c.withStatus(func() error {
		if c.status().Connected {
			return journal.ErrLocked
		}
		c.run, c.lease = start.Run, start.Run
		c.write(journal.Record{Run: start.Run, Kind: journal.Began, Verb: start.Verb, Holder: start.Holder, Plan: start.Plan, Ticket: start.Ticket})
		return nil
	})
}

func (c *connection) Attach(_ context.Context, run journal.RunID) (wire.Status, error) {
	return c.withStatus(func() error {
		if c.lease != run {
			return journal.ErrLeaseLost
		}
		c.run = run
		return nil
	})
}

func (c *connection) End(_ context.Context, last journal.Record) (wire.Status, error) {
	return c.withStatus(func() error {
		if c.run == "" || c.run != c.lease {
			return journal.ErrLeaseLost
		}
		c.noteDisarmed()
		c.write(journal.Record{Run: c.run, Kind: journal.Ended, SID: last.SID, Detail: last.Detail})
		c.run, c.lease = "", ""
		history := journal.Summarize(c.records)
		c.checkpoints = slices.DeleteFunc(c.checkpoints, func(checkpoint wire.Checkpoint) bool {
			run, _ := history.Find(checkpoint.Run)
			return run.Spent()
		})
		return nil
	})
}

func (c *connection) Unlock(_ context.Context, by string) (before wire.Status, err error) {
	err = c.do(func() error {
		before = c.status()
		if c.lease != "" {
			c.write(journal.Record{Run: c.lease, Kind: journal.Unlocked, Holder: by})
		}
		c.lease = ""
		return nil
	})
	return before, err
}

func (c *connection) Runs(context.Context) (wire.Status, error) {
	return c.withStatus(func() error { return nil })
}

func (c *connection) Record(_ context.Context, record journal.Record) (journal.Record, error) {
	err := c.holding(func() error {
		record.Run = cmp.Or(record.Run, c.run)
		record = c.write(record)
		return nil
	})
	return record, err
}

func (c *connection) Sync(_ context.Context, mirror journal.Log) (wire.Status, error) {
	theirs, err := mirror.Records()
	if err != nil {
		return wire.Status{}, err
	}
	status, err := c.withStatus(func() error {
		history := journal.Summarize(c.records)
		for _, record := range theirs {
			if _, known := history.Find(record.Run); known && !slices.ContainsFunc(c.records, func(have journal.Record) bool { return have.ID == record.ID }) {
				c.records = append(c.records, record)
			}
		}
		slices.SortStableFunc(c.records, func(a, b journal.Record) int { return cmp.Compare(a.Seq, b.Seq) })
		return nil
	})
	if err != nil {
		return status, err
	}
	return status, mirror.Merge(status.Records)
}

func (c *connection) Checkpoint(_ context.Context, name string, _ []string) error {
	return c.holding(func() error {
		checkpoint := c.own(wire.Checkpoint{Name: name})
		if name == "" || slices.Contains(c.checkpoints, checkpoint) {
			return fmt.Errorf("checkpoint %q: the name must be new", name)
		}
		c.checkpoints = append(c.checkpoints, checkpoint)
		c.note(journal.Checkpointed, checkpoint)
		return nil
	})
}

func (c *connection) Restore(_ context.Context, to wire.Checkpoint) (report wire.Report, err error) {
	err = c.holding(func() error {
		to = c.own(to)
		report, err = c.restore(to)
		if err != nil {
			return err
		}
		c.note(journal.Restored, to)
		if to.Run == c.run {
			c.checkpoints = c.checkpoints[:slices.Index(c.checkpoints, to)+1]
			c.firesAt, c.fired = time.Time{}, false
		} else if c.alarm != nil && c.alarm.Checkpoint.Run == to.Run {
			c.disarm()
		}
		if run, _ := journal.Summarize(c.records).Find(to.Run); run.Finished() && run.Checkpoints[0] == to.Name {
			c.write(journal.Record{Run: to.Run, Kind: journal.RolledBack, By: c.run})
		}
		return nil
	})
	return report, err
}

func (c *connection) Arm(_ context.Context, alarm wire.Alarm) error {
	return c.holding(func() error {
		alarm.Checkpoint = c.own(alarm.Checkpoint)
		if alarm.After <= 0 {
			return fmt.Errorf("the watchdog cannot be set to %s", alarm.After)
		}
		if _, err := c.since(alarm.Checkpoint); err != nil {
			return err
		}
		if c.alarm == nil || c.alarm.Checkpoint != alarm.Checkpoint {
			c.armedIn = c.boot
		} else if c.fired {
			return wire.ErrFired
		}
		c.disarm()
		c.alarm = &alarm
		c.note(journal.Armed, alarm.Checkpoint)
		return nil
	})
}

func (c *connection) Disarm(context.Context) error {
	return c.holding(func() error {
		c.noteDisarmed()
		return nil
	})
}

func (c *connection) noteDisarmed() {
	if c.alarm != nil {
		c.note(journal.Disarmed, wire.Checkpoint{Run: c.run})
	}
	c.disarm()
}

func (c *connection) Confirm(_ context.Context, checkpoint wire.Checkpoint) error {
	return c.holding(func() error {
		if c.fired {
			return wire.ErrFired
		}
		if _, err := c.since(c.own(checkpoint)); err != nil {
			return err
		}
		c.note(journal.Confirmed, c.own(checkpoint))
		c.noteUndos(c.own(checkpoint))
		c.disarm()
		return nil
	})
}
