package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/edit"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/scanner"
	"remedy/providers/scanner/oscap"
	"remedy/providers/snapshot"
)

// readAtOnce is how many hosts are read at a time. They do the work, so it only bounds the controller's sockets.
const readAtOnce = 64

// GatherOptions say how much to learn about each host.
type GatherOptions struct {
	Rehearse bool
	// FullEvidence keeps the criteria of every rule, not only of those that are not met.
	FullEvidence bool
	// CrossCheck has the host's OpenSCAP scan too, and raises a finding for each disagreement.
	CrossCheck bool
	// pins, if there are any, judge the updates in place of the host's repositories.
	pins map[scap.RuleID][]edit.Pin
}

// Gather scans the targets. A host that cannot be read is in the state with its status and problem.
func (e *Executor) Gather(ctx context.Context, targets []planner.Target, opts GatherOptions) *state.State {
	st := &state.State{Hosts: make([]state.Host, len(targets))}
	forEach(targets, func(i int, target planner.Target) {
		host, err := e.gather(ctx, target, opts)
		if err != nil {
			host = e.unread(target, err)
		}
		st.Hosts[i] = host
		e.progress(target.Name, state.Event{Kind: state.Finished})
	})
	return st
}

func forEach[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(readAtOnce)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
}

func (e *Executor) unread(target planner.Target, err error) state.Host {
	host := state.Host{
		Name: target.Name, Status: state.Failed, Problem: new(findingOf(err)),
		Profile: target.Profile.Policy.Profile.ID, ScannedAt: e.World.Now().UTC(),
	}
	switch host.Problem.SID {
	case sid.HostUnreachable:
		host.Status = state.Unreachable
	case sid.StepNotApproved:
		host.Status = state.Skipped
	default:
	}
	return host
}

// visitTime ends a visit to a host whose agent lives but is stuck, as on a dead NFS mount. The others wait for it.
const visitTime = 2 * time.Hour

// visit calls f with a connection that is part of no run.
func (e *Executor) visit(ctx context.Context, host *config.Host, f func(context.Context, Agent) error) error {
	ctx, cancel := context.WithTimeout(ctx, visitTime)
	defer cancel()
	agent, err := e.World.Connect(ctx, host)
	if err != nil {
		return err
	}
	defer agent.Close()
	err = f(ctx, agent)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the agent has not finished within %s", visitTime)
	}
	return err
}

func (e *Executor) gather(ctx context.Context, target planner.Target, opts GatherOptions) (host state.Host, err error) {
	if target.Refusal != nil {
		return host, *target.Refusal
	}
	e.progress(target.Name, state.Event{Kind: state.Scanning})
	err = e.visit(ctx, target.Host, func(ctx context.Context, agent Agent) (err error) {
		if err := checkApprovedMachine(ctx, agent, target); err != nil {
			return err
		}
		host, err = e.read(ctx, agent, target, opts)
		host.Facts.NoSnapshot = e.checkSnapshots(ctx, target)
		if err == nil && opts.Rehearse {
			host.Rehearsal, err = e.rehearse(ctx, agent, target, host)
		}
		return err
	})
	return host, err
}

// checkSnapshots says why the host's families would get no snapshot, so that this is not first found in the window.
func (e *Executor) checkSnapshots(ctx context.Context, target planner.Target) string {
	machine := e.World.Snapshots(target.Host)
	if machine == nil || len(target.Families) == 0 || target.NoReboot {
		return ""
	}
	if err := snapshot.Check(ctx, machine); err != nil {
		return err.Error()
	}
	return ""
}

// checkApprovedMachine comes before any check runs.
func checkApprovedMachine(ctx context.Context, agent Reader, target planner.Target) error {
	if target.Approved == nil {
		return nil
	}
	facts, err := agent.Facts(ctx)
	if err != nil {
		return err
	}
	return planner.CheckMachine(target.Approved, facts)
}

// read scans a host, and stamps each verdict with the check that gave it.
func (e *Executor) read(ctx context.Context, agent Reader, target planner.Target, opts GatherOptions) (state.Host, error) {
	policy := target.Profile.Policy
	host := state.Host{Name: target.Name, Status: state.OK, Profile: policy.Profile.ID, ScannedAt: e.World.Now().UTC()}
	var group errgroup.Group
	group.Go(func() (err error) {
		host.Facts, err = agent.Facts(ctx)
		return err
	})
	var found offered
	surveyed := asksForUpdates(target) && len(opts.pins) == 0
	if surveyed {
		group.Go(func() (err error) {
			found, err = e.surveyUpdates(ctx, agent, target)
			return err
		})
	}
	request := scanner.Request{Evidence: scanner.EvidenceFailing, Pins: opts.pins}
	if opts.FullEvidence {
		request.Evidence = scanner.EvidenceAll
	}
	scan, err := scanWith(ctx, agent, target, request, opts.CrossCheck)
	if factsErr := group.Wait(); err != nil || factsErr != nil {
		return host, cmp.Or(err, factsErr)
	}
	if scan.WrongPlatform {
		return host, wrongPlatform(policy, host.Facts)
	}
	if policy.AssumePlatform {
		host.Findings = append(host.Findings,
			sid.PlatformAssumed.Findingf("%s is used with assume_platform, on %s.", policy.Datastream.Name, host.Facts.OS))
	}
	host.Findings = append(host.Findings, scan.Findings...)
	host.Results, err = stamp(target, scan.Results)
	if err == nil && surveyed {
		host.Updates, host.Advisories = found.updates, found.advisories
		e.Planner.JudgeUpdates(target, &host, found.feed)
	}
	if err != nil || target.Root != "" || host.Facts.Unprivileged {
		return host, err
	}
	status, err := agent.Runs(ctx)
	host.Facts.RebootOwed = pendingReboot(status)
	for i, result := range host.Results {
		// A plan pays for such a reboot by planning the rule's fix, with its family.
		if result.Needs == state.NeedsBoot && slices.Contains(host.Facts.RebootOwed, result.Rule) {
			host.Results[i].Needs = state.NeedsFix
		}
	}
	host.Findings = append(host.Findings, notRetried(status.History(), target.Host, state.VerdictsOf(host.Results))...)
	if !status.Connected {
		host.Findings = append(host.Findings, leftovers(status.History(), target.Host)...)
	}
	return host, err
}

func wrongPlatform(policy *scap.Policy, facts state.Facts) error {
	wayOut := "For RHEL content on a rebuild of RHEL, set assume_platform = true."
	if policy.AssumePlatform {
		wayOut = "assume_platform serves only a rebuild or derivative of the system that the content is for: " +
			"for RHEL, one of the same major version."
	}
	return sid.PlatformMismatch.
		Findingf("%s is not for this host's operating system (%s), so none of its rules applies", policy.Datastream.Name, facts.OS).
		WithWayOut("Use the datastream for that system. " + wayOut)
}

// scanWith takes the verdicts from the scanner that the host is configured with.
func scanWith(ctx context.Context, agent Scanner, target planner.Target, request scanner.Request, crossCheck bool) (state.Scan, error) {
	request.Rules = target.RuleIDs()
	native, err := agent.Scan(ctx, request)
	if err != nil || native.WrongPlatform || target.Scanner != config.ScannerOscap && !crossCheck {
		return native, err
	}
	judged, err := agent.ScanWithOscap(ctx, target.RuleIDs())
	if err != nil {
		return native, err
	}
	var disagreements []sid.Finding
	if crossCheck {
		disagreements = oscap.Disagreements(native, judged)
	}
	scan := native
	if target.Scanner == config.ScannerOscap {
		scan = oscap.Overrule(native, judged)
	}
	scan.Findings = append(scan.Findings, disagreements...)
	return scan, nil
}

func stamp(target planner.Target, results []*state.Result) ([]*state.Result, error) {
	byRule := make(map[scap.RuleID]*state.Result, len(results))
	for _, result := range results {
		byRule[result.Rule] = result
	}
	stamped := make([]*state.Result, len(target.Selected))
	for i, rule := range target.Selected {
		result := byRule[rule.ID]
		if result == nil || !result.Result.Valid() {
			return nil, fmt.Errorf("the scanner gave no verdict for %s", rule.ID)
		}
		result.Check, result.SID = rule.CheckDigest.Short(), rule.SID
		stamped[i] = result
	}
	return stamped, nil
}

func (e *Executor) rehearse(ctx context.Context, sandbox Rehearser, target planner.Target, host state.Host) (*state.Rehearsal, error) {
	verdicts := state.VerdictsOf(target.Actionable(host.Results))
	steps, offered := e.Planner.Candidates(target, &host)
	if len(steps) == 0 {
		return &state.Rehearsal{Offered: offered}, nil
	}
	e.progress(target.Name, state.Event{Kind: state.Rehearsing})
	request := toSurvive(target.Host)
	request.Steps, request.Verdicts = steps, verdicts
	rehearsal, err := sandbox.Rehearse(ctx, request, func(rule scap.RuleID) {
		e.progress(target.Name, state.Event{Kind: state.Rehearsing, Rule: rule})
	})
	if rehearsal.Unavailable == "" {
		rehearsal.Offered = offered
	}
	return &rehearsal, err
}

// toSurvive is the part of a rehearsal's request that says what must go on working.
func toSurvive(host *config.Host) (request agent.RehearseRequest) {
	for _, check := range host.Healthchecks {
		request.Healthchecks = append(request.Healthchecks, planner.Healthcheck(check, config.Text.Reveal))
	}
	return request
}
