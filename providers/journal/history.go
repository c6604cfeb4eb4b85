package journal

import (
	"cmp"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/sid"
)

// History is the runs of one host, oldest first.
type History []Run

// Run is what the records of one run add up to.
type Run struct {
	ID      RunID
	Verb    Verb
	Holder  string
	Plan    scap.Digest
	Ticket  string
	Started time.Time
	Ended   time.Time // zero while the run is unfinished

	Checkpoints  []string       // in the order taken
	Unconfirmed  string         // the checkpoint whose changes are neither confirmed nor undone
	Armed        string         // the checkpoint that the watchdog would go back to
	Fired        bool           // the watchdog undid something
	Fixed        []scap.RuleID  // and not taken back one by one since
	Families     []Record       // FamilyDone and FamilyFailed
	Snapshots    []OpenSnapshot // that may still exist
	Owed         []Record       // RebootOwed, unless the run was rolled back
	RolledBackBy RunID
	Records      []Record
}

// OpenSnapshot is a snapshot that is not known to be deleted.
type OpenSnapshot struct {
	Snapshot
	Family string
	Since  time.Time
	State  Kind // the last of the Snapshot kinds recorded for it
}

// Finished reports whether the run ended, well or badly.
func (r Run) Finished() bool { return !r.Ended.IsZero() }

// Spent reports whether nothing can be asked of the run's before-images any more: it has been rolled back,
// or it is a rollback, which needed them only for its own guard.
func (r Run) Spent() bool {
	return r.Finished() && (r.RolledBackBy != "" || r.Verb == Rollback && r.Unconfirmed == "")
}

// Touched reports whether the run fixed any of the rules, or tried to in a family.
func (r Run) Touched(rules []scap.RuleID) bool {
	return slices.ContainsFunc(r.Records, func(rec Record) bool {
		return slices.ContainsFunc(rec.Rules, func(rule scap.RuleID) bool { return slices.Contains(rules, rule) })
	})
}

// Summarize groups records, in the order that a Log returns them, into runs.
func Summarize(records []Record) History {
	var history History
	index := map[RunID]int{}
	for _, rec := range records {
		i, known := index[rec.Run]
		if !known {
			i = len(history)
			index[rec.Run] = i
			history = append(history, Run{ID: rec.Run, Started: rec.Time})
		}
		history[i].add(rec)
	}
	return history
}

func (r *Run) add(rec Record) {
	r.Records = append(r.Records, rec)
	switch rec.Kind {
	case Began:
		r.Verb, r.Holder, r.Plan, r.Ticket, r.Ended = rec.Verb, rec.Holder, rec.Plan, rec.Ticket, time.Time{}
	case Ended:
		r.Ended = rec.Time
	case Checkpointed:
		r.Checkpoints = append(r.Checkpoints, rec.Checkpoint)
		r.Unconfirmed = cmp.Or(r.Armed, rec.Checkpoint)
	case Resumed:
		r.Unconfirmed = cmp.Or(r.Armed, rec.Checkpoint)
	case Armed:
		r.Unconfirmed, r.Armed = rec.Checkpoint, rec.Checkpoint
	case Restored:
		// Going back to a later checkpoint leaves the changes since the watchdog's unconfirmed.
		if slices.Index(r.Checkpoints, rec.Checkpoint) <= slices.Index(r.Checkpoints, r.Armed) {
			r.Armed = ""
		}
		r.Unconfirmed = r.Armed
	case Confirmed:
		r.Unconfirmed, r.Armed = "", ""
	case Disarmed:
		r.Armed = ""
	case WatchdogFired:
		r.Unconfirmed, r.Armed, r.Fired = "", "", true
	case Fixed:
		r.Fixed = append(r.Fixed, rec.Rules...)
	case RulesUndone:
		r.Fixed = slices.DeleteFunc(r.Fixed, func(rule scap.RuleID) bool { return slices.Contains(rec.Rules, rule) })
	case FamilyDone, FamilyFailed:
		r.Families = append(r.Families, rec)
	case RebootOwed:
		r.Owed = append(r.Owed, rec)
	case RolledBack:
		r.RolledBackBy, r.Owed = rec.By, nil
	case SnapshotIntended, SnapshotTaken, SnapshotRestored, SnapshotKept, SnapshotDeleted:
		r.addSnapshot(rec)
	default:
	}
}

func (r *Run) addSnapshot(rec Record) {
	if rec.Snapshot == nil {
		return
	}
	i := slices.IndexFunc(r.Snapshots, func(s OpenSnapshot) bool { return s.Name == rec.Snapshot.Name })
	if i < 0 {
		i = len(r.Snapshots)
		r.Snapshots = append(r.Snapshots, OpenSnapshot{Snapshot: *rec.Snapshot, Family: rec.Family, Since: rec.Time})
	}
	r.Snapshots[i].State = rec.Kind
	if len(rec.Snapshot.Handle) > 0 {
		r.Snapshots[i].Handle = rec.Snapshot.Handle
	}
	if rec.Kind == SnapshotDeleted {
		r.Snapshots = slices.Delete(r.Snapshots, i, i+1)
	}
}

// Find returns the run with the given id.
func (h History) Find(id RunID) (Run, bool) {
	i := slices.IndexFunc(h, func(r Run) bool { return r.ID == id })
	if i < 0 {
		return Run{}, false
	}
	return h[i], true
}

// Unfinished returns the runs that never ended, oldest first.
func (h History) Unfinished() History {
	return slices.DeleteFunc(slices.Clone(h), Run.Finished)
}

// LeftDrained returns the run that took the host out of service, if it is still to be put back. A host that a run
// has handed to a person is that person's to put back.
func (h History) LeftDrained() (by RunID) {
	for _, run := range h {
		for _, rec := range run.Records {
			switch {
			case rec.Kind == Drained:
				by = run.ID
			case rec.Kind == Undrained, rec.Kind == Ended && rec.SID.Class() == sid.Emergency:
				by = ""
			}
		}
	}
	return by
}

// FailedFamilies returns, by family, the failures under the given plan that no success followed.
func (h History) FailedFamilies(plan scap.Digest) map[string]Record {
	failed := map[string]Record{}
	for _, run := range h {
		for _, rec := range run.Families {
			switch {
			case rec.Kind == FamilyDone:
				delete(failed, rec.Family)
			case run.Plan == plan || rec.Plan == plan && plan != "":
				failed[rec.Family] = rec
			}
		}
	}
	return failed
}

// OwedReboots returns the RebootOwed records written during the given boot.
func (h History) OwedReboots(bootID string) []Record {
	var owed []Record
	for _, run := range h {
		for _, rec := range run.Owed {
			if rec.BootID == bootID {
				owed = append(owed, rec)
			}
		}
	}
	return owed
}
