package eval_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/eval"
)

func TestOfflineLinksStayInTheRoot(t *testing.T) {
	outside, root := fixture(t), t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "real"), []byte("inside\n"), 0o644))
	for link, target := range map[string]string{
		"absolute": "/real", "climbing": "../../../../real", "escape": filepath.Join(outside, "conf"), "escapedir": outside,
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	for name, c := range map[string]check{
		"an absolute link":     of("", text(1, "absolute", "inside")),
		"a link above the top": of("", text(1, "climbing", "inside")),
		"a link to this host":  of(none, text(1, "escape", "a")),
		"a walk":               of(none, object(1, "file", `<behaviors recurse_direction="down"/><path>/</path><filename>conf</filename>`)),
		"a canonical path":     of("", object(1, "symlink", `<filepath>/climbing</filepath>`), state(1, "symlink", `<canonical_path>/real</canonical_path>`)),
	} {
		if got := c.evaluator(t, root, "").Definition(definition); got.Result != compare.True {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// unprivileged drops root for the rest of the test, on its own thread, which then ends with it.
func unprivileged(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	const nobody, unchanged = 65534, ^uintptr(0)
	runtime.LockOSThread()
	setUser := func(uid uintptr) {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, uid, unchanged); errno != 0 {
			t.Fatal(errno)
		}
	}
	setUser(nobody)
	t.Cleanup(func() { setUser(0) })
}

// Each of these checks would be true or false if an unreadable file were taken for an absent one.
func TestWhatMayNotBeReadIsAnError(t *testing.T) {
	dir := fixture(t)
	for _, name := range []string{"conf", "tree/sub"} {
		must(t, os.Chmod(filepath.Join(dir, name), 0))
		t.Cleanup(func() { must(t, os.Chmod(filepath.Join(dir, name), 0o700)) })
	}
	unprivileged(t)
	read := []part{text(2, "conf", "(a)"), local(2, "string", field(2, "subexpression"))}
	for name, c := range map[string]check{
		"none_exist":              of(none, text(1, "conf", "a")),
		"any_exist":               of(anyExist, text(1, "conf", "a")),
		"below a directory":       of(none, text(1, "tree/sub/f", "a")),
		"a walk":                  of(none, object(1, "file", `<behaviors recurse_direction="down"/><path>@/tree</path><filename>x</filename>`)),
		"a variable in an object": of(none, append(read, object(1, "file", `<filepath var_ref="#v2"/>`))...),
		"a variable object":       of("", append(read, object(1, "variable", `<var_ref>#v2</var_ref>`))...),
		"a variable in a filter":  of("", append(read, text(1, "ab", "a", `<d:filter>#s5</d:filter>`), state(5, tfc, `<text var_ref="#v2"/>`))...),
		"a set": of(none, text(2, "missing", "a"), text(3, "conf", "a"),
			object(1, tfc, `<d:set set_operator="INTERSECTION"><d:object_reference>#o2</d:object_reference><d:object_reference>#o3</d:object_reference></d:set>`)),
	} {
		got := c.evaluator(t, "", dir).Definition(definition)
		if got.Result != compare.Error || !eval.Blind(got.Cause) || !strings.Contains(got.Cause.Error(), dir) {
			t.Errorf("%s: %v, want an error that names the path", name, got)
		}
	}
}

func TestWhatIsUnsupportedIsAnError(t *testing.T) {
	thousand := constant(2, "string", strings.Split(strings.Repeat("x ", 1000), " ")...)
	for want, c := range map[string]check{
		"cannot collect sql57":    of(anyExist, object(1, "sql57", `<engine>x</engine>`)),
		"merge: unsupported":      of(none, object(1, "file", `<filepath var_ref="#v1"/>`), local(1, "string", `<merge>`+literal("a")+`</merge>`)),
		"more than 100000 values": computes(`<concat>`+strings.Repeat(variable(2), 5)+`</concat>`, "x", thousand),
	} {
		if got := c.evaluator(t, "", "").Definition(definition); got.Result != compare.Error || !strings.Contains(got.Cause.Error(), want) {
			t.Errorf("%v, want an error with %q", got, want)
		}
	}
}

func TestEvidenceWithholdsWhatOnlyRootMayRead(t *testing.T) {
	const harmless, secret = "4711", "hunter2"
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "private"), 0o700))
	for name, mode := range map[string]os.FileMode{"open": 0o644, "closed": 0o600, "private/open": 0o644} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte("key="+harmless+" "+secret+"\n"), mode))
		must(t, os.Chmod(filepath.Join(root, name), mode))
	}
	must(t, os.Symlink("/private/open", filepath.Join(root, "link")))
	for file, shown := range map[string]bool{"open": true, "closed": false, "private/open": false, "link": false} {
		read := []part{text(2, file, "key=(.*)"), local(1, "string", `<concat>`+literal("/")+field(2, "subexpression")+`</concat>`)}
		for name, c := range map[string]check{
			"the text":                of("", text(1, file, "key=(.*)"), state(1, tfc, number("subexpression", "equals", "1"))),
			"a variable's value":      value(`<value>x</value>`, read...),
			"a variable in an object": of("", append(read, object(1, "file", `<filepath var_ref="#v1"/>`))...),
			"a variable in a state":   of("", append(read, object(1, "family", ""), state(1, "family", `<family var_ref="#v1"/>`))...),
		} {
			e := c.evaluator(t, root, "")
			said := fmt.Sprint(e.Explain(definition), e.Definition(definition))
			if strings.Contains(said, harmless) != shown || strings.Contains(said, secret) {
				t.Errorf("%s from %s: shown should be %v: %s", name, file, shown, said)
			}
		}
	}
	masked := of("", text(1, "open", "key=(.*)"), state(1, tfc, `<subexpression mask="true">x</subexpression>`))
	if said := fmt.Sprint(masked.evaluator(t, root, "").Explain(definition)); strings.Contains(said, harmless) {
		t.Errorf("a masked entity is shown: %s", said)
	}
}

func TestEvidenceIsBoundedAndStartsWithTheCulprit(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "many"), []byte(strings.Repeat("n=1\n", 999)+"n=2"+strings.Repeat(" x", 9000)), 0o644))
	must(t, os.Chmod(filepath.Join(root, "many"), 0o644))
	got := of("", text(1, "many", `^n=(\d).*`), state(1, tfc, number("subexpression", "equals", "1"))).evaluator(t, root, "").Explain(definition)
	if len(got.Found) != 6 || !strings.HasPrefix(got.Found[0], "/many: n=2 x") || len(got.Found[0]) > 400 || got.Found[5] != "and 995 more" {
		t.Errorf("found: %q", got.Found)
	}
	if want := `some text matching ^n=(\d).* in /many`; got.Comment != want {
		t.Errorf("a bare criterion is called %q, want %q", got.Comment, want)
	}
}
