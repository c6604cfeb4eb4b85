package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// A judged scan is one that both remedy and oscap make, as root on the host itself, so that it
// works on a host that hardening has locked.
type judgedScan struct {
	host    *lab.Host
	content string // a path on this machine
	profile string
	root    string // an offline root on the host; "" for the running system
	// beforeOscap is a script to run once remedy has scanned.
	beforeOscap string
}

// judgedDir is in memory, so that a comparison leaves the host's disk as it was.
const judgedDir = "/run/judged"

// requireParity demands oscap's verdict on every rule of an SSG profile, and returns those verdicts.
func requireParity(t testing.TB, h *lab.Host, product, profile string) state.Verdicts {
	t.Helper()
	return judgedScan{host: h, content: lab.Content(t, product), profile: profile}.compare(t)
}

// upload returns the path of the host's copy of a file.
func (s judgedScan) upload(t testing.TB, file string) string {
	t.Helper()
	copied := path.Join(judgedDir, path.Base(file))
	if _, err := s.host.Exec(t.Context(), "test -e '"+copied+"'"); err != nil {
		s.host.Copy(t, file, copied)
	}
	return copied
}

func (s judgedScan) oscap(t testing.TB) state.Verdicts {
	t.Helper()
	environment := ""
	if s.root != "" {
		environment = "OSCAP_PROBE_ROOT=" + s.root
	}
	// 2 means that a rule failed.
	out := s.host.Run(t, fmt.Sprintf("%s oscap xccdf eval --skip-validation --progress --profile '%s' '%s' || [[ $? == 2 ]]", environment, s.profile, s.upload(t, s.content)))
	verdicts := state.Verdicts{}
	for line := range strings.Lines(out) {
		_, result, isRule := strings.Cut(strings.TrimSpace(line), "_rule_")
		if rule, verdict, _ := strings.Cut(result, ":"); isRule && scap.Verdict(verdict).Valid() {
			verdicts[scap.RuleID(rule)] = scap.Verdict(verdict)
		}
	}
	if len(verdicts) == 0 {
		t.Fatalf("oscap judged no rule:\n%s", out)
	}
	return verdicts
}

func (s judgedScan) remedy(t testing.TB) []*state.Result {
	t.Helper()
	target := "local = true"
	if s.root != "" {
		target = fmt.Sprintf("root = %q", s.root)
	}
	s.host.WriteFile(t, judgedDir+"/main.hcl", fmt.Sprintf(
		"datastream \"content\" { path = %q }\nprofile \"judged\" { id = %q }\nhost \"self\" { %s }\n", s.upload(t, s.content), s.profile, target), 0o644)
	var document struct{ Hosts []state.Host }
	if err := json.Unmarshal([]byte(s.host.Run(t, s.upload(t, lab.Binary(t))+" -C "+judgedDir+" scan --format json")), &document); err != nil || len(document.Hosts) != 1 {
		t.Fatalf("remedy scan gave %d hosts: %v", len(document.Hosts), err)
	}
	return document.Hosts[0].Results
}

// compare fails the test for each rule on which the two scanners disagree, and returns oscap's verdicts.
func (s judgedScan) compare(t testing.TB) state.Verdicts {
	t.Helper()
	results := s.remedy(t)
	if s.beforeOscap != "" {
		s.host.Run(t, s.beforeOscap)
	}
	theirs := s.oscap(t)
	unseen := maps.Clone(theirs)
	for _, r := range results {
		// In an offline root, oscap runs a script check on the scanning machine; remedy declines to.
		declined := s.root != "" && r.Result == scap.NotChecked && strings.Contains(r.Reason, "script")
		// TestLogOwnersWithoutASyslogUser shows that this is a fault of oscap's.
		knownFault := r.Rule == "file_ownerships_var_log" && r.Result == scap.Fail && theirs[r.Rule] == scap.Error
		delete(unseen, r.Rule)
		if r.Result != theirs[r.Rule] && !declined && !knownFault {
			t.Errorf("%s: %s: oscap says %q, remedy %q %s", s.profile, r.Rule, theirs[r.Rule], r.Result, r.Reason)
		}
	}
	if len(unseen) > 0 {
		t.Errorf("%s: only oscap judged %v", s.profile, slices.Sorted(maps.Keys(unseen)))
	}
	t.Logf("%s: %d rules compared, %d applicable, %d passing", s.profile, len(theirs), len(theirs)-theirs.Count(scap.NotApplicable), theirs.Count(scap.Pass))
	return theirs
}

// runFixes hardens a host with the datastream's own fixes, with none of remedy's care: it may well be
// locked afterwards. It runs the fixes of the rules that fail, if wanted accepts their script.
func (s judgedScan) runFixes(t testing.TB, wanted func(fix string) bool) {
	t.Helper()
	datastream, err := scap.Load(s.content)
	must(t, err)
	policy, err := datastream.Resolve(scap.Selection{Profile: s.profile})
	must(t, err)
	var script strings.Builder
	for _, r := range s.remedy(t) {
		if fix := policy.Rule(r.Rule).Fix; r.Result == scap.Fail && wanted(fix) {
			fmt.Fprintf(&script, "bash -c '%s' </dev/null\n", strings.ReplaceAll(fix, "'", `'\''`))
		}
	}
	s.host.WriteFile(t, judgedDir+"/fixes.sh", script.String(), 0o600)
	s.host.Run(t, "bash "+judgedDir+"/fixes.sh >/dev/null 2>&1 || true")
}
