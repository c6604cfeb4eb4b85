//go:build long

package e2e

import (
	"testing"

	"remedy/providers/lab"
)

func TestKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	for half, name := range []string{"one host", "another"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newCrashLab(t)
			all := l.mishaps(2, 3)
			l.sufferAll(t, all[half*len(all)/2:(half+1)*len(all)/2])
		})
	}
}

// The controller dies for good once it has ordered the reboot, and the host comes up without sshd.
func TestWatchdogAcrossAReboot(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: siteSetup})
	c := newController(t, siteRules, h.HCL(lab.Deploy), `
rule "no_sshd" {
  sid   = 1000005
  title = "Keeps sshd from starting"
  check = "test -e /etc/ssh/sshd_not_to_be_run"
  fix   = "touch /etc/ssh/sshd_not_to_be_run"
}
family "boot" {
  rules = ["no_sshd"]
  wait  = "10s"
}`)
	before, first := describeHost(t, h), h.BootID(t)
	run := c.start(t, applyAtOnce("--rule", "no_sshd")...)
	h.AwaitBoot(t, first)
	run.kill()
	second := h.BootID(t)
	if _, err := h.SSH(t.Context(), lab.Deploy, "true"); err == nil {
		t.Fatal("the fix did not lock the host")
	}
	h.AwaitBoot(t, second)
	requireHost(t, h, "as it was", before)
	requireText(t, c.run(t, 0, "history").stdout(), "watchdog fired")
}
