package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"remedy/config/base/shell"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/lab"
)

// keptForAccess lists the rules that would take sudo or the web server from the reference host.
func keptForAccess() []scap.RuleID {
	return []scap.RuleID{"sudo_require_authentication", "package_nginx_removed", "service_nginx_disabled"}
}

func waivingController(t testing.TB, h *lab.Host) *controller {
	t.Helper()
	c, waivers := referenceController(t, h, lab.Deploy), ""
	for _, rule := range keptForAccess() {
		waivers += fmt.Sprintf("waiver %q {\n reason = \"Needed.\"\n expires = \"2999-12-31\"\n}\n", rule)
	}
	c.write(t, "waivers.hcl", waivers)
	return c
}

// remediateTwice runs oscap --remediate twice on a new reference host, without the rules kept for access.
func remediateTwice(t testing.TB) (h *lab.Host, took time.Duration) {
	t.Helper()
	h = lab.Container(t, lab.Options{})
	command := "oscap xccdf eval --remediate --profile " + scannedProfile
	for _, rule := range keptForAccess() {
		command += " --skip-rule xccdf_org.ssgproject.content_rule_" + string(rule)
	}
	command += " " + h.CopyContent(t, "debian13") + " >/dev/null 2>&1 || [[ $? == 2 ]]"
	start := time.Now()
	h.Run(t, command)
	h.Run(t, command)
	return h, time.Since(start)
}

// runPlaybook runs the content's Ansible playbook once on a new reference host, without the rules kept for access.
// It goes on past tasks that fail, as some must in a container.
func runPlaybook(t testing.TB) (h *lab.Host, took time.Duration) {
	t.Helper()
	h = lab.Container(t, lab.Options{})
	h.Install(t, "python3-apt")
	c := newController(t)
	playbook := h.Run(t, "oscap xccdf generate fix --fix-type ansible --profile "+scannedProfile+" "+h.CopyContent(t, "debian13"))
	c.write(t, "playbook.yml", strings.Replace(playbook, "\n  tasks:\n", "\n  ignore_errors: true\n  tasks:\n", 1))
	argv := []string{
		"--inventory", h.Address + ",", "--user", string(lab.Deploy), "--become", "--private-key", h.IdentityFile,
		"--ssh-common-args", "-F none -o UserKnownHostsFile=" + h.KnownHosts, "playbook.yml",
	}
	for _, rule := range keptForAccess() {
		argv = append(argv, "--skip-tags", string(rule))
	}
	ansible := exec.CommandContext(t.Context(), "ansible-playbook", argv...)
	ansible.Dir, ansible.Env = c.dir, []string{"PATH=" + shell.Path, "HOME=" + c.home, "LC_ALL=C.UTF-8", "ANSIBLE_PIPELINING=true"}
	start := time.Now()
	if out, err := ansible.CombinedOutput(); err != nil {
		t.Fatalf("ansible-playbook: %v\n%s", err, lastLines(string(out)))
	}
	return h, time.Since(start)
}

// It takes OpenSCAP two passes to fix the rules that begin to fail on the way.
func BenchmarkVsOscapApply(b *testing.B) { benchmarkApply(b, "oscap", remediateTwice) }

func BenchmarkVsAnsibleApply(b *testing.B) { benchmarkApply(b, "ansible", runPlaybook) }

// benchmarkApply sets a rehearsed plan and its apply, guards and all, against a peer. oscap counts what each leaves failing.
func benchmarkApply(b *testing.B, peer string, harden func(testing.TB) (*lab.Host, time.Duration)) {
	failing := func(h *lab.Host) float64 {
		return float64(judgedScan{host: h, content: h.CopyContent(b, "debian13"), profile: scannedProfile}.oscap(b).Count(scap.Fail))
	}
	theirHost, theirs := harden(b)
	theirsLeft := failing(theirHost)
	theirHost.PowerOff(b)

	var h *lab.Host
	var planning, applying time.Duration
	for b.Loop() {
		h = lab.Container(b, lab.Options{})
		c := waivingController(b, h)
		start := time.Now()
		planned, _ := planOf(b, c, "--no-reboot")
		planning += time.Since(start)
		if !planned.Rehearsed || plan.Count(*planned).Fix == 0 {
			b.Fatalf("nothing was rehearsed: %v", planned.Findings)
		}
		start = time.Now()
		c.run(b, 3, "apply", "plan.json") // some rules cannot be met in a container
		applying += time.Since(start)
	}
	n := float64(b.N)
	b.ReportMetric(theirs.Seconds(), peer+"-s")
	b.ReportMetric(planning.Seconds()/n, "plan-s")
	b.ReportMetric(applying.Seconds()/n, "apply-s")
	b.ReportMetric(theirs.Seconds()*n/applying.Seconds(), "apply-times-faster")
	b.ReportMetric(theirs.Seconds()*n/(planning+applying).Seconds(), "both-times-faster")
	b.ReportMetric(theirsLeft, peer+"-failing")
	b.ReportMetric(failing(h), "remedy-failing")
}
