// Package packages is what remedy needs of a package manager. Each manager is a package below this one, package
// managers lists them, and its tests hold them all to one contract. Start at Manager.
package packages

import (
	"context"
	"maps"
	"slices"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/providers/system/merge"
)

// Package is one entry of a package database.
type Package struct {
	// ID is a name that the manager accepts. No two entries have the same one.
	ID string
	// State differs whenever the package has been changed. It is never empty.
	State         string
	Name, Version string
	// Installed is false if no more than the configuration of a removed package is left.
	Installed bool
}

// Manager acts on the packages of one root. On a system that does not use it, it lists none.
type Manager interface {
	Updater
	Layout() Layout
	// List reads the database, and changes nothing.
	List(ctx context.Context) ([]Package, error)
	// Describe is the Package that List gave with that ID and State.
	Describe(id, state string) Package
	// Files lists what a package owns, its entries in the manager's own directories included. One that is gone owns nothing.
	Files(ctx context.Context, id string) []string
	// Remove uninstalls packages, or none of them if another needs one. It purges nothing: edited configuration and data stay.
	Remove(ctx context.Context, mode Mode, ids ...string) error
	// Install gets exactly these versions from the host's repositories, and removes no other package for them.
	Install(ctx context.Context, mode Mode, packages ...Package) error
	// Repair finishes a transaction that was cut short, and reports whether there was one.
	Repair(ctx context.Context) (repaired bool, err error)
	// Unfinished has the IDs of the packages whose installation or removal has stopped part way, or is under way.
	Unfinished() []string
	// Automatic names the packages that were installed only because others need them, if the manager can tell.
	Automatic(ctx context.Context) (names []string, known bool)
	// Shipped gives, in hex, the MD5 or SHA-256 digests of files as packages shipped them, that of path among them. To save
	// time, it skips path, and any list of its own, for which isNew is false.
	Shipped(ctx context.Context, path string, isNew func(file string) bool) []string
	// Split says how a sandbox runs one of the Layout's Commands. helperDir takes the place of the Split's Helpers.Dir.
	Split(args []string, helperDir string) Split
}

// Mode says whether a call changes the host.
type Mode int

// The modes.
const (
	Real Mode = iota + 1
	DryRun
)

// TextDatabase is a Manager whose database is text, from which a change can be taken out record by record.
type TextDatabase interface {
	// Index is the file that has a record for each package, with its ID for the key.
	Index() string
	// Format returns how the file at path is made of records, if it is.
	Format(path string) (merge.Records, bool)
	// Check fails if, with that text as the index, a package would lack one that it needs or meet one that it excludes.
	Check(ctx context.Context, index string) error
}

// ScriptRunner is a Manager that executes packages' scripts as files, so that a mount with noexec stops it.
type ScriptRunner interface {
	// ScriptDir is where it executes them.
	ScriptDir() string
	// Remounts reports whether the site has it allow execution for as long as it works.
	Remounts(ctx context.Context) bool
}

// Layout names a manager's programs and files. Paths are as seen from its root.
type Layout struct {
	// Name is the manager's key in before-images.
	Name string
	// Family is that of the systems which it belongs to.
	Family platform.Family
	// Commands are those by which a script installs packages.
	Commands []string
	// Install and Remove are the commands that edits run, with the packages' names added.
	Install, Remove []string
	// Refresh is the command that renews the package lists.
	Refresh []string
	// Programs are the names that its processes have in /proc.
	Programs []string
	// OnlyAsks reports whether one of those with these arguments changes no package, although it opens the database for writing.
	OnlyAsks func(args []string) bool
	// Database is the paths of which one changes whenever a package does.
	Database []string
	// Bookkeeping is the directories that it keeps for itself. They hold the Database.
	Bookkeeping []string
	// Downloads can be had again.
	Downloads []string
	// Locks are files on which it takes a POSIX lock while it works.
	Locks []string
}

// InDatabase reports whether path is part of the database.
func (l Layout) InDatabase(path string) bool { return subtree.Within(path, l.Database...) }

// RemoveWhatCan removes as many of the packages as no other needs, and returns why the rest stay.
func RemoveWhatCan(ctx context.Context, m Manager, mode Mode, ids []string) (stay map[string]error) {
	stay = map[string]error{}
	if len(ids) == 0 {
		return stay
	}
	going := ids
	if m.Remove(ctx, DryRun, ids...) != nil {
		going = nil
		// A package may be free to go once another has gone, so go round until no more are.
		for count := -1; count != len(going); {
			count = len(going)
			for _, id := range ids {
				if slices.Contains(going, id) {
					continue
				}
				stay[id] = m.Remove(ctx, DryRun, append(slices.Clone(going), id)...)
				if stay[id] == nil {
					going = append(going, id)
				}
			}
		}
	}
	if mode == Real && len(going) > 0 {
		err := m.Remove(ctx, Real, going...)
		for _, id := range going {
			stay[id] = err
		}
	}
	maps.DeleteFunc(stay, func(_ string, err error) bool { return err == nil })
	return stay
}
