// Package state is what a scan learned about hosts, and its file format. Start at State.
package state

import (
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/platform"
	"remedy/planner/sid"
)

// State is the result of scanning hosts. It holds no secret.
type State struct {
	Hosts []Host
}

// Status says whether a host's results can be used.
type Status string

// The statuses of a host, in a state or a plan.
const (
	OK          Status = "ok"
	Unreachable Status = "unreachable"
	Failed      Status = "error"
	// Skipped is for a host that an apply left alone, since its approved plan does not cover it.
	Skipped Status = "skipped"
)

// Host is one host as it was scanned.
type Host struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Problem is set unless Status is OK.
	Problem   *sid.Finding `json:"problem,omitempty"`
	Profile   string       `json:"profile,omitempty"`
	ScannedAt time.Time    `json:"scanned_at,omitzero"`
	Facts     Facts        `json:"facts,omitzero"`
	Results   []*Result    `json:"results"`
	// Findings are remarks that do not spoil the results.
	Findings  []sid.Finding `json:"findings,omitempty"`
	Rehearsal *Rehearsal    `json:"rehearsal,omitempty"`
	// Updates is set for a running host that has an updates block, and Advisories also for a root that has a feed.
	Updates    *Updates   `json:"updates,omitempty"`
	Advisories []Advisory `json:"advisories,omitempty"`
	// LastRun is set in the state that an apply leaves.
	LastRun *Run `json:"last_run,omitempty"`
}

// BootID is the kernel's random id for one boot.
type BootID string

// Facts identify a host.
type Facts struct {
	// MachineID is a digest of /etc/machine-id, which systemd asks programs not to expose.
	MachineID scap.Digest `json:"machine_id,omitempty"`
	BootID    BootID      `json:"boot_id,omitempty"`
	Hostname  string      `json:"hostname,omitempty"`
	OS        string      `json:"os,omitempty"` // PRETTY_NAME of os-release
	// Platform is zero in the states of older versions.
	Platform  platform.Platform `json:"platform,omitzero"`
	Kernel    string            `json:"kernel,omitempty"`
	Addresses []string          `json:"addresses,omitempty"`
	MACs      []string          `json:"macs,omitempty"`
	// Unprivileged says that the scan did not run as root.
	Unprivileged bool `json:"unprivileged,omitempty"`
	// Unbooted says that no systemd runs: the host is an offline root, or a container that is being built.
	Unbooted bool `json:"unbooted,omitempty"`
	// RebootOwed lists rules that were fixed during this boot and take effect at the next.
	RebootOwed []scap.RuleID `json:"reboot_owed,omitempty"`
	Boot       Boot          `json:"boot,omitzero"`
	// NoSnapshot says why the host's snapshot block does not work, if it was tried.
	NoSnapshot string `json:"no_snapshot,omitempty"`
}

// Boot says whether a host can have a trial boot. The zero value is unknown, which counts as no.
type Boot struct {
	// Loader names the boot loader that can keep one. If there is none, NoTrial says why.
	Loader  string `json:"loader,omitempty"`
	NoTrial string `json:"no_trial,omitempty"`
	// Watchdog says that the hardware can reset a kernel that hangs.
	Watchdog bool `json:"watchdog,omitempty"`
}

// Scan is what a scanner returns.
type Scan struct {
	// WrongPlatform says that the benchmark as a whole does not apply to the host.
	WrongPlatform bool
	Results       []*Result
	// Findings are the scanner's own remarks.
	Findings []sid.Finding
}

// Result is one rule's verdict.
type Result struct {
	Rule scap.RuleID `json:"rule"`
	// Result is the benchmark's own verdict. Verdict is the one to act on.
	Result scap.Verdict `json:"result"`
	// InEffect says of a rule that passes whether the host obeys it. It is nil where remedy cannot tell.
	InEffect *bool `json:"in_effect,omitempty"`
	// Needs is set for a rule that is not in effect.
	Needs Need `json:"needs,omitempty"`
	// Unbooted says that the result rests on the running system, and that there is none.
	Unbooted bool `json:"unbooted,omitempty"`
	// Reason says why the result is error, unknown or notchecked, or why the rule is not in effect.
	Reason string `json:"reason,omitempty"`
	// Check is the start of the digest of the check and values that gave the verdict. The controller sets it.
	Check string `json:"check,omitempty"`
	// Overruled says that the verdict is OpenSCAP's, and that remedy's own scanner gives another.
	Overruled bool `json:"-"`
	// SID is the number of a site's own rule. The controller sets it.
	SID      sid.SID    `json:"sid,omitempty"`
	Criteria *Criterion `json:"criteria,omitempty"`
	// CriteriaRef stands for Criteria in a file.
	CriteriaRef Ref `json:"criteria_ref,omitempty"`
}

// Need says what it takes to put a rule in effect.
type Need string

// The needs.
const (
	NeedsFix    Need = "fix" // the built-in one
	NeedsBoot   Need = "boot"
	NeedsPerson Need = "person"
)

// Ineffective reports whether the rule passes its check, and yet is not in effect.
func (r Result) Ineffective() bool { return r.Result == scap.Pass && r.InEffect != nil && !*r.InEffect }

// Verdict is the result, but a rule that is not in effect fails.
func (r Result) Verdict() scap.Verdict {
	if r.Ineffective() {
		return scap.Fail
	}
	return r.Result
}

// AsImage returns the results as an image is fixed by them: a rule that only a boot can judge counts as failing.
func AsImage(results []*Result) []*Result {
	results = slices.Clone(results)
	for i, r := range results {
		if r.Unbooted && (r.Result == scap.Unknown || r.Result == scap.Error) {
			results[i] = new(*r)
			results[i].Result = scap.Fail
		}
	}
	return results
}

// Verdicts maps rules to their verdicts.
type Verdicts map[scap.RuleID]scap.Verdict

// VerdictsOf indexes the Verdict of each result by rule.
func VerdictsOf(results []*Result) Verdicts {
	verdicts := make(Verdicts, len(results))
	for _, r := range results {
		verdicts[r.Rule] = r.Verdict()
	}
	return verdicts
}

// Count is the number of rules with the verdict.
func (vs Verdicts) Count(verdict scap.Verdict) int {
	n := 0
	for _, v := range vs {
		if v == verdict {
			n++
		}
	}
	return n
}

// Host finds a host by name, or returns nil.
func (s *State) Host(name string) *Host {
	for i := range s.Hosts {
		if s.Hosts[i].Name == name {
			return &s.Hosts[i]
		}
	}
	return nil
}

// Finder returns a function that finds the result of a rule, or nil. It is fastest when asked in the order of Results.
func (h *Host) Finder() func(scap.RuleID) *Result {
	var index map[scap.RuleID]int
	next := 0
	return func(rule scap.RuleID) *Result {
		if next >= len(h.Results) || h.Results[next].Rule != rule {
			if index == nil {
				index = make(map[scap.RuleID]int, len(h.Results))
				for i, r := range h.Results {
					index[r.Rule] = i
				}
			}
			at, found := index[rule]
			if !found {
				return nil
			}
			next = at
		}
		next++
		return h.Results[next-1]
	}
}

// Count is the number of the host's rules with the verdict.
func (h *Host) Count(verdict scap.Verdict) (n int) {
	for _, r := range h.Results {
		if r.Verdict() == verdict {
			n++
		}
	}
	return n
}
