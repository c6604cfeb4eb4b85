package config_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"remedy/config"
	"remedy/config/scap"
	"remedy/providers/lab"
)

// Users bring their own content, which examples and docs expect under this name.
var ssgPath = regexp.MustCompile(`"((?:[\w-]+/)*ssg-(\w+)-ds\.xml[.\w]*)"`)

// supplyContent puts real content wherever the source expects some.
func supplyContent(t *testing.T, dir, source string) {
	t.Helper()
	for _, match := range ssgPath.FindAllStringSubmatch(source, -1) {
		link := filepath.Join(dir, match[1])
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(lab.Content(t, match[2]), link); err != nil && !os.IsExist(err) {
			t.Fatal(err)
		}
	}
}

func TestExamplesAreValidAndFormatted(t *testing.T) {
	examples := map[string][]string{}
	err := filepath.WalkDir("../examples", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".hcl") {
			examples[filepath.Dir(path)] = append(examples[filepath.Dir(path)], path)
		}
		return err
	})
	if err != nil || len(examples) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for example, paths := range examples {
		t.Run(filepath.Base(example), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
				t.Fatal(err)
			}
			for _, path := range paths {
				before, after, _ := config.Format(path)
				supplyContent(t, dir, string(before))
				if !bytes.Equal(before, after) {
					t.Errorf("%s is not formatted", path)
				}
			}
			cfg, diags := config.Load(t.Context(), dir, config.Options{ValidateOnly: true})
			if cfg == nil || slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary != "Variable has no value" }) {
				t.Error(render(t, diags))
			}
		})
	}
}

func TestSnippetsInTheDocs(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	inExamples, _ := filepath.Glob("../examples/*/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no docs: %v", err)
	}
	var real []*scap.Datastream
	for _, product := range []string{"rhel9", "debian13"} {
		ds, err := scap.Load(lab.Content(t, product))
		if err != nil {
			t.Fatal(err)
		}
		real = append(real, ds)
	}
	atTop, _ := filepath.Glob("../*.md")
	fence := regexp.MustCompile("(?s)```hcl\n(.*?)```")
	for _, page := range slices.Concat(pages, inExamples, atTop) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for i, snippet := range fence.FindAllStringSubmatch(string(text), -1) {
			if strings.Contains(snippet[1], `step "`) {
				continue // a fixture's script, which is no configuration
			}
			t.Run(fmt.Sprint(page[len("../"):], "#", i+1), func(t *testing.T) { checkSnippet(t, snippet[1], real) })
		}
	}
}

// checkSnippet forgives only what a fragment may leave to the rest of a configuration.
func checkSnippet(t *testing.T, snippet string, real []*scap.Datastream) {
	dir := tree{"snippet.hcl": snippet}.write(t)
	supplyContent(t, dir, snippet)
	if !strings.Contains(snippet, `datastream "`) && !strings.Contains(snippet, `profile "`) {
		if err := os.WriteFile(filepath.Join(dir, "rest.hcl"), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	_, diags := config.Load(t.Context(), dir, config.Options{ValidateOnly: true, Confined: true})
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		switch d.Summary {
		case "Unknown rule":
			name := strings.Trim(string(d.Subject.SliceBytes([]byte(snippet))), `"`)
			return slices.ContainsFunc(real, func(ds *scap.Datastream) bool { return len(ds.Match(name)) > 0 })
		case "Unknown reference", "Unknown tag", "Unknown host", "Missing datastream", "Missing profile":
			return true
		case "Unsupported argument":
			return d.Subject.Start.Column == 1 // shown without its block
		case "Invalid sid":
			return strings.HasPrefix(d.Detail, "No rule or detector")
		}
		return d.Severity == hcl.DiagWarning || strings.Contains(d.Detail, "no such file") || strings.Contains(d.Detail, "outside the repository")
	})
	if len(diags) > 0 {
		t.Error(render(t, diags))
	}
}
