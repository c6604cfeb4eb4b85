package rehearse

import (
	"context"
	"slices"

	"remedy/providers/agent/sandbox"
	"remedy/providers/system/packages/managers"
)

// packages is the sorted list of what is installed, as "name version".
type packages []string

func listPackages(ctx context.Context) packages {
	var list packages
	for _, manager := range managers.All("/") {
		all, _ := manager.List(ctx) // a fix that has broken the database shows as one that removes every package
		for _, p := range all {
			if p.Installed {
				list = append(list, p.Name+" "+p.Version)
			}
		}
	}
	slices.Sort(list)
	return list
}

func (p packages) notIn(other packages) []string {
	return slices.DeleteFunc(slices.Clone(p), func(name string) bool {
		_, found := slices.BinarySearch(other, name)
		return found
	})
}

func inPackageDatabase(c sandbox.Change) bool {
	return managers.InDatabase(c.Path)
}
