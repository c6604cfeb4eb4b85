// Package dnf is the package manager of Red Hat's systems: dnf over rpm. Start at New.
package dnf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"remedy/planner/platform"
	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

// DatabaseDirs are where rpm may keep its database, the newer place first.
func DatabaseDirs() []string { return []string{"/usr/lib/sysimage/rpm", "/var/lib/rpm"} }

// DatabaseFiles are the names that the database may have there.
func DatabaseFiles() []string {
	return []string{"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"}
}

// Query prints each package of the database in dir, in one of rpm's query formats.
func Query(ctx context.Context, dir, format string) (string, error) {
	args := []string{"rpm", "--dbpath", dir, "--query", "--all", "--nodigest", "--nosignature", "--queryformat", format}
	result, err := tool.Command{Args: args}.Run(ctx)
	// rpm exits with 0 after it has failed to read its database.
	if _, problem, failed := strings.Cut(result.Stderr, "error: "); err == nil && failed {
		err = &tool.Error{Program: "rpm", Err: errors.New("cannot read its database"), Said: strings.TrimSpace(problem)}
	}
	return result.Stdout, err
}

// Manager implements packages.Manager.
type Manager struct{ root string }

// New returns the manager of the system at root.
func New(root string) Manager { return Manager{root} }

// Layout implements packages.Manager.
func (Manager) Layout() packages.Layout {
	return packages.Layout{
		Name:        "rpm",
		Family:      platform.RedHat,
		Commands:    []string{"dnf", "yum"},
		Install:     []string{command(), "install", "-y"},
		Remove:      []string{command(), "remove", "-y", "--setopt=clean_requirements_on_remove=False"},
		Programs:    []string{"rpm", "dnf", "dnf-3", "dnf4", "dnf5", "yum"},
		OnlyAsks:    onlyAsks,
		Database:    DatabaseDirs(),
		Bookkeeping: append(DatabaseDirs(), "/var/lib/dnf", "/usr/lib/sysimage/libdnf5", "/root/.rpmdb"),
		Downloads:   []string{"/var/cache/dnf", "/var/cache/yum", "/var/cache/libdnf5"},
		Locks:       []string{"/var/lib/rpm/.rpm.lock"},
	}
}

// command is yum on the releases that have no dnf.
var command = sync.OnceValue(func() string {
	if tool.Find("dnf") == "" && tool.Find("yum") != "" {
		return "yum"
	}
	return "dnf"
})

func onlyAsks(args []string) bool {
	return len(args) > 1 && filepath.Base(args[0]) == "rpm" && slices.ContainsFunc(args[1:], func(arg string) bool {
		return strings.HasPrefix(arg, "-q") || strings.HasPrefix(arg, "-V") || arg == "--query" || arg == "--verify"
	})
}

// database is the directory of the database. It is empty if there is none, and asking rpm would then make one.
func (m Manager) database() string {
	for _, dir := range DatabaseDirs() {
		for _, name := range DatabaseFiles() {
			if info, err := os.Stat(filepath.Join(m.root, dir, name)); err == nil && info.Size() > 0 {
				return filepath.Join(m.root, dir)
			}
		}
	}
	return ""
}

// installed is the one State that a package has. Its ID holds its version, since several of one name may be installed.
const installed = "installed"

// List implements packages.Manager.
func (m Manager) List(ctx context.Context) (list []packages.Package, err error) {
	dir := m.database()
	if dir == "" || tool.Find("rpm") == "" {
		return nil, nil
	}
	text, err := Query(ctx, dir, "%{NVRA}\n")
	if err != nil {
		return nil, fmt.Errorf("the rpm database cannot be read: %w", err)
	}
	for _, id := range slices.Sorted(strings.FieldsSeq(text)) {
		list = append(list, m.Describe(id, installed))
	}
	return list, nil
}

// Describe implements packages.Manager. An ID is NAME-VERSION-RELEASE.ARCH, and a signing key has no ARCH.
func (Manager) Describe(id, state string) packages.Package {
	parts := strings.Split(strings.TrimSuffix(id, filepath.Ext(id)), "-")
	at := max(len(parts)-2, 1)
	name, version := strings.Join(parts[:at], "-"), strings.Join(parts[at:], "-")
	return packages.Package{ID: id, State: state, Name: name, Version: version, Installed: state != ""}
}

// Files implements packages.Manager.
func (m Manager) Files(ctx context.Context, id string) []string {
	list, _ := tool.Output(ctx, "rpm", "--root", m.root, "--query", "--list", "--", id) // one that is gone owns nothing
	return slices.DeleteFunc(strings.Split(list, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") })
}

// Remove implements packages.Manager. rpm keeps edited configuration under the suffix .rpmsave.
func (m Manager) Remove(ctx context.Context, mode packages.Mode, ids ...string) error {
	args := []string{"rpm", "--root", m.root, "--erase"}
	if mode == packages.DryRun {
		args = append(args, "--test")
	}
	return tool.Run(ctx, slices.Concat(args, []string{"--"}, ids)...)
}

// Install implements packages.Manager.
func (m Manager) Install(ctx context.Context, mode packages.Mode, list ...packages.Package) error {
	args := []string{command(), "--assumeyes", "--setopt=install_weak_deps=False", "--setopt=obsoletes=False"}
	if m.root != "/" {
		args = append(args, "--installroot", m.root)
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

// Repair implements packages.Manager. rpm's database is whole after any step.
func (Manager) Repair(context.Context) (repaired bool, err error) { return false, nil }

// Automatic implements packages.Manager. rpm does not record it, and dnf tells only at the price of writing its logs.
func (Manager) Automatic(context.Context) (names []string, known bool) { return nil, false }

// Shipped implements packages.Manager.
func (m Manager) Shipped(ctx context.Context, path string, isNew func(string) bool) []string {
	if !isNew(path) || m.database() == "" {
		return nil
	}
	// It fails where no package owns the file.
	out, _ := tool.Output(ctx, "rpm", "--root", m.root, "--query", "--queryformat", `[%{FILEDIGESTS}\n]`, "--file", path)
	return strings.Fields(out)
}
