// Package converge runs fixes until nothing changes. Apply and rehearsal share it: start at Run for the
// schedule, and at Shell for how one fix is run.
package converge

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"remedy/config/base/debuglog"
	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
)

// maxRuns bounds how often one fix runs, and with it the whole loop.
const maxRuns = 3

// Execution is how a fix's process ended. It never decides whether the fix worked.
type Execution struct {
	ExitCode int
	TimedOut bool
	// Output is the end of stdout and stderr. It is not yet redacted.
	Output string
	// Spared lists the items that break the rule, and that its edits left alone. It is empty if they failed.
	Spared []edit.Item
}

// Attempt is one run of a fix and the re-check that followed.
type Attempt struct {
	Execution
	Verdict scap.Verdict
}

// Outcome is what became of a step that ran.
type Outcome struct {
	Rule scap.RuleID
	// Attempt is the last one.
	Attempt
	Runs int
	// Vetoed says that Hooks.After took the fix back.
	Vetoed bool
	// Rival is the rule whose fix undid this one after it had been undone once before.
	Rival scap.RuleID
}

// Result is the end of a Run.
type Result struct {
	// Outcomes are in the order of each fix's first run.
	Outcomes []Outcome
	// Verdicts are the last ones of all the steps' rules.
	Verdicts state.Verdicts
	// Skipped lists the rules whose fix was due when Hooks.Skip turned it down.
	Skipped []scap.RuleID
	// Unfinished has the follow-ups that did not succeed, and that no rule's verdict speaks for.
	Unfinished []Execution
}

// Host is the system that fixes run on, real or sandboxed.
type Host struct {
	// Check judges the rules afresh.
	Check func(ctx context.Context, rules []scap.RuleID) ([]*state.Result, error)
	// Run runs one fix to its end or its time limit.
	Run func(ctx context.Context, step *plan.Step) (Execution, error)
	// RunShared, if set, is used in place of Run for a step that does the work of several.
	RunShared func(ctx context.Context, step *plan.Step, shared Shared) (Execution, error)
	// Batch lets steps share a package transaction, and the follow-ups that decide their verdicts. Without it,
	// all that a rule needs happens between its own hooks, as a rehearsal needs to tell whose change is whose.
	Batch bool
	// Overruled has the verdicts of a scanner that outranks Check. Each stands until its rule's fix has run.
	Overruled state.Verdicts
}

// Hooks let a caller watch and steer a Run. Each may be nil.
type Hooks struct {
	// Skip is asked before each fix, where it is safe to leave it out.
	Skip   func(step *plan.Step) bool
	Before func(ctx context.Context, step *plan.Step) error
	// After returns false if it has taken the fix's changes back. The fix is then not run again.
	After func(ctx context.Context, step *plan.Step, attempt Attempt) (keep bool, err error)
	// Round is told the verdicts of all the steps' rules before the first fix and after each round.
	Round func(verdicts state.Verdicts)
}

// Run runs, in order, the fix of each step whose rule fails, and goes round again for rules that those fixes
// made fail. A fix never runs for a rule that does not fail. On error the Result holds what was done so far.
func Run(ctx context.Context, host Host, steps []plan.Step, hooks Hooks) (Result, error) {
	l := &loop{host: host, hooks: hooks, steps: installsFirst(steps), progress: map[scap.RuleID]*progress{}, verdicts: state.Verdicts{}}
	err := l.converge(ctx)
	result := Result{Verdicts: l.verdicts, Skipped: l.skipped, Unfinished: l.unfinished}
	for _, p := range l.order {
		result.Outcomes = append(result.Outcomes, p.Outcome)
	}
	return result, err
}

type progress struct {
	Outcome
	// worked counts the fixes that had worked when this one last ran.
	worked int
}

type loop struct {
	host     Host
	hooks    Hooks
	steps    []plan.Step
	verdicts state.Verdicts
	progress map[scap.RuleID]*progress
	order    []*progress
	// watched rules were undone once. They are re-checked after every fix, to name whoever undoes them again.
	watched []scap.RuleID
	worked  int
	skipped []scap.RuleID
	// pending has the follow-ups that are still to run, in the order in which they were first asked for.
	pending    []*pendingFollowUp
	unfinished []Execution
}

func (l *loop) converge(ctx context.Context) error {
	all := rulesOf(l.steps)
	for {
		if err := l.check(ctx, all...); err != nil {
			return err
		}
		if l.hooks.Round != nil {
			l.hooks.Round(maps.Clone(l.verdicts))
		}
		if ran, err := l.advance(ctx); err != nil || !ran {
			return err
		}
	}
}

// advance does the first of these that there is: a round of fixes, the follow-ups, the fixes that come last.
func (l *loop) advance(ctx context.Context) (ran bool, err error) {
	for _, last := range []bool{false, true} {
		ran, err = l.round(ctx, last)
		if err != nil {
			return ran, err
		}
		followed, err := l.followUp(ctx, func(f plan.FollowUp) bool { return f.Decides || !ran })
		if err != nil || ran || followed {
			return true, err
		}
	}
	return false, nil
}

func (l *loop) round(ctx context.Context, last bool) (ran bool, err error) {
	ran, err = l.installTogether(ctx)
	if err != nil {
		return ran, err
	}
	for i := range l.steps {
		if l.steps[i].Last != last {
			continue
		}
		did, err := l.runIfDue(ctx, &l.steps[i])
		ran = ran || did
		if err != nil {
			return ran, err
		}
	}
	return ran, nil
}

func (l *loop) runIfDue(ctx context.Context, step *plan.Step) (ran bool, err error) {
	if !l.admit(step) {
		return false, nil
	}
	// An earlier fix of this round may have met the rule already, or broken one that must come first.
	first := l.predecessors(step)
	if err := errors.Join(ctx.Err(), l.check(ctx, append(rulesOf(first), step.Rule)...)); err != nil {
		return false, err
	}
	if !l.due(step) || slices.ContainsFunc(first, l.awaited) {
		return false, nil
	}
	return true, l.attempt(ctx, step)
}

// start tells the hooks of a step that is about to run, and returns its record.
func (l *loop) start(ctx context.Context, step *plan.Step) (*progress, error) {
	if l.hooks.Before != nil {
		if err := l.hooks.Before(ctx, step); err != nil {
			return nil, err
		}
	}
	p := l.progress[step.Rule]
	if p == nil {
		p = &progress{Outcome: Outcome{Rule: step.Rule}}
		l.progress[step.Rule], l.order = p, append(l.order, p)
	}
	return p, nil
}

func (l *loop) attempt(ctx context.Context, step *plan.Step) error {
	p, err := l.start(ctx, step)
	if err != nil {
		return err
	}
	if p.Verdict.Met() && !slices.Contains(l.watched, step.Rule) {
		l.watched = append(l.watched, step.Rule)
	}
	intact := slices.DeleteFunc(slices.Clone(l.watched), func(rule scap.RuleID) bool { return l.verdicts[rule] == scap.Fail })

	now, later := l.split(step)
	start := time.Now()
	execution, err := l.host.Run(ctx, now)
	if err != nil {
		return err
	}
	if err := l.check(ctx, append(intact, step.Rule)...); err != nil {
		return err
	}
	p.Runs++
	p.Execution = execution
	l.judge(p)
	if debuglog.On(ctx) {
		slog.DebugContext(ctx, "fix", "rule", step.Rule, "run", p.Runs, "status", p.ExitCode, "timed_out", p.TimedOut, "verdict", p.Verdict,
			debuglog.Took(start), "output", redact.From(ctx).Output(p.Output))
	}
	if l.hooks.After != nil {
		keep, err := l.hooks.After(ctx, step, p.Attempt)
		p.Vetoed = !keep && err == nil
		if !keep || err != nil {
			return err
		}
	}
	l.postpone(step, later)
	for _, rule := range intact {
		if l.verdicts[rule] == scap.Fail {
			l.progress[rule].Rival = step.Rule
		}
	}
	return nil
}

// judge books the latest verdict as the result of the rule's fix.
func (l *loop) judge(p *progress) {
	p.Verdict = l.verdicts[p.Rule]
	if p.Verdict.Met() {
		l.worked++
	}
	p.worked = l.worked
}

func (l *loop) check(ctx context.Context, rules ...scap.RuleID) error {
	if len(rules) == 0 {
		return nil
	}
	results, err := l.host.Check(ctx, rules)
	maps.Copy(l.verdicts, state.VerdictsOf(results))
	for _, rule := range rules {
		if verdict, overruled := l.host.Overruled[rule]; overruled && l.progress[rule] == nil {
			l.verdicts[rule] = verdict
		}
	}
	return err
}
