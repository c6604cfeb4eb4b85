package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// readAll returns the repository's files that match the patterns, by path.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob("../../" + pattern) // a malformed pattern matches nothing
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(text)
		}
	}
	return files
}

func manual(t *testing.T) map[string]string {
	return readAll(t, "README.md", "docs/*.md", "docs/internals/*.md", "examples/*/README.md")
}

func TestCommandsInTheDocsHaveRealVerbsAndFlags(t *testing.T) {
	files := manual(t)
	for path, text := range readAll(t, "examples/ci/*/*.y*ml") {
		files[path] = text
	}
	// A command stands in backticks, or begins a line of a shell session or a job.
	command := regexp.MustCompile("(?m)(?:`|^[ $-]*(?:run: |sudo )?(?:bin/)?)remedy (?:-C \\S+ )?([a-z][a-z-]*)([^`#|>\n]*)")
	flag := regexp.MustCompile(`--([a-z-]+)(?: ([a-z]+)\b)?`)
	root, seen := (&app{}).rootCommand(), 0
	for path, text := range files {
		for _, match := range command.FindAllStringSubmatch(text, -1) {
			verb, _, err := root.Find(match[1:2])
			if err != nil {
				if match[0][0] == '`' || strings.Contains(match[2], " --") { // else a sentence that starts with the name
					t.Errorf("%s: %q: %v", path, match[0], err)
				}
				continue
			}
			seen++
			for _, use := range flag.FindAllStringSubmatch(match[2], -1) {
				if found := verb.Flag(use[1]); found == nil || use[1] == "format" && use[2] != "" && found.Value.Set(use[2]) != nil {
					t.Errorf("%s: %q: %s takes no %s", path, match[0], verb.Name(), use[0])
				}
			}
		}
	}
	if seen < 50 {
		t.Errorf("only %d commands were found", seen)
	}
}

func TestEveryFlagIsInTheManual(t *testing.T) {
	var whole string
	for _, text := range manual(t) {
		whole += text
	}
	for _, verb := range slices.DeleteFunc((&app{}).rootCommand().Commands(), func(c *cobra.Command) bool { return c.Hidden }) {
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(verb.Flags().FlagUsages(), -1) {
			if !strings.Contains(whole, flag) {
				t.Errorf("no page tells of %s %s", verb.Name(), flag)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			isAnchor := func(title []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), isAnchor) {
				t.Errorf("%s: %s leads nowhere", path, match[0][1:])
			}
		}
	}
}
