package converge

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
)

// model is a host whose scripts are words: "+a" makes rule a pass, "-a" makes it fail, "a?" stops unless a passes.
// A package manager's transaction makes the rules named as its packages pass, unless one is "missing".
type model struct {
	mu      sync.Mutex
	failing map[scap.RuleID]bool
	ran     []string
}

func (m *model) host(batch bool) Host {
	return Host{Batch: batch, Run: m.run, Check: func(_ context.Context, rules []scap.RuleID) (results []*state.Result, _ error) {
		for _, rule := range rules {
			results = append(results, &state.Result{Rule: rule, Result: map[bool]scap.Verdict{true: scap.Fail, false: scap.Pass}[m.failing[rule]]})
		}
		return results, nil
	}}
}

func (m *model) run(_ context.Context, step *plan.Step) (Execution, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	script := strings.TrimSpace(step.Script + edit.Describe(step.Edits, nil))
	for _, followUp := range step.FollowUps {
		script += " " + followUp.Script
	}
	m.ran = append(m.ran, script)
	if packages, ok := strings.CutPrefix(script, "install "); ok {
		if strings.Contains(packages, "missing") {
			return Execution{ExitCode: 100}, nil
		}
		script = "+" + strings.ReplaceAll(packages, ", ", " +")
	}
	for word := range strings.FieldsSeq(script) {
		switch {
		case word == "hang":
			return Execution{TimedOut: true}, nil
		case word == "false", strings.HasSuffix(word, "?") && m.failing[scap.RuleID(word[:len(word)-1])]:
			return Execution{ExitCode: 1}, nil
		case word[0] == '+' || word[0] == '-':
			m.failing[scap.RuleID(word[1:])] = word[0] == '-'
		}
	}
	return Execution{}, nil
}

func newModel(failing string) *model {
	m := &model{failing: map[scap.RuleID]bool{}}
	for rule := range strings.FieldsSeq(failing) {
		m.failing[scap.RuleID(rule)] = true
	}
	return m
}

func fix(rule scap.RuleID, script string, followUps ...plan.FollowUp) plan.Step {
	return plan.Step{Rule: rule, Script: script, Schedule: plan.Schedule{FollowUps: followUps}}
}

func after(first scap.RuleID, step plan.Step) plan.Step {
	step.After = []scap.RuleID{first}
	return step
}

func installs(rule scap.RuleID) plan.Step {
	install := &plan.Install{Packages: []string{string(rule)}}
	return plan.Step{Rule: rule, Edits: install.Edits(), Schedule: plan.Schedule{Install: install}}
}

func TestSchedule(t *testing.T) {
	grub, load := plan.FollowUp{Script: "+a +b", Decides: true}, plan.FollowUp{Script: "load"}
	last := fix("db", "+db")
	last.Last = true
	for name, tc := range map[string]struct {
		failing string
		steps   []plan.Step
		batch   bool
		want    []string
	}{
		"a passing rule's fix never runs":        {"a", []plan.Step{fix("a", "+a"), fix("b", "+b")}, true, []string{"+a"}},
		"nor one that an earlier fix has met":    {"a b", []plan.Step{fix("a", "+a +b"), fix("b", "+b")}, true, []string{"+a +b"}},
		"a rule that a fix breaks is fixed":      {"b", []plan.Step{fix("a", "+a"), fix("b", "+b -a")}, true, []string{"+b -a", "+a"}},
		"a fix is retried after others worked":   {"a b", []plan.Step{fix("a", "b? +a"), fix("b", "+b")}, true, []string{"b? +a", "+b", "b? +a"}},
		"but not when nothing has changed":       {"a b", []plan.Step{fix("b", "+b"), fix("a", "nothing")}, true, []string{"+b", "nothing"}},
		"nor after a time-out":                   {"a b", []plan.Step{fix("a", "hang"), fix("b", "+b")}, true, []string{"hang", "+b"}},
		"installs share a transaction, first":    {"a p q", []plan.Step{fix("a", "+a"), installs("p"), installs("q")}, true, []string{"install p, q", "+a"}},
		"a rehearsal installs one by one":        {"p q", []plan.Step{installs("p"), installs("q")}, false, []string{"install p", "install q"}},
		"a missing package costs only its rule":  {"p missing", []plan.Step{installs("p"), installs("missing")}, true, []string{"install p, missing", "install p", "install missing"}},
		"one follow-up decides two rules":        {"a b", []plan.Step{fix("a", "x", grub), fix("b", "y", grub)}, true, []string{"x", "y", "+a +b"}},
		"a rehearsal follows up at once":         {"a b", []plan.Step{fix("a", "x", grub), fix("b", "y", grub)}, false, []string{"x +a +b"}},
		"after holds for a rule broken just now": {"a c", []plan.Step{fix("a", "+a -b"), fix("b", "+b"), after("b", fix("c", "+c"))}, true, []string{"+a -b", "+b", "+c"}},
		"and for a fix that comes last":          {"db c", []plan.Step{last, after("db", fix("c", "+c"))}, true, []string{"+db", "+c"}},
		"loading waits for all rounds":           {"b db", []plan.Step{last, fix("a", "+a", load), fix("b", "+b -a", load)}, true, []string{"+b -a", "+a", "load", "+db"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newModel(tc.failing)
			if _, err := Run(t.Context(), m.host(tc.batch), tc.steps, Hooks{}); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, m.ran); diff != "" {
				t.Errorf("scripts run (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOutcomes(t *testing.T) {
	passed, failed := Attempt{Verdict: scap.Pass}, Attempt{Verdict: scap.Fail}
	second, third := after("a", fix("b", "+b")), after("b", fix("c", "+c"))
	for name, tc := range map[string]struct {
		failing string
		steps   []plan.Step
		hooks   Hooks
		want    Result
	}{
		"the re-check decides, not the exit status": {
			"a b", []plan.Step{fix("a", "+a false"), fix("b", "nothing")}, Hooks{},
			Result{Outcomes: []Outcome{{Rule: "a", Runs: 1, Attempt: Attempt{Execution{ExitCode: 1}, scap.Pass}}, {Rule: "b", Runs: 1, Attempt: failed}}},
		},
		"fixes that undo each other are stopped and named": {
			"a", []plan.Step{fix("a", "+a -b"), fix("b", "+b -a")}, Hooks{},
			Result{Outcomes: []Outcome{{Rule: "a", Runs: 2, Attempt: passed, Rival: "b"}, {Rule: "b", Runs: 2, Attempt: passed}}},
		},
		"a veto also holds what must come after": {
			"a b", []plan.Step{fix("a", "nothing"), second},
			Hooks{After: func(context.Context, *plan.Step, Attempt) (bool, error) { return false, nil }},
			Result{Outcomes: []Outcome{{Rule: "a", Runs: 1, Attempt: failed, Vetoed: true}}},
		},
		"a skip holds the whole chain that comes after": {
			"a b c", []plan.Step{fix("a", "+a"), second, third}, Hooks{Skip: func(step *plan.Step) bool { return step.Rule == "a" }},
			Result{Skipped: []scap.RuleID{"a"}},
		},
		"a skipped fix is listed": {
			"a b", []plan.Step{fix("a", "+a"), fix("b", "+b")}, Hooks{Skip: func(step *plan.Step) bool { return step.Rule == "b" }},
			Result{Outcomes: []Outcome{{Rule: "a", Runs: 1, Attempt: passed}}, Skipped: []scap.RuleID{"b"}},
		},
		"a follow-up that fails is listed": {
			"a", []plan.Step{fix("a", "+a", plan.FollowUp{Script: "false"})}, Hooks{},
			Result{Outcomes: []Outcome{{Rule: "a", Runs: 1, Attempt: passed}}, Unfinished: []Execution{{ExitCode: 1}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Run(t.Context(), newModel(tc.failing).host(true), tc.steps, tc.hooks)
			if err != nil {
				t.Fatal(err)
			}
			got.Verdicts = nil
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("result (-want +got):\n%s", diff)
			}
		})
	}
}

// However fixes interfere, a run ends, and its verdicts are the host's.
func TestAlwaysEndsWithTrueVerdicts(t *testing.T) {
	rules := []scap.RuleID{"a", "b", "c", "d"}
	word := rapid.StringMatching(`[+-][a-d]|[a-d]\?`)
	rapid.Check(t, func(rt *rapid.T) {
		var steps []plan.Step
		for _, rule := range rules {
			step := fix(rule, strings.Join(rapid.SliceOfN(word, 1, 4).Draw(rt, "script"), " "))
			if rapid.Bool().Draw(rt, "follows") {
				step.FollowUps = []plan.FollowUp{{Script: word.Draw(rt, "follow-up"), Decides: rapid.Bool().Draw(rt, "decides")}}
			}
			step.Last = rapid.Bool().Draw(rt, "last")
			steps = append(steps, step)
		}
		m := newModel(rapid.StringMatching(`([a-d] ){1,4}`).Draw(rt, "failing"))
		result, err := Run(t.Context(), m.host(rapid.Bool().Draw(rt, "batch")), steps, Hooks{})
		if err != nil || slices.ContainsFunc(result.Outcomes, func(o Outcome) bool { return o.Runs > maxRuns }) {
			rt.Fatalf("err %v, outcomes %+v", err, result.Outcomes)
		}
		for _, rule := range rules {
			if (result.Verdicts[rule] == scap.Fail) != m.failing[rule] {
				rt.Fatalf("%s is said to %s, after %q", rule, result.Verdicts[rule], m.ran)
			}
		}
	})
}
