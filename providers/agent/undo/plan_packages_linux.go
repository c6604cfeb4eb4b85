package undo

import (
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
	"remedy/providers/system/packages"
)

const bootLoaderStays = "a boot loader must match what is in the firmware or on the disk, so it is not taken back"

// packageUndo is what the fixes did through one package manager.
//
// Where it can be done without harm, that is undone like any other change of files: it needs no network, runs no
// script, and leaves nothing behind. Otherwise none of the manager's changes is touched, and it is asked to remove
// and install packages itself. Either way, its database agrees with the files.
type packageUndo struct {
	packages.Manager
	layout packages.Layout
	text   packages.TextDatabase // nil if the database is binary
	parts  []*part
	shifts shifts
	now    live.Values

	byManager bool
	stay      map[string]string // why, by ID
	optional  map[string]bool   // IDs that come back only if nothing is in their way
	spared    map[string]bool   // the files of the packages that stay, or that the manager will deal with
	units     map[string]bool   // that the packages bring
	newDirs   []string          // the directories that they brought
	failures  map[string]error
	removes   bool // the manager removes some
}

func (u *undoing) readPackages(ctx context.Context) error {
	u.packages = nil
	for _, manager := range u.store.managers() {
		p := &packageUndo{
			Manager: manager, layout: manager.Layout(), shifts: shifts{}, stay: map[string]string{},
			optional: map[string]bool{}, spared: map[string]bool{}, units: map[string]bool{}, failures: map[string]error{},
		}
		p.text, _ = manager.(packages.TextDatabase)
		for _, part := range u.parts {
			if _, used := part.Packages[p.layout.Name]; used {
				p.parts = append(p.parts, part)
				p.shifts.then(u.shiftsOf(p, part))
			}
		}
		if len(p.parts) == 0 {
			continue
		}
		var err error
		p.now, err = readPackages(ctx, manager)
		if err != nil {
			return err
		}
		u.packages = append(u.packages, p)
	}
	return nil
}

// shiftsOf leaves out of a fix's transaction the packages that someone else changed while it ran,
// and those of the rules that are not taken back now.
func (u *undoing) shiftsOf(p *packageUndo, part *part) shifts {
	own := maps.Clone(part.Packages[p.layout.Name].Shifts)
	var wrote []string // names in the manager's directories
	for path, f := range u.files {
		if subtree.Within(path, p.layout.Bookkeeping...) && slices.Contains(f.fixes(), part.fix) {
			wrote = append(wrote, filepath.Base(path))
		}
	}
	for id, s := range own {
		before, after := p.Describe(id, s.Before), p.Describe(id, s.After)
		traced := slices.ContainsFunc(wrote, func(name string) bool { return strings.HasPrefix(name, id+".") })
		switch {
		case !part.Blind && (len(wrote) == 0 || p.text != nil && before.Version != after.Version && !traced):
			delete(own, id)
			p.byManager = p.byManager || !part.attributed() // an old before-image of the database lacks it
		case !part.shared:
		case !after.Installed:
			p.optional[id] = true
		case !part.installs(after.Name) && part.hasOthersInPlace():
			delete(own, id)
		}
	}
	p.byManager = p.byManager || part.Blind || part.shared
	return own
}

// installs reports whether one of the part's rules asked for the package.
func (p *part) installs(name string) bool {
	name, _, _ = strings.Cut(name, ":")
	for _, rule := range p.rules {
		if slices.Contains(p.Installs[rule], name) {
			return true
		}
	}
	return false
}

func (p *part) hasOthersInPlace() bool {
	rules, _ := p.inPlace(nil)
	return len(rules) > len(p.rules)
}

// choosePackageWays decides which packages stay and how the others go, and reports whether that changes the plan for any file.
func (u *undoing) choosePackageWays(ctx context.Context) (changed bool) {
	u.modules = u.namedModules()
	for _, p := range u.packages {
		p.findStaying(ctx, u)
		changed = changed || len(p.stay) > 0
		if !p.byManager && len(p.stay) > 0 {
			u.workOutAll(ctx)
		}
		p.byManager = p.byManager || !u.canGoByFiles(ctx, p)
		if p.byManager {
			p.leaveToManager(ctx, u)
		}
		changed = changed || p.byManager
	}
	return changed || len(u.modules) > 0
}

func isBootLoader(name string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return starts("grub") && name != "grubby" || starts("shim") || starts("systemd-boot")
}

func (p *packageUndo) findStaying(ctx context.Context, u *undoing) {
	replaced := map[string]bool{} // by name: the manager lists each version under an ID of its own
	for id, state := range p.now {
		if _, ours := p.shifts[id]; !ours {
			replaced[p.Describe(id, state).Name] = true
		}
	}
	updated := map[string]bool{}
	for id, s := range p.shifts {
		before, now := p.Describe(id, s.Before), p.Describe(id, p.now[id])
		switch {
		case now.State == s.After:
		case now.State == "" && replaced[now.Name], now.Installed && now.State != s.Before:
			updated[now.Name] = true
		case now.State != s.Before:
			p.byManager = true // removed since, but not purged
			if !before.Installed {
				delete(p.shifts, id)
			}
		}
	}
	for id, s := range p.shifts {
		switch name := p.Describe(id, s.After).Name; {
		case updated[name]:
			p.stay[id], p.byManager = "updated since, so it stays whole", true
		case isBootLoader(name):
			p.stay[id], p.byManager = bootLoaderStays, p.byManager || p.text == nil
			p.spare(ctx, u.root, id)
		case len(u.modules) > 0:
			for _, path := range p.Files(ctx, id) {
				if why := u.modules[u.root.canonical(path)]; why != "" {
					p.stay[id], p.byManager = why, true
				}
			}
		}
	}
}

func (p *packageUndo) spare(ctx context.Context, r root, id string) {
	for _, path := range p.Files(ctx, id) {
		p.spared[r.canonical(path)] = true
	}
}

// canGoByFiles reports whether the planned files leave the packages sound.
func (u *undoing) canGoByFiles(ctx context.Context, p *packageUndo) bool {
	for _, f := range u.files {
		if slices.ContainsFunc(f.outcomes, func(o outcome) bool { return o.verdict == conflicts && p.made(o.fileChange) }) {
			slog.DebugContext(ctx, "packages go back through their manager, since a file has changed again", "path", f.path)
			return false
		}
	}
	if len(p.shifts) == 0 {
		return true
	}
	if p.text == nil {
		return p.untouchedSince()
	}
	index := u.files[p.text.Index()]
	if index == nil || index.target.merged == nil {
		return true // it is as it once was
	}
	now, _ := u.root.text(index.now) // a merge has just read it
	return p.text.Check(ctx, *index.target.merged) == nil || p.text.Check(ctx, now) != nil
}

// untouchedSince reports whether the fixes' transactions are the only ones since the first of them.
func (p *packageUndo) untouchedSince() bool {
	start := p.parts[0].Packages[p.layout.Name].Before
	end := start
	for _, part := range p.parts {
		t := part.Packages[p.layout.Name]
		if t.Before != end {
			return false
		}
		end = t.After
	}
	now := digestOfPackages(p.now)
	return now == end || now == start
}

func (p *packageUndo) change(id, reason string) wire.Change {
	change := p.shifts[id].change(wire.Package, id, reason)
	if before, after := p.Describe(id, p.shifts[id].Before), p.Describe(id, p.shifts[id].After); before.Installed != after.Installed {
		change.Action = map[bool]wire.Action{true: wire.Added, false: wire.Removed}[after.Installed]
	}
	return change
}

func (p *packageUndo) fixesOf(id string) (fixes []*fix) {
	for _, part := range p.parts {
		if _, shifted := part.Packages[p.layout.Name].Shifts[id]; shifted {
			fixes = append(fixes, part.fix)
		}
	}
	return fixes
}
