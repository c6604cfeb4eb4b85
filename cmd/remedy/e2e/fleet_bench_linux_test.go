package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"remedy/providers/lab"
)

// BenchmarkHundredLiveHosts measures the controller while it scans and hardens containers. The hosts share its cores, so the
// times say little. The rules that install packages or build AIDE's database are left out, since 100 disks of that would not fit.
func BenchmarkHundredLiveHosts(b *testing.B) {
	hcl := []string{
		fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(b, "debian13")),
		`profile "cis_level2_server" { exclude = ["sudo_require_authentication", "*nginx*", "*aide*", "*apparmor*", "package_*_installed"] }`,
		`rollout { parallel = 20 }`,
	}
	for i := range 100 {
		hcl = append(hcl, lab.Container(b, lab.Options{Name: fmt.Sprintf("h%02d", i)}).HCL(lab.Deploy))
	}
	c := newController(b, hcl...)
	for b.Loop() {
		for _, step := range []struct {
			line   string
			status int
		}{{"scan --out state.json", 0}, {"apply --auto-approve --no-rehearse --no-reboot", 3}} {
			args, start := strings.Fields(step.line), time.Now()
			usage := c.run(b, step.status, args...).cmd.ProcessState.SysUsage().(*syscall.Rusage)
			b.ReportMetric(time.Since(start).Seconds(), args[0]+"-s")
			b.ReportMetric(float64(usage.Maxrss)/1024, args[0]+"-MiB")
		}
	}
}
