package drill

import (
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"mvdan.cc/sh/v3/syntax"

	"remedy/config/scap"
)

const maxScenarioFile = 1 << 20

var (
	scenarioName = regexp.MustCompile(`(?i)\.(pass|fail|notapplicable|error)\.sh$`)
	headerLine   = regexp.MustCompile(`(?im)^#[ \t]*(platform|packages|variables|profiles|remediation|check)[ \t]*=(.*)$`)
	jinja        = regexp.MustCompile(`\{\{[{%#]`)
)

// Scenario is a test script in ComplianceAsCode's form: RULE/tests/NAME.VERDICT.sh.
type Scenario struct {
	Rule string
	File string
	Want scap.Verdict

	text string
	// helpers are the files that it names, by their path from its working directory.
	helpers map[string]string
}

// ReadScenarios finds the scenarios at any depth below dir. A script may use the other files in and below
// its directory, and through $SHARED those of dir/tests/shared or dir/shared.
func ReadScenarios(dir string) ([]Scenario, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	var found []Scenario
	// The trailing separator lets dir be a symbolic link.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Base(filepath.Dir(path)) != "tests" || !scenarioName.MatchString(path) {
			return err
		}
		s, err := readScenario(dir, path)
		found = append(found, s)
		return err
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no RULE/tests/NAME.pass.sh or NAME.fail.sh", dir)
	}
	return found, err
}

func readScenario(top, path string) (s Scenario, err error) {
	tests := filepath.Dir(path)
	s = Scenario{
		Rule: filepath.Base(filepath.Dir(tests)), File: filepath.Base(path), helpers: map[string]string{},
		Want: scap.Verdict(strings.ToLower(scenarioName.FindStringSubmatch(path)[1])),
	}
	s.text, err = readScript(path)
	if err != nil {
		return s, err
	}
	available := map[string]string{}
	for _, from := range [][2]string{{"shared", filepath.Join(top, "shared")}, {"shared", filepath.Join(top, "tests", "shared")}, {"", tests}} {
		// Most have no shared directory, and a helper that cannot be listed shows when the script misses it.
		_ = fs.WalkDir(os.DirFS(from[1]), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				available[filepath.ToSlash(filepath.Join(from[0], name))] = filepath.Join(from[1], name)
			}
			return nil
		})
	}
	delete(available, s.File)
	return s, s.addHelpers(s.text, available)
}

// addHelpers takes the files that text names, and those that they name.
func (s *Scenario) addHelpers(text string, available map[string]string) error {
	for name, path := range available {
		if !namesHelper(text, name) {
			continue
		}
		delete(available, name)
		helper, err := readScript(path)
		if err == nil {
			s.helpers[name] = helper
			err = s.addHelpers(helper, available)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// namesHelper reports whether text names the file, or a subdirectory that holds it, as "cp -r $SHARED/pam.d" does.
func namesHelper(text, name string) bool {
	name = strings.TrimPrefix(name, "shared/")
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if regexp.MustCompile(regexp.QuoteMeta(dir) + `/?($|[^\w/.-]|\.\s)`).MatchString(text) {
			return true
		}
	}
	return strings.Contains(text, filepath.Base(name))
}

func readScript(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxScenarioFile+1))
	if len(text) > maxScenarioFile {
		return "", fmt.Errorf("%s is over %d MiB", path, maxScenarioFile>>20)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// header returns the comma-separated values of a header comment.
func (s Scenario) header(key string) []string {
	for _, match := range headerLine.FindAllStringSubmatch(s.text, -1) {
		if strings.EqualFold(match[1], key) {
			var values []string
			for value := range strings.SplitSeq(match[2], ",") {
				value = strings.TrimSpace(value)
				if value != "" {
					values = append(values, value)
				}
			}
			return values
		}
	}
	return nil
}

func (s Scenario) needsJinja() bool {
	return jinja.MatchString(s.text) || slices.ContainsFunc(slices.Collect(maps.Values(s.helpers)), jinja.MatchString)
}

// script runs the scenario in a scratch directory that holds its helpers.
func (s Scenario) script() (string, error) {
	lines := []string{`cd "$(mktemp -d)" && mkdir shared || exit`, `export SHARED=$PWD/shared`, `trap 'rm -rf "${SHARED%/shared}"' EXIT`}
	all := maps.Clone(s.helpers)
	all[s.File] = s.text
	var run string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		quoted, err := syntax.Quote("./"+name, syntax.LangBash)
		if err != nil {
			return "", err
		}
		lines = append(lines, fmt.Sprintf("base64 -d <<<'%[2]s' | install -D /dev/stdin %[1]s", quoted, base64.StdEncoding.EncodeToString([]byte(all[name]))))
		if name == s.File {
			run = "bash " + quoted
		}
	}
	return strings.Join(append(lines, run), "\n"), nil
}
