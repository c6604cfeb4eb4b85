package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/cmd/remedy/view"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// siteRules are a small run with a little of everything: files in and outside /etc, a
// service, and a package in and out. They need the host set up by siteSetup.
const siteRules = `
datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }
healthcheck "web" { service = "nginx" }

rule "banner" {
  sid   = 1000001
  title = "The banner warns"
  check = "grep -qx Warning /etc/issue"
  fix   = "echo Warning >>/etc/issue; echo Warning >/etc/issue.d/new.issue"
}
rule "application" {
  sid   = 1000002
  title = "The application's files are private"
  check = "test ! -e /opt/app/debug"
  fix   = "sed -i s/open/closed/ /opt/app/conf; chmod -R o-rwx /opt/app; systemctl disable --now nap; rm /opt/app/debug"

  accept = [100109]
}
rule "packages" {
  sid   = 1000003
  title = "acl replaces time"
  check = "test -x /usr/bin/setfacl -a ! -e /usr/bin/time"
  fix   = "dpkg -i /opt/acl_*.deb; dpkg --purge time"
}
`

const siteSetup = `
mkdir -p /opt/app /etc/issue.d; echo open >/opt/app/conf; touch /opt/app/debug
apt-get install -y time; cd /opt; apt-get download acl
printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/nap.service
systemctl enable --now nap; sync`

// applyAtOnce applies without a question or a rehearsal.
func applyAtOnce(more ...string) []string {
	return append([]string{"apply", "--auto-approve", "--no-rehearse", "--format", "json"}, more...)
}

func rollBackAtOnce(more ...string) []string {
	return append([]string{"rollback", "--auto-approve", "--format", "json"}, more...)
}

// describeHost lists what a rollback must bring back: /etc and the other places where fixes
// write, byte for byte with modes and owners, the packages, and the services that run.
func describeHost(t testing.TB, h *lab.Host) []string {
	t.Helper()
	return strings.Split(h.Run(t, `
		timeout 60 systemctl is-system-running --wait >/dev/null || true
		dirs='/etc /opt /boot /root /home /usr/lib/systemd/system'
		find $dirs /usr/bin /usr/sbin -printf '%p %y %m %U %G %l\n' | sort
		find $dirs -type f -print0 | sort -z | xargs -0 cksum
		if [[ -x /usr/bin/dpkg ]]; then dpkg-query -W -f '${Package} ${Version} ${Status}\n'; dpkg --audit; else rpm -qa | sort; fi
		systemctl list-units --type=service --state=running --plain --no-legend | cut -d' ' -f1 | grep -v '^user@\|^remedy-watchdog'`), "\n")
}

func requireHost(t testing.TB, h *lab.Host, what string, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, describeHost(t, h)); diff != "" {
		t.Fatalf("the host is not %s (-want +got):\n%s", what, diff)
	}
}

// prepareRollback notes how the host is now. The result rolls back, and requires the same host and verdicts.
func prepareRollback(t *testing.T, h *lab.Host, c *controller) (requireRollback func()) {
	scan := func() state.Verdicts {
		st, err := state.Read(strings.NewReader(c.run(t, 0, "scan", "--format", "json").stdout()))
		must(t, err)
		return state.VerdictsOf(st.Hosts[0].Results)
	}
	verdicts, before := scan(), describeHost(t, h)
	return func() {
		c.run(t, 0, rollBackAtOnce()...)
		requireHost(t, h, "as it was", before)
		if diff := cmp.Diff(verdicts, scan()); diff != "" {
			t.Errorf("verdicts after the rollback (-before +after):\n%s", diff)
		}
	}
}

// pastRuns reads the history of a controller's only host.
func pastRuns(t testing.TB, c *controller) []view.PastRun {
	t.Helper()
	var history view.History
	must(t, json.Unmarshal([]byte(c.run(t, 0, "history", "--format", "json").stdout()), &history))
	return history.Hosts[0].Runs
}

func requireText(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is not in:\n%s", want, text)
		}
	}
}

func TestRollback(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: siteSetup})
	// Each step is from a controller that has never seen the host.
	fresh := func() *controller { return newController(t, siteRules, h.HCL(lab.Deploy)) }
	before := describeHost(t, h)
	requireText(t, fresh().run(t, 0, "rollback").stdout(), "never changed it")
	requireText(t, fresh().run(t, 1, "rollback", "20200101-000000-aaaaaa").stderr(), "no host has had run")

	fresh().run(t, 0, applyAtOnce("--rule", "banner", "--ticket", "CHG-1")...)
	first := describeHost(t, h)
	fresh().run(t, 0, applyAtOnce()...)
	second := describeHost(t, h)

	requireText(t, fresh().run(t, 0, "rollback", "--dry-run").stdout(),
		"- package acl", "+ package time", "~ /opt/app/conf", "+ /opt/app/debug", "+ unit nap.service")
	requireText(t, fresh().run(t, 0, "rollback", "--dry-run", "--format", "json").stdout(), `{"subject":"file","name":"/opt/app/conf","was":"modified"}`)
	requireText(t, fresh().run(t, 1, "rollback").stderr(), "nothing was changed")
	requireHost(t, h, "untouched by a rollback that was not approved", second)

	fresh().run(t, 0, rollBackAtOnce()...)
	requireHost(t, h, "as after the first run", first)
	requireText(t, fresh().run(t, 0, "rollback", "--auto-approve").stdout(), "rolled it back already")

	runs := pastRuns(t, fresh())
	if len(runs) != 3 || runs[0].Ticket != "CHG-1" || runs[1].RolledBackBy != runs[2].ID || !runs[0].Undoable {
		t.Fatalf("history: %+v", runs)
	}
	requireText(t, fresh().run(t, 0, "history").stdout(), "rolled back", "ticket CHG-1")
	requireText(t, fresh().run(t, 0, "history", string(runs[0].ID)).stdout(), "checkpoint", "confirmed")

	h.Run(t, "echo mine >>/etc/issue")
	fresh().run(t, 0, rollBackAtOnce(string(runs[0].ID))...)
	h.Run(t, "grep -x mine /etc/issue; sed -i /^mine$/d /etc/issue")
	requireHost(t, h, "as it was", before)
}

// pausingRule stops the run, after the site rules, until the test calls resumeFix.
const pausingRule = `
rule "pause" {
  sid   = 1000009
  title = "Waits for the test"
  check = "test -e /etc/paused"
  fix   = "touch /run/paused; until test -e /run/resume; do sleep 0.05; done; echo done >/etc/paused"
}`

func startPaused(t *testing.T, h *lab.Host, c *controller) *invocation {
	t.Helper()
	h.Run(t, "rm -f /run/paused /run/resume")
	run := c.start(t, applyAtOnce()...)
	run.until(t, "the pause", func() bool { return h.Run(t, "ls /run | grep -x paused || true") != "" })
	return run
}

func resumeFix(t *testing.T, h *lab.Host) { h.Run(t, "touch /run/resume") }

func TestLockAndUnlock(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: siteSetup})
	fresh := func() *controller { return newController(t, siteRules, pausingRule, h.HCL(lab.Root)) }
	before := describeHost(t, h)
	requireText(t, fresh().run(t, 0, "unlock").stdout(), "not locked")

	holder := startPaused(t, h, fresh())
	if refused := fresh().run(t, 1, applyAtOnce()...).events(t); len(refused.withSID(sid.HostLocked)) == 0 {
		t.Errorf("a second run was not told of the lock: %+v", refused)
	}
	if runs := pastRuns(t, fresh()); len(runs) != 1 || runs[0].Status != view.RunRunning {
		t.Errorf("history: %+v", runs)
	}
	requireText(t, fresh().run(t, 1, "unlock").stderr(), "still connected")
	requireText(t, fresh().run(t, 0, "unlock", "--force").stdout(), "unlocked from run")
	holder.wait(t, 1)

	fresh().run(t, 0, rollBackAtOnce()...)
	requireHost(t, h, "as it was", before)
	if slices.ContainsFunc(pastRuns(t, fresh()), func(run view.PastRun) bool { return run.Status == view.RunUnfinished }) {
		t.Error("a run is still unfinished")
	}
}
