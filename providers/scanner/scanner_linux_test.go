package scanner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beevik/etree"
	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/scanner"
)

const definitions = `<oval_definitions><definitions>
  <definition id="true"><criteria><criterion test_ref="family"/></criteria></definition>
  <definition id="false"><criteria negate="true"><criterion test_ref="family"/></criteria></definition>
  <definition id="unknown"><criteria><criterion test_ref="unknown_test"/></criteria></definition>
  <definition id="unsupported"><criteria><criterion test_ref="sql"/></criteria></definition>
  <definition id="vulnerable" class="vulnerability"><criteria><criterion test_ref="family"/></criteria></definition>
  <definition id="exists"><criteria><criterion test_ref="file"/></criteria></definition>
  <definition id="empty"/>
</definitions><tests>
  <family_test id="family"><object object_ref="o1"/></family_test>
  <sql_test id="sql"><object object_ref="o2"/></sql_test>
  <file_test id="file"><object object_ref="o3"/></file_test>
  <unknown_test id="unknown_test"/>
</tests><objects>
  <family_object id="o1"/><sql_object id="o2"/><file_object id="o3"><filepath var_ref="path"/></file_object>
</objects><variables><external_variable id="path"/></variables></oval_definitions>`

func definition(id oval.ID, exports ...scap.Export) scap.Check {
	return scap.Check{OVAL: &scap.OVALCheck{Href: "oval", Definition: id, Exports: exports}}
}

func exists(path string) scap.Check {
	return definition("exists", scap.Export{Name: "path", Value: path})
}

func shell(command string) scap.Check { return scap.Check{Shell: &scap.ShellCheck{Command: command}} }

func newChecks(t *testing.T, rules ...scap.RuleCheck) *scap.Checks {
	t.Helper()
	tree := etree.NewDocument()
	if err := tree.ReadFromString(definitions); err != nil {
		t.Fatal(err)
	}
	doc, err := oval.Parse(tree.Root())
	if err != nil {
		t.Fatal(err)
	}
	platforms := map[scap.PlatformID]scap.Platform{}
	for _, id := range doc.Order {
		platforms[scap.PlatformID(id)] = scap.Platform{OVAL: definition(id).OVAL}
		platforms[scap.PlatformID("not "+id)] = scap.Platform{OVAL: definition(id).OVAL, Negate: true}
	}
	return &scap.Checks{OVAL: map[scap.Href]*oval.Document{"oval": doc}, Platforms: platforms, Rules: rules}
}

func newScanner(t *testing.T, checks *scap.Checks, root string) *scanner.Scanner {
	t.Helper()
	s, err := scanner.New(checks, scanner.Options{Root: root})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func scan(t *testing.T, s *scanner.Scanner, request scanner.Request) state.Scan {
	t.Helper()
	result, err := s.Scan(t.Context(), request)
	if err != nil {
		t.Error(err)
	}
	return result
}

func TestVerdicts(t *testing.T) {
	only := func(check scap.Check) scap.RuleCheck { return scap.RuleCheck{Check: check} }
	on := func(platforms ...[]scap.PlatformID) scap.RuleCheck {
		return scap.RuleCheck{Check: definition("false"), Platforms: platforms}
	}
	either := func(ids ...scap.PlatformID) []scap.PlatformID { return ids }
	joined := func(operator scap.Operator, children ...scap.Check) scap.RuleCheck {
		return only(scap.Check{Complex: &scap.ComplexCheck{Operator: operator, Children: children}})
	}
	for _, c := range []struct {
		name   string
		rule   scap.RuleCheck
		want   scap.Verdict
		reason string
	}{
		{"true passes", only(definition("true")), scap.Pass, ""},
		{"a vulnerability that is true fails", only(definition("vulnerable")), scap.Fail, ""},
		{"no criteria", only(definition("empty")), scap.NotChecked, "no criteria"},
		{"an unsupported test", only(definition("unsupported")), scap.Error, "cannot collect sql objects"},
		{"all definitions together", only(definition("")), scap.Fail, ""},
		{"negation", only(scap.Check{Negate: true, OVAL: definition("false").OVAL}), scap.Pass, ""},
		{"no check", only(scap.Check{None: &scap.NoCheck{Verdict: scap.NotChecked, Reason: "manual"}}), scap.NotChecked, "manual"},
		{"unscored", scap.RuleCheck{Role: scap.RoleUnscored, Check: definition("false")}, scap.Informational, ""},
		{"unchecked", scap.RuleCheck{Role: scap.RoleUnchecked, Check: definition("false")}, scap.NotChecked, "unchecked"},
		{"one platform of a list is enough", on(either("false", "true")), scap.Fail, ""},
		{"every list must hold", on(either("true"), either("false")), scap.NotApplicable, ""},
		{"an unknown platform is false before negation", on(either("not unknown")), scap.Fail, ""},
		{"a platform that cannot be judged", on(either("unsupported")), scap.Error, "cannot tell whether it applies"},
		{"a false platform settles that", on(either("unsupported"), either("false")), scap.NotApplicable, ""},
		{"complex AND", joined(scap.And, definition("true"), definition("unknown")), scap.Unknown, "no way to test"},
		{"complex OR", joined(scap.Or, definition("unknown"), definition("true")), scap.Pass, ""},
		{"shell 0", only(shell("[[ -d / ]]")), scap.Pass, ""},
		{"shell 1", only(shell("false")), scap.Fail, ""},
		{"shell 2", only(shell("exit 2")), scap.Error, "exit status 2"},
		{"shell reading its input", only(shell("cat\nexit 1")), scap.Fail, ""},
		{"shell with a child that stays", only(shell("sleep 600 &")), scap.Pass, ""},
		{"shell too slow", only(scap.Check{Shell: &scap.ShellCheck{Command: "sleep 600", Timeout: time.Millisecond}}), scap.Error, "within 1ms"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := scan(t, newScanner(t, newChecks(t, c.rule), ""), scanner.Request{Evidence: scanner.EvidenceFailing}).Results[0]
			if got.Result != c.want || !strings.Contains(got.Reason, c.reason) || c.reason == "" && got.Reason != "" {
				t.Errorf("got %s (%s), want %s (%s)", got.Result, got.Reason, c.want, c.reason)
			}
			if c.want == scap.Pass && got.Criteria != nil || c.want == scap.Fail && got.Criteria.Truth != state.False {
				t.Errorf("evidence: %+v", got.Criteria)
			}
		})
	}
}

func TestScriptCheckEngine(t *testing.T) {
	for source, want := range map[string]scap.Verdict{
		"#!/usr/bin/env bash\n[[ $XCCDF_VALUE_n$XCCDF_TYPE_n$XCCDF_OPERATOR_n$HOME == 5NUMBERLESS_EQUAL ]] && exit $XCCDF_RESULT_PASS": scap.Pass,
		"#!/bin/sh\nexit $XCCDF_RESULT_FAIL": scap.Fail,
		"exit $XCCDF_RESULT_NOT_APPLICABLE":  scap.NotApplicable,
		"exit 0":                             scap.Error,
		"#!/no/such/interpreter":             scap.Error,
	} {
		if os.Geteuid() != 0 {
			want = scap.Error
		}
		script := &scap.ScriptCheck{Source: source, Exports: []scap.Export{{Name: "n", Value: "5", Type: scap.TypeNumber, Operator: "less than or equal"}}}
		checks := newChecks(t, scap.RuleCheck{Check: scap.Check{Script: script}})
		if got := scan(t, newScanner(t, checks, ""), scanner.Request{}).Results[0]; got.Result != want {
			t.Errorf("%q gives %s (%s), want %s", source, got.Result, got.Reason, want)
		}
	}
}

func TestNothingRunsForAnOfflineRoot(t *testing.T) {
	root := t.TempDir()
	checks := newChecks(t, scap.RuleCheck{Check: shell("touch " + root + "/ran")})
	got := scan(t, newScanner(t, checks, root), scanner.Request{}).Results[0]
	if _, err := os.Stat(root + "/ran"); err == nil || got.Result != scap.NotChecked {
		t.Errorf("the check ran, or is %s", got.Result)
	}
}

func TestWrongPlatform(t *testing.T) {
	checks := newChecks(t, scap.RuleCheck{ID: "r", Check: definition("false")})
	checks.Benchmark = []scap.PlatformID{"false"}
	want := state.Scan{WrongPlatform: true, Results: []*state.Result{{Rule: "r", Result: scap.NotApplicable}}}
	if diff := cmp.Diff(want, scan(t, newScanner(t, checks, ""), scanner.Request{})); diff != "" {
		t.Error(diff)
	}
}

// The two rules give one variable different values, and every scan sees the host as it then is.
func TestScansAreFreshAndIndependent(t *testing.T) {
	root := t.TempDir()
	s := newScanner(t, newChecks(t, scap.RuleCheck{ID: "a", Check: exists("/a")}, scap.RuleCheck{ID: "b", Check: exists("/b")}), root)
	for _, step := range []struct{ create, want string }{{"a", "map[a:pass b:fail]"}, {"b", "map[a:pass b:pass]"}} {
		if err := os.WriteFile(filepath.Join(root, step.create), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		var scans sync.WaitGroup
		for range 4 {
			scans.Go(func() {
				if got := fmt.Sprint(state.VerdictsOf(scan(t, s, scanner.Request{}).Results)); got != step.want {
					t.Errorf("got %s, want %s", got, step.want)
				}
			})
		}
		scans.Wait()
	}
	if got := scan(t, s, scanner.Request{Rules: []scap.RuleID{"b"}}).Results; len(got) != 1 || got[0].Rule != "b" {
		t.Errorf("a scan of b gives %v", got)
	}
}

func TestScansThatGiveNoResults(t *testing.T) {
	checks := newChecks(t, scap.RuleCheck{ID: "a", Check: definition("true")})
	if _, err := newScanner(t, checks, "").Scan(t.Context(), scanner.Request{Rules: []scap.RuleID{"z"}}); err == nil {
		t.Error("an unknown rule is no error")
	}
	if _, err := newScanner(t, checks, "/no/such/root").Scan(t.Context(), scanner.Request{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing root gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newScanner(t, checks, "").Scan(ctx, scanner.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan gives %v", err)
	}
}
