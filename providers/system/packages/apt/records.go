package apt

import (
	"context"
	"os"
	"slices"
	"strings"

	"remedy/providers/system/fsys"
)

// Automatic implements packages.Manager.
func (m Manager) Automatic(context.Context) (names []string, known bool) {
	states, _ := os.ReadFile(m.path(aptStates)) // without it, none is marked
	for paragraph := range strings.SplitSeq(string(states), "\n\n") {
		if slices.Contains(strings.Split(paragraph, "\n"), "Auto-Installed: 1") {
			names = append(names, parseEntry(paragraph).Name)
		}
	}
	return names, true
}

// Shipped implements packages.Manager. A file that a package's script makes, from a template, has no digest of its
// own, so this gives those of all configuration files and templates.
func (m Manager) Shipped(_ context.Context, _ string, isNew func(list string) bool) (digests []string) {
	if !isNew(m.path(StatusFile)) {
		return nil
	}
	status, _ := os.ReadFile(m.path(StatusFile)) // what cannot be read vouches for nothing
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, " /") && len(fields) >= 2 {
			digests = append(digests, strings.Clone(fields[1])) // a line of Conffiles
		}
	}
	for _, list := range fsys.Glob(m.path(infoDir) + "/*.md5sums") {
		if !isNew(list) {
			continue
		}
		sums, _ := os.ReadFile(list) // as above
		for line := range strings.Lines(string(sums)) {
			if digest, name, _ := strings.Cut(line, "  "); strings.HasPrefix(name, "usr/share/") || strings.HasPrefix(name, "usr/lib/") {
				digests = append(digests, strings.Clone(digest))
			}
		}
	}
	return digests
}
