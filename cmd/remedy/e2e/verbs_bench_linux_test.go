package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// BenchmarkVerbs times each verb in each format, as a whole command. Fleets are made from one real, rehearsed
// scan; each host has passed three more rules of its own and has a file of its own, so that no two plans are alike.
func BenchmarkVerbs(b *testing.B) {
	profile := fmt.Sprintf("datastream \"d\" { path = %q }\nprofile \"cis_level2_server\" {}\n", lab.Content(b, "debian13"))
	h := lab.Container(b, lab.Options{Setup: "echo MaxStartups 100 >/etc/ssh/sshd_config.d/many.conf; systemctl restart ssh"})
	scanner := newController(b, profile, h.HCL(lab.Deploy))
	scanned, err := state.Read(strings.NewReader(scanner.run(b, 0, "scan", "--rehearse", "--format", "json").stdout()))
	must(b, err)

	for _, size := range []int{1, 1000, 10000} {
		b.Run(fmt.Sprint(size, "_hosts"), func(b *testing.B) {
			c := newController(b, profile, "host \"fleet\" {\n  for_each = inventory(\"hosts.csv\")\n  address  = each.value.address\n}\n")
			writeFleet(b, c, scanned.Hosts[0], size)
			c.run(b, 0, "plan", "--state", "state.json", "--out", "plan.json", "--brief")
			timeVerbs(b, c, offlineVerbs(size)...)
		})
	}
	for product, profile := range map[string]string{"rhel9": "stig", "ubuntu2404": "cis_level2_server", "debian12": "anssi_bp28_high"} {
		b.Run(product, func(b *testing.B) {
			c := newController(b)
			must(b, os.Symlink(lab.Content(b, product), filepath.Join(c.dir, "old.xml")))
			must(b, os.Symlink(lab.Content(b, "debian13"), filepath.Join(c.dir, "new.xml")))
			b.Run("init", func(b *testing.B) {
				timeVerb(b, c, func() { must(b, os.Remove(filepath.Join(c.dir, "main.hcl"))) }, "init old.xml "+profile)
			})
			timeVerbs(b, c, "validate", "explain accounts_tmout --no-host", "diff old.xml new.xml", "diff old.xml old.xml --format json")
		})
	}
	// The verbs that ask the hosts, with one host under many names.
	scanner.run(b, 0, "apply", "--auto-approve", "--no-rehearse", "--rule", "kernel_module_*", "--rule", "file_permissions_cron*")
	for _, size := range []int{1, 50} {
		b.Run(fmt.Sprint(size, "_logins"), func(b *testing.B) {
			names := fmt.Sprintf("for_each = toset(formatlist(\"web%%d\", range(%d)))", size)
			c := newController(b, profile, h.HCL(lab.Deploy, names))
			timeVerbs(b, c, "history", "history --format json", "rollback --dry-run", "rollback --dry-run --format json")
		})
	}
}

func offlineVerbs(hosts int) []string {
	verbs := []string{
		"validate", "fmt", "sids", "sids --format json", "explain accounts_tmout --state state.json",
		"plan --state state.json", "plan --state state.json --out plan.json --format markdown",
		"show plan.json", "show plan.json --by-file", "show plan.json --format markdown", "show plan.json --compare plan.json", "show state.json",
		"diff state.json state.json",
	}
	for _, format := range []string{"html", "csv", "openmetrics", "sarif", "junit"} {
		verbs = append(verbs, "report --state state.json --out /dev/null --format "+format)
	}
	// These write up to 14 MB for each host, so 50 stand for all.
	for _, format := range []string{"xccdf", "arf", "cklb", "ckl"} {
		verbs = append(verbs, fmt.Sprintf("report --state state.json --out reports/ --format %s --shard 1/%d", format, max(hosts/50, 1)))
	}
	return verbs
}

func timeVerbs(b *testing.B, c *controller, lines ...string) {
	for _, line := range lines {
		b.Run(strings.NewReplacer("--", "", "/", "_").Replace(line), func(b *testing.B) { timeVerb(b, c, func() {}, line) })
	}
}

func timeVerb(b *testing.B, c *controller, prepare func(), line string) {
	// A child's peak memory starts at its parent's, so give back what the fleet took, and reset the peak.
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	var run *invocation
	for b.Loop() {
		prepare()
		run = c.run(b, 0, strings.Fields(line)...)
	}
	usage := run.cmd.ProcessState
	b.ReportMetric(float64(usage.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
	b.ReportMetric((usage.UserTime() + usage.SystemTime()).Seconds(), "cpu-s")
}

func writeFleet(b *testing.B, c *controller, model state.Host, size int) {
	random, names, fleet := rand.New(rand.NewPCG(1, 2)), []string{"name"}, &state.State{}
	for i := range size {
		h := model
		h.Name, h.Results = fmt.Sprintf("web%04d", i), slices.Clone(model.Results)
		h.Facts.Hostname, h.Facts.MachineID = h.Name, scap.DigestOf(h.Name)
		for fixed := 0; fixed < 3; {
			if at := random.IntN(len(h.Results)); h.Results[at].Result == scap.Fail {
				h.Results[at] = new(*h.Results[at])
				h.Results[at].Result, h.Results[at].Criteria = scap.Pass, nil
				fixed++
			}
		}
		h.Rehearsal = new(*model.Rehearsal)
		h.Rehearsal.Before = slices.Clone(model.Rehearsal.Before)
		h.Rehearsal.Before[0] = &state.PathHash{Path: h.Rehearsal.Before[0].Path, Digest: h.Facts.MachineID}
		names, fleet.Hosts = append(names, h.Name), append(fleet.Hosts, h)
	}
	c.write(b, "hosts.csv", strings.Join(names, "\n"))
	file, err := os.Create(filepath.Join(c.dir, "state.json"))
	must(b, err)
	defer file.Close()
	must(b, fleet.Save(file))
}
