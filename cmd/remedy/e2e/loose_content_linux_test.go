package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func scanResults(t *testing.T, c *controller) []*state.Result {
	t.Helper()
	var document struct{ Hosts []state.Host }
	must(t, json.Unmarshal([]byte(c.run(t, 0, "scan", "--format", "json").stdout()), &document))
	return document.Hosts[0].Results
}

func TestContentInEveryFormGetsOscapsVerdicts(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	files, err := filepath.Glob("testdata/content/*")
	must(t, err)
	for _, file := range files {
		h.Copy(t, file, "/root/content/"+filepath.Base(file))
	}
	configure := func(file, datastream, profile string, host ...string) *controller {
		c := newController(t, h.HCL(lab.Deploy, host...),
			fmt.Sprintf("datastream \"d\" {\npath = %q\n%s\n}\nprofile \"p\" { id = %q }", file, datastream, profile))
		must(t, os.CopyFS(c.dir, os.DirFS("testdata/content")))
		return c
	}
	progress := regexp.MustCompile(`(?m)^(?:xccdf_site_rule_)?(\S+):(pass|fail|error|unknown|notapplicable|notchecked)$`)
	for name, tc := range map[string]struct{ file, datastream, profile, oscap string }{
		"XCCDF beside OVAL":  {"site-xccdf.xml", "", "site", "--cpe site-cpe-dictionary.xml"},
		"XCCDF 1.1":          {"old.xml", "", "server", ""},
		"a second benchmark": {"several-ds.xml", `benchmark = "db"`, "(all)", "--benchmark-id xccdf_site_benchmark_db"},
		"embedded tailoring": {"several-ds.xml", `benchmark = "web"`, "strict", "--tailoring-id scap_site_cref_tailoring"},
	} {
		t.Run(name, func(t *testing.T) {
			out := h.Run(t, fmt.Sprintf("cd /root/content; oscap xccdf eval --progress --profile '%s' %s %s || true", tc.profile, tc.oscap, tc.file))
			theirs := state.Verdicts{}
			for _, match := range progress.FindAllStringSubmatch(out, -1) {
				theirs[scap.RuleID(match[1])] = scap.Verdict(match[2])
			}
			if theirs.Count(scap.Fail) == 0 {
				t.Fatalf("oscap finds no failure:\n%s", out)
			}
			for _, scanner := range []string{`scanner = "native"`, `scanner = "oscap"`} {
				c := configure(tc.file, tc.datastream, tc.profile, scanner)
				if diff := cmp.Diff(theirs, state.VerdictsOf(scanResults(t, c))); diff != "" {
					t.Errorf("%s (-oscap +remedy):\n%s", scanner, diff)
				}
			}
		})
	}
	t.Run("bare OVAL", func(t *testing.T) {
		requireText(t, h.Run(t, "oscap oval eval /root/content/site-oval.xml"), "def:1: true", "def:2: false", "def:3: true")
		// The third is of a vulnerability, and the fourth only an inventory.
		want := state.Verdicts{"oval-site-def-1": scap.Pass, "oval-site-def-2": scap.Fail, "oval-site-def-3": scap.Fail}
		c := configure("site-oval.xml", "", "(all)")
		if diff := cmp.Diff(want, state.VerdictsOf(scanResults(t, c))); diff != "" {
			t.Error(diff)
		}
		requireText(t, c.run(t, 0, "explain", "oval:site:def:2").stdout(), "There is a banner", ": fail")
	})
}

// commandOVAL has a definition for each pair of an object's entities and a state's.
func commandOVAL(pairs ...[2]string) string {
	var definitions, tests, objects, states string
	for i, pair := range pairs {
		n := i + 1
		definitions += fmt.Sprintf(`<definition id="oval:c:def:%d" class="compliance"><criteria><criterion test_ref="t%[1]d"/></criteria></definition>`, n)
		tests += fmt.Sprintf(`<shellcommand_test id="t%d" check="all"><object object_ref="o%[1]d"/><state state_ref="s%[1]d"/></shellcommand_test>`, n)
		objects += fmt.Sprintf(`<shellcommand_object id="o%d">%s</shellcommand_object>`, n, pair[0])
		states += fmt.Sprintf(`<shellcommand_state id="s%d">%s</shellcommand_state>`, n, pair[1])
	}
	return fmt.Sprintf(`<oval_definitions xmlns=%q><definitions>%s</definitions><tests>%s</tests><objects>%s</objects><states>%s</states>`+
		`</oval_definitions>`, scap.SystemOVAL, definitions, tests, objects, states)
}

func TestShellCommands(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "echo deploy:First-pass-1 | chpasswd"})
	const content = "datastream \"d\" { path = \"oval.xml\" }\nprofile \"p\" { id = \"(all)\" }"
	configure := func(host string, pairs ...[2]string) *controller {
		c := newController(t, host, content)
		c.write(t, "oval.xml", commandOVAL(pairs...))
		return c
	}
	run := func(command string) string { return "<shell>bash</shell><command>" + command + "</command>" }
	const silent, succeeds = `<stdout_line check_existence="none_exist"/>`, `<exit_status datatype="int">0</exit_status>`

	t.Run("verdicts", func(t *testing.T) {
		cases := []struct {
			object, state string
			want          scap.Verdict
		}{
			{run("sshd -T") + `<pattern operation="pattern match">^port (\d+)</pattern>`, `<subexpression datatype="int">22</subexpression>`, scap.Pass},
			{run("echo a; echo b"), "<stdout_line>a</stdout_line>", scap.Fail},
			{run("echo a; echo b"), `<stdout_line entity_check="at least one">a</stdout_line>`, scap.Pass},
			{run("true"), silent, scap.Pass},
			{run("true"), "<stdout_line>a</stdout_line>", scap.Fail},
			{run("echo no >/dev/stderr; exit 3"), `<exit_status datatype="int">3</exit_status><stderr_line>no</stderr_line>`, scap.Pass},
			{run("grep ^deploy: /etc/shadow"), silent, scap.Fail},
			{`<behaviors error_if_exit_status_not_0="true"/>` + run("no-such-tool"), silent, scap.Error},
			{"<shell>ksh</shell><command>true</command>", silent, scap.Error},
			{run("yes"), silent, scap.Error},
		}
		var pairs [][2]string
		for _, tc := range cases {
			pairs = append(pairs, [2]string{tc.object, tc.state})
		}
		c := configure(h.HCL(lab.Deploy), pairs...)
		if said := c.run(t, 0, "validate").stdout(); strings.Contains(said, "No scan can judge") {
			t.Error(said)
		}
		for i, got := range scanResults(t, c) {
			if got.Result != cases[i].want {
				t.Errorf("%s: %s %s, want %s", cases[i].object, got.Result, got.Reason, cases[i].want)
			}
		}
		said := c.run(t, 0, "explain", "oval:c:def:7").stdout()
		requireText(t, said, "grep ^deploy: /etc/shadow")
		if strings.Contains(said, "$y$") {
			t.Errorf("the command's output left the host:\n%s", said)
		}
	})
	t.Run("an offline root runs none", func(t *testing.T) {
		h.WriteFile(t, "/root/offline/main.hcl", content+"\nhost \"image\" { root = \"/srv\" }", 0o600)
		h.WriteFile(t, "/root/offline/oval.xml", commandOVAL([2]string{run("touch /etc/ran-offline"), succeeds}), 0o600)
		h.Copy(t, lab.Binary(t), "/root/remedy")
		requireText(t, h.Run(t, "/root/remedy -C /root/offline scan; test ! -e /etc/ran-offline"), "notchecked", "offline root")
	})
	t.Run("only what was approved runs", func(t *testing.T) {
		kept := [2]string{run("touch /etc/ran-kept"), succeeds}
		approved := configure(h.HCL(lab.Deploy), kept, [2]string{run("true"), succeeds})
		approved.run(t, 0, "scan", "--out", "state.json")
		planOf(t, approved, "--state", "state.json")
		h.Run(t, "rm /etc/ran-kept")
		within := []string{"apply", "--within", filepath.Join(approved.dir, "plan.json"), "--auto-approve"}
		edited := [2]string{run("touch /etc/ran-edited"), succeeds}

		onlyEdited := configure(h.HCL(lab.Deploy), edited)
		requireText(t, onlyEdited.run(t, 0, within...).stdout(), "the check was not run")
		requireText(t, onlyEdited.run(t, 0, "plan", "--state", filepath.Join(approved.dir, "state.json")).stdout(), "rescan")
		requireText(t, configure(h.HCL(lab.Deploy), kept, edited).run(t, 0, within...).stdout(), "the check was not run")
		if ran := h.Run(t, "echo /etc/ran-*"); ran != "/etc/ran-kept" {
			t.Errorf("these ran: %s", ran)
		}
	})
}
