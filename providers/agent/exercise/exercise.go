// Package exercise holds the steps of a rule's drill, which are the same in a sandbox and on a live
// host. Start at Run.
package exercise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
)

// Drill breaks one rule and mends it.
type Drill struct {
	// Checks holds the rule and no other.
	Checks *scap.Checks
	Break  plan.Step
	// Fix is nil for a rule that has none. The drill then ends by undoing the break.
	Fix *plan.Step
	// Scenario is set if Break builds a whole situation, in place of spoiling a rule that passes.
	Scenario *Scenario
}

// Texts yields the drill's scripts.
func (d Drill) Texts() iter.Seq[string] {
	steps := []plan.Step{d.Break}
	if d.Fix != nil {
		steps = append(steps, *d.Fix)
	}
	if d.Scenario != nil {
		steps = append(steps, d.Scenario.Prepare)
	}
	return plan.Texts(steps...)
}

// Scenario is what a scenario script needs and expects.
type Scenario struct {
	// Prepare, if it has a script, runs first. The drill cannot be judged if it fails.
	Prepare plan.Step
	Want    scap.Verdict
}

// Stage is where a drill runs.
type Stage interface {
	// Check judges the rule afresh.
	Check(ctx context.Context) (state.Result, error)
	Run(ctx context.Context, step *plan.Step) (Ran, error)
	// Undo takes back the last runs, and lists the paths that are still not as they were.
	Undo(ctx context.Context, runs int) ([]string, error)
}

// Ran is what one script did.
type Ran struct {
	converge.Execution
	Changed []string
	// Doubt names something that the script needed and the stage could only pretend to give.
	Doubt string
}

// Status is how a drill ended.
type Status string

// The statuses. Only Passed counts as coverage.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Unjudged Status = "unjudged"
	Skipped  Status = "skipped"
)

// Outcome is the end of a drill.
type Outcome struct {
	Status Status
	// Detail says which step went wrong, and how.
	Detail string
	// Output is the end of what that step's script printed.
	Output string
	// Raised says that the scanner found the rule failing after the break.
	Raised bool
	Took   time.Duration
}

// Run carries out the drill. An error is the stage's, and says nothing of the drill.
func Run(ctx context.Context, stage Stage, d Drill) (Outcome, error) {
	r := &run{Drill: d, stage: stage}
	steps := []func(context.Context) error{r.bringToPass, r.breakRule, r.mend, r.mendAgain, r.undo}
	if d.Scenario != nil {
		steps[0], steps[1] = r.prepare, r.buildScenario
		if d.Scenario.Want != scap.Fail || d.Fix == nil {
			steps = steps[:2]
		}
	}
	for _, step := range steps {
		err := step(ctx)
		if early, ok := errors.AsType[*ending](err); ok {
			return Outcome{Status: early.status, Detail: early.detail, Output: r.last.Output, Raised: r.raised}, nil
		} else if err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{Status: Passed, Raised: r.raised}, nil
}

// ending stops a drill before its last step.
type ending struct {
	status Status
	detail string
}

func (e *ending) Error() string { return e.detail }

type run struct {
	Drill
	stage  Stage
	last   Ran
	doubt  string
	raised bool
}

func (r *run) bringToPass(ctx context.Context) error {
	verdict, err := r.check(ctx)
	switch {
	case err != nil || verdict == scap.Pass:
		return err
	case verdict != scap.Fail:
		return &ending{Unjudged, fmt.Sprintf("the rule is %s on this host", verdict)}
	case r.Fix == nil:
		return &ending{Unjudged, "the rule fails before the break, and has no fix that could bring it to pass"}
	}
	return r.expect(ctx, "the fix", r.Fix, scap.Pass, "the fix did not bring the rule to pass before the break")
}

func (r *run) breakRule(ctx context.Context) error {
	err := r.expect(ctx, "break", &r.Break, scap.Fail, "break broke nothing")
	r.raised = err == nil
	return err
}

func (r *run) prepare(ctx context.Context) error {
	if r.Scenario.Prepare.Script == "" {
		return nil
	}
	if err := r.exec(ctx, "installing packages", &r.Scenario.Prepare); err != nil || r.last.ExitCode == 0 {
		return err
	}
	return &ending{Unjudged, "the scenario's packages could not be installed"}
}

func (r *run) buildScenario(ctx context.Context) error {
	if err := r.exec(ctx, "the scenario", &r.Break); err != nil {
		return err
	}
	if r.last.ExitCode != 0 {
		return r.failure("the scenario exited with status %d", r.last.ExitCode)
	}
	result, err := r.stage.Check(ctx)
	switch want := r.Scenario.Want; {
	case err != nil || result.Result == want:
		r.raised = result.Result == scap.Fail
		return err
	case result.Result != scap.Pass && result.Result != scap.Fail:
		return undecided(result)
	default:
		return r.failure("the scenario expects %s, and the verdict is %s", want, result.Result)
	}
}

func (r *run) mend(ctx context.Context) error {
	if r.Fix == nil {
		return nil
	}
	return r.expect(ctx, "the fix", r.Fix, scap.Pass, "the fix did not mend the break")
}

func (r *run) mendAgain(ctx context.Context) error {
	if r.Fix == nil {
		return nil
	}
	// Follow-ups rebuild things such as AIDE's database, which differs each time.
	again := *r.Fix
	again.FollowUps = nil
	if err := r.expect(ctx, "the fix", &again, scap.Pass, "a second run of the fix broke the rule"); err != nil {
		return err
	}
	if changed := lasting(r.last.Changed); changed != "" {
		return &ending{Failed, "the fix is not idempotent: a second run changed " + changed}
	}
	return nil
}

func (r *run) undo(ctx context.Context) error {
	runs, was := 2, scap.Fail
	if r.Fix == nil {
		runs, was = 1, scap.Pass
	}
	r.last = Ran{}
	left, err := r.stage.Undo(ctx, runs)
	if err != nil {
		return err
	}
	if left := lasting(left); left != "" {
		return &ending{Failed, "undo did not bring back " + left}
	}
	verdict, err := r.check(ctx)
	if err != nil || verdict == was {
		return err
	}
	return r.failure("undo did not bring back all that the check reads: the verdict is %s, and was %s", verdict, was)
}

// expect runs a script and judges it by the verdict, never by its exit status.
func (r *run) expect(ctx context.Context, what string, step *plan.Step, want scap.Verdict, otherwise string) error {
	if err := r.exec(ctx, what, step); err != nil {
		return err
	}
	verdict, err := r.check(ctx)
	switch {
	case err != nil || verdict == want:
		return err
	case r.last.ExitCode != 0:
		return r.failure("%s: the verdict is %s, and the script exited with status %d", otherwise, verdict, r.last.ExitCode)
	default:
		return r.failure("%s: the verdict is %s", otherwise, verdict)
	}
}

func (r *run) exec(ctx context.Context, what string, step *plan.Step) (err error) {
	r.last, err = r.stage.Run(ctx, step)
	if err != nil {
		return err
	}
	r.doubt = cmp.Or(r.last.Doubt, r.doubt)
	if r.last.TimedOut {
		return r.failure("%s did not end within %s", what, step.Timeout)
	}
	return nil
}

func (r *run) check(ctx context.Context) (scap.Verdict, error) {
	result, err := r.stage.Check(ctx)
	if err == nil && result.Result.Undecided() {
		err = undecided(result)
	}
	return result.Result, err
}

func undecided(result state.Result) error {
	return &ending{Unjudged, strings.TrimSuffix(fmt.Sprintf("the verdict is %s: %s", result.Result, result.Reason), ": ")}
}

// failure blames the drill, unless the stage may be at fault.
func (r *run) failure(format string, args ...any) error {
	detail := fmt.Sprintf(format, args...)
	if r.doubt != "" {
		return &ending{Unjudged, detail + ", but " + r.doubt}
	}
	return &ending{Failed, detail}
}

// lasting names the first few paths that are not logs, caches, locks or scratch files.
func lasting(paths []string) string {
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return slices.Contains([]string{"passwd-", "shadow-", "group-", "gshadow-", ".pwd.lock"}, path.Base(name)) ||
			slices.ContainsFunc([]string{
				"/tmp/", "/run/", "/dev/shm/", "/var/tmp/", "/var/log/", "/var/cache/", "/var/backups/",
				"/var/lib/apt/", "/var/lib/dnf/", "/var/lib/dpkg/status-old", "/var/lib/dpkg/lock", "/var/lib/dpkg/triggers/",
			}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return phrase.Some(paths, 3)
}

// Only returns the result of a scan of a Drill's checks.
func Only(scan state.Scan) (state.Result, error) {
	if len(scan.Results) != 1 {
		return state.Result{}, fmt.Errorf("the scan of one rule gave %d results", len(scan.Results))
	}
	return *scan.Results[0], nil
}
