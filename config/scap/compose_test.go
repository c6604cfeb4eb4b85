package scap

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap/oval"
)

const looseOVAL = `<oval_definitions>` + testOVAL + `</oval_definitions>`

func looseBenchmark(namespace, rules string) string {
	return expand(`<?xml version="1.0"?><Benchmark xmlns="` + namespace + `" id="B"><title>Loose</title>` + rules + `</Benchmark>`)
}

func checkIn(system, href string) string {
	return `<check system="` + system + `"><check-content-ref href="` + href + `" name="one"/></check>`
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoad(t *testing.T, path string) *Datastream {
	t.Helper()
	ds, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return ds
}

func TestABenchmarkFindsItsFilesOnDiskAndInAnArchive(t *testing.T) {
	const script = "#!/bin/sh\r\n[ 1 -lt 2 ] && exit 101\r\n"
	benchmark := looseBenchmark(XCCDFNamespace,
		`<Rule id="R:a">`+checkIn("$OVAL", "./checks/o.xml")+`</Rule><Rule id="R:b">`+checkIn("$SCE", "b.sh")+`</Rule>`)
	dir := writeFiles(t, map[string]string{
		"x.xml": benchmark, "checks/o.xml": "\ufeff" + looseOVAL, "b.sh": script,
		"all.zip": string(zipped(t, "in/x.xml", benchmark, "in/checks/o.xml", looseOVAL, "in/b.sh", script)),
	})
	for _, name := range []string{"x.xml", "all.zip"} {
		policy := resolve(t, mustLoad(t, filepath.Join(dir, name)), Selection{})
		a, b := policy.Rule("a"), policy.Rule("b")
		if a.Check.Check.OVAL == nil || a.RunsCommand || !b.RunsCommand || b.Check.Check.Script.Source != strings.ReplaceAll(script, "\r", "") {
			t.Errorf("%s: %+v, %+v", name, a.Check, b.Check)
		}
	}
	if got, want := mustLoad(t, filepath.Join(dir, "x.xml")).SHA256, Sum([]byte(benchmark+"\ufeff"+looseOVAL+script)); got != want {
		t.Errorf("the sum is %s, and that of the files joined is %s", got, want)
	}
}

func TestABenchmarkReadsNothingElse(t *testing.T) {
	dir := writeFiles(t, map[string]string{"outside.xml": looseOVAL, "in/token": "secret", "in/dir/x": ""})
	if err := os.Symlink("../outside.xml", filepath.Join(dir, "in/link.xml")); err != nil {
		t.Fatal(err)
	}
	for check, want := range map[string]string{
		checkIn("$OVAL", "../outside.xml"):                  "outside the benchmark's directory",
		checkIn("$OVAL", filepath.Join(dir, "outside.xml")): "outside the benchmark's directory",
		checkIn("$OVAL", "link.xml"):                        "escapes",
		checkIn("$OVAL", "dir"):                             "not a regular file",
		checkIn("$OVAL", "gone.xml"):                        `needs "gone.xml", which is not beside it`,
		checkIn("$OVAL", "x.xml"):                           "expected a <oval_definitions>",
		checkIn("$SCE", "token"):                            "has no #! line",
	} {
		path, benchmark := filepath.Join(dir, "in/x.xml"), []byte(looseBenchmark(XCCDFNamespace, `<Rule id="R:a">`+check+`</Rule>`))
		if err := os.WriteFile(path, benchmark, 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path)
		wantError(t, err, want)
		_, err = Parse("fetched.xml", benchmark)
		wantError(t, err, "use path, or a zip archive")
	}
}

func TestXCCDF11KeepsItsIdsAndTailorings(t *testing.T) {
	ds := mustLoad(t, filepath.Join(writeFiles(t, map[string]string{"o.xml": looseOVAL, "x.xml": looseBenchmark(xccdf11Namespace, `
		<Profile id="base"><refine-value idref="limit" selector="high"/></Profile>
		<Value id="limit"><value>1</value><value selector="high">9</value></Value>
		<Rule id="a" selected="false"><fix system="$SH">n=<sub idref="limit"/></fix>`+checkIn("$OVAL", "o.xml")+`</Rule>`)}), "x.xml"))
	site := tailor(t, `<Profile id="site" extends="base"><select idref="a" selected="true"/></Profile>`)
	if rule := resolve(t, ds, Selection{Profile: "site", Tailoring: site}).Rule("a"); rule == nil || rule.Fix != "n=9" {
		t.Errorf("got %+v", rule)
	}
}

func TestAnEmbeddedTailoringShadowsOnlyWhenNamed(t *testing.T) {
	text := strings.NewReplacer(
		"</checklists>", `<component-ref id="t" xlink:href="#c-t"/></checklists>`,
		"<extended-component id", expand(`<component id="c-t"><Tailoring id="own">
			<Profile id="P:p" extends="P:p"><select idref="R:b" selected="true"/></Profile></Tailoring></component><extended-component id`),
	).Replace(stream(`<Profile id="P:p"/><Rule id="R:a"/><Rule id="R:b" selected="false"/>`))
	ds, err := Parse("test-ds.xml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for link, want := range map[string]string{"": "a", "#own": "a b", "#t": "a b", "#c-t": "a b"} {
		if got := ids(resolve(t, ds, Selection{Profile: "p", EmbeddedTailoring: link}).Rules); got != want {
			t.Errorf("with %q: %s, want %s", link, got, want)
		}
	}
	_, err = ds.Resolve(Selection{Profile: "p", EmbeddedTailoring: "#other"})
	wantError(t, err, `no tailoring "#other"`)
}

func TestACommandInAPlatformCountsAsOne(t *testing.T) {
	const platform = `<platform idref="cpe:/o:redhat:enterprise_linux"/>`
	policyOf := func(benchmark, command string) *Policy {
		text := strings.Replace(stream(benchmark), `<textfilecontent54_object id="os-id">`,
			`<shellcommand_object id="os-id"><command>`+command+`</command></shellcommand_object><textfilecontent54_object id="unused">`, 1)
		ds, err := Parse("test-ds.xml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return resolve(t, ds, Selection{})
	}
	rules := `<Rule id="R:plain">` + checkIn("$OVAL", "oval.xml") + `</Rule><Rule id="R:gated">` + platform + `</Rule>`
	if p := policyOf(rules, "true"); p.Rule("plain").RunsCommand || !p.Rule("gated").RunsCommand || p.PlatformCommands() != "" {
		t.Error("only the rule with the platform runs its command")
	}
	one, other := policyOf(platform+rules, "true"), policyOf(platform+rules, "reboot")
	if !one.Rule("plain").RunsCommand || one.PlatformCommands() == other.PlatformCommands() {
		t.Error("every rule runs the command of the benchmark's platform")
	}
}

func TestObstacles(t *testing.T) {
	check := checkIn("$OVAL", "oval.xml")
	policy := resolve(t, parse(t, `<Rule id="R:fine">`+check+`</Rule><Rule id="R:manual"/>
		<Group id="G:g"><platform idref="#gone"/><Rule id="R:nowhere">`+check+`</Rule></Group>
		<Rule id="R:either"><platform idref="#gone"/><platform idref="cpe:/o:redhat:enterprise_linux"/>`+check+`</Rule>`), Selection{})
	obstacles := func(collects bool) (all []string) {
		for _, rule := range policy.Rules {
			all = append(all, policy.Obstacle(rule, func(oval.Kind) bool { return collects }))
		}
		return all
	}
	want := []string{"", "the rule has no automated check", "the content does not define the platform #gone, which then holds on no host", ""}
	if got := obstacles(true); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := obstacles(false)[0]; !strings.Contains(got, "cannot collect textfilecontent54") {
		t.Errorf("got %q", got)
	}
}
