// Package rpm is what dnf and zypper have in common: the database below them, and the advisories in their repositories.
// Start at Database.
package rpm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	rpmversion "github.com/knqyf263/go-rpm-version"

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

// Database implements the parts of packages.Manager that need no repository.
type Database struct{ Root string }

// Layout has rpm's part of a manager's layout.
func (Database) Layout() packages.Layout {
	return packages.Layout{
		Name: "rpm", Programs: []string{"rpm"}, OnlyAsks: onlyAsks, Database: DatabaseDirs(),
		Bookkeeping: append(DatabaseDirs(), "/root/.rpmdb"), Locks: []string{"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"},
	}
}

func onlyAsks(args []string) bool {
	return len(args) > 1 && filepath.Base(args[0]) == "rpm" && slices.ContainsFunc(args[1:], func(arg string) bool {
		return strings.HasPrefix(arg, "-q") || strings.HasPrefix(arg, "-V") || arg == "--query" || arg == "--verify"
	})
}

// database is the directory of the database. It is empty if there is none, and asking rpm would then make one.
func (m Database) database() string {
	for _, dir := range DatabaseDirs() {
		for _, name := range DatabaseFiles() {
			if info, err := os.Stat(filepath.Join(m.Root, dir, name)); err == nil && info.Size() > 0 {
				return filepath.Join(m.Root, dir)
			}
		}
	}
	return ""
}

// installed is the one State that a package has. Its ID holds its version, since several of one name may be installed.
const installed = "installed"

// List implements packages.Manager.
func (m Database) List(ctx context.Context) (list []packages.Package, err error) {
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
func (Database) Describe(id, state string) packages.Package {
	parts := strings.Split(strings.TrimSuffix(id, filepath.Ext(id)), "-")
	at := max(len(parts)-2, 1)
	name, version := strings.Join(parts[:at], "-"), strings.Join(parts[at:], "-")
	return packages.Package{ID: id, State: state, Name: name, Version: version, Installed: state != ""}
}

// Files implements packages.Manager.
func (m Database) Files(ctx context.Context, id string) []string {
	list, _ := tool.Output(ctx, "rpm", "--root", m.Root, "--query", "--list", "--", id) // one that is gone owns nothing
	return slices.DeleteFunc(strings.Split(list, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") })
}

// Remove implements packages.Manager. rpm keeps edited configuration under the suffix .rpmsave.
func (m Database) Remove(ctx context.Context, mode packages.Mode, ids ...string) error {
	args := []string{"rpm", "--root", m.Root, "--erase"}
	if mode == packages.DryRun {
		args = append(args, "--test")
	}
	return tool.Run(ctx, slices.Concat(args, []string{"--"}, ids)...)
}

// Repair implements packages.Manager. rpm's database is whole after any step.
func (Database) Repair(context.Context) (repaired bool, err error) { return false, nil }

// Unfinished implements packages.Manager. rpm records a package as installed, or not at all.
func (Database) Unfinished() []string { return nil }

// Automatic implements packages.Manager. rpm does not record it, and the managers tell only at the price of writing their logs.
func (Database) Automatic(context.Context) (names []string, known bool) { return nil, false }

// Shipped implements packages.Manager.
func (m Database) Shipped(ctx context.Context, path string, isNew func(string) bool) []string {
	if !isNew(path) || m.database() == "" {
		return nil
	}
	// It fails where no package owns the file.
	out, _ := tool.Output(ctx, "rpm", "--root", m.Root, "--query", "--queryformat", `[%{FILEDIGESTS}\n]`, "--file", path)
	return strings.Fields(out)
}

// Installed implements packages.Updater.
func (m Database) Installed(ctx context.Context) (builds []packages.Build, err error) {
	dir := m.database()
	if dir == "" {
		return nil, nil
	}
	text, err := Query(ctx, dir, "%{NAME} %{ARCH} %{EVR} %{NVRA} %{SOURCERPM}\n")
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "gpg-pubkey" {
			source := m.Describe(strings.TrimSuffix(f[4], ".rpm"), installed)
			builds = append(builds, packages.Build{Name: f[0], Arch: f[1], Version: Plain(f[2]), ID: f[3], Source: source.Name, SourceVersion: source.Version})
		}
	}
	slices.SortFunc(builds, func(a, b packages.Build) int { return strings.Compare(a.ID, b.ID) })
	return builds, err
}

// Plain leaves an epoch of 0 out of a version, as only some of the tools do.
func Plain(version string) string { return strings.TrimPrefix(version, "0:") }

// Compare implements packages.Updater.
func (Database) Compare(a, b string) int {
	return rpmversion.NewVersion(a).Compare(rpmversion.NewVersion(b))
}
