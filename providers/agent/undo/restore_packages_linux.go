package undo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/providers/agent/wire"
)

// packageUndo is what a run did through one package manager.
//
// As long as nobody else has used the manager since, its database and the packages are files
// like any other. Once the database has moved on, the manager itself must remove what was added.
type packageUndo struct {
	manager packageManager
	shifts  shifts
	before  databaseBefore
	movedOn bool
}

func (r *restoration) planPackages(ctx context.Context) {
	for _, manager := range packageManagers() {
		p := &packageUndo{manager: manager, shifts: r.net.packages[manager.name], before: databaseBefore{r.runDir(), map[string]image{}}}
		database := map[string]*fileUndo{}
		for path, f := range r.files {
			if subtree.Within(path, manager.database...) {
				database[path], p.before.images[path] = f, f.Before
			}
		}
		others := r.othersPackages(p, len(database) > 0)
		changedPackages := len(p.shifts) > 0
		for _, change := range p.shifts.prune(wire.Package, r.now.Packages[manager.name]) {
			r.report.Kept.Add(change)
		}
		p.movedOn = len(others) > 0 || !r.exact()
		for _, name := range others {
			r.spare(ctx, manager, name)
		}
		// Merely asking rpm changes the files of its database.
		onlyRead := manager.name == "rpm" && !changedPackages
		for path, f := range database {
			f.edited, r.spared[path] = false, p.movedOn || onlyRead
		}
		if len(p.shifts) > 0 || len(database) > 0 && !onlyRead {
			r.packages = append(r.packages, p)
		}
	}
}

// othersPackages lists the packages that someone else has changed since the checkpoint, and takes
// them out of the run's.
func (r *restoration) othersPackages(p *packageUndo, wroteDatabase bool) (others []string) {
	was, now := r.segments[0].Before.Packages[p.manager.name], r.now.Packages[p.manager.name]
	maps.DeleteFunc(p.shifts, func(name string, s shift) bool {
		trace := p.manager.trace(name)
		cameOrWent := s.before == "" || s.after == ""
		return r.exact() && (!wroteDatabase || cameOrWent && trace != "" && r.files[trace] == nil)
	})
	for _, name := range differing(was, now) {
		if s, ours := p.shifts[name]; !ours || s.after != now[name] || s.before != was[name] {
			others = append(others, name)
		}
	}
	return others
}

// spare keeps the restore away from a package's files.
func (r *restoration) spare(ctx context.Context, manager packageManager, name string) {
	for _, path := range manager.files(ctx, name) {
		// Configuration that a fix edited is the run's to undo, whoever upgraded its package.
		if f := r.files[path]; !subtree.Within(path, "/etc") || f != nil && f.action() == wire.Added {
			r.spared[path] = true
		}
	}
	if stem, ok := strings.CutSuffix(manager.trace(name), "list"); ok {
		for path := range r.files {
			if rest, ok := strings.CutPrefix(path, stem); ok && !strings.Contains(rest, ".") {
				r.spared[path] = true
			}
		}
	}
}

// removePackages does what must come before the files, and holds the managers' locks for those.
func (r *restoration) removePackages(ctx context.Context) (unlock func()) {
	var unlocks []func()
	for _, p := range r.packages {
		if r.dry {
			continue
		}
		release, err := p.manager.lock(ctx)
		if err == nil && p.movedOn {
			release()
			r.removeAdded(ctx, p)
			release, err = p.manager.lock(ctx)
		}
		if err != nil {
			r.leavePackages(ctx, p, err)
			continue
		}
		unlocks = append(unlocks, release)
	}
	return func() {
		for _, release := range unlocks {
			release()
		}
	}
}

func (r *restoration) removeAdded(ctx context.Context, p *packageUndo) {
	added := slices.DeleteFunc(p.shifts.names(), func(name string) bool { return p.shifts[name].before != "" })
	// An rpm that replaced another version goes when that version comes back.
	replaced := func(name string) bool {
		return slices.ContainsFunc(p.shifts.names(), func(old string) bool { return p.shifts[old].after == "" && rpmName(old) == rpmName(name) })
	}
	if p.manager.name == "rpm" {
		added = slices.DeleteFunc(added, replaced)
	}
	stay := p.manager.removeAll(ctx, added)
	for _, name := range slices.Sorted(maps.Keys(stay)) {
		r.report.Kept.Add(p.shifts.change(wire.Package, name, stay[name].Error()))
		r.spare(ctx, p.manager, name)
		delete(p.shifts, name)
	}
	if len(stay) > 0 {
		r.keepAccounts("a package that stays may need its account")
	}
}

// rpmName strips the version and release from name-version-release.arch.
func rpmName(full string) string {
	parts := strings.Split(full, "-")
	return strings.Join(parts[:max(len(parts)-2, 1)], "-")
}

// leavePackages gives up on the packages for now, so that the configuration still goes back.
func (r *restoration) leavePackages(ctx context.Context, p *packageUndo, why error) {
	for _, name := range p.shifts.names() {
		r.done(p.shifts.change(wire.Package, name, ""), why)
		r.spare(ctx, p.manager, name)
	}
	for path := range p.before.images {
		r.spared[path] = true
	}
	r.report.Incomplete = true
	clear(p.shifts)
}

// keepAccounts leaves the account files alone if the run added accounts.
func (r *restoration) keepAccounts(why string) {
	for _, path := range []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"} {
		if f := r.files[path]; f != nil && !r.spared[path] && r.files["/etc/group"] != nil {
			r.spared[path] = true
			r.report.Kept.Add(f.change(why))
		}
	}
}

// reinstatePackages does what must come after the files, and reports by what the manager then says.
func (r *restoration) reinstatePackages(ctx context.Context) {
	for _, p := range r.packages {
		var restored *databaseBefore
		if r.exact() {
			restored = &p.before
		}
		failures := map[string]error{}
		for _, name := range p.shifts.names() {
			if before := p.shifts[name].before; p.movedOn && before != "" && !r.dry {
				failures[name] = p.manager.reinstate(ctx, name, before, restored)
			}
		}
		now, err := p.manager.list(ctx)
		for _, name := range p.shifts.names() {
			failure := cmp.Or(failures[name], err)
			if failure == nil && !r.dry && now[name] != p.shifts[name].before {
				failure = errors.New("the package manager does not list it as it did")
			}
			r.done(p.shifts.change(wire.Package, name, ""), failure)
		}
	}
}
