package state

import (
	"slices"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/platform"
	"remedy/planner/sid"
)

// Rehearsal is what the fixes did in a sandbox on the host.
type Rehearsal struct {
	// Unavailable says why no sandbox could be had. Nothing else is then set.
	Unavailable string `json:"unavailable,omitempty"`
	// Untried says, a sentence each, what the sandbox could not try on this host.
	Untried []string `json:"untried,omitempty"`
	// OpenPorts are those that a firewall must leave open, and LogIn the accounts that sshd must admit.
	OpenPorts []string `json:"open_ports,omitempty"`
	LogIn     []string `json:"log_in,omitempty"`
	// Unforeseen lists the rules that did not fail in the sandbox, but may on the host.
	Unforeseen []scap.RuleID `json:"unforeseen,omitempty"`
	// AlsoMet lists the failing rules that have no fix, but that the fixes of others met.
	AlsoMet []scap.RuleID `json:"also_met,omitempty"`
	// AlsoFails lists the rules that have no fix, and that the fixes of others made fail.
	AlsoFails []scap.RuleID `json:"also_fails,omitempty"`
	// Offered is the digest of each step that the sandbox was given, whether or not it had to run.
	// The controller sets it.
	Offered map[scap.RuleID]string `json:"offered,omitempty"`
	// Fixes has one entry for each rule whose fix ran, in the order of their first runs.
	Fixes []*RehearsedFix `json:"fixes,omitempty"`
	// FixRefs stands for Fixes in a file.
	FixRefs []Ref `json:"fix_refs,omitempty"`
	// Before and After hash each rehearsed path as it was on the host and as the last fix left it, as the agent's
	// HashFiles does.
	Before Hashes `json:"before,omitempty"`
	After  Hashes `json:"after,omitempty"`
}

// Prediction is what a rule's verdict will be once the plan is applied.
type Prediction string

// The predictions.
const (
	WillPass   Prediction = "pass"
	WillFail   Prediction = "fail"
	AfterApply Prediction = "known_after_apply"
)

// RehearsedFix is what one rule's fix did, over all its runs.
type RehearsedFix struct {
	Rule       scap.RuleID  `json:"rule"`
	Prediction Prediction   `json:"prediction"`
	Files      []FileChange `json:"files,omitempty"`
	// Bulk summarises changes too many to list, a line for each group.
	Bulk      []string `json:"bulk,omitempty"`
	Installed []string `json:"installed,omitempty"`
	Removed   []string `json:"removed,omitempty"`
	Effects   []Effect `json:"effects,omitempty"`
	// Boot says that something which it wrote or ran, listed or not, bears on the next boot.
	Boot bool `json:"boot,omitempty"`
	// Accounts says in words what the changes to passwd, shadow and group come to.
	Accounts []AccountChange `json:"accounts,omitempty"`
	// Ports is set if the fix changes the firewall.
	Ports *Ports `json:"ports,omitempty"`
	// Breaks lists rules that passed before the fix and failed after it; Enables, those that became applicable and fail.
	Breaks  []scap.RuleID `json:"breaks,omitempty"`
	Enables []scap.RuleID `json:"enables,omitempty"`
	Harms   []Harm        `json:"harms,omitempty"`
	// HeldItems are those that the fix had to leave alone, and Avoided is the harm that it would else have done.
	HeldItems []edit.Item `json:"held_items,omitempty"`
	Avoided   []Harm      `json:"avoided,omitempty"`
	// Adapted lists what the fix does in order to keep a use.
	Adapted []Use `json:"adapted,omitempty"`
	// Rival is the rule whose fix keeps undoing this one.
	Rival scap.RuleID `json:"rival,omitempty"`
	// Spared lists the items that still break the rule, and that its edits left alone.
	Spared []edit.Item `json:"spared,omitempty"`
	// Output is the end of what the fix printed, kept where it did not bring the rule to pass.
	Output string `json:"output,omitempty"`
}

// ChangesBoot is Boot, or for the states of older versions what their lists of files show.
func (f *RehearsedFix) ChangesBoot() bool {
	return f.Boot || slices.ContainsFunc(f.Files, func(file FileChange) bool {
		return (file.Diff != "" || file.Action != Modified) && platform.Is(file.Path, platform.DecidesBoot)
	})
}

// AccountChange is one thing that changes about a user or a group, as in "max age 99999 to 365".
type AccountChange struct {
	Name   string `json:"name"`
	Change string `json:"change"`
}

// Ports sorts the ports that the host listens on, as in 80/tcp, by whether the firewall lets a stranger connect.
type Ports struct {
	Open   []string `json:"open,omitempty"`
	Closed []string `json:"closed,omitempty"`
	// OthersClosed says that a port which no rule of the firewall names is closed.
	OthersClosed bool `json:"others_closed,omitempty"`
}

// FileAction says what happened to a path.
type FileAction string

// The file actions.
const (
	Created  FileAction = "create"
	Modified FileAction = "modify"
	Deleted  FileAction = "delete"
)

// FileChange is one path that a fix changed.
type FileChange struct {
	Path   string     `json:"path"`
	Action FileAction `json:"action"`
	// Diff holds unified hunks without file headers.
	Diff string `json:"diff,omitempty"`
	// Notes give, a line each, changes of mode, owner or link target, and why a diff is withheld.
	Notes []string `json:"notes,omitempty"`
}

// EffectKind classes a change to the running system.
type EffectKind string

// The kinds of effect.
const (
	UnitEffect     EffectKind = "unit"
	SysctlEffect   EffectKind = "sysctl"
	MountEffect    EffectKind = "mount"
	FirewallEffect EffectKind = "firewall"
	CommandEffect  EffectKind = "command"
)

// Effect is a change to the running system that the sandbox recorded in place of making it.
type Effect struct {
	Kind   EffectKind `json:"kind"`
	Detail string     `json:"detail"`
}

// Harm is something that the sandbox saw a fix do to the host's access or services.
type Harm struct {
	SID    sid.SID `json:"sid"`
	Detail string  `json:"detail"`
	// Use is what would be lost. It is not set for a file that would be invalid.
	Use Use `json:"use,omitzero"`
}

// Holds reports whether the harm stops a fix whose rule accepts the given hazards. Harm that lies in the
// future, or of which there is no evidence, only warns.
func (h Harm) Holds(accept []sid.SID) bool {
	accepted := func(list ...sid.SID) bool {
		return slices.ContainsFunc(list, func(s sid.SID) bool { return slices.Contains(accept, s) })
	}
	switch h.SID {
	case sid.LoginExpires, sid.AccountExpires, sid.HaltOnFullDisk, sid.BehaviourChanges:
		return false
	case sid.PortClosed: // who accepts the loss of a service or of all connections accepts that of a port
		return !accepted(h.SID, sid.ServiceLost, sid.FirewallShutsOut)
	case sid.PackageLost:
		return !accepted(h.SID, sid.ServiceLost)
	default:
		return !accepted(h.SID)
	}
}

// UndoRehearsal is what the rehearsal of a rollback found.
type UndoRehearsal struct {
	Harms []Harm `json:"harms,omitempty"`
	// Unavailable says why there was none. The guard then judges the rollback alone.
	Unavailable string `json:"unavailable,omitempty"`
}
