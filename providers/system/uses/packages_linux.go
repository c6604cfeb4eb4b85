package uses

import (
	"context"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/clock"
	"remedy/providers/system/packages/managers"
)

// installed lists the packages of all managers, and is false if a database cannot be read.
func installed(ctx context.Context) (names []string, known bool) {
	for _, manager := range managers.All("/") {
		all, err := manager.List(ctx)
		if err != nil {
			return nil, false
		}
		for _, p := range all {
			if p.Installed {
				names = append(names, p.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// surveyPackages lists those that were installed on purpose, where the manager can tell.
func surveyPackages(ctx context.Context) (wanted []Package) {
	for _, manager := range managers.All("/") {
		automatic, known := manager.Automatic(ctx)
		if !known {
			continue
		}
		all, _ := manager.List(ctx) // a database that cannot be read shows no use
		for _, p := range all {
			keepsTime := slices.ContainsFunc(clock.Daemons(), func(d clock.Daemon) bool { return slices.Contains(d.Packages, p.Name) })
			name, _, _ := strings.Cut(p.Name, ":")
			if p.Installed && !slices.Contains(automatic, name) && !keepsTime && slices.ContainsFunc(manager.Files(ctx, p.ID), isProgram) {
				wanted = append(wanted, Package{p.Name, "it was installed on purpose"})
			}
		}
	}
	return wanted
}

// isProgram is false for all the files of a library, and of a package that only stands for others.
func isProgram(file string) bool {
	return slices.ContainsFunc([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/opt"}, func(dir string) bool { return subtree.Below(file, dir) })
}

func (s *Survey) tryPackages(ctx context.Context) (results []Result) {
	if len(s.Packages) == 0 {
		return nil
	}
	now, known := installed(ctx)
	if !known {
		return nil
	}
	for _, p := range s.Packages {
		_, found := slices.BinarySearch(now, p.Name)
		results = append(results, Result{
			Use: state.Use{Kind: state.PackageUse, Name: p.Name, Loses: "its place on the host", Evidence: p.Evidence},
			SID: sid.PackageLost, Works: found, Item: p.Name, Why: "it was removed along with another",
			Detail: p.Name + ", which was installed on purpose, would be removed along with another package.",
		})
	}
	return results
}
