package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/pathhash"
	"remedy/providers/agent/sandbox"
	"remedy/providers/scanner"
	"remedy/providers/system/effect"
)

// rehearsal is one run of the steps in a sandbox.
type rehearsal struct {
	job
	box       *sandbox.Box
	scanner   *scanner.Scanner
	redactor  *redact.Redactor
	describer describer
	progress  func(scap.RuleID)
	shell     converge.Shell
	inspector *inspector
	// inspected is set while the step that has just run has been inspected already.
	inspected *inspection
	packages  packages

	// fixes holds what is known of each step that has run.
	fixes map[scap.RuleID]*fix
	// misjudged holds the rules on which the untouched sandbox and the host disagree.
	misjudged map[scap.RuleID]bool
	timeline  timeline
}

type fix struct {
	state.RehearsedFix
	// guessed says that something that the fix did could not be tried for real.
	guessed bool
}

func newRehearsal(ctx context.Context, box *sandbox.Box, j job, progress func(scap.RuleID)) (*rehearsal, error) {
	redactor := redact.From(ctx)
	redactor.SetSecrets(j.Secrets)
	redactor.Learn(plan.Texts(j.Steps...))
	wants := effect.Wants{}
	for _, step := range j.Steps {
		wants[step.Rule] = step.Edits
	}
	s, err := scanner.New(j.Checks, scanner.Options{Wants: wants, Systemd: box.Systemd(), Redactor: redactor})
	if err != nil {
		return nil, err
	}
	return &rehearsal{
		job: j, box: box, scanner: s, redactor: redactor, describer: describer{ctx: ctx, redactor: redactor}, progress: progress,
		fixes: map[scap.RuleID]*fix{}, timeline: timeline{box: box}, shell: converge.Shell{Offenders: s.Offenders},
	}, nil
}

func (r *rehearsal) run(ctx context.Context) (state.Rehearsal, error) {
	var err error
	r.packages = listPackages(ctx)
	r.inspector, err = newInspector(ctx, r.box, r.job, func(probe) bool { return true })
	if err != nil {
		return state.Rehearsal{}, err
	}
	unfixable, err := r.scan(ctx, r.withoutStep(func(v scap.Verdict) bool { return v == scap.Fail }))
	if err != nil {
		return state.Rehearsal{}, err
	}
	maps.DeleteFunc(unfixable, func(_ scap.RuleID, v scap.Verdict) bool { return v != scap.Fail })
	hooks := converge.Hooks{Before: r.before, After: r.after, Round: r.timeline.observe}
	result, err := converge.Run(ctx, converge.Host{Check: r.check, Run: r.runStep}, r.Steps, hooks)
	if err != nil {
		return state.Rehearsal{}, err
	}
	out := state.Rehearsal{Untried: r.untried()}
	paths := slices.DeleteFunc(r.timeline.stablePaths(), func(path string) bool { return r.redactor.String(path) != path })
	after, err := pathhash.Sum(paths)
	out.After = state.HashesOf(after)
	if err != nil {
		return state.Rehearsal{}, err
	}
	final, err := r.scan(ctx, slices.AppendSeq(r.withoutStep(scap.Verdict.Met), maps.Keys(unfixable)))
	if err != nil {
		return state.Rehearsal{}, err
	}
	r.timeline.compare(0, r.Verdicts, final)
	maps.Copy(final, result.Verdicts)
	unsure, err := r.restingOnStarts(ctx, final)
	if err != nil {
		return state.Rehearsal{}, err
	}
	out.Fixes, out.Unforeseen = r.predict(result, unsure), r.unforeseen(unsure)
	out.AlsoMet = slices.DeleteFunc(slices.Sorted(maps.Keys(unfixable)), func(rule scap.RuleID) bool { return !final[rule].Met() || unsure[rule] })
	err = r.blame(ctx)
	// A rule that fails in any sandbox has no culprit.
	out.AlsoFails = slices.DeleteFunc(r.withoutStep(scap.Verdict.Met), func(rule scap.RuleID) bool {
		return !slices.ContainsFunc(out.Fixes, func(f *state.RehearsedFix) bool {
			return slices.Contains(f.Breaks, rule) || slices.Contains(f.Enables, rule)
		})
	})
	return out, err
}

// withoutStep lists the rules that have no step, and whose verdict on the host is a wanted one.
func (r *rehearsal) withoutStep(wanted func(scap.Verdict) bool) []scap.RuleID {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Verdicts)), func(rule scap.RuleID) bool {
		return !wanted(r.Verdicts[rule]) || slices.ContainsFunc(r.Steps, func(step plan.Step) bool { return step.Rule == rule })
	})
}

func (r *rehearsal) untried() []string {
	untried := r.inspector.untried
	if dirs := r.box.ReadOnly(); len(dirs) > 0 {
		untried = append(untried, fmt.Sprintf("Changes to %s: the overlay module is not loaded, and a copy would not fit in memory.", strings.Join(dirs, ", ")))
	}
	if dirs := r.box.Hidden(); len(dirs) > 0 {
		untried = append(untried, fmt.Sprintf("Changes to %s: the overlay module is not loaded, and they hold too many files to be shown safely.",
			phrase.Some(dirs, 10)))
	}
	if !r.box.HasLoopback() {
		untried = append(untried, "The firewall as it is loaded, and login rules that go by the client's address: root lacks CAP_NET_ADMIN.")
	}
	for i, text := range untried {
		untried[i] = r.redactor.String(text)
	}
	return untried
}

func (r *rehearsal) scan(ctx context.Context, rules []scap.RuleID) (state.Verdicts, error) {
	if len(rules) == 0 {
		return state.Verdicts{}, nil
	}
	scan, err := r.scanner.Scan(ctx, scanner.Request{Rules: rules, Pins: plan.PinsOf(r.Steps)})
	return state.VerdictsOf(scan.Results), err
}

// check gives a misjudged rule the host's verdict until its fix has run, and none after.
func (r *rehearsal) check(ctx context.Context, rules []scap.RuleID) ([]*state.Result, error) {
	verdicts, err := r.scan(ctx, rules)
	if err != nil {
		return nil, err
	}
	if r.misjudged == nil {
		r.misjudged = map[scap.RuleID]bool{}
		for rule, verdict := range verdicts {
			r.misjudged[rule] = r.Verdicts[rule] != "" && r.Verdicts[rule] != verdict
		}
	}
	results := make([]*state.Result, 0, len(verdicts))
	for rule, verdict := range verdicts {
		if r.misjudged[rule] {
			verdict = r.Verdicts[rule]
			if r.fixes[rule] != nil {
				verdict = scap.Unknown
			}
		}
		results = append(results, &state.Result{Rule: rule, Result: verdict})
	}
	return results, nil
}

func (r *rehearsal) before(_ context.Context, step *plan.Step) error {
	r.progress(step.Rule)
	if r.fixes[step.Rule] == nil {
		r.fixes[step.Rule] = &fix{RehearsedFix: state.RehearsedFix{Rule: step.Rule}}
	}
	return nil
}

func (r *rehearsal) after(ctx context.Context, step *plan.Step, attempt converge.Attempt) (keep bool, err error) {
	if r.inspected == nil {
		seen, err := r.inspect(ctx, step)
		if err != nil {
			return false, err
		}
		r.inspected = &seen
	}
	seen, changes := *r.inspected, r.inspected.changes
	r.inspected = nil
	f, packages := r.fixes[step.Rule], r.packages
	f.guessed = f.guessed || changes.Guessed
	if changes.Empty() {
		return true, nil
	}
	r.describer.describe(&f.RehearsedFix, changes, step.Update() != nil)
	if changesFirewall(changes) {
		f.Ports = portsBehind(r.box.Firewall(), r.Uses)
	}
	if slices.ContainsFunc(changes.Files, inPackageDatabase) {
		packages = listPackages(ctx)
		f.Installed, f.Removed = append(f.Installed, packages.notIn(r.packages)...), append(f.Removed, r.packages.notIn(packages)...)
	}
	harms := append(r.harmsOf(seen.caused), r.damageBy(step, changes)...)
	if slices.ContainsFunc(harms, func(harm state.Harm) bool { return harm.Holds(step.Accept) }) {
		// What would only be warned of does not come to pass.
		f.Harms = append(f.Harms, slices.DeleteFunc(harms, func(harm state.Harm) bool { return !harm.Holds(nil) })...)
		return false, r.box.Revert(changes)
	}
	f.Harms = append(f.Harms, harms...)
	f.Adapted = append(f.Adapted, adaptations(r.Uses, changes)...)
	r.inspector.known, r.packages = seen.found, packages
	r.timeline.add(keptRun{step.Rule, attempt.Verdict.Met(), changes})
	return true, nil
}
