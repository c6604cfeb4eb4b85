// Package plan is the contract between review and apply, and its file format. Start at Plan.
package plan

import (
	"slices"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Plan says what apply will do to each host. It holds no secret.
type Plan struct {
	// Digest covers all the rest. Seal sets it.
	Digest scap.Digest
	Hosts  []Host
}

// Host is the plan for one host.
type Host struct {
	Name   string       `json:"name"`
	Status state.Status `json:"status"`
	// Problem is set, and there are no changes, unless Status is OK.
	Problem *sid.Finding `json:"problem,omitempty"`
	Profile string       `json:"profile,omitempty"`
	Content string       `json:"content,omitempty"`
	// Findings concern the host as a whole.
	Findings []sid.Finding `json:"findings,omitempty"`
	// Rehearsed says that the changes were tried in a sandbox.
	Rehearsed bool `json:"rehearsed"`
	// NoReboot says that fixes which need a reboot run with the others, and that the host is not rebooted.
	NoReboot bool `json:"no_reboot,omitempty"`
	// Unbooted says that no systemd ran on the host.
	Unbooted bool `json:"unbooted,omitempty"`
	// Affected lists the uses of the host that the fixes bear on.
	Affected []Affected `json:"affected,omitempty"`
	// Updates are those that will be installed, and UpdatesLeft the others that are pending.
	Updates     []state.Update `json:"updates,omitempty"`
	UpdatesLeft []state.Update `json:"updates_left,omitempty"`
	// Met counts the rules that pass or do not apply.
	Met int `json:"met"`
	// Changes are in the order in which their fixes run.
	Changes      []*Change     `json:"changes"`
	Families     []Family      `json:"families,omitempty"`
	Healthchecks []Healthcheck `json:"healthchecks,omitempty"`
	Snapshot     Snapshot      `json:"snapshot,omitzero"`
	// NoSnapshot says why the host's snapshot block does not work. Its families then go without.
	NoSnapshot string `json:"no_snapshot,omitempty"`
	// Watchdog says that the hardware can reset a trial boot that hangs.
	Watchdog bool `json:"watchdog,omitempty"`
	// Commands are all that apply may run on the controller for this host.
	Commands []Command `json:"commands,omitempty"`
	Basis    Basis     `json:"basis,omitzero"`
}

// Basis is what a host's plan rests on, besides each change's verdict. If any of it moves, the plan is stale.
type Basis struct {
	MachineID scap.Digest `json:"machine_id,omitempty"`
	Hostname  string      `json:"hostname,omitempty"`
	Config    scap.Digest `json:"config,omitempty"`
	// Checks has the digest of each check that runs a command, which bounds an apply within this plan.
	Checks map[scap.RuleID]scap.Digest `json:"checks,omitempty"`
	// Settings has the digest of each setting that runs a program or contacts another machine, for the same purpose.
	Settings map[string]scap.Digest `json:"settings,omitempty"`
	// Files hashes the rehearsed paths as they were, and Expected as they should end.
	Files    state.Hashes `json:"files,omitempty"`
	Expected state.Hashes `json:"expected,omitempty"`
	// Stages is neither set nor used. Earlier versions wrote it, and the digest of their plans covers it.
	Stages map[scap.RuleID]int `json:"stages,omitempty"`
}

// Describes reports whether the facts are those of the machine that the plan was made for.
func (b *Basis) Describes(facts state.Facts) bool {
	return b.MachineID == facts.MachineID && b.Hostname == facts.Hostname
}

// Diverge drops what holds only if apply runs the very fixes that were rehearsed.
func (b *Basis) Diverge() { b.Expected = nil }

// Action is what the plan does about a rule.
type Action string

// The actions.
const (
	Fix         Action = "fix"         // the rule fails, and its fix runs
	Defer       Action = "defer"       // the fix runs with its reboot family
	Conditional Action = "conditional" // the fix runs only if other fixes make the rule fail
	Hold        Action = "hold"        // the fix does not run, for the reasons in Findings
	Waive       Action = "waive"       // the rule is not met, and the site accepts that
	Manual      Action = "manual"      // a person must fix or judge the rule
)

// Change is the plan for one rule.
type Change struct {
	Rule     scap.RuleID   `json:"rule"`
	Action   Action        `json:"action"`
	Family   string        `json:"family"`
	SIDs     []sid.SID     `json:"sids"`
	Verdict  scap.Verdict  `json:"result"`
	Title    string        `json:"title,omitempty"`
	Severity scap.Severity `json:"severity,omitempty"`
	STIGIDs  []string      `json:"stig_ids,omitempty"`
	// Waiver is the waiver's reason, with its approver and expiry.
	Waiver   string        `json:"waiver,omitempty"`
	Findings []sid.Finding `json:"findings,omitempty"`
	// Boot says that the fix could keep the host from booting. Outside a family, it runs after the last reboot.
	Boot bool `json:"boot,omitempty"`
	// NoRebootOnly says that the fix does not run, for want of a family that may reboot. A plan made with NoReboot runs it.
	NoRebootOnly bool `json:"no_reboot_only,omitempty"`
	// Updates is set for the rules that an updates block judges. It is empty but for those of a family.
	Updates *state.UpdateFamily `json:"updates,omitempty"`

	Step      *Step               `json:"-"`
	Criteria  *state.Criterion    `json:"-"`
	Rehearsal *state.RehearsedFix `json:"-"`
}

// Raise adds a finding to the change.
func (c *Change) Raise(f sid.Finding) {
	c.Findings = append(c.Findings, f)
	if !slices.Contains(c.SIDs, f.SID) {
		c.SIDs = append(c.SIDs, f.SID)
	}
}

// Runs reports whether an apply may run the change's fix.
func (c *Change) Runs() bool {
	return c.Step != nil && !c.NoRebootOnly && (c.Action == Fix || c.Action == Defer || c.Action == Conditional)
}

// ItemsLeft lists what the change's fix leaves alone, and no waiver covers.
func (c *Change) ItemsLeft() []edit.Item {
	if c.Rehearsal == nil || c.Step == nil {
		return nil
	}
	left := slices.DeleteFunc(slices.Concat(c.Rehearsal.HeldItems, c.Rehearsal.Spared), func(item edit.Item) bool {
		return slices.Contains(c.Step.Except, item) && !slices.Contains(c.Step.Held, item)
	})
	slices.Sort(left)
	return slices.Compact(left)
}

// Expected reports whether the fix may be due from the start, as against only after other fixes.
func (c *Change) Expected() bool { return c.Action != Conditional || c.Verdict.Undecided() }

// IsLiveUpdate reports whether the change installs updates that need no reboot.
func (c *Change) IsLiveUpdate() bool { return c.Step.Update() != nil && !c.Step.NeedsReboot }

// Hold keeps the fix from running, for the given reason.
func (c *Change) Hold(reason sid.Finding) {
	c.Action, c.NoRebootOnly = Hold, false
	c.Raise(reason)
}

// Family is a group of rules that share a snapshot and a reboot.
type Family struct {
	Name string `json:"name"`
	// Rules are those of the family that this plan may fix, or owes a reboot.
	Rules []scap.RuleID `json:"rules"`
	Wait  Duration      `json:"wait"`
	// Verify is a command that must succeed on the host after the reboot.
	Verify string `json:"verify,omitempty"`
	// RollbackStillFailing restores the snapshot also where the host is well but a rule still fails.
	RollbackStillFailing bool `json:"rollback_still_failing,omitempty"`
	// StopOnFailure keeps the snapshot and the failed host for a person.
	StopOnFailure bool `json:"stop_on_failure,omitempty"`
	// Trial says that the reboot is a trial, with what the host runs now to fall back on.
	Trial bool `json:"trial,omitempty"`
}

// Snapshot says how a host is saved before a family.
type Snapshot struct {
	// Name is "file", or a snapshot block such as "libvirt.kvm".
	Name string `json:"name"`
	// WholeMachine says that a restore brings back a host that does not boot, and discards all written since.
	WholeMachine bool `json:"whole_machine,omitempty"`
}

// HealthKind says how a Healthcheck is made.
type HealthKind string

// Command and service checks run on the host; HTTP and TCP checks, from the controller.
const (
	CommandCheck HealthKind = "command"
	ServiceCheck HealthKind = "service"
	HTTPCheck    HealthKind = "http"
	TCPCheck     HealthKind = "tcp"
)

// Healthcheck is a proof that a host still does its job.
type Healthcheck struct {
	Name string     `json:"name"`
	Kind HealthKind `json:"kind"`
	// Target is the command, unit, URL or address.
	Target  string   `json:"target"`
	Timeout Duration `json:"timeout"`
}

// ResetPurpose is that of a host's reset command.
const ResetPurpose = "to reset a host that hangs in a trial boot"

// Command is a shell command that runs on the controller.
type Command struct {
	Purpose string `json:"purpose"`
	Script  string `json:"script"`
}

// Host finds a host by name, or returns nil.
func (p *Plan) Host(name string) *Host {
	for i := range p.Hosts {
		if p.Hosts[i].Name == name {
			return &p.Hosts[i]
		}
	}
	return nil
}

// Family finds a family by name, or returns nil.
func (h *Host) Family(name string) *Family {
	for i := range h.Families {
		if h.Families[i].Name == name {
			return &h.Families[i]
		}
	}
	return nil
}

// Change finds the change of a rule, or returns nil.
func (h *Host) Change(rule scap.RuleID) *Change {
	for i := range h.Changes {
		if h.Changes[i].Rule == rule {
			return h.Changes[i]
		}
	}
	return nil
}

// HasWork reports whether an apply would start on the host.
func (h *Host) HasWork() bool {
	return slices.ContainsFunc(h.Changes, func(c *Change) bool { return c.Runs() && c.Expected() })
}
