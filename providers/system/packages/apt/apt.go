// Package apt is the package manager of Debian and Ubuntu: apt over dpkg. Start at New.
package apt

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/providers/system/merge"
	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

const (
	dpkgDir = "/var/lib/dpkg"
	// updatesDir has the changes that dpkg has yet to fold into the status file.
	updatesDir = dpkgDir + "/updates"
	infoDir    = dpkgDir + "/info"
	aptStates  = "/var/lib/apt/extended_states"
)

// Manager implements packages.Manager, packages.ScriptRunner and packages.TextDatabase.
type Manager struct{ root string }

// New returns the manager of the system at root.
func New(root string) Manager { return Manager{root} }

func (m Manager) path(name string) string { return filepath.Join(m.root, name) }

// Layout implements packages.Manager.
func (Manager) Layout() packages.Layout {
	return packages.Layout{
		Name:        "dpkg",
		Family:      platform.Debian,
		Commands:    []string{"apt-get", "apt"},
		Install:     []string{"apt-get", "install", "-y"},
		Remove:      []string{"apt-get", "remove", "-y"},
		Refresh:     []string{"apt-get", "update"},
		Programs:    []string{"dpkg", "apt", "apt-get", "aptitude"},
		OnlyAsks:    func([]string) bool { return false },
		Database:    []string{StatusFile, StatusFile + "-new", updatesDir},
		Bookkeeping: []string{dpkgDir, "/var/lib/apt"},
		Downloads:   []string{"/var/cache/apt", "/var/lib/apt/lists"},
		Locks:       []string{dpkgDir + "/lock-frontend", dpkgDir + "/lock"},
	}
}

// List implements packages.Manager.
func (m Manager) List(context.Context) (list []packages.Package, err error) {
	entries, err := m.entries()
	for _, entry := range entries {
		if entry.state() != "not-installed" {
			list = append(list, m.Describe(entry.ID(), entry.Version+" "+entry.Status))
		}
	}
	return list, err
}

// entries are sorted by ID.
func (m Manager) entries() ([]Entry, error) {
	entries := map[string]Entry{}
	for _, file := range append([]string{m.path(StatusFile)}, m.updates()...) {
		text, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range ParseStatus(string(text)) {
			entries[entry.ID()] = entry
		}
	}
	sorted := make([]Entry, 0, len(entries))
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		sorted = append(sorted, entries[id])
	}
	return sorted, nil
}

func (m Manager) updates() []string {
	files, _ := filepath.Glob(m.path(updatesDir) + "/[0-9]*") // the pattern is valid
	return files
}

// Describe implements packages.Manager.
func (Manager) Describe(id, state string) packages.Package {
	version, status, _ := strings.Cut(state, " ")
	return packages.Package{ID: id, State: state, Name: id, Version: version, Installed: Entry{Status: status}.Installed()}
}

// Files implements packages.Manager.
func (m Manager) Files(_ context.Context, id string) (files []string) {
	stem := infoDir + "/" + id + "."
	list, _ := os.ReadFile(m.path(stem + "list")) // one that is gone owns nothing
	for name := range strings.SplitSeq(string(list), "\n") {
		if name != "" && name != "/." {
			files = append(files, name)
		}
	}
	for _, kind := range []string{"list", "md5sums", "conffiles", "preinst", "postinst", "prerm", "postrm", "config", "templates",
		"triggers", "shlibs", "symbols"} {
		if len(list) > 0 {
			files = append(files, stem+kind)
		}
	}
	return files
}

func (m Manager) dpkg(ctx context.Context, args ...string) error {
	if m.root != "/" {
		args = append([]string{"--root", m.root}, args...)
	}
	return tool.Run(ctx, append([]string{"dpkg"}, args...)...)
}

func (m Manager) aptGet(ctx context.Context, args ...string) error {
	if m.root != "/" {
		args = append([]string{"--option", "Dir=" + m.root, "--option", "DPkg::Options::=--root=" + m.root}, args...)
	}
	return tool.Run(ctx, append([]string{"apt-get"}, args...)...)
}

// noCache keeps apt from writing its caches, so that a dry run changes nothing.
var noCache = []string{"--option", "Dir::Cache::pkgcache=", "--option", "Dir::Cache::srcpkgcache="}

// Remove implements packages.Manager.
func (m Manager) Remove(ctx context.Context, mode packages.Mode, ids ...string) error {
	// dpkg would go on with the others after one that it cannot remove.
	err := m.dpkg(ctx, slices.Concat([]string{"--dry-run", "--log=/dev/null", "--remove", "--"}, ids)...)
	if err != nil || mode == packages.DryRun {
		return err
	}
	return m.dpkg(ctx, slices.Concat([]string{"--remove", "--"}, ids)...)
}

// Install implements packages.Manager.
func (m Manager) Install(ctx context.Context, mode packages.Mode, list ...packages.Package) error {
	args := []string{"install", "--yes", "--allow-downgrades", "--no-remove", "--no-install-recommends",
		"--option", "Dpkg::Options::=--force-confold"}
	if mode == packages.DryRun {
		args = slices.Concat(args, noCache, []string{"--simulate", "--option", "Dir::Log::Planner="})
	}
	for _, p := range list {
		args = append(args, p.ID+"="+p.Version)
	}
	return m.aptGet(ctx, args...)
}

// Repair implements packages.Manager.
func (m Manager) Repair(ctx context.Context) (repaired bool, err error) {
	if len(m.updates()) == 0 {
		return false, nil
	}
	return true, m.dpkg(ctx, "--force-confold", "--configure", "--pending")
}

// Unfinished implements packages.Manager. A package that only waits for a trigger is none: dpkg sees to that in its next run.
func (m Manager) Unfinished() (ids []string) {
	entries, _ := m.entries() // a database that cannot be read names none
	for _, entry := range entries {
		if slices.Contains([]string{"half-installed", "unpacked", "half-configured"}, entry.state()) {
			ids = append(ids, entry.ID())
		}
	}
	return ids
}

// ScriptDir implements packages.ScriptRunner.
func (Manager) ScriptDir() string { return infoDir }

var allowsExecution = regexp.MustCompile(`\bmount\b.*\bexec\b`)

// Remounts implements packages.ScriptRunner.
func (Manager) Remounts(ctx context.Context) bool {
	hooks, _ := tool.Command{Args: []string{"apt-config", "dump", "DPkg::Pre-Invoke"}}.Run(ctx) // what apt cannot read, it does not run
	return allowsExecution.MatchString(hooks.Stdout)
}

// Index implements packages.TextDatabase.
func (Manager) Index() string { return StatusFile }

// Format implements packages.TextDatabase.
func (Manager) Format(path string) (merge.Records, bool) {
	switch {
	case path == StatusFile:
		return merge.Paragraphs(func(paragraph string) string { return parseEntry(paragraph).ID() }), true
	case path == aptStates:
		return merge.Paragraphs(func(paragraph string) string {
			entry := parseEntry(paragraph)
			return entry.Name + ":" + entry.Architecture
		}), true
	case filepath.Dir(path) == "/var/cache/debconf" && filepath.Ext(path) == ".dat":
		return merge.Paragraphs(func(paragraph string) string { return strings.SplitN(paragraph, "\n", 2)[0] }), true
	case path == dpkgDir+"/diversions":
		return merge.Groups(3), true
	case path == dpkgDir+"/statoverride" || filepath.Dir(path) == dpkgDir+"/triggers":
		return merge.Groups(1), true
	default:
		return merge.Records{}, false
	}
}

// Check implements packages.TextDatabase.
func (m Manager) Check(ctx context.Context, index string) error {
	// apt wants a file with a size, and reads the updates beside it.
	dir, err := os.MkdirTemp("/run", "remedy-dpkg-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(dir+"/status", []byte(index), 0o600); err != nil {
		return err
	}
	return m.aptGet(ctx, slices.Concat(noCache, []string{"check", "--quiet=2", "--option", "Debug::NoLocking=1",
		"--option", "Dir::State::status=" + dir + "/status",
		"--option", "Dir::Etc::sourcelist=/dev/null", "--option", "Dir::Etc::sourceparts=/dev/null"})...)
}
