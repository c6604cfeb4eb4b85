package e2e

import (
	"fmt"
	"maps"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

const becomeAlma = `
sed -i --follow-symlinks 's/^ID=.*/ID="almalinux"/; s/^ID_LIKE=.*/ID_LIKE="rhel centos fedora"/' /etc/os-release
rpm --erase --nodeps --justdb redhat-release
echo 'AlmaLinux release 9.6 (Sage Margay)' | tee /etc/almalinux-release >/etc/redhat-release`

func TestARebuildOfRHEL(t *testing.T) {
	t.Parallel()
	h := lab.EL9(t, lab.Options{Setup: becomeAlma})
	site := func(t *testing.T, product string, assume bool, rules string) *controller {
		return newController(t, h.HCL(lab.Deploy),
			fmt.Sprintf("datastream \"ssg\" {\npath = %q\nassume_platform = %t\n}", lab.Content(t, product), assume),
			fmt.Sprintf("profile \"few\" {\nid = \"(default)\"\ninclude = split(\" \", %q)\n}", rules))
	}

	t.Run("with its own content", func(t *testing.T) {
		if verdicts := requireParity(t, h, "almalinux9", "anssi_bp28_minimal"); verdicts.Count(scap.Fail) == 0 {
			t.Error("no rule applies")
		}
		c := site(t, "almalinux9", false, "accounts_tmout package_aide_installed")
		c.run(t, 0, applyAtOnce()...)
		c.run(t, 0, "scan", "--detailed-exitcode")
	})
	t.Run("other content is refused", func(t *testing.T) {
		for product, assume := range map[string]bool{"rhel9": false, "debian13": true} {
			wantSIDsIn(t, site(t, product, assume, "accounts_tmout").run(t, 1, "scan").stderr(), sid.PlatformMismatch)
		}
	})
	t.Run("with RHEL's content", func(t *testing.T) {
		// Both the platform and the fix of logind_session_timeout test for ID=rhel.
		c := site(t, "rhel9", true, "logind_session_timeout ensure_redhat_gpgkey_installed package_subscription-manager_installed")
		planned, _ := planOf(t, c)
		actions := map[scap.RuleID]plan.Action{}
		for _, change := range planned.Changes {
			actions[change.Rule] = change.Action
		}
		want := map[scap.RuleID]plan.Action{
			"logind_session_timeout": plan.Fix, "ensure_redhat_gpgkey_installed": plan.Manual, "package_subscription-manager_installed": plan.Manual,
		}
		if !maps.Equal(actions, want) {
			t.Errorf("planned %v, want %v", actions, want)
		}
		c.run(t, 0, "apply", "plan.json")
		h.Run(t, "grep -r '^StopIdleSessionSec=' /etc/systemd && ! rpm --query subscription-manager")
	})
}

func TestDatastreamFromAHost(t *testing.T) {
	t.Parallel()
	const remote = "/root/content/ssg ds.xml.gz"
	bare, holder := lab.Container(t, lab.Options{Name: "bare"}), lab.Container(t, lab.Options{Name: "holder"})
	c := newController(t, bare.HCL(lab.Deploy), holder.HCL(lab.Deploy),
		fmt.Sprintf(`datastream "ssg" { remote_path = %q }`, remote),
		"profile \"few\" {\nid = \"(default)\"\ninclude = [\"accounts_tmout\"]\n}")
	requireText(t, c.run(t, 1, "scan").stderr(), remote, "no such file")

	holder.Run(t, fmt.Sprintf("mkdir /root/content; gzip -1 <%s >'%s'", holder.CopyContent(t, "debian13"), remote))
	c.run(t, 2, "scan", "--detailed-exitcode", "--out", "state.json")
	requireText(t, c.run(t, 0, "plan", "--state", "state.json").stdout(), "2 to fix")
	c.run(t, 0, "plan", "--out", "plan.json")

	// Whoever applies the plan need not be who made it.
	c.home = t.TempDir()
	c.run(t, 0, "apply", "plan.json")
	c.run(t, 0, "scan", "--detailed-exitcode")

	holder.Run(t, fmt.Sprintf("truncate --size 100000 '%s'", remote))
	requireText(t, c.run(t, 0, "scan").stderr(), "not renewed", "truncated")

	holder.Run(t, "systemctl stop ssh")
	requireText(t, c.run(t, 0, rollBackAtOnce("--host", "bare")...).stderr(), "not renewed", "holder")
	bare.Run(t, "! grep -r TMOUT /etc/profile /etc/profile.d /etc/bash.bashrc")
}

func TestParityOnRarelyUsedXCCDF(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "echo 'LIMIT 5' >/etc/limit"})
	got := judgedScan{host: h, content: "testdata/rare-ds.xml", profile: "(all)"}.compare(t)
	want := state.Verdicts{"inherits": scap.Pass, "replaces": scap.Fail, "elsewhere": scap.NotApplicable}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
