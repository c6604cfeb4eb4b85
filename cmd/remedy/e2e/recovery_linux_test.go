package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

const loggedDrain = `
rollout {
  before = "echo drain >>balancer"
  after  = "echo enable >>balancer"
}`

// wantBalancer compares all that loggedDrain has done.
func (c *controller) wantBalancer(t *testing.T, want string) {
	t.Helper()
	log, _ := os.ReadFile(filepath.Join(c.dir, "balancer")) // there is none before the first command
	if got := strings.Join(strings.Fields(string(log)), " "); got != want {
		t.Errorf("the balancer was told %q, want %q", got, want)
	}
}

func (c *controller) loseJournal(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Join(c.dir, ".remedy")))
}

func wantNoRestore(t *testing.T, run *invocation) {
	t.Helper()
	for _, event := range run.events(t).ofKind(state.Restoring) {
		if strings.HasPrefix(event.Detail, "snapshot") {
			t.Errorf("the snapshot of a machine that answers was restored: %+v", event)
		}
	}
}

func TestAHostThatAnswersIsNeverRestored(t *testing.T) {
	t.Run("a healthcheck fails for a reason of its own", func(t *testing.T) {
		upstream := "healthcheck \"upstream\" {\n command = \"test ! -s /var/log/boots\"\n timeout = \"1s\"\n}"
		h := familyHost(t, standInHypervisor, upstream, markFamily("good", ""))
		run := h.apply(t, 4)
		wantFamilies(t, run, "good family_health_failed", "good family_rollback_failed")
		wantNoRestore(t, run)
		h.want(t, 2, "")
		h.wantSnapshots(t, 1)
	})
	t.Run("sshd does not start", func(t *testing.T) {
		h := familyHost(t, standInHypervisor, markFamily("closed", "touch /etc/ssh/sshd_not_to_be_run", `wait = "15s"`))
		run := h.apply(t, 3)
		wantFamilies(t, run, "closed family_reboot_timeout")
		wantNoRestore(t, run)
		h.want(t, 2, "")
	})
}

func TestRecoveryRebootsOnlyInTheWindowAndDrained(t *testing.T) {
	h := familyHost(t, loggedDrain, markFamily("bad", "systemctl disable nginx"))
	run := h.start(t, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	run.until(t, "the host was back", func() bool { return len(run.events(t).ofKind(state.Returned)) > 0 })
	run.kill()
	h.loseJournal(t)

	h.write(t, "window.hcl", "window \"past\" {\n start = \"2020-01-01T00:00:00Z\"\n duration = \"1h\"\n}")
	if refusals := h.apply(t, 1).events(t).withSID(sid.OutsideWindow); len(refusals) == 0 {
		t.Error("the window is not given as the reason")
	}
	h.want(t, 1, "bad")
	h.wantBalancer(t, "drain")

	wantFamilies(t, h.apply(t, 3, "--ignore-window", "an outage"), "bad family_not_retried")
	h.want(t, 2, "")
	h.wantBalancer(t, "drain drain enable drain enable")
}

func TestAHostThatAKilledRunLeftDrainedIsPutBack(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	// The first time, the command that puts the host back fails after the controller has gone.
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "one"}),
		strings.Replace(loggedDrain, "echo enable", "test -e killed || { touch killed; while kill -0 $PPID; do sleep .1; done; exit 1; }; echo enable", 1))
	run := c.start(t, applyAtOnce()...)
	run.until(t, "the last command", func() bool {
		_, err := os.Stat(filepath.Join(c.dir, "killed"))
		return err == nil
	})
	run.kill()
	c.loseJournal(t)
	c.run(t, 0, applyAtOnce()...)
	c.wantBalancer(t, "drain enable")
	c.run(t, 0, applyAtOnce()...)
	c.wantBalancer(t, "drain enable")
}

func TestALostConnectionIsNotBlamedOnTheRule(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	// The first time, the fix is still at work when something else ends its SSH session.
	slow := trialRule{id: "slow", fix: "test -e /run/dropped || { touch /run/running; until test -e /run/dropped; do sleep .1; done; }"}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(slow))
	run := c.start(t, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	run.until(t, "the fix", func() bool {
		_, err := h.Exec(t.Context(), "test -e /run/running")
		return err == nil
	})
	h.Run(t, fmt.Sprintf("kill -9 $(pgrep -u %s sshd); touch /run/dropped", lab.Deploy))
	wantRuleOutcomes(t, run.wait(t, 0), map[scap.RuleID]sid.SID{"slow": sid.RuleFixed})
	if fixes := run.events(t).ofKind(state.Fixing); len(fixes) != 2 {
		t.Errorf("the fix ran %d times, want 2", len(fixes))
	}
}
