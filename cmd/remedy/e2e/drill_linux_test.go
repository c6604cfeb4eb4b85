package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/providers/lab"
)

const drillBaseline = `
datastream "baseline" { path = "builtin:baseline" }
profile "baseline" {}
`

// etcDigest changes with any content, mode or owner below /etc.
const etcDigest = `(find /etc -printf '%p %m %U %G %l\n'; find /etc -type f -exec sha256sum {} +) | sort | sha256sum`

// drillExample is a controller with an example's files, and another host.
func drillExample(t testing.TB, example, host string) *controller {
	c := &controller{dir: t.TempDir(), home: t.TempDir()}
	must(t, os.CopyFS(c.dir, os.DirFS(filepath.Join("../../../examples", example))))
	c.write(t, "hosts.hcl", host)
	return c
}

// drilledRule is a site rule with a drill of the same name.
func drilledRule(n int, name, check, fix, breaks string) string {
	return fmt.Sprintf("rule %[2]q {\nsid = %[1]d\ntitle = %[2]q\ncheck = %[3]q\nfix = %[4]q\n}\ndrill %[2]q {\nsid = %[1]d\nbreak = %[5]q\n}\n",
		1000000+n, name, check, fix, breaks)
}

// wantDrills runs remedy drill, and compares each test case of its JUnit file, as "outcome: message", with the
// start of the wanted text.
func wantDrills(t *testing.T, c *controller, status int, want map[string]string, args ...string) *invocation {
	t.Helper()
	run := c.run(t, status, append([]string{"drill", "--junit", "junit.xml"}, args...)...)
	text, err := os.ReadFile(filepath.Join(c.dir, "junit.xml"))
	must(t, err)
	var junit struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Outcome struct {
				XMLName xml.Name
				Message string `xml:"message,attr"`
			} `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	must(t, xml.Unmarshal(text, &junit))
	got := map[string]string{}
	for _, c := range junit.Cases {
		name, _, _ := strings.Cut(c.Name, " on ")
		got[name] = "passed"
		if c.Outcome.Message != "" {
			got[name] = c.Outcome.XMLName.Local + ": " + c.Outcome.Message
		}
	}
	for name, start := range want {
		if !strings.HasPrefix(got[name], start) {
			t.Errorf("%s: got %q, want %q", name, got[name], start)
		}
	}
	return run
}

// machineLike makes the baseline's rules for kernels and /boot apply in a container. A container may not
// write the kernel's settings, and its sandbox mirrors that, so it gets a copy of them.
const machineLike = `rm /run/systemd/container
	for dir in fs kernel; do cp -r /proc/sys/$dir /run/$dir 2>/dev/null || true; mount --bind /run/$dir /proc/sys/$dir; done
	echo 'tmpfs /boot tmpfs defaults 0 0' >>/etc/fstab; mount /boot`

func TestEveryBaselineRuleIsDrilled(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: machineLike})
	before := h.Run(t, etcDigest)
	run := drillExample(t, "drills", h.HCL(lab.Deploy)).run(t, 0, "drill")
	if out := run.stdout(); !strings.Contains(out, " 0 failed, 0 could not be judged, 0 skipped") || !strings.Contains(out, "Coverage: 25 of 25") {
		t.Error("not all drills passed")
	}
	if h.Run(t, etcDigest) != before {
		t.Error("the drills changed the host")
	}
}

func BenchmarkDrills(b *testing.B) {
	c := drillExample(b, "drills", lab.Container(b, lab.Options{Setup: machineLike}).HCL(lab.Deploy))
	drills := strings.Count(c.run(b, 0, "drill").stdout(), "✓")
	for b.Loop() {
		c.run(b, 0, "drill")
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N*drills), "s/drill")
}

func TestEachStepOfADrillHasItsOwnMessage(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "systemctl start nginx; echo on >/etc/ready"})
	c := newController(t, drillBaseline, h.HCL(lab.Deploy, "disposable = true"),
		drilledRule(1, "sound", "grep -qs on /etc/a || exit 1", "echo on >/etc/a", "rm /etc/a"),
		drilledRule(2, "harmless", "test -e /etc/b", "touch /etc/b", "true"),
		drilledRule(3, "appends", "test -e /etc/c", "echo line >>/etc/c", "rm /etc/c"),
		drilledRule(4, "never_passes", "test -e /etc/d", "echo no; exit 4", "rm /etc/d"),
		drilledRule(5, "mends_too_little", "grep -q on /etc/ready", "sed -i s/off/on/ /etc/ready", ": >/etc/ready"),
		drilledRule(6, "running", "curl -fs localhost >/dev/null || exit 1", "systemctl start nginx", "systemctl stop nginx"),
		`rule "accounts_tmout" { fix = "true" }`)
	before := h.Run(t, etcDigest)
	want := map[string]string{
		"sound":                 "passed",
		"sound [SID 1000001]":   "passed",
		"harmless":              "failure: break broke nothing",
		"appends":               "failure: the fix is not idempotent: a second run changed /etc/c",
		"never_passes":          "failure: the fix did not bring the rule to pass before the break: the verdict is fail, and the script exited with status 4",
		"mends_too_little":      "failure: the fix did not mend the break",
		"running":               "skipped: the check reads something that the sandbox lacks",
		"running [SID 1000006]": "failure: no passing drill",
		"accounts_tmout":        "failure: no passing drill",
	}
	wantDrills(t, c, 3, want)
	c.run(t, 0, "drill", "sound")
	c.run(t, 3, "drill", "running")

	t.Run("live", func(t *testing.T) {
		want["running"], want["running [SID 1000006]"] = "passed", "passed"
		wantDrills(t, c, 3, want, "--live")
		if h.Run(t, etcDigest) != before || h.Run(t, "systemctl is-active nginx") != "active" {
			t.Error("the host is not as it was")
		}
	})
	t.Run("live needs a disposable host", func(t *testing.T) {
		c := newController(t, drillBaseline, h.HCL(lab.Deploy), drilledRule(1, "a", "true", "true", "touch /etc/ran"))
		if said := c.run(t, 1, "drill", "--live").stderr(); !strings.Contains(said, "disposable = true") {
			t.Error("the refusal does not say why")
		}
	})
}

func TestDetectors(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: `printf '{"sid":1000101}\n{"sid":1000102}\n' >/var/log/alerts`})
	c := newController(t, drillBaseline, h.HCL(lab.Deploy, "disposable = true"), `
		detector "log" {
		  command = "cat /var/log/alerts"
		  sids    = [1000101, 1000102]
		}
		detector "chatty" {
		  command = "echo all quiet"
		  sids    = [1000103]
		}
		drill "late" {
		  sid = 1000101
		  run = <<-EOT
		    systemd-run -q sh -c 'sleep 0.5; echo {\"sid\":1000999} >>/var/log/alerts; echo {\"sid\":1000101} >>/var/log/alerts'
		  EOT
		}
		drill "only_an_old_event" {
		  sid     = 1000102
		  run     = "true"
		  timeout = "2s"
		}
		drill "not_json" {
		  sid = 1000103
		  run = "true"
		}`)
	wantDrills(t, c, 3, map[string]string{"late": "skipped: a detector is drilled only with --live"})
	wantDrills(t, c, 3, map[string]string{
		"late":                       "passed",
		"only_an_old_event":          "failure: the detector printed no new line with SID 1000102",
		"not_json":                   `failure: the detector printed "all quiet"`,
		"detector log [SID 1000101]": "passed",
		"detector log [SID 1000102]": "failure: no passing drill",
		"SID 1000999":                "failure: undeclared, but emitted by late",
	}, "--live")
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`
		datastream "ssg" { path = %q }
		profile "cis_level2_server" {}`, lab.Content(t, "debian13")))
	scenarios, err := filepath.Abs("testdata/scenarios")
	must(t, err)
	const age, telnet = "accounts_maximum_age_login_defs/", "package_telnet_removed/"
	run := wantDrills(t, c, 3, map[string]string{
		age + "at_the_limit.pass.sh":                                   "passed",
		age + "one_day_over.fail.sh":                                   "passed",
		age + "unset.fail.sh":                                          "passed",
		age + "mislabelled.pass.sh":                                    "failure: the scenario expects pass, and the verdict is fail",
		age + "crashes.fail.sh":                                        "failure: the scenario exited with status 9",
		age + "templated.fail.sh":                                      "skipped: it needs Jinja",
		age + "red_hat.fail.sh":                                        "skipped: it is for another platform",
		age + "stig_only.fail.sh":                                      "skipped: it is for another profile",
		age + "script_check.fail.sh":                                   "skipped: it is for a check of another kind",
		telnet + "installed.fail.sh":                                   "passed",
		"file_permissions_etc_passwd/helper_in_a_subdirectory.fail.sh": "passed",

		"no_such_rule/anything.pass.sh": "skipped: neither the configuration nor the datastream has this rule",
	}, "--scenarios", scenarios)
	if !strings.Contains(run.stdout(), "1 skipped: it needs Jinja") {
		t.Error("the scripts that need Jinja are not counted")
	}
}
