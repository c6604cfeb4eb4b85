package uses

import (
	"context"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/sid"
	"remedy/planner/state"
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

// surveyPackages knows only apt's. rpm does not record why a package was installed, and dnf tells only at the price
// of writing its logs.
func surveyPackages(ctx context.Context) (packages []Package) {
	automatic, name := map[string]bool{}, ""
	for _, line := range settings("/var/lib/apt/extended_states") {
		if value, ok := strings.CutPrefix(line, "Package: "); ok {
			name = value
		} else if line == "Auto-Installed: 1" {
			automatic[name] = true
		}
	}
	names, _ := installed(ctx)
	for _, name := range names {
		keepsTime := slices.ContainsFunc(timeDaemons(), func(d timeDaemon) bool { return slices.Contains(d.packages, name) })
		if !automatic[name] && !keepsTime && hasProgram(name) {
			packages = append(packages, Package{name, "it was installed on purpose"})
		}
	}
	return packages
}

// hasProgram is false for a library, and for a package that only stands for others.
func hasProgram(name string) bool {
	const info = "/var/lib/dpkg/info/"
	return slices.ContainsFunc(settings(info+name+".list"), func(file string) bool {
		return slices.ContainsFunc([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/opt"}, func(dir string) bool {
			return subtree.Below(file, dir)
		})
	})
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
