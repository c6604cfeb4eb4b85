package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

func TestWithinPlansAndRehearsesOnlyWhatWasApproved(t *testing.T) {
	const family = `family "f" { rules = ["c"] }`
	after := `after = ["a"]`
	for name, tc := range map[string]struct {
		failedThen, failsNow string
		extra                map[scap.RuleID]string
		blocks               string
		alter                func(*plan.Host)
		rehearsed            string
		want                 []string
	}{
		"the same":      {failedThen: "a b c", failsNow: "a b c", rehearsed: "[a b c]", want: []string{"a fix", "b fix", "c defer"}},
		"already fixed": {failedThen: "a b c", failsNow: "b", rehearsed: "[a b c]", want: []string{"a conditional", "b fix", "c conditional"}},
		"drift": {failedThen: "b", failsNow: "b c", rehearsed: "[a b]",
			want: []string{"a conditional", "b fix", "c hold step_not_approved"}},
		"was held": {failedThen: "a b", failsNow: "a b", rehearsed: "[a c]",
			alter: func(h *plan.Host) { h.Change("b").Hold(sid.SudoLost.Findingf("in the rehearsal")) },
			want:  []string{"a fix", "b hold " + sid.SudoLost.Name(), "c conditional"}},
		"script, follower": {failedThen: "a b", failsNow: "a b", rehearsed: "[b c]",
			alter: func(h *plan.Host) { h.Change("a").Step.Script = "other" },
			want:  []string{"a hold step_not_approved", "b hold step_not_approved", "c conditional"}},
		"hazard accepted": {failedThen: "a", failsNow: "a", extra: map[scap.RuleID]string{"a": fmt.Sprintf("accept = [%d]", sid.SudoLost)},
			rehearsed: "[]", want: []string{"a hold step_not_approved"}},
		"reboot added": {failedThen: "b", failsNow: "b", blocks: `family "f" { rules = ["b", "c"] }`,
			rehearsed: "[]", want: []string{"b hold step_not_approved"}},
		"verify command": {failedThen: "c", failsNow: "c", blocks: "family \"f\" {\n rules = [\"c\"]\n verify = \"other\"\n}",
			rehearsed: "[]", want: []string{"c hold step_not_approved"}},
	} {
		t.Run(name, func(t *testing.T) {
			then := siteTarget(t, map[scap.RuleID]string{"b": after}, family)
			approved := build(then, scanned(then, tc.failedThen))
			if tc.alter != nil {
				tc.alter(&approved.Hosts[0])
			}
			if tc.blocks == "" {
				tc.blocks = family
			}
			now := Within([]Target{siteTarget(t, map[scap.RuleID]string{"a": tc.extra["a"], "b": after}, tc.blocks)}, approved)[0]
			st := scanned(now, tc.failsNow)
			steps, _ := New(today()).Candidates(now, &st.Hosts[0])
			var rehearsed []scap.RuleID
			for _, step := range steps {
				rehearsed = append(rehearsed, step.Rule)
			}
			if diff := cmp.Diff(tc.want, outline(build(now, st))); diff != "" || fmt.Sprint(rehearsed) != tc.rehearsed {
				t.Errorf("rehearsed %s, want %s; plan (-want +got):\n%s", rehearsed, tc.rehearsed, diff)
			}
		})
	}
}

func TestWithinLeavesAHostAloneThatWouldRunSomethingElse(t *testing.T) {
	const provider = "snapshot \"libvirt\" \"kvm\" { uri = %q }\n"
	host := func(settings, blocks string) Target {
		return configure(t, fmt.Sprintf("host \"h\" {\n address = \"h.invalid\"\n %s\n}\n%s", settings, blocks), nil)
	}
	onVM, here, there := "snapshot = snapshot.libvirt.kvm", fmt.Sprintf(provider, "qemu:///system"), fmt.Sprintf(provider, "qemu:///session")
	for name, tc := range map[string]struct {
		then, now Target
		refusal   string
	}{
		"the same":          {host(`agent_path = "/opt/a"`, ""), host(`agent_path = "/opt/a"`, ""), ""},
		"one setting fewer": {host(`sudo_password_command = "a"`, ""), host("", ""), ""},
		"another port":      {host("", ""), host("port = 2222", ""), ""},
		"agent":             {host(`agent_path = "/opt/a"`, ""), host(`agent_path = "/opt/b"`, ""), "agent_path"},
		"sudo password":     {host("", ""), host(`sudo_password_command = "b"`, ""), "sudo_password_command"},
		"passphrase":        {host(`passphrase_command = "a"`, ""), host(`passphrase_command = "b"`, ""), "passphrase_command"},
		"jump host":         {host("", ""), host(`proxy_jump = "j.invalid"`, ""), "proxy_jump"},
		"scanner":           {host("", ""), host(`scanner = "oscap"`, ""), "scanner"},
		"hypervisor":        {host(onVM, here), host(onVM, there), "snapshot"},
		"healthcheck":       {host("", ""), host("", `healthcheck "c" { command = "b" }`), "healthchecks"},
		"no healthcheck":    {host("", `healthcheck "c" { command = "b" }`), host("", ""), "healthchecks"},
		"drain":             {host("", ""), host("", `rollout { after = "b" }`), "controller commands"},
		"another host":      {host("", ""), configure(t, `host "g" { address = "h.invalid" }`, nil), "does not hold it"},
	} {
		t.Run(name, func(t *testing.T) {
			refusal := Within([]Target{tc.now}, build(tc.then, scanned(tc.then, "a")))[0].Refusal
			if (refusal == nil) != (tc.refusal == "") || !strings.Contains(fmt.Sprint(refusal), tc.refusal) {
				t.Errorf("refusal: %v, want one that names %q", refusal, tc.refusal)
			}
		})
	}

	t.Run("a plan from before settings were recorded", func(t *testing.T) {
		for settings, refused := range map[string]bool{onVM: false, `scanner = "oscap"`: false, `agent_path = "/opt/a"`: true} {
			target := host(settings, here)
			approved := build(target, scanned(target, "a"))
			approved.Hosts[0].Basis.Settings = nil
			if refusal := Within([]Target{target}, approved)[0].Refusal; (refusal != nil) != refused {
				t.Errorf("%s: refusal: %v", settings, refusal)
			}
		}
	})
}
