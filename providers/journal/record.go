// Package journal is the durable record of what remedy did to a host, and the lease that
// keeps two runs apart. The host and the controller each keep a Log in the same format, and
// either is enough to recover from. Start with Record, then Summarize.
package journal

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"remedy/config/scap"
	"remedy/planner/sid"
)

// RunID names one invocation of apply, rollback or drill, on all its hosts.
// It is safe in file names and snapshot names.
type RunID string

var runIDPattern = regexp.MustCompile(`^[0-9]{8}-[0-9]{6}-[a-z0-9]{6}$`)

// NewRunID makes an id such as 20270306-020000-k3x9qa.
func NewRunID(now time.Time) RunID {
	return RunID(now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]))
}

// Check refuses anything that NewRunID could not have made.
func (id RunID) Check() error {
	if !runIDPattern.MatchString(string(id)) {
		return fmt.Errorf("%q is not a run id; they look like 20270306-020000-k3x9qa", string(id))
	}
	return nil
}

// Verb is what a run set out to do.
type Verb string

// The verbs that change a host.
const (
	Apply    Verb = "apply"
	Rollback Verb = "rollback"
	Drill    Verb = "drill"
)

// Kind says what a record is about.
type Kind string

// Records that the host writes as part of its own operations.
const (
	Began         Kind = "began"      // Verb, Holder, Plan, Ticket
	Checkpointed  Kind = "checkpoint" // Checkpoint: before-images are on disk, changes may follow
	Resumed       Kind = "resumed"    // Checkpoint: more changes follow, after it was confirmed or restored
	Armed         Kind = "armed"      // Checkpoint
	Disarmed      Kind = "disarmed"
	Confirmed     Kind = "confirmed"      // Checkpoint: its changes stay
	Restored      Kind = "restored"       // Checkpoint: its changes are undone
	WatchdogFired Kind = "watchdog_fired" // Checkpoint: undone by the host itself
	RolledBack    Kind = "rolled_back"    // under the run that was undone; By is the run that did it
	RulesUndone   Kind = "rules_undone"   // Rules, under the run that fixed them; By is the run that took them back
	Unlocked      Kind = "unlocked"       // Holder broke the lease
	Ended         Kind = "ended"
)

// Records that the controller writes.
const (
	SnapshotIntended Kind = "snapshot_intended" // Family, Snapshot: written before it is taken
	SnapshotTaken    Kind = "snapshot_taken"    // Family, Snapshot with its Handle
	SnapshotRestored Kind = "snapshot_restored" // Family, Snapshot
	SnapshotDeleted  Kind = "snapshot_deleted"  // Family, Snapshot
	SnapshotKept     Kind = "snapshot_kept"     // Family, Snapshot: left for a person, so recovery must not touch it
	Rebooting        Kind = "rebooting"         // Family: written just before the order; keeps the lease while the host goes down
	RebootOwed       Kind = "reboot_owed"       // Family, Rules: owed until the boot id differs
	FamilyDone       Kind = "family_done"       // Family, Rules, SID
	FamilyFailed     Kind = "family_failed"     // Family, Rules, SID: not to be retried under this plan
	Drained          Kind = "drained"           // written before the host is taken out of service
	Undrained        Kind = "undrained"         // written once it is back in service
	Fixed            Kind = "fixed"             // Rules
	Outcome          Kind = "outcome"           // SID, and whatever it is about
)

// Snapshot identifies a snapshot well enough for another controller to restore or delete it.
type Snapshot struct {
	Name     string          `json:"name"`
	Provider string          `json:"provider"`
	Handle   json.RawMessage `json:"handle,omitempty"`
}

// Record is one step of a run on one host. Log.Append fills in ID, Seq and Time.
type Record struct {
	ID   string    `json:"id"`
	Seq  int       `json:"seq"` // orders records; clocks jump, and a VM restore rewinds them
	Time time.Time `json:"time"`
	Run  RunID     `json:"run"`
	Kind Kind      `json:"kind"`

	Verb       Verb          `json:"verb,omitempty"`
	Holder     string        `json:"holder,omitempty"` // user@controller
	Plan       scap.Digest   `json:"plan,omitempty"`
	Ticket     string        `json:"ticket,omitempty"`
	Checkpoint string        `json:"checkpoint,omitempty"`
	Family     string        `json:"family,omitempty"`
	Rules      []scap.RuleID `json:"rules,omitempty"`
	SID        sid.SID       `json:"sid,omitempty"`
	BootID     string        `json:"boot_id,omitempty"` // the host fills it in when empty
	Snapshot   *Snapshot     `json:"snapshot,omitempty"`
	By         RunID         `json:"by,omitempty"`
	Detail     string        `json:"detail,omitempty"`
}
