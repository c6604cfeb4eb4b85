//go:build vm

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// logSink stands in for the site's log server. It must read and answer, or the uploader stalls and is killed.
const logSink = `cat >/usr/local/bin/log-sink.py <<'END'
import http.server
class Sink(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_POST(self):
        while size := int(self.rfile.readline(), 16):
            self.rfile.read(size + 2)
        self.rfile.readline()
        self.wfile.write(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
http.server.ThreadingHTTPServer(("127.0.0.1", 19532), Sink).serve_forever()
END
cat >/etc/systemd/system/log-sink.service <<'END'
[Service]
ExecStart=python3 /usr/local/bin/log-sink.py
[Install]
WantedBy=sysinit.target
[Unit]
DefaultDependencies=no
END
systemctl enable --now log-sink`

func TestVMBuiltinFixesPassTheirDrills(t *testing.T) {
	m := lab.VM(t, lab.QEMU)
	m.Run(t, "apt-get -qq install --no-install-recommends chrony apparmor")
	c := libraryController(t, m.HCL(lab.Deploy, "disposable = true"), vmDrills())
	c.run(t, 0, "apply", "--auto-approve", "--no-rehearse", "--no-reboot")
	wantDrillsToPass(t, c)
}

func TestVMFixRateCIS(t *testing.T) {
	m := lab.VM(t, lab.QEMU)
	wantFixRate(t, m, "cis_level2_server")
	for _, b := range kernelBehaviours() {
		if said, err := m.SSH(t.Context(), lab.Deploy, "set -e"+person+b.script); err != nil {
			t.Errorf("%s: %v\n%s", b.name, err, said)
		}
	}
}

// kernelBehaviours are tried by an ordinary user, after a reboot.
func kernelBehaviours() []behaviour {
	return []behaviour{
		{"redirects and source routes are ignored", "sysctl_net_*_redirects", `cd /proc/sys/net
			refused grep -v '^0$' ipv4/conf/{all,default}/{accept_redirects,send_redirects,accept_source_route} ipv6/conf/all/accept_redirects`},
		{"a process cannot be traced by another of its user's", "sysctl_kernel_yama_ptrace_scope", `sleep 60 >/dev/null 2>&1 & trap "kill $!" EXIT
			python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(16, int(sys.argv[1]), 0, 0) != -1)' $!`},
		{"root cannot load a forbidden module", "kernel_module_udf_disabled", "refused " + withSudo("modprobe usb-storage") + "; refused " + withSudo("modprobe udf") +
			"; refused grep -E '^(usb_storage|udf) ' /proc/modules"},
		{"a socket loads no forbidden protocol", "kernel_module_sctp_disabled", `refused python3 -c 'from socket import *; socket(AF_INET, SOCK_STREAM, IPPROTO_SCTP)'`},
		{"nothing runs from scratch space", "mount_option_*_noexec", `for dir in /tmp /dev/shm; do cp /usr/bin/true $dir/mine; refused $dir/mine; done`},
		{"a change of mode is audited", "audit_rules_dac_modification_*", `touch audited; chmod 600 audited; for _ in $(seq 20); do sleep 1
			if ` + withSudo("ausearch --input-logs --key perm_mod --file audited") + ` | grep -q "auid=$UID"; then exit 0; fi; done; exit 1`},
		{"root cannot stop the audit", "audit_rules_immutable", withSudo("auditctl -D") + " || true; " + withSudo("auditctl -l") + " | grep -q perm_mod"},
	}
}

func TestVMFixRateANSSI(t *testing.T) {
	m := lab.VM(t, lab.QEMU)
	m.Install(t, "dma", "bsd-mailx") // a fix installs the second, which the lab's own repository lacks
	wantFixRate(t, m, "anssi_bp28_high")
}

// wantFixRate hardens the VM in one apply, with the families that init suggests, and has oscap judge it afterwards.
func wantFixRate(t *testing.T, m *lab.Machine, profile string) {
	m.Run(t, logSink)
	c := newController(t, m.HCL(lab.Deploy), slowHealthcheck, suggestedFamilies(t, profile),
		fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {%s}", lab.Content(t, "debian13"), profile, siteDecisions))
	planned, _ := planOf(t, c)
	counted := map[scap.RuleID]bool{}
	applied := c.start(t, "apply", "plan.json", "--format", "json")
	if status := applied.status(); status != 0 && status != 3 {
		t.Fatalf("apply: exit status %d", status)
	}
	for _, event := range applied.events(t) {
		if event.Kind == state.Fixing {
			counted[event.Rule] = true
		} else if event.SID != 0 && event.Kind != "rule_fixed" {
			t.Logf("%s %s %s: %s\n%s", event.Kind, event.Family, event.Rule, event.Detail, event.Output)
		}
	}
	wantAccess(t, m.Endpoint, lab.Deploy)

	verdicts := judgedByOscap(t, c)
	for rule, verdict := range verdicts {
		counted[rule] = counted[rule] || verdict == scap.Fail
	}
	for _, change := range planned.Changes {
		heldForHarm := change.Action == plan.Hold && change.Rehearsal != nil && len(change.Rehearsal.Harms) > 0
		counted[change.Rule] = (counted[change.Rule] || change.Verdict == scap.Fail) && !heldForHarm
	}
	maps.DeleteFunc(counted, func(rule scap.RuleID, counts bool) bool {
		return !counts || strings.HasPrefix(string(rule), "partition_for_")
	})
	rate := func(of string) float64 {
		left := slices.DeleteFunc(slices.Sorted(maps.Keys(counted)), func(rule scap.RuleID) bool { return verdicts[rule].Met() })
		rate := 100 * float64(len(counted)-len(left)) / float64(len(counted))
		t.Logf("%s: %.1f%% of %d %s now pass; left: %v", profile, rate, len(counted), of, left)
		return rate
	}
	rate("rules")
	maps.DeleteFunc(counted, func(rule scap.RuleID, _ bool) bool { return strings.HasPrefix(string(rule), "kernel_config_") })
	if rate("rules that need no other kernel") < 98 {
		t.Error("under 98%")
	}

	wantNothingToFix(t, c, "a second plan")
	m.RebootAs(t, lab.Deploy, withSudo)
	wantNothingToFix(t, c, "a plan after a further reboot")
}

func wantNothingToFix(t *testing.T, c *controller, what string) {
	t.Helper()
	if planned, text := planOf(t, c); plan.Count(*planned).Work() {
		t.Errorf("%s has something to fix:\n%s", what, text)
	}
}

const slowHealthcheck = `
healthcheck "web" {
  command = "curl -fsS -o /dev/null localhost"
  timeout = "2m"
}`

// suggestedFamilies are those of remedy init, with the time that emulation needs.
func suggestedFamilies(t *testing.T, profile string) string {
	c := &controller{dir: t.TempDir(), home: t.TempDir()}
	c.run(t, 0, "init", lab.Content(t, "debian13"), profile, "--host", "none.invalid")
	files, err := filepath.Glob(filepath.Join(c.dir, "*.hcl"))
	must(t, err)
	var families []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		families = append(families, regexp.MustCompile(`(?ms)^family .*?^}`).FindAllString(string(text), -1)...)
	}
	return regexp.MustCompile(`wait\s*= ".*"`).ReplaceAllString(strings.Join(families, "\n"), `wait = "15m"`)
}

// judgedByOscap scans the controller's host with the host's own OpenSCAP.
func judgedByOscap(t *testing.T, c *controller) state.Verdicts {
	text, err := os.ReadFile(filepath.Join(c.dir, "main.hcl"))
	must(t, err)
	judge := newController(t, regexp.MustCompile(`(?m)^host .*\{$`).ReplaceAllString(string(text), "$0\n scanner = \"oscap\""))
	scanned, err := state.Read(strings.NewReader(judge.run(t, 0, "scan", "--format", "json").stdout()))
	must(t, err)
	return state.VerdictsOf(scanned.Hosts[0].Results)
}
