package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
	"remedy/providers/lab"
)

// A few quick fixes. The site's own breaks the healthcheck on a host that has /etc/fragile.
const fleetRules = `
datastream "builtin" { path = "builtin:baseline" }
profile "baseline" { exclude = ["sysctl_*", "sshd_*", "grub2_*", "audit_*", "kernel_*", "accounts_logon_*", "accounts_max*", "encrypt_*", "service_*"] }

rule "motd_names_owner" {
  sid   = 1000001
  check = "grep -q Example /etc/motd"
  fix   = "echo 'Property of Example' >> /etc/motd"
}

healthcheck "app" {
  command = "! test -e /etc/fragile || ! grep -q Example /etc/motd"
  timeout = "1s"
}
`

func hardened(t *testing.T, h *lab.Host) bool {
	t.Helper()
	return h.Run(t, "grep -c Example /etc/motd || true") == "1"
}

func eventTime(t *testing.T, events eventList, host string, kind state.EventKind) time.Time {
	t.Helper()
	found := events.ofKind(kind).where(func(e state.Event) bool { return e.Host == host })
	if len(found) != 1 {
		t.Fatalf("%s has %d %s events, want one", host, len(found), kind)
	}
	return found[0].Time
}

func hostsOf(events eventList) string {
	var names []string
	for _, e := range events {
		names = append(names, e.Host)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

func TestTwentyHostsInWaves(t *testing.T) {
	const dead, fragile, parallel = "h05", "h09", 4
	waves := map[string][]*lab.Host{}
	hcl := []string{fleetRules, fmt.Sprintf(`rollout {
  canary       = "canary"
  order        = ["web", "db"]
  parallel     = %d
  max_failures = 1
  before       = "echo out ${self.name} >> balancer.log"
  after        = "echo in ${self.name} >> balancer.log"
}`, parallel)}
	hosts := map[string]*lab.Host{}
	for i, tag := range slices.Concat(slices.Repeat([]string{"db"}, 4), slices.Repeat([]string{"web"}, 15), []string{"canary"}) {
		h := lab.Container(t, lab.Options{Name: fmt.Sprintf("h%02d", i)})
		hosts[h.Name], waves[tag] = h, append(waves[tag], h)
		hcl = append(hcl, h.HCL(lab.Deploy, fmt.Sprintf("tags = [%q]", tag)))
	}
	hosts[fragile].WriteFile(t, "/etc/fragile", "", 0o644)
	c := newController(t, hcl...)

	// Without rehearsal, which would foresee the broken healthcheck and hold the fix.
	comment := c.run(t, 0, "plan", "--no-rehearse", "--out", "plan.json", "--format", "markdown").stdout()
	if n := strings.Count(comment, "~ motd_names_owner"); n != 1 {
		t.Errorf("the fix that all hosts share is shown %d times:\n%s", n, comment)
	}
	hosts[dead].PowerOff(t)
	events := c.run(t, 1, "apply", "plan.json", "--format", "json").events(t)

	if got := hostsOf(events.withSID(sid.HostUnreachable)); got != dead {
		t.Errorf("unreachable: %q, want %q", got, dead)
	}
	if got := hostsOf(events.withSID(sid.RuleUndone)); got != fragile {
		t.Errorf("undone on: %q, want %q", got, fragile)
	}
	for name, h := range hosts {
		if name != dead && hardened(t, h) != (name != fragile) {
			t.Errorf("%s: hardened is %t", name, name == fragile)
		}
	}
	for _, order := range [][2]string{{"canary", "web"}, {"web", "db"}} {
		for _, earlier := range waves[order[0]] {
			for _, later := range waves[order[1]] {
				if eventTime(t, events, later.Name, state.Started).Before(eventTime(t, events, earlier.Name, state.Finished)) {
					t.Errorf("%s started before %s, of the wave before, had finished", later.Name, earlier.Name)
				}
			}
		}
	}
	checkBalancerLog(t, c, len(hosts)-1, parallel)
}

// checkBalancerLog wants each host taken out and put back, several at a time and no more than the limit.
func checkBalancerLog(t *testing.T, c *controller, hosts, limit int) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(c.dir, "balancer.log"))
	must(t, err)
	log, out, most := string(content), 0, 0
	for line := range strings.Lines(log) {
		if strings.HasPrefix(line, "out ") {
			out++
		} else {
			out--
		}
		most = max(most, out)
	}
	if strings.Count(log, "out ") != hosts || out != 0 || most < 2 || most > limit {
		t.Errorf("at most %d hosts were out at once, and %d at the end:\n%s", most, out, log)
	}
}

func TestFailedCanaryStopsTheRollout(t *testing.T) {
	t.Parallel()
	a, b := lab.Container(t, lab.Options{Name: "a", Setup: "touch /etc/fragile"}), lab.Container(t, lab.Options{Name: "b"})
	c := newController(t, fleetRules, a.HCL(lab.Deploy), b.HCL(lab.Deploy))
	events := c.run(t, 1, "apply", "--auto-approve", "--no-rehearse", "--format", "json").events(t)
	if got := hostsOf(events.withSID(sid.RolloutStopped)); got != "b" || hardened(t, a) || hardened(t, b) {
		t.Errorf("not started: %q; neither host may keep the fix", got)
	}
}

func TestWindows(t *testing.T) {
	early, late := lab.Container(t, lab.Options{Name: "b-early"}), lab.Container(t, lab.Options{Name: "a-late"})
	c := newController(t, fleetRules, early.HCL(lab.Deploy), late.HCL(lab.Deploy))
	setWindow := func(h *lab.Host, opens time.Time, duration string) {
		c.write(t, h.Name+".hcl", fmt.Sprintf("window \"w\" {\nstart = %q\nduration = %q\nhosts = [%q]\n}", opens.Format(time.RFC3339Nano), duration, h.Name))
	}
	setWindow(early, time.Now(), "1m")
	setWindow(late, time.Date(2099, 3, 7, 2, 0, 0, 0, time.UTC), "3h")
	c.run(t, 0, "plan", "--no-rehearse", "--out", "plan.json")

	// One window is shut, and the other too short for a fix and its rollback.
	events := c.run(t, 1, "apply", "plan.json", "--format", "json").events(t)
	if shut := events.withSID(sid.OutsideWindow); hostsOf(shut) != late.Name || !strings.Contains(shut[0].Detail, "Sat 2099-03-07 02:00 UTC") {
		t.Errorf("outside the window: %v", shut)
	}
	if got := hostsOf(events.withSID(sid.WindowClosing)); got != early.Name || hardened(t, early) || hardened(t, late) {
		t.Errorf("left for next time on %q; neither host may have changed", got)
	}

	// The host that waits comes first by name, and must not hold up the other as its canary.
	setWindow(early, time.Now(), "3h")
	run := c.start(t, "apply", "plan.json", "--wait", "--format", "json")
	run.until(t, "it waited", func() bool { return hostsOf(run.events(t).ofKind(state.Waiting)) == late.Name })
	run.kill()
	if !hardened(t, early) || hardened(t, late) {
		t.Error("only the host whose window is open may have changed")
	}

	opens := time.Now().Add(2 * time.Second)
	setWindow(late, opens, "3h")
	events = c.run(t, 0, "apply", "plan.json", "--wait", "--host", late.Name, "--format", "json").events(t)
	if eventTime(t, events, late.Name, state.Started).Before(opens) || !hardened(t, late) {
		t.Error("the host must be changed once its window has opened, and no sooner")
	}
}

// Monday's plan, made from saved state, bounds Saturday's apply.
func TestApplyWithinAnApprovedPlan(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, fleetRules, h.HCL(lab.Deploy), "window \"past\" {\nstart = \"2020-01-01 02:00\"\nduration = \"1h\"\n}")
	c.run(t, 0, "scan", "--out", "state.json")
	c.run(t, 0, "plan", "--state", "state.json", "--out", "approved.json")

	c.write(t, "later.hcl", "rule \"unreviewed\" {\nsid = 1000002\ncheck = \"test -e /etc/unreviewed\"\nfix = \"touch /etc/unreviewed\"\n}")
	events := c.run(t, 0, "apply", "--within", "approved.json", "--auto-approve", "--format", "json",
		"--ticket", "CHG-42", "--ignore-window", "an incident").events(t)

	if left := events.withSID(sid.StepNotApproved); len(left) != 1 || left[0].Rule != "unreviewed" {
		t.Errorf("not approved: %v", left)
	}
	if differs := events.withSID(sid.RehearsalDiffers); len(differs) > 0 {
		t.Errorf("leaving out a fix is no surprise: %v", differs)
	}
	h.Run(t, "test ! -e /etc/unreviewed")
	if !hardened(t, h) {
		t.Error("the approved fix did not run")
	}
	h.Run(t, "grep -rq CHG-42 "+journal.HostDir+"; grep -rq 'an incident' "+journal.HostDir)
}
