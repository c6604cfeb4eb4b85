// Package dnf is the package manager of Red Hat's systems: dnf over rpm. Start at New.
package dnf

import (
	"context"
	"sync"

	"remedy/planner/platform"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/rpm"
	"remedy/providers/system/tool"
)

// Manager implements packages.Manager.
type Manager struct{ rpm.Database }

// New returns the manager of the system at root.
func New(root string) Manager { return Manager{rpm.Database{Root: root}} }

// Layout implements packages.Manager.
func (m Manager) Layout() packages.Layout {
	layout := m.Database.Layout()
	layout.Family, layout.Commands = platform.RedHat, []string{"dnf", "yum"}
	layout.Install = []string{command(), "install", "-y"}
	layout.Remove = []string{command(), "remove", "-y", "--setopt=clean_requirements_on_remove=False"}
	layout.Refresh = []string{command(), "makecache", "--refresh"}
	layout.Programs = append(layout.Programs, "dnf", "dnf-3", "dnf4", "dnf5", "yum")
	layout.Bookkeeping = append(layout.Bookkeeping, "/var/lib/dnf", "/usr/lib/sysimage/libdnf5")
	layout.Downloads = []string{"/var/cache/dnf", "/var/cache/yum", "/var/cache/libdnf5"}
	return layout
}

// command is yum on the releases that have no dnf.
var command = sync.OnceValue(func() string {
	if tool.Find("dnf") == "" && tool.Find("yum") != "" {
		return "yum"
	}
	return "dnf"
})

// Install implements packages.Manager.
func (m Manager) Install(ctx context.Context, mode packages.Mode, list ...packages.Package) error {
	args := []string{command(), "--assumeyes", "--setopt=install_weak_deps=False", "--setopt=obsoletes=False"}
	if m.Root != "/" {
		args = append(args, "--installroot", m.Root)
	}
	if mode == packages.DryRun {
		args = append(args, "--setopt=tsflags=test")
	}
	args = append(args, "install")
	for _, p := range list {
		args = append(args, p.ID)
	}
	return tool.Run(ctx, args...)
}
