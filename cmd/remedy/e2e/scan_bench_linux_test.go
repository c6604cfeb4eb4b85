package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/providers/agent"
	"remedy/providers/lab"
	"remedy/providers/scanner"
	"remedy/providers/transport"
)

const scannedProfile = "cis_level2_server"

// scanning is a controller for the scanned profile and one host block.
func scanning(b *testing.B, host string) *controller {
	b.Helper()
	return newController(b, fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {}", lab.Content(b, "debian13"), scannedProfile), host)
}

// timeOscap times one evaluation on the host, with the content already there.
func timeOscap(b *testing.B, h *lab.Host, environment, arguments string) time.Duration {
	b.Helper()
	content := h.CopyContent(b, "debian13")
	start := time.Now()
	// 2 means that a rule failed.
	h.Run(b, fmt.Sprintf("%s oscap xccdf eval --profile %s %s %s >/dev/null || [[ $? == 2 ]]", environment, scannedProfile, arguments, content))
	return time.Since(start)
}

// reportAgainstOscap must follow the benchmark's loop.
func reportAgainstOscap(b *testing.B, theirs time.Duration) {
	b.ReportMetric(theirs.Seconds(), "oscap-s")
	b.ReportMetric(theirs.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "times-faster")
}

// benchmarkScan times the whole command over SSH, with the agent already cached.
func benchmarkScan(b *testing.B, h *lab.Host) {
	c := scanning(b, h.HCL(lab.Deploy))
	c.run(b, 0, "scan")
	theirs := timeOscap(b, h, "", "")
	for b.Loop() {
		c.run(b, 0, "scan")
	}
	reportAgainstOscap(b, theirs)
	b.ReportMetric(agentPeakMiB(b, h), "agent-MiB")
}

// agentPeakMiB scans once more, with the cached agent under time(1).
func agentPeakMiB(b *testing.B, h *lab.Host) float64 {
	b.Helper()
	const wrapper = "/usr/local/bin/timed-agent"
	h.Run(b, "apt-get install -y time")
	h.WriteFile(b, wrapper, "#!/bin/sh\nexec /usr/bin/time -f %M -o /run/agent-peak /var/lib/remedy/agent/agent-* \"$@\"\n", 0o755)
	scanning(b, h.HCL(lab.Deploy, fmt.Sprintf("agent_path = %q", wrapper))).run(b, 0, "scan")
	kib, err := strconv.Atoi(h.Run(b, "timeout 30 sh -c 'until test -s /run/agent-peak; do sleep 0.1; done'; tail -n 1 /run/agent-peak"))
	must(b, err)
	return float64(kib) / 1024
}

func BenchmarkVsOscapScan(b *testing.B) { benchmarkScan(b, lab.Container(b, lab.Options{})) }

// The lab's disk has too few inodes, so the files are on a tmpfs. The content takes a mount for
// a disk, and searches it, if its source is below /dev.
const millionFiles = `
mkdir /srv/many
mount -t tmpfs -o nr_inodes=2m,mode=755,nodev /dev/many /srv/many
python3 - <<'END'
import os
for d in range(20000):
    directory = f"/srv/many/{d // 200}/{d % 200}"
    os.makedirs(directory)
    for f in range(50):
        os.mknod(f"{directory}/file{f}", 0o644)
END`

func BenchmarkVsOscapScanMillionFiles(b *testing.B) {
	benchmarkScan(b, lab.Container(b, lab.Options{Setup: millionFiles}))
}

// Both scanners run in the container, on a copy of the reference tree.
func BenchmarkVsOscapScanOfflineRoot(b *testing.B) {
	h := lab.Container(b, lab.Options{Setup: "mkdir /srv/image; tar -C / -c --one-file-system --exclude=./srv/image . | tar -C /srv/image -xp --numeric-owner"})
	h.Copy(b, lab.Binary(b), "/usr/local/bin/remedy")
	h.WriteFile(b, "/srv/config/main.hcl", fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {}\nhost \"image\" { root = \"/srv/image\" }\n",
		h.CopyContent(b, "debian13"), scannedProfile), 0o644)
	theirs := timeOscap(b, h, "OSCAP_PROBE_ROOT=/srv/image", "")
	for b.Loop() {
		h.Run(b, "remedy -C /srv/config scan")
	}
	reportAgainstOscap(b, theirs)
}

// Each round re-checks every rule by itself, through an agent over SSH.
func BenchmarkVsOscapRecheck(b *testing.B) {
	h := lab.Container(b, lab.Options{})
	datastream, err := scap.Load(lab.Content(b, "debian13"))
	must(b, err)
	policy, err := datastream.Resolve(scap.Selection{Profile: scannedProfile})
	must(b, err)
	dialer, err := transport.NewDialer(b.Context(), transport.SSH{
		Address: h.Address, Port: h.Port, User: string(lab.Root), IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts,
	})
	must(b, err)
	conn, err := dialer.Dial(b.Context())
	must(b, err)
	defer conn.Close()
	client, err := agent.Connect(b.Context(), conn, agent.Options{Binaries: &agent.Binaries{Self: lab.Binary(b)}})
	must(b, err)
	defer client.Close()
	must(b, client.Load(b.Context(), agent.Subject{Checks: policy.Checks()}))

	var ours, theirs []time.Duration
	for i := 0; i < len(policy.Rules); i += len(policy.Rules) / 8 {
		theirs = append(theirs, timeOscap(b, h, "", "--rule "+policy.Rules[i].FullID))
	}
	for b.Loop() {
		for _, rule := range policy.Rules {
			start := time.Now()
			_, err := client.Scan(b.Context(), scanner.Request{Rules: []scap.RuleID{rule.ID}})
			must(b, err)
			ours = append(ours, time.Since(start))
		}
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
	}
	b.ReportMetric(1000*median(ours), "median-ms")
	b.ReportMetric(1000*slices.Max(ours).Seconds(), "max-ms")
	b.ReportMetric(median(theirs), "oscap-s")
	b.ReportMetric(median(theirs)/median(ours), "times-faster")
}
