package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"remedy/cmd/remedy/view"
	"remedy/providers/journal"
	"remedy/providers/lab"
	"remedy/providers/system/fsys"
)

const rebootingFamily = `
rule "argument" {
  sid   = 1000004
  title = "A setting that needs a reboot"
  check = "test -e /etc/argument"
  fix   = "echo on >/etc/argument"
}
family "boot" { rules = ["argument"] }`

type victim string

const (
	theController victim = "controller"
	theAgent      victim = "agent"
	thePower      victim = "power"
)

// A mishap ends something abruptly, a little after a step of a run is journalled.
type mishap struct {
	victim victim
	during string // apply or rollback
	step   int
	delay  time.Duration
	then   string // the verb that the next controller runs
}

func (m mishap) String() string {
	return fmt.Sprintf("%s in %s at step %d plus %s then %s", m.victim, m.during, m.step, m.delay, m.then)
}

// A crashLab is a host, and how it looks before and after a run that nothing disturbs.
type crashLab struct {
	*lab.Host
	asItWas, asPlanned []string
	steps              map[string]int // the length of the journal of each verb
}

func newCrashLab(t *testing.T) *crashLab {
	l := &crashLab{Host: lab.Container(t, lab.Options{Setup: siteSetup})}
	l.asItWas = describeHost(t, l.Host)
	l.controller(t).run(t, 0, applyAtOnce()...)
	applied := l.journalLength()
	l.asPlanned = describeHost(t, l.Host)
	l.controller(t).run(t, 0, rollBackAtOnce()...)
	l.steps = map[string]int{"apply": applied, "rollback": l.journalLength() - applied}
	requireHost(t, l.Host, "as it was", l.asItWas)
	return l
}

// controller has an empty disk.
func (l *crashLab) controller(t *testing.T) *controller {
	return newController(t, siteRules, rebootingFamily, l.HCL(lab.Deploy))
}

// journalLength is cheap enough to poll, and is zero while the host is down.
func (l *crashLab) journalLength() (length int) {
	pids, _ := os.ReadFile(l.Cgroup() + "/cgroup.procs")
	for pid := range bytes.FieldsSeq(pids) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%s/root%s/journal", pid, journal.HostDir))
		length = max(length, bytes.Count(text, []byte("\n")))
	}
	return length
}

// suffer lets the mishap happen, requires that one command from a new controller leaves the
// host as it was or as planned, and then rolls every run back.
func (l *crashLab) suffer(t *testing.T, m mishap) {
	verbs := map[string][]string{"apply": applyAtOnce(), "rollback": rollBackAtOnce()}
	if m.during == "rollback" {
		l.controller(t).run(t, 0, verbs["apply"]...)
	}
	goal := l.journalLength() + m.step
	run := l.controller(t).start(t, verbs[m.during]...)
	for l.journalLength() < goal && !run.over() {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(m.delay)
	switch m.victim {
	case theController:
		run.kill()
	case theAgent:
		// The controller may hold the lost connection against the family, and undo it.
		verbs["apply"] = applyAtOnce("--retry-failed")
		// It fails if the agent has gone already, or the host is rebooting.
		_, _ = l.Exec(t.Context(), `for f in /run/remedy/agent.*; do flock -n "$f" true || kill -9 "${f##*.}"; done`)
		if status := run.status(); status == 4 {
			t.Errorf("the controller gave the host up")
		}
	case thePower:
		run.kill()
		l.awaitUp(t)
		l.PowerCut(t)
	}
	l.awaitUp(t)

	l.controller(t).run(t, 0, verbs[m.then]...)
	if m.then == "apply" {
		requireHost(t, l.Host, "as planned", l.asPlanned)
	} else {
		requireHost(t, l.Host, "as it was", l.asItWas)
	}
	c := l.controller(t)
	for _, past := range slices.Backward(pastRuns(t, c)) {
		if past.Status == view.RunUnfinished {
			t.Errorf("run %s is still unfinished", past.ID)
		}
		if past.Undoable && past.Status != view.RunRolledBack {
			c.run(t, 0, rollBackAtOnce(string(past.ID))...)
		}
	}
	requireHost(t, l.Host, "as it was, once every run is rolled back", l.asItWas)
}

// awaitUp waits out any reboot that a run ordered before it died.
func (l *crashLab) awaitUp(t *testing.T) {
	t.Helper()
	const up = "systemctl is-system-running --wait | grep -x 'running\\|degraded' && test -z \"$(systemctl list-jobs --no-legend)\""
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err := l.Exec(t.Context(), up); err == nil {
			return
		}
	}
	t.Fatal("the host does not come up")
}

func (run *invocation) over() bool {
	select {
	case <-run.ended:
		return true
	default:
		return false
	}
}

// mishaps has, for each round, one for every victim at every step, in an order set by the seed.
func (l *crashLab) mishaps(seed uint64, rounds int) (all []mishap) {
	random := rand.New(rand.NewPCG(seed, 0))
	for round := range rounds {
		for _, during := range []string{"apply", "rollback"} {
			for step := 1; step <= l.steps[during]; step++ {
				for _, v := range []victim{theController, theAgent, thePower} {
					m := mishap{victim: v, during: during, step: step, then: []string{"apply", "rollback"}[random.IntN(2)]}
					// Later rounds also hit the work between two records.
					m.delay = time.Duration(random.IntN(1+400*round)) * time.Millisecond
					all = append(all, m)
				}
			}
		}
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func (l *crashLab) sufferAll(t *testing.T, mishaps []mishap) {
	for _, m := range mishaps {
		if !t.Run(m.String(), func(t *testing.T) { l.suffer(t, m) }) {
			t.Fatalf("the host's journal ends:\n%s", l.Run(t, "tail -n 30 "+journal.HostDir+"/journal | cut -c 37-300"))
		}
	}
}

func TestKilled(t *testing.T) {
	l := newCrashLab(t)
	l.sufferAll(t, l.mishaps(1, 2)[:12])
}

// The fix ends with a record that is not synced at once, and has another file synced before the power goes.
// The disk then has the new length of the fix's log, and zeros in place of that record.
func TestPowerCutInTheMidstOfAFix(t *testing.T) {
	t.Parallel()
	l := &crashLab{Host: lab.Container(t, lab.Options{})}
	l.Run(t, "echo old >/etc/site.conf; sync")
	asItWas := describeHost(t, l.Host)
	for name, change := range map[string]string{
		"a new file":       "echo new >/etc/new.conf; sync /etc/new.conf",
		"a rewritten file": "echo new >/etc/site.conf; sync /etc/site.conf",
		"a removed file":   "rm /etc/site.conf",
	} {
		t.Run(name, func(t *testing.T) {
			fix := change + "; f=$(mktemp -p /var/tmp); sync $f; : >/run/cut-now; sleep 600"
			config := []string{siteRulesOnly, l.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "cut", check: "false", fix: fix})}
			signal := l.Root(t) + "/run/cut-now"
			run := newController(t, config...).start(t, applyAtOnce()...)
			for !fsys.Exists(signal) {
				if run.over() {
					t.Fatal("the fix did not run")
				}
				time.Sleep(time.Millisecond)
			}
			l.PowerOff(t)
			run.kill()
			l.PowerOn(t)
			l.awaitUp(t)
			newController(t, config...).run(t, 0, rollBackAtOnce()...)
			requireHost(t, l.Host, "as it was", asItWas)
		})
	}
}
