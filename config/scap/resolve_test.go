package scap

import (
	"bytes"
	"encoding/gob"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap/oval"
)

const selectionBenchmark = `
<Profile id="P:base" abstract="true"><select idref="R:b" selected="true"/><select idref="R:a" selected="false"/></Profile>
<Profile id="P:child" extends="P:base"><select idref="R:a" selected="1"/><refine-rule idref="R:a" severity="high" role="unscored"/></Profile>
<Profile id="P:group"><select idref="G:off" selected="true"/></Profile>
<Profile id="P:cluster"><select idref="pair" selected="true"/></Profile>
<Profile id="P:twice"><select idref="R:b" selected="true"/><select idref="R:b" selected="false"/></Profile>
<Profile id="P:loop1" extends="P:loop2"/><Profile id="P:loop2" extends="P:loop1"/>
<Profile id="P:orphan" extends="P:gone"/>
<Rule id="R:a" severity="low"><reference href="https://example.com/stigs">RHEL-09-000001</reference>
  <reference href="https://example.com/stigs">SV-101r5_rule</reference><ident system="cce">CCE-1-1</ident></Rule>
<Rule id="R:b" selected="false" cluster-id="pair"><reference href="https://example.com/stigs">RHEL-09-000001</reference></Rule>
<Rule id="R:c" selected="false" cluster-id="pair"/>
<Rule id="R:template" abstract="true"/>
<Group id="G:off" selected="false"><Rule id="R:inner"/><Rule id="R:inner_off" selected="false"/></Group>
<Rule id="R:needs_b"><requires idref="R:gone R:b"/></Rule>
<Group id="G:rival"><conflicts idref="R:c"/><Rule id="R:hates_c"/></Group>`

func TestSelection(t *testing.T) {
	ds := parse(t, selectionBenchmark)
	for name, test := range map[string]struct {
		Selection
		want string
	}{
		"defaults":                      {Selection{}, "a hates_c"},
		"all, less the conflict":        {Selection{Profile: ProfileAll}, "a b c inner inner_off needs_b"},
		"a child overrides its parent":  {Selection{Profile: "child"}, "a b needs_b hates_c"},
		"full id":                       {Selection{Profile: "xccdf_t_profile_child"}, "a b needs_b hates_c"},
		"a group leaves its rules be":   {Selection{Profile: "group"}, "a inner hates_c"},
		"cluster":                       {Selection{Profile: "cluster"}, "a b c needs_b"},
		"the last select wins":          {Selection{Profile: "twice"}, "a hates_c"},
		"include reaches into a group":  {Selection{Include: []string{"inner_off"}}, "a inner_off hates_c"},
		"include outranks requires":     {Selection{Include: []string{"needs_b"}}, "a needs_b hates_c"},
		"exclude outranks include":      {Selection{Include: []string{"inner*"}, Exclude: []string{"*_off"}}, "a inner hates_c"},
		"a STIG id names all its rules": {Selection{Profile: "child", Exclude: []string{"rhel-09-000001"}}, "hates_c"},
		"V- id":                         {Selection{Exclude: []string{"V-101"}}, "hates_c"},
		"SV- id of another revision":    {Selection{Exclude: []string{"SV-101r4_rule"}}, "hates_c"},
		"CCE":                           {Selection{Exclude: []string{"CCE-1-1"}}, "hates_c"},
		"tailoring": {Selection{Profile: "site", Tailoring: tailor(t,
			`<Profile id="P:site" extends="P:child"><select idref="R:b" selected="false"/></Profile>`)}, "a hates_c"},
		"tailoring shadows": {Selection{Profile: "child", Tailoring: tailor(t,
			`<Profile id="P:child" extends="P:child"><select idref="R:a" selected="false"/></Profile>`)}, "b needs_b hates_c"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := ids(resolve(t, ds, test.Selection).Rules); got != test.want {
				t.Errorf("selected %q, want %q", got, test.want)
			}
		})
	}
	if a := resolve(t, ds, Selection{Profile: "child"}).Rule("a"); a.Severity != SeverityHigh || a.Check.Role != RoleUnscored {
		t.Errorf("refined to %s and %s", a.Severity, a.Check.Role)
	}
}

func TestBadSelection(t *testing.T) {
	ds := parse(t, selectionBenchmark)
	site := func(entries string) Selection {
		return Selection{Profile: "site", Tailoring: tailor(t, `<Profile id="P:site">`+entries+`</Profile>`)}
	}
	for want, sel := range map[string]Selection{
		"cycle: loop1 → loop2 → loop1":   {Profile: "loop1"},
		`extends "xccdf_t_profile_gone"`: {Profile: "orphan"},
		`no profile "base"`:              {Profile: "base"},
		"site.xml names what test-ds.xml does not have: x, y, z": site(
			`<select idref="R:x" selected="true"/><select idref="R:off" selected="false"/><select idref="G:y" selected="true"/>` +
				`<set-value idref="V:z">1</set-value>`),
		`would have no effect; its own profile is "`: {Profile: "child", Tailoring: site("").Tailoring},
	} {
		_, err := ds.Resolve(sel)
		wantError(t, err, want)
	}
}

func TestUnknownNamesAreReportedTogether(t *testing.T) {
	_, err := parse(t, selectionBenchmark+`<Value id="V:v"/>`).Resolve(Selection{
		Profile: "chlid", Include: []string{"x"}, Exclude: []string{"y*"}, Values: map[string]string{"z": "1"},
	})
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		t.Fatalf("error = %v", err)
	}
	got := map[Field]string{}
	for _, each := range joined.Unwrap() {
		if unknown, ok := errors.AsType[*UnknownError](each); ok {
			got[unknown.Field] = unknown.Name + " not " + unknown.Candidates[0]
		}
	}
	want := map[Field]string{FieldProfile: "chlid not child", FieldInclude: "x not a", FieldExclude: "y* not a", FieldValues: "z not v"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const checksBenchmark = `
<platform-specification><platform id="not_os"><logical-test operator="OR" negate="true">
  <fact-ref name="cpe:/o:RedHat"/><check-fact-ref href="oval.xml" id-ref="gone"/>
</logical-test></platform></platform-specification>
<platform idref="cpe:/o:redhat:enterprise_linux"/>
<Profile id="P:strict"><refine-rule idref="R:selectors" selector="strict"/><refine-value idref="V:n" selector="gone"/></Profile>
<Value id="V:n" type="number" operator="less than"><value>3</value></Value>
<Group id="G:g"><platform idref="#not_os"/><Rule id="R:oval_first"><platform idref="cpe:/a:unknown"/>
  <check system="$OVAL"><check-export export-name="var" value-id="V:n"/>
    <check-content-ref href="missing.xml" name="one"/><check-content-ref href="oval.xml" name="one"/></check>
  <check system="$SCE"><check-content-ref href="check.sh"/></check></Rule></Group>
<Rule id="R:script"><check system="$SCE" negate="true"><check-content-ref href="check.sh"/></check></Rule>
<Rule id="R:remote"><check system="$OVAL" multi-check="true"><check-content-ref href="feed.xml"/></check></Rule>
<Rule id="R:undefined"><check system="$OVAL"><check-content-ref href="oval.xml" name="gone"/></check></Rule>
<Rule id="R:question"><check system="http://scap.nist.gov/schema/ocil/2"><check-content-ref href="ocil.xml"/></check></Rule>
<Rule id="R:selectors"><check system="$OVAL"><check-content-ref href="oval.xml" name="one"/></check>
  <check system="$OVAL" selector="strict"><check-content-ref href="oval.xml" name="two"/></check></Rule>
<Rule id="R:complex"><complex-check operator="OR" negate="1">
  <check system="$OVAL"><check-content-ref href="oval.xml" name="one"/></check></complex-check></Rule>`

func TestChecks(t *testing.T) {
	ds := parse(t, checksBenchmark)
	policy, strict := resolve(t, ds, Selection{}), resolve(t, ds, Selection{Profile: "strict"})
	definition := func(id oval.ID, exports ...Export) Check {
		return Check{OVAL: &OVALCheck{Href: "oval.xml", Definition: id, Exports: exports}}
	}
	none := func(verdict Verdict, reason string) Check { return Check{None: &NoCheck{verdict, reason}} }
	for rule, want := range map[*PolicyRule]Check{
		policy.Rule("oval_first"): definition("one", Export{"var", "3", TypeNumber, "less than"}),
		strict.Rule("oval_first"): none(Unknown, `the value n has no selector "gone"`),
		policy.Rule("script"):     {Negate: true, Script: &ScriptCheck{Href: "check.sh", Source: "#!/bin/sh\n[ 1 -lt 2 ] && exit 101\n"}},
		policy.Rule("remote"):     none(NotChecked, "the check is in a remote feed, which is never fetched: https://feed.invalid/oval.xml"),
		policy.Rule("undefined"):  none(NotChecked, "the datastream does not define gone"),
		policy.Rule("question"):   none(NotChecked, "the rule has no automated check"),
		policy.Rule("selectors"):  definition("one"),
		strict.Rule("selectors"):  definition("two"),
		policy.Rule("complex"):    {Negate: true, Complex: &ComplexCheck{Or, []Check{definition("one")}}},
	} {
		if diff := cmp.Diff(want, rule.Check.Check); diff != "" {
			t.Errorf("%s: %s", rule.ID, diff)
		}
	}
}

func TestChecksHoldWhatIsNeededAndSurviveGob(t *testing.T) {
	var wire bytes.Buffer
	var checks Checks
	sent := resolve(t, parse(t, checksBenchmark), Selection{}).Checks()
	if err := errors.Join(gob.NewEncoder(&wire).Encode(sent), gob.NewDecoder(&wire).Decode(&checks)); err != nil {
		t.Fatal(err)
	}
	rhel := Platform{Operator: Or, Children: []Platform{{OVAL: &OVALCheck{Href: "cpe.xml", Definition: "os"}}}}
	if diff := cmp.Diff(map[PlatformID]Platform{
		"cpe:/o:redhat:enterprise_linux": rhel,
		"cpe:/a:unknown":                 {Operator: Or},
		"#not_os":                        {Operator: Or, Negate: true, Children: []Platform{rhel, {Operator: Or}}},
	}, checks.Platforms); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([][]PlatformID{{"#not_os"}, {"cpe:/a:unknown"}}, checks.Rules[0].Platforms); diff != "" {
		t.Error(diff)
	}
	if got := slices.Concat(checks.OVAL["oval.xml"].Order, checks.OVAL["cpe.xml"].Order); !slices.Equal(got, []oval.ID{"one", "os"}) {
		t.Errorf("sent the definitions %q", got)
	}
}

func TestCheckDigestFollowsWhatDecidesTheVerdict(t *testing.T) {
	digest := func(sel Selection, old, replacement string) Digest {
		ds, err := Parse("x", []byte(strings.Replace(stream(checksBenchmark), old, replacement, 1)))
		if err != nil {
			t.Fatal(err)
		}
		return resolve(t, ds, sel).Rule("oval_first").CheckDigest
	}
	base := digest(Selection{}, "", "")
	for name, got := range map[string]Digest{
		"value":    digest(Selection{Values: map[string]string{"n": "4"}}, "", ""),
		"object":   digest(Selection{}, "/etc/motd", "/etc/issue"),
		"platform": digest(Selection{}, ">rhel<", ">sles<"),
		"assumed":  digest(Selection{AssumePlatform: true}, "", ""),
	} {
		if got == base {
			t.Errorf("another %s left the digest as it was", name)
		}
	}
	if digest(Selection{Exclude: []string{"script"}}, "Tëst", "Other") != base {
		t.Error("the digest moved with a title or another rule")
	}
}

func TestAssumePlatform(t *testing.T) {
	ds := parse(t, checksBenchmark+`<Rule id="R:ensure_redhat_gpgkey_installed"><fix system="$SH">rpm --import key</fix></Rule>`)
	osName := func(p *Policy) string { return p.Checks().OVAL["cpe.xml"].States["is-rhel"].Entities[0].Value }
	assumed := resolve(t, ds, Selection{AssumePlatform: true})
	if key := assumed.Rule("ensure_redhat_gpgkey_installed"); key.Fix != "" || key.NoFix == "" {
		t.Errorf("Red Hat's key would be imported: fix %q, reason %q", key.Fix, key.NoFix)
	}
	if osName(assumed) != "." {
		t.Errorf("still tests for the name %q", osName(assumed))
	}
	plain := resolve(t, ds, Selection{})
	if plain.Rule("ensure_redhat_gpgkey_installed").Fix == "" || osName(plain) != "rhel" {
		t.Error("assuming the platform changed the datastream for other profiles")
	}
}

func TestScore(t *testing.T) {
	policy := resolve(t, parse(t, `<Rule id="R:a"/><Rule id="R:unscored" role="unscored"/>
<Group id="G:g" weight="3"><Rule id="R:b" weight="4"/><Rule id="R:c"/><Rule id="R:d"/></Group>
<Group id="G:empty"><Rule id="R:e"/></Group>`), Selection{})
	verdicts := map[RuleID]Verdict{"a": Error, "unscored": Fail, "b": Pass, "c": Fail, "d": NotApplicable, "e": NotChecked}
	if got := policy.Score(func(id RuleID) Verdict { return verdicts[id] }); math.Abs(got-60) > 1e-9 {
		t.Errorf("score = %v, want (1×0 + 3×80) / 4", got)
	}
}

func TestCompare(t *testing.T) {
	const check = `<check system="$OVAL"><check-export export-name="x" value-id="V:v"/><check-content-ref href="oval.xml" name="one"/></check>`
	const old = `<Value id="V:v"><value>1</value></Value><Rule id="R:same">` + check + `</Rule><Rule id="R:gone"/>
<Rule id="R:logic"><check system="$OVAL"><check-content-ref name="one" href="oval.xml"/></check></Rule>
<Rule id="R:moved"></Rule><Group id="G:V-1"><Rule id="R:SV-1r1_rule"/></Group>`
	updated := strings.NewReplacer("<value>1", "<value>2", "R:gone", "R:new", `name="one" href`, `name="two" href`, "SV-1r1", "SV-1r2",
		`"R:moved">`, `"R:moved"><platform idref="cpe:/o:redhat"/>`).Replace(old)
	changes := Compare(resolve(t, parse(t, old), Selection{}), resolve(t, parse(t, updated), Selection{}))
	changed := map[RuleID][2]bool{}
	for _, change := range changes.Changed {
		changed[change.New.ID] = [2]bool{change.Check, change.Platforms}
	}
	if want := (map[RuleID][2]bool{"logic": {true, false}, "moved": {false, true}, "SV-1r2_rule": {}}); !maps.Equal(changed, want) {
		t.Errorf("changed = %v, want %v", changed, want)
	}
	if ids(changes.Added) != "new" || ids(changes.Removed) != "gone" || !slices.Equal(changes.Values, []ValueChange{{"v", "1", "2"}}) {
		t.Errorf("added %q, removed %q, values %v", ids(changes.Added), ids(changes.Removed), changes.Values)
	}
}

func TestProse(t *testing.T) {
	policy := resolve(t, parse(t, `<Value id="V:v"><value>600</value></Value>
<Rule id="R:ssg"><description>Set <code>TMOUT</code>
  like so:<pre>a=<sub idref="V:v"/>
b</pre>Then:<ul><li>one</li> <li>two</li></ul></description><reference href="nist">AC-12</reference></Rule>
<Rule id="R:disa"><description>&lt;VulnDiscussion&gt;If a &lt; b,
stop.&lt;/VulnDiscussion&gt;&lt;Documentable&gt;false&lt;/Documentable&gt;</description></Rule>`), Selection{})
	want := Prose{Description: "Set TMOUT like so:\n\n    a=600\n    b\n\nThen:\n\n- one\n- two", References: []Reference{{"nist", "AC-12"}}}
	if diff := cmp.Diff(want, policy.Rule("ssg").Prose()); diff != "" {
		t.Error(diff)
	}
	if got := policy.Rule("disa").Prose(); got.Description != "If a < b,\nstop." || got.DISA["Documentable"] != "false" {
		t.Errorf("got %+v", got)
	}
}
