package eval_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"remedy/config/scap/oval"
	"remedy/providers/lab"
)

func TestBehaviours(t *testing.T) {
	dir := fixture(t)
	for _, b := range behaviours() {
		t.Run(b.name, func(t *testing.T) {
			live, shared := b.check.evaluator(t, "", dir), b.check.evaluator(t, "", dir)
			shared.Expect([]oval.ID{definition})
			offline := b.check.evaluator(t, filepath.Dir(dir), "/"+filepath.Base(dir))
			for how, got := range map[string]string{
				"live":             live.Definition(definition).Result.String(),
				"in a shared walk": shared.Definition(definition).Result.String(),
				"offline":          offline.Definition(definition).Result.String(),
				"explained":        string(b.check.evaluator(t, "", dir).Explain(definition).Truth),
			} {
				if got != b.want {
					t.Errorf("%s: %s, want %s\n%+v", how, got, b.want, live.Explain(definition))
				}
			}
		})
	}
}

// OpenSCAP is the judge of what TestBehaviours expects.
func TestOpenSCAPHasTheSameBehaviours(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	dir, result := fixture(t), regexp.MustCompile(`(?m)^Definition \S+: (.*)$`)
	faults := map[string]string{bothAlternatives: "false", impossibleInObject: "true", cimTimes: "false", latin1Text: "error", latin1Name: "error"}
	for _, b := range behaviours() {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "oval.xml")
			must(t, os.WriteFile(file, []byte(b.check.xml(dir)), 0o600))
			args := []string{"oval", "eval", "--skip-validation"}
			if b.check.bound != "" {
				args = append(args, "--variables", file+".variables")
				must(t, os.WriteFile(file+".variables", []byte(b.check.variablesXML()), 0o600))
			}
			output, err := exec.CommandContext(t.Context(), "oscap", append(args, file)...).CombinedOutput()
			want := b.want
			if fault, ok := faults[b.name]; ok {
				want = fault
			}
			if got := result.FindSubmatch(output); got == nil || string(got[1]) != want {
				t.Errorf("want %s; oscap (%v) says:\n%s", want, err, output)
			}
		})
	}
}
