package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// digestOfEtc sums the names, modes, owners and contents in a host's /etc.
func digestOfEtc(t testing.TB, h *lab.Host) string {
	t.Helper()
	return h.Run(t, "tar -C / -c --sort=name --mtime=@0 etc | sha256sum")
}

// onTerminal runs remedy on a pseudo-terminal at which the answer is typed, and returns all that it showed.
func onTerminal(t *testing.T, c *controller, answer, args string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "script", "--quiet", "--return", "--command", lab.Binary(t)+" "+args, os.DevNull)
	cmd.Dir, cmd.Stdin, cmd.Env = c.dir, strings.NewReader(answer+"\n"), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "TERM=xterm"}
	shown, err := cmd.CombinedOutput()
	return string(shown), err
}

func TestApplyAsksAndThenProvesTheResult(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	// A container cannot set the kernel's own settings.
	c := newController(t, h.HCL(lab.Deploy), `
datastream "builtin" { path = "builtin:baseline" }
profile "baseline" { exclude = ["sysctl_kernel_*", "sysctl_fs_*"] }`)
	before := digestOfEtc(t, h)

	if said := c.run(t, 1, "apply").stderr(); !strings.Contains(said, "--auto-approve") {
		t.Errorf("with nobody to ask, apply said: %s", said)
	}
	if shown, err := onTerminal(t, c, "no", "apply"); err == nil || !strings.Contains(shown, "cancelled") {
		t.Errorf("after a no: %v\n%s", err, shown)
	}
	if digestOfEtc(t, h) != before {
		t.Fatal("the host changed without a yes")
	}

	shown, err := onTerminal(t, c, "yes", "apply")
	if err != nil {
		t.Fatalf("%v\n%s", err, shown)
	}
	for _, want := range []string{"+readonly TMOUT", "Apply this plan?", "accounts_tmout: fixing\x1b[0m\r\x1b[K", "rules fixed"} {
		if !strings.Contains(strings.ReplaceAll(shown, "+    ", "+"), want) {
			t.Errorf("the terminal never showed %q:\n%s", want, shown)
		}
	}
	if got, err := h.SSH(t.Context(), lab.Deploy, "bash -lc 'echo $TMOUT'"); err != nil || strings.TrimSpace(got) != "600" {
		t.Errorf("a new login has TMOUT %q, %v", got, err)
	}
	c.run(t, 0, "plan", "--detailed-exitcode")
}

func TestStalePlansAreRefused(t *testing.T) {
	t.Parallel()
	h, other := lab.Container(t, lab.Options{}), lab.Container(t, lab.Options{Setup: "tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id"})
	rules := siteRulesOnly + trialRulesHCL(trialRule{id: "owner", check: "grep -q Example /etc/motd", fix: "echo Example $$ >>/etc/motd; date +%N >>/etc/motd"})
	c := newController(t, h.HCL(lab.Deploy), rules)
	planOf(t, c)
	refused := func(t *testing.T, host *lab.Host, why string) {
		t.Helper()
		before := digestOfEtc(t, host)
		stale := c.run(t, 1, "apply", "plan.json", "--format", "json").events(t).withSID(sid.PlanStale)
		if len(stale) != 1 || !strings.Contains(stale[0].Detail, why) || digestOfEtc(t, host) != before {
			t.Errorf("want one refusal that says %q, and no change; got %+v", why, stale)
		}
	}

	h.Run(t, "cp -p /etc/motd /run/motd; echo Example >/etc/motd")
	refused(t, h, "the verdict has changed for owner")
	h.Run(t, "echo edited >/etc/motd")
	refused(t, h, "/etc/motd has changed")
	h.Run(t, "cp -p /run/motd /etc/motd")
	c.write(t, "main.hcl", strings.Replace(other.HCL(lab.Deploy), other.Name, h.Name, 1)+rules)
	refused(t, other, "another machine")

	// Other credentials and other formatting are no change, and neither is the plan's own work.
	c.write(t, "main.hcl", "# A comment.\n"+h.HCL(lab.Deploy, `sudo_password = "never asked for"`)+strings.ReplaceAll(rules, " = ", "   =   "))
	wantRuleOutcomes(t, c.run(t, 0, "apply", "plan.json", "--format", "json"), map[scap.RuleID]sid.SID{"owner": sid.RuleFixed})
	c.run(t, 0, "apply", "plan.json")
	if count := h.Run(t, "grep -c Example /etc/motd"); count != "1" {
		t.Errorf("the fix ran %s times", count)
	}
	h.Run(t, "echo edited afterwards >/etc/motd")
	refused(t, h, "/etc/motd has changed")
}

func TestApplyRunsOnlyWhatThePlanHolds(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "touch /etc/ran-later"})
	c := newController(t, h.HCL(lab.Deploy), siteRulesOnly, trialRulesHCL(trialRule{id: "now"}, trialRule{id: "later"}, trialRule{id: "excused"}), `
waiver "excused" {
  reason  = "Not here."
  expires = "2999-12-31"
}`)
	planned, _ := planOf(t, c)
	if change := plannedChange(t, planned, "excused"); change.Action != plan.Waive || change.Verdict != scap.Fail {
		t.Errorf("the waived rule is planned as %+v", change)
	}
	h.Run(t, "rm /etc/ran-later")
	c.run(t, 0, "apply", "plan.json")
	if ran := h.Run(t, "echo /etc/ran-*"); ran != "/etc/ran-now" {
		t.Errorf("these fixes ran: %s", ran)
	}
}

func TestMistakesGetOneErrorAndChangeNothing(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	whole, err := os.ReadFile(lab.Content(t, "debian13"))
	must(t, err)
	cut, empty := filepath.Join(t.TempDir(), "cut.xml"), filepath.Join(t.TempDir(), "known_hosts")
	must(t, os.WriteFile(cut, whole[:len(whole)/2], 0o644))
	must(t, os.WriteFile(empty, nil, 0o644))
	content := func(path, profile string) string {
		return fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile \"p\" {\n%s\n}\n", path, profile)
	}
	const cis = `id = "cis_level2_server"` + "\n"
	debian, deploy := lab.Content(t, "debian13"), h.HCL(lab.Deploy)
	closedPort, unknownKey := h.Endpoint, h.Endpoint
	closedPort.Port, unknownKey.KnownHosts = 23, empty

	for _, tc := range []struct{ name, hcl, setup, want string }{
		{name: "profile", hcl: deploy + content(debian, `id = "cis_level2_servr"`), want: `Did you mean "cis_level2_server"`},
		{name: "rule", hcl: deploy + content(debian, cis+`exclude = ["accounts_tmot"]`), want: `Did you mean "accounts_tmout"`},
		{name: "value", hcl: deploy + content(debian, cis+`values = { var_accounts_tmot = 1 }`), want: `Did you mean "var_accounts_tmout"`},
		{name: "truncated datastream", hcl: deploy + content(cut, cis), want: "cut.xml"},
		{name: "another OS", hcl: deploy + content(lab.Content(t, "rhel9"), `id = "stig"`), want: fmt.Sprint(sid.PlatformMismatch)},
		{name: "unreachable", hcl: closedPort.HCL(lab.Deploy) + content(debian, cis), want: fmt.Sprint(sid.HostUnreachable)},
		{name: "unknown host key", hcl: unknownKey.HCL(lab.Deploy) + content(debian, cis), want: fmt.Sprint(sid.HostKeyUnknown)},
		{name: "no sudo", hcl: deploy + content(debian, cis), setup: "rm /etc/sudoers.d/*", want: fmt.Sprint(sid.SudoMissing)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h.Run(t, tc.setup)
			before, c := digestOfEtc(t, h), newController(t, tc.hcl)
			for _, verb := range [][]string{{"plan"}, {"apply", "--auto-approve"}} {
				if said := c.run(t, 1, verb...).stderr(); strings.Count(said, "Error:") != 1 || !strings.Contains(said, tc.want) {
					t.Errorf("%s: want one error that says %q, got:\n%s", verb[0], tc.want, said)
				}
			}
			if digestOfEtc(t, h) != before {
				t.Error("the host changed")
			}
		})
	}
}
