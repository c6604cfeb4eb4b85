// Package scanner judges a host against the rules of a profile, with OpenSCAP's verdicts.
//
// Start with New and Scan. Below it, eval evaluates OVAL, probe reads the host, compare and pcre
// compare values, and oscap is the alternative that asks the host's own OpenSCAP.
package scanner

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
	"remedy/providers/system/effect"
)

// Options say what a Scanner looks at.
type Options struct {
	// Root is the directory of an offline system. Empty or "/" means the running one.
	Root string
	// Systemd stands in for the running systemd, as a sandbox needs. Nil means the real one.
	Systemd probe.Systemd
	// Redactor elides the host's text in evidence, and is taught the words of the checks. It may be nil.
	Redactor *redact.Redactor
	// Wants lets a scan tell whether the rules that pass are in effect. An offline root has no such answer.
	Wants effect.Wants
}

// Evidence says for which rules a scan returns the criteria with what was found.
type Evidence string

// The choices of evidence. The zero value asks for none.
const (
	EvidenceNone Evidence = ""
	// EvidenceFailing covers the rules whose verdict is fail, error or unknown.
	EvidenceFailing Evidence = "failing"
	EvidenceAll     Evidence = "all"
)

func (e Evidence) covers(verdict scap.Verdict) bool {
	return e == EvidenceAll || e == EvidenceFailing && (verdict == scap.Fail || verdict == scap.Error || verdict == scap.Unknown)
}

// Request says what to scan.
type Request struct {
	// Rules nil means all. Results come in this order, or else in that of the checks.
	Rules    []scap.RuleID
	Evidence Evidence
	// Loaded also requires that the running kernel has the modules and audit rules that its files call for.
	Loaded bool
	// Pins has, for each rule that installs updates, what must be installed for it to pass.
	Pins map[scap.RuleID][]edit.Pin
}

// Scanner scans one host any number of times. It is safe for concurrent use.
type Scanner struct {
	checks   *scap.Checks
	root     string
	system   *probe.System
	rules    map[scap.RuleID]*scap.RuleCheck
	scopes   map[*scap.OVALCheck]*scope
	compiler compare.Compiler
	redactor *redact.Redactor
	wants    effect.Wants
}

// New prepares to scan for the checks, which must not change afterwards.
func New(checks *scap.Checks, options Options) (*Scanner, error) {
	s := &Scanner{
		checks: checks, root: options.Root, system: &probe.System{Systemd: options.Systemd},
		rules: make(map[scap.RuleID]*scap.RuleCheck, len(checks.Rules)), redactor: cmp.Or(options.Redactor, &redact.Redactor{}),
	}
	s.wants = options.Wants
	s.redactor.SetRoot(options.Root)
	s.redactor.Learn(checks.Texts())
	for i := range checks.Rules {
		s.rules[checks.Rules[i].ID] = &checks.Rules[i]
	}
	var err error
	s.scopes, err = assignScopes(checks)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Scan judges the host as it is now. What cannot be told about a rule is in its verdict and reason;
// an error means that there are no results at all.
func (s *Scanner) Scan(ctx context.Context, request Request) (state.Scan, error) {
	rules, err := s.selected(request.Rules)
	if err != nil {
		return state.Scan{}, err
	}
	host, err := probe.NewHost(s.root)
	if err != nil {
		return state.Scan{}, err
	}
	defer host.Close()
	s.system.Attach(host)
	p := s.newPass(ctx, host)
	p.pins = request.Pins
	// Testing the platform may run a command of the content's, which is approved only together with some rule.
	noneAsked := request.Rules != nil && len(request.Rules) == 0
	scan := state.Scan{WrongPlatform: !noneAsked && p.benchmark().Result == compare.False, Results: make([]*state.Result, len(rules))}

	// Applicability comes first, so that the shared walk serves only rules that will be checked.
	forEach(ctx, len(rules), func(i int) { scan.Results[i] = new(p.unchecked(rules[i], request.Evidence)) })
	if err := ctx.Err(); err != nil {
		return state.Scan{}, err
	}
	var checked []*scap.RuleCheck
	for i, rule := range rules {
		if scan.Results[i].Result == "" {
			checked = append(checked, rule)
		}
	}
	p.expect(checked)
	judge, booted := effect.New(p.ctx, request.Loaded), host.Booted()
	forEach(ctx, len(rules), func(i int) {
		if scan.Results[i].Result == "" {
			scan.Results[i] = new(p.rule(rules[i], request.Evidence))
		}
		if scan.Results[i].Result == scap.Pass && !host.Offline() && host.Privileged() {
			addEffect(scan.Results[i], judge.Rule(s.wants[rules[i].ID]))
		}
		if !booted {
			scan.Results[i].Unbooted = s.needsBoot(rules[i], scan.Results[i].Verdict(), host.Offline())
		}
	})
	if err := ctx.Err(); err != nil {
		return state.Scan{}, err
	}
	return scan, nil
}

// needsBoot reports whether a system that has not booted may get another verdict once it has.
func (s *Scanner) needsBoot(rule *scap.RuleCheck, verdict scap.Verdict, offline bool) bool {
	var kinds []oval.Kind
	rule.Check.EachOVAL(func(check *scap.OVALCheck) {
		doc := s.scopes[check].doc
		kinds = append(kinds, doc.Kinds(check.Definitions(doc))...)
	})
	if verdict == scap.Pass {
		// A search of all mounted disks finds nothing where none is mounted.
		return offline && slices.Contains(kinds, "partition")
	}
	return slices.ContainsFunc(kinds, probe.ReadsRunningSystem)
}

func addEffect(result *state.Result, answer effect.Answer) {
	if answer.Standing == effect.Unknown {
		return
	}
	result.InEffect = new(answer.Standing == effect.Holds)
	result.Needs = map[effect.Standing]state.Need{
		effect.Mendable: state.NeedsFix, effect.AwaitsBoot: state.NeedsBoot, effect.Blocked: state.NeedsPerson,
	}[answer.Standing]
	if answer.Reason != "" {
		result.Reason = "passes its check, but is not in effect: " + answer.Reason
	}
}

// Describe returns a rule's criteria alone, asking no host. It is nil for a rule without a check.
func (s *Scanner) Describe(ctx context.Context, id scap.RuleID) (*state.Criterion, error) {
	rules, err := s.selected([]scap.RuleID{id})
	if err != nil {
		return nil, err
	}
	return s.newPass(ctx, nil).check(&rules[0].Check).explain(), nil
}

func (s *Scanner) selected(ids []scap.RuleID) ([]*scap.RuleCheck, error) {
	var rules []*scap.RuleCheck
	if ids == nil {
		for i := range s.checks.Rules {
			rules = append(rules, &s.checks.Rules[i])
		}
	}
	for _, id := range ids {
		if s.rules[id] == nil {
			return nil, fmt.Errorf("rule %q is not among the checks that were loaded", id)
		}
		rules = append(rules, s.rules[id])
	}
	return rules, nil
}

// forEach has more workers than cores, since rules wait for systemd, scripts and each other's objects.
func forEach(ctx context.Context, n int, do func(i int)) {
	var workers sync.WaitGroup
	var next atomic.Int64
	for range min(n, 4*runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
