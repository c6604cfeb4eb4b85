// Package zypper is the package manager of SUSE's systems: zypper over rpm. Start at New.
package zypper

import (
	"context"
	"slices"

	"remedy/planner/platform"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/rpm"
	"remedy/providers/system/tool"
)

// Manager implements packages.Manager.
type Manager struct{ rpm.Database }

// New returns the manager of the system at root.
func New(root string) Manager { return Manager{rpm.Database{Root: root}} }

func command(args ...string) []string {
	return append([]string{"zypper", "--non-interactive"}, args...)
}

// Layout implements packages.Manager.
func (m Manager) Layout() packages.Layout {
	layout := m.Database.Layout()
	layout.Family, layout.Commands = platform.SUSE, []string{"zypper"}
	layout.Install, layout.Remove, layout.Refresh = command("install"), command("remove"), command("refresh")
	layout.Programs = append(layout.Programs, "zypper", "Zypp-main", "zypp-rpm")
	layout.Bookkeeping = append(layout.Bookkeeping, "/var/lib/zypp")
	layout.Downloads = []string{"/var/cache/zypp", "/var/cache/zypper"}
	return layout
}

// Install implements packages.Manager.
func (m Manager) Install(ctx context.Context, mode packages.Mode, list ...packages.Package) error {
	args := command("--root", m.Root, "install", "--oldpackage", "--no-recommends", "--no-force-resolution")
	if mode == packages.DryRun {
		args = append(args, "--dry-run")
	}
	for _, p := range list {
		args = append(args, p.Name+"="+p.Version)
	}
	return tool.Run(ctx, args...)
}

// Split implements packages.Manager. zypper runs once to download, and once to install from its cache.
func (Manager) Split(args []string, _ string) packages.Split {
	verb := func(verbs ...string) int {
		return slices.IndexFunc(args, func(arg string) bool { return slices.Contains(verbs, arg) })
	}
	offline := append([]string{"--no-refresh"}, args...)
	switch at := verb("install", "in", "update", "up", "patch", "dist-upgrade", "dup"); {
	case at >= 0 && verb("--dry-run") < 0:
		return packages.Split{Online: slices.Insert(slices.Clone(args), at+1, "--download-only"), Offline: offline, Changes: true}
	case verb("refresh", "ref") >= 0:
		return packages.Split{Online: args}
	default:
		return packages.Split{Offline: offline, Changes: verb("remove", "rm") >= 0}
	}
}
