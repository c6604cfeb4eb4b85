// Package managers is the one list of package managers.
package managers

import (
	"slices"

	"remedy/config/base/subtree"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/apt"
	"remedy/providers/system/packages/dnf"
)

// All returns every manager, for the system at root. Those that it does not use list no packages.
func All(root string) []packages.Manager {
	return []packages.Manager{apt.New(root), dnf.New(root)}
}

// InDatabase reports whether path is part of some manager's database.
func InDatabase(path string) bool {
	return slices.ContainsFunc(All("/"), func(m packages.Manager) bool { return m.Layout().InDatabase(path) })
}

// InBookkeeping reports whether some manager keeps path for itself.
func InBookkeeping(path string) bool {
	return slices.ContainsFunc(All("/"), func(m packages.Manager) bool { return subtree.Within(path, m.Layout().Bookkeeping...) })
}
