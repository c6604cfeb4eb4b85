// Package wire has what the controller and the agent say to each other about runs, checkpoints
// and undoing them. It is plain data, so the executor and the views need nothing else of the agent.
package wire

import (
	"slices"
	"strings"
	"time"

	"remedy/config/base/errcode"
	"remedy/config/base/subtree"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/journal"
)

// Errors that callers tell apart, beside those of package journal.
var (
	ErrFired        = errcode.New("watchdog-fired", "the watchdog has already undone these changes")
	ErrNoCheckpoint = errcode.New("no-checkpoint", "the host has no such checkpoint")
	ErrRefused      = errcode.New("write-refused", "a write was refused, because it could not have been undone")
)

// Checkpoint names a saved state that a group of fixes can be taken back to.
// An empty Run means the run that holds the lease.
type Checkpoint struct {
	Run  journal.RunID `json:"run"`
	Name string        `json:"name"`
}

// Start describes a run to the host.
type Start struct {
	Run    journal.RunID
	Verb   journal.Verb
	Holder string // user@controller, shown to whoever finds the host locked
	Plan   scap.Digest
	Ticket string
}

// Status is a host's journal and lock.
type Status struct {
	Records   []journal.Record
	BootID    string
	Lease     *journal.Lease  // nil if the host is not locked
	Connected bool            // the lease's holder is alive
	Armed     *Checkpoint     // what the watchdog will undo
	Undoable  []journal.RunID // runs whose before-images are still there
	FellBack  bool            // this boot is the fallback of a trial, whose changes are still to be undone
	Repairs   []string        // from Begin: what it did about a dead run
}

// History summarizes the records.
func (s Status) History() journal.History { return journal.Summarize(s.Records) }

// Alarm sets the watchdog.
type Alarm struct {
	Checkpoint Checkpoint `json:"point"`
	// After counts from the last sign of the controller, so fixes may take as long as they
	// need. From Settle on, and from a boot, it counts regardless.
	After time.Duration `json:"after"`
	// Reboot says that the changes take effect at boot: if the host has booted with them,
	// the watchdog reboots it after undoing them.
	Reboot bool `json:"reboot"`
}

// Subject is the kind of thing that changed.
type Subject string

// The things that a checkpoint covers.
const (
	File       Subject = "file"
	Package    Subject = "package"
	Unit       Subject = "unit"
	Sysctl     Subject = "sysctl"
	Mount      Subject = "mount"
	Firewall   Subject = "firewall"
	Firewalld  Subject = "firewalld"
	AuditRules Subject = "audit"
	SELinux    Subject = "selinux"
	AppArmor   Subject = "apparmor"
)

// Action is what happened to a subject.
type Action string

// The actions. For a unit, Added is started and Removed is stopped.
const (
	Added      Action = "added"
	Removed    Action = "removed"
	Modified   Action = "modified"
	Attributes Action = "attributes" // mode, owner or xattrs only
)

// Change is one difference between a checkpoint and the host. It holds no file content.
type Change struct {
	Subject Subject
	Name    string // path, package, unit, key or mount point
	Action  Action
	Hash    scap.Digest // from Changed: SHA-256 of a regular file's content now, unless Attributes
	Reason  string      // in Report.Kept and Report.Left: why
}

// MaxListed bounds each list of changes. Files outside /etc are the first to be only counted.
const MaxListed = 20000

// Changes is a bounded list.
type Changes struct {
	List []Change
	More int // changes beyond the list
}

// Len counts all changes, listed or not.
func (c Changes) Len() int { return len(c.List) + c.More }

// Add lists a change, or only counts it if the list is full.
func (c *Changes) Add(change Change) {
	limit := MaxListed
	if change.Subject == File && !subtree.Within(change.Name, "/etc") {
		limit /= 2
	}
	if len(c.List) < limit || change.Subject != File {
		c.List = append(c.List, change)
	} else {
		c.More++
	}
}

// Report is what a restore did, or would do. Actions are those of the run being undone.
type Report struct {
	// Rules has each rule whose fix was still in place, in the order of the run.
	Rules  []RuleUndo
	Undone Changes
	Kept   Changes // someone else has changed these since, so they stay
	Left   Changes // could not be undone
	// Incomplete says that some of Left are failures, such as a read-only file system, and
	// that the restore is worth repeating. The checkpoint then stays unconfirmed.
	Incomplete bool
	// RebootNeeded says that the running system still differs in ways that only a boot resets.
	RebootNeeded bool
}

// Problem is a daemon or file that the changes have broken.
type Problem struct {
	Name   string  // sshd, sudoers, fstab, nginx, ...
	Hazard sid.SID // what a plan would have called it
	Output string  // what its validator or reload said
}

func (p Problem) Error() string {
	return p.Name + " is invalid: " + strings.TrimSpace(p.Output)
}

// Settling asks for the changes since a checkpoint to be put to work.
type Settling struct {
	Since Checkpoint
	// Accept lists the hazards that are no problem. A daemon whose configuration is invalid is still not reloaded.
	Accept []sid.SID
}

// Unaccepted returns the problems that count.
func (s Settling) Unaccepted(problems []Problem) []Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool {
		return slices.Contains(s.Accept, p.Hazard)
	})
}

// Settled is the result of Settle. Nothing is reloaded unless all is valid, or accepted.
type Settled struct {
	Reloaded []string // units
	Problems []Problem
	// StoppedByOthers lists the units that have stopped since the checkpoint, and not through a fix.
	StoppedByOthers []string
}
