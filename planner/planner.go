// Package planner turns a configuration and a state into a plan. It reads no file and no clock, so equal input
// gives equal bytes. Start at Build.
package planner

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Target is a host, with the part of its rules that a command is about.
type Target struct {
	*config.Host
	// Selected is Host.Rules, or those of them that the command names.
	Selected []*config.Rule
	// NoReboot plans the fixes that need a reboot with the others, and no reboot.
	NoReboot bool
	// Image says that the machine is to become an image.
	Image bool

	// Within sets the rest. Approved bounds what may be rehearsed and fixed.
	Approved *plan.Host
	// Unapproved are left out of Selected, since their checks must not run.
	Unapproved []*config.Rule
	// Refusal is why the host must not be contacted.
	Refusal *sid.Finding
}

// Whole is the target that leaves none of the host's rules out.
func Whole(host *config.Host) Target { return Target{Host: host, Selected: host.Rules} }

// Narrowed reports whether the target leaves out some of the host's rules.
func (t Target) Narrowed() bool { return len(t.Selected) < len(t.Rules) }

// IsImage reports whether the target is an image, or is to become one.
func (t Target) IsImage() bool { return t.Image || t.Root != "" }

// Actionable returns the results as the target's fixes go by them.
func (t Target) Actionable(results []*state.Result) []*state.Result {
	if t.IsImage() {
		return state.AsImage(results)
	}
	return results
}

// RuleIDs lists the selected rules.
func (t Target) RuleIDs() []scap.RuleID {
	ids := make([]scap.RuleID, len(t.Selected))
	for i, rule := range t.Selected {
		ids[i] = rule.ID
	}
	return ids
}

// Planner plans hosts. Hosts that are configured alike share their steps. It is safe for concurrent use.
type Planner struct {
	today time.Time

	mu          sync.Mutex
	fixes       sync.Map // of *fix, by *config.Rule
	boots       sync.Map // of bool, by shownFix
	ineffective sync.Map // of *state.Result, by the same
}

// New returns a Planner that judges the expiry of waivers and attestations as of today.
func New(today time.Time) *Planner {
	return &Planner{today: today}
}

// Build plans the targets from the state.
func (p *Planner) Build(targets []Target, st *state.State) *plan.Plan {
	scanned := make(map[string]*state.Host, len(st.Hosts))
	for i := range st.Hosts {
		scanned[st.Hosts[i].Name] = &st.Hosts[i]
	}
	built := &plan.Plan{Hosts: make([]plan.Host, len(targets))}
	var workers sync.WaitGroup
	var sharing sync.Mutex
	alike, next := plan.Alike{}, atomic.Int64{}
	for range min(len(targets), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(targets); i = int(next.Add(1)) - 1 {
				built.Hosts[i] = p.host(targets[i], scanned[targets[i].Name])
				sharing.Lock()
				alike.Share(built.Hosts[i].Changes)
				sharing.Unlock()
			}
		})
	}
	workers.Wait()
	built.Seal()
	return built
}

func (p *Planner) host(target Target, scanned *state.Host) plan.Host {
	policy := target.Profile.Policy
	h := plan.Host{
		Name:    target.Name,
		Status:  state.OK,
		Profile: policy.Profile.ID,
		Content: strings.TrimSpace(contentName(policy.Datastream.Name) + " " + policy.Datastream.Version),
	}
	switch {
	case scanned == nil:
		h.Status = state.Failed
		h.Problem = new(sid.RescanNeeded.Findingf("the state does not hold this host").WithWayOut("Rescan: run remedy scan --out again."))
		return h
	case scanned.Status != state.OK:
		h.Status, h.Problem = scanned.Status, scanned.Problem
		return h
	}

	target.NoReboot = target.NoReboot || target.IsImage()
	h.NoReboot, h.Unbooted = target.NoReboot, scanned.Facts.Unbooted
	scanned = p.ineffectiveAsFailing(scanned)
	scanned.Results = target.Actionable(scanned.Results)
	b := newBuilder(p, target, scanned, &h)
	b.checks()
	b.changes()
	b.markUpdates()
	b.families()
	b.dependencies()
	b.listUpdates()
	b.remarks()
	describeSurroundings(target.Host, &h)
	h.Basis.MachineID, h.Basis.Hostname, h.Basis.Config = scanned.Facts.MachineID, scanned.Facts.Hostname, target.Digest
	h.Basis.Settings = settingDigests(target.Host)
	return h
}

// contentName shortens "ssg-rhel9-ds.xml.zst" to "ssg-rhel9".
func contentName(file string) string {
	name, _, _ := strings.Cut(file, ".xml")
	return strings.TrimSuffix(name, "-ds")
}

// describeSurroundings puts in the plan all else that apply would run, so that a reviewer sees it.
func describeSurroundings(host *config.Host, h *plan.Host) {
	for _, check := range host.Healthchecks {
		h.Healthchecks = append(h.Healthchecks, Healthcheck(check, config.Text.Shown))
	}
	command := func(purpose string, script config.Text) {
		if !script.Empty() {
			h.Commands = append(h.Commands, plan.Command{Purpose: purpose, Script: script.Shown()})
		}
	}
	command("before the host is changed", host.Drain.Before)
	command("after the host is changed", host.Drain.After)
	command(plan.ResetPurpose, host.Reset)
	h.Snapshot = plan.Snapshot{Name: host.Snapshot.String(), WholeMachine: host.Snapshot.Type != config.SnapshotFile}
	command("to create a snapshot", host.Snapshot.Create)
	command("to restore a snapshot", host.Snapshot.Restore)
	command("to delete a snapshot", host.Snapshot.Delete)
	command("to list snapshots", host.Snapshot.List)
}

// Healthcheck converts a configured check. text is Text.Shown for a plan, and Text.Reveal for running it.
func Healthcheck(check config.Healthcheck, text func(config.Text) string) plan.Healthcheck {
	return plan.Healthcheck{Name: check.Name, Kind: plan.HealthKind(check.Kind), Target: text(check.Target), Timeout: plan.Duration(check.Timeout)}
}

// listRules names a few of the rules, and counts the rest.
func listRules(rules []scap.RuleID) string { return phrase.Some(rules, 3) }
