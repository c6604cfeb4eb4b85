package undo

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/providers/journal"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

// WatchdogUnit is remedy's own, so its files are never recorded.
const WatchdogUnit = "remedy-watchdog.service"

// layouts are those of all package managers. They are the same on any root.
var layouts = func() (all []packages.Layout) {
	for _, manager := range managers.All("/") {
		all = append(all, manager.Layout())
	}
	return all
}()

// ignored paths are never recorded or restored: they are not on disk, are remedy's own, or can be downloaded again.
func ignored(path string) bool {
	name := filepath.Base(path)
	return platform.Is(path, platform.Virtual) || subtree.Within(path, journal.HostDir) || name == WatchdogUnit || name == scratchName ||
		slices.ContainsFunc(layouts, func(l packages.Layout) bool { return subtree.Within(path, l.Downloads...) })
}

func inBookkeeping(path string) bool {
	return slices.ContainsFunc(layouts, func(l packages.Layout) bool { return subtree.Within(path, l.Bookkeeping...) })
}

// isData reports whether path may belong to an application or a user, as against the system.
func isData(path string) bool {
	const system = platform.Config | platform.Software | platform.Log | platform.Cache | platform.Temporary
	return !platform.Is(path, system) && !inBookkeeping(path)
}

// scope is paths that are copied all at once, because a fix may change them out of sight.
type scope struct {
	Trees []rawText `json:"trees"`
	Files []rawText `json:"files,omitempty"`
}

// delegatedScope is what daemons write when a fix asks them to.
func delegatedScope() (s scope) {
	for _, path := range platform.DelegatedPaths() {
		s.Trees = append(s.Trees, rawText(path))
	}
	return s
}

// likelyScope is what fixes are likely to write. It is for those that cannot be watched.
func likelyScope(rehearsed []string) scope {
	s := scope{Trees: []rawText{"/etc", "/boot", "/var/spool/cron", "/var/lib/pam", "/var/lib/authselect", "/usr/share/pam-configs"}}
	for _, path := range rehearsed {
		if strings.HasPrefix(path, "/") && !s.covers(path) && !ignored(path) && !platform.Is(path, platform.Log) {
			s.Files = append(s.Files, rawText(filepath.Clean(path)))
		}
	}
	return s
}

func (s scope) covers(path string) bool {
	inTree := slices.ContainsFunc(s.Trees, func(tree rawText) bool { return subtree.Within(path, string(tree)) })
	return inTree && !platform.Is(path, platform.Volatile) || slices.Contains(s.Files, rawText(path))
}

// walk visits every path of the scope.
func (s scope) walk(r root, visit func(path string) error) error {
	for _, tree := range s.Trees {
		err := r.walk(string(tree), func(path string) error {
			if ignored(path) || platform.Is(path, platform.Volatile) {
				return fs.SkipDir
			}
			return visit(path)
		})
		if err != nil {
			return err
		}
	}
	for _, path := range s.Files {
		if err := visit(string(path)); err != nil {
			return err
		}
	}
	return nil
}
