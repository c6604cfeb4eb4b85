// Package managers is the one list of package managers.
package managers

import (
	"errors"
	"os"
	"slices"
	"sync"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/apt"
	"remedy/providers/system/packages/dnf"
	"remedy/providers/system/packages/zypper"
	"remedy/providers/system/tool"
)

// All returns every manager, for the system at root. Those that it does not use list no packages.
func All(root string) []packages.Manager {
	// Both would list the one database of rpm.
	if ownFamily() == platform.SUSE {
		return []packages.Manager{apt.New(root), zypper.New(root)}
	}
	return []packages.Manager{apt.New(root), dnf.New(root)}
}

var ownFamily = sync.OnceValue(func() platform.Family {
	text, err := os.ReadFile("/etc/os-release")
	if err != nil {
		text, _ = os.ReadFile("/usr/lib/os-release") // without either, the family is unknown
	}
	return platform.ParseOSRelease(string(text)).Platform().Family()
})

// InDatabase reports whether path is part of some manager's database.
func InDatabase(path string) bool {
	return slices.ContainsFunc(All("/"), func(m packages.Manager) bool { return m.Layout().InDatabase(path) })
}

// InBookkeeping reports whether some manager keeps path for itself.
func InBookkeeping(path string) bool { return subtree.Within(path, bookkeeping()...) }

var bookkeeping = sync.OnceValue(func() (dirs []string) {
	for _, m := range All("/") {
		dirs = append(dirs, m.Layout().Bookkeeping...)
	}
	return dirs
})

// Own returns the manager of this system's family or, on a system of no known family, the first that is installed.
func Own() (packages.Manager, error) {
	family := ownFamily()
	for _, m := range All("/") {
		if layout := m.Layout(); (family == "" || layout.Family == family) && tool.Find(layout.Install[0]) != "" {
			return m, nil
		}
	}
	return nil, errors.New("this host has no package manager that remedy knows")
}

// ByCommand finds the manager that a script calls by that name, or returns nil.
func ByCommand(name string) packages.Manager {
	for _, m := range All("/") {
		if slices.Contains(m.Layout().Commands, name) {
			return m
		}
	}
	return nil
}

// Runs reports whether a process of that name is some manager's.
func Runs(program string) bool {
	return slices.ContainsFunc(All("/"), func(m packages.Manager) bool { return slices.Contains(m.Layout().Programs, program) })
}
