package planner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// siteTarget configures one host with site rules a, b and c, each with the HCL in extra, and any further blocks.
func siteTarget(t *testing.T, extra map[scap.RuleID]string, blocks string) Target {
	t.Helper()
	return configure(t, "host \"h\" { address = \"h.invalid\" }\n"+blocks, extra)
}

// configure is siteTarget for blocks that include the host.
func configure(t *testing.T, blocks string, extra map[scap.RuleID]string) Target {
	t.Helper()
	hcl := "datastream \"d\" { path = \"builtin:baseline\" }\nprofile \"baseline\" { exclude = [\"*\"] }\n" + blocks + "\n"
	for i, rule := range []scap.RuleID{"a", "b", "c"} {
		hcl += fmt.Sprintf("rule %q {\n sid = %d\n title = \"t\"\n check = \"check\"\n fix = \"fix %[1]s\"\n %[3]s\n}\n", rule, 1000001+i, extra[rule])
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(hcl), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, diags := config.Load(t.Context(), dir, config.Options{Confined: true})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return Whole(cfg.Hosts[0])
}

// scanned has the named rules failing and the others passing. With fixes, it holds a rehearsal of every step.
func scanned(target Target, failing string, fixes ...*state.RehearsedFix) *state.State {
	host := state.Host{Name: target.Name, Status: state.OK}
	for _, rule := range target.Selected {
		verdict := scap.Pass
		if slices.Contains(strings.Fields(failing), string(rule.ID)) {
			verdict = scap.Fail
		}
		host.Results = append(host.Results, &state.Result{Rule: rule.ID, Result: verdict, Check: rule.CheckDigest.Short()})
	}
	if fixes != nil {
		_, offered := New(today()).Candidates(target, &host)
		host.Rehearsal = &state.Rehearsal{Offered: offered, Fixes: fixes}
	}
	return &state.State{Hosts: []state.Host{host}}
}

func today() time.Time { return time.Date(2030, 6, 15, 23, 0, 0, 0, time.UTC) }

func build(target Target, st *state.State) *plan.Plan {
	return New(today()).Build([]Target{target}, st)
}

// outline gives each change as its rule, its action and the names of its findings.
func outline(p *plan.Plan) (lines []string) {
	for _, c := range p.Hosts[0].Changes {
		line := fmt.Sprint(c.Rule, " ", c.Action)
		for _, f := range c.Findings {
			line += " " + f.SID.Name()
		}
		lines = append(lines, line)
	}
	return lines
}

func passes(rule scap.RuleID, harms ...sid.SID) *state.RehearsedFix {
	fix := &state.RehearsedFix{Rule: rule, Prediction: state.WillPass, Files: []state.FileChange{{Path: "/etc/" + string(rule), Action: state.Created}}}
	for _, harm := range harms {
		fix.Harms = append(fix.Harms, state.Harm{SID: harm, Detail: "Harm."})
	}
	return fix
}

func TestActions(t *testing.T) {
	waiver := func(expires string) string {
		return fmt.Sprintf("waiver \"a\" {\n reason = \"r\"\n expires = %q\n}", expires)
	}
	for name, tc := range map[string]struct {
		extra   map[scap.RuleID]string
		blocks  string
		failing string
		fixes   []*state.RehearsedFix
		want    []string
	}{
		"nothing fails, so nothing is in reserve": {},
		"unrehearsed, all else is conditional":    {failing: "a", want: []string{"a fix", "b conditional", "c conditional"}},
		"a rehearsal names the conditional ones":  {failing: "a", fixes: []*state.RehearsedFix{passes("a"), passes("c")}, want: []string{"a fix", "c conditional"}},
		"a waiver holds through its last day":     {blocks: waiver("2030-06-15"), failing: "a", want: []string{"a waive"}},
		"and not after": {
			blocks: waiver("2030-06-14"), failing: "a", fixes: []*state.RehearsedFix{passes("a")}, want: []string{"a fix waiver_expired"},
		},
		"a hazard holds its rule and what follows it": {
			extra: map[scap.RuleID]string{"b": `after = ["a"]`}, failing: "a b c", fixes: []*state.RehearsedFix{passes("a", sid.SudoLost), passes("c")},
			want: []string{"a hold sudo_lost", "b hold dependency_held", "c fix"},
		},
		"an accepted hazard only warns": {
			extra: map[scap.RuleID]string{"a": "accept = [100101]"}, failing: "a", fixes: []*state.RehearsedFix{passes("a", sid.SudoLost)},
			want: []string{"a fix sudo_lost"},
		},
		"a family defers": {
			blocks: `family "f" { rules = ["a"] }`, failing: "a", fixes: []*state.RehearsedFix{passes("a")}, want: []string{"a defer"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			target := siteTarget(t, tc.extra, tc.blocks)
			if diff := cmp.Diff(tc.want, outline(build(target, scanned(target, tc.failing, tc.fixes...)))); diff != "" {
				t.Errorf("changes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestWithinRunsOnlyWhatWasApproved(t *testing.T) {
	target := siteTarget(t, nil, "")
	approved := build(target, scanned(target, "a", passes("a"), passes("b")))
	for name, tc := range map[string]struct {
		target Target
		want   []string
	}{
		"a rule that has begun to fail": {target, []string{"a fix", "b hold step_not_approved", "c hold step_not_approved"}},
		"a step that accepts more": {
			siteTarget(t, map[scap.RuleID]string{"a": "accept = [100101]"}, ""),
			[]string{"a hold step_not_approved", "b hold step_not_approved", "c hold step_not_approved"},
		},
		"a reboot that was not shown": {
			siteTarget(t, nil, `family "f" { rules = ["b"] }`),
			[]string{"a fix", "b hold step_not_approved", "c hold step_not_approved"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fresh := build(Within([]Target{tc.target}, approved)[0], scanned(tc.target, "a b c"))
			if diff := cmp.Diff(tc.want, outline(fresh)); diff != "" {
				t.Errorf("changes (-want +got):\n%s", diff)
			}
		})
	}
}

// The configuration is loaded from another directory each time, and the state goes through its file.
func TestEqualInputGivesEqualBytes(t *testing.T) {
	var plans [2]bytes.Buffer
	for i := range plans {
		target := siteTarget(t, nil, `family "f" { rules = ["b"] }`)
		st := scanned(target, "a b", passes("a", sid.HaltOnFullDisk), passes("b"), passes("c"))
		if i == 1 {
			var file bytes.Buffer
			err := st.Write(&file)
			if err == nil {
				st, err = state.Read(&file)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := build(target, st).Write(&plans[i]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(plans[0].String(), plans[1].String()); diff != "" {
		t.Errorf("the plans differ:\n%s", diff)
	}
}
