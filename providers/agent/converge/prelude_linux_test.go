package converge

import (
	"os/exec"
	"testing"
	"time"

	"remedy/planner/plan"
	"remedy/providers/lab"
)

func TestAPackageComesWithWhatItNeeds(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	shell := func(script string) error { return exec.Command("bash", "-ec", script).Run() }
	if err := shell(`echo 'APT::Install-Recommends "0";' >/etc/apt/apt.conf.d/60-lean`); err != nil {
		t.Fatal(err)
	}
	// libcrack2 is not on the list, and recommends cracklib-runtime. aide is, and recommends aide-common.
	for name, tc := range map[string]struct {
		source              plan.Source
		packages            string
		installs, leavesOut string
	}{
		"a known package":               {plan.FromDatastream, "libpam-pwquality", "cracklib-runtime", ""},
		"a known one, for the site":     {plan.FromSite, "libpam-pwquality", "cracklib-runtime", ""},
		"an unknown one":                {plan.FromDatastream, "libcrack2", "cracklib-runtime", ""},
		"an unknown one, for the site":  {plan.FromSite, "libcrack2", "libcrack2", "cracklib-runtime"},
		"a known beside an unknown one": {plan.FromBuiltin, "aide -o Debug::NoLocking=1 libcrack2", "cracklib-runtime", "aide-common"},
	} {
		t.Run(name, func(t *testing.T) {
			step := fix("r", "apt-get --simulate install "+tc.packages+" >/run/simulated")
			step.Source, step.Timeout = tc.source, plan.Duration(time.Minute)
			if ran, err := (Shell{}).Run(t.Context(), &step); err != nil || ran.ExitCode != 0 {
				t.Fatalf("%+v, %v", ran, err)
			}
			if shell("grep '^Inst "+tc.installs+" ' /run/simulated") != nil || shell("grep '^Inst "+tc.leavesOut+" ' /run/simulated") == nil {
				t.Errorf("want %s to be installed, and not %q", tc.installs, tc.leavesOut)
			}
		})
	}
}
