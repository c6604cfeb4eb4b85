package undo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

func (u *undoing) packageMode() packages.Mode {
	if u.DryRun {
		return packages.DryRun
	}
	return packages.Real
}

// removePackages does what must come before the files, and holds the managers' locks for those.
func (u *undoing) removePackages(ctx context.Context) (unlock func()) {
	var unlocks []func()
	for _, p := range u.packages {
		if !u.DryRun {
			release, err := u.lockPackages(ctx, p)
			if err != nil {
				u.postponePackages(ctx, p, err)
				continue
			}
			if !p.byManager {
				unlocks = append(unlocks, release)
				continue
			}
			release()
		}
		if p.byManager {
			u.removeAdded(ctx, p)
		}
	}
	return func() {
		for _, release := range unlocks {
			release()
		}
	}
}

// lockPackages keeps the manager from running, and makes sure that it has not run since the plan was made.
func (u *undoing) lockPackages(ctx context.Context, p *packageUndo) (unlock func(), err error) {
	unlock, err = packages.Lock(ctx, string(u.root), p.layout.Locks...)
	if err != nil {
		return nil, err
	}
	now, err := readPackages(ctx, p)
	if err == nil && digestOfPackages(now) != digestOfPackages(p.now) {
		err = errors.New("another process has just changed the packages")
	}
	if r := u.recording; err == nil && r != nil {
		err = r.locked(func() error { return r.notePackages(ctx, p.Manager) })
	}
	if err != nil {
		unlock()
	}
	return unlock, err
}

// postponePackages gives up on the packages for now, so that the configuration still goes back.
func (u *undoing) postponePackages(ctx context.Context, p *packageUndo, why error) {
	for _, id := range p.shifts.names() {
		u.fail(p.change(id, ""), why, p.fixesOf(id)...)
	}
	for _, part := range p.parts {
		u.markStays(part.fix, p.change(p.layout.Name, why.Error()))
	}
	u.report.Incomplete = true
	p.leaveToManager(ctx, u)
	u.workOutAll(ctx)
	clear(p.shifts)
}

// toInstall lists the packages that the fixes removed or replaced, as they were.
func (p *packageUndo) toInstall() (list []packages.Package) {
	for _, id := range p.shifts.names() {
		if before := p.Describe(id, p.shifts[id].Before); before.Installed && p.stay[id] == "" && p.now[id] != before.State {
			list = append(list, before)
		}
	}
	return list
}

func (u *undoing) removeAdded(ctx context.Context, p *packageUndo) {
	earlier := p.toInstall()
	added := slices.DeleteFunc(p.shifts.names(), func(id string) bool {
		before, now := p.Describe(id, p.shifts[id].Before), p.Describe(id, p.now[id])
		// A version that replaced another goes when that one comes back.
		replaces := slices.ContainsFunc(earlier, func(old packages.Package) bool { return old.Name == now.Name })
		return before.Installed || !now.Installed || p.stay[id] != "" || replaces
	})
	var stay map[string]error
	remove := func() error {
		stay = packages.RemoveWhatCan(ctx, p.Manager, u.packageMode(), added)
		return nil
	}
	err := u.watched(ctx, remove)
	for _, id := range added {
		p.failures[id] = err
		if stay[id] != nil {
			p.stay[id] = "its package manager will not remove it, as when another package needs it: " + lastLine(stay[id])
		}
	}
	p.removes = len(stay) < len(added)
}

// reinstatePackages does what must come after the files, and reports by what the manager then says.
func (u *undoing) reinstatePackages(ctx context.Context) {
	for _, p := range u.packages {
		if p.byManager {
			u.installEarlier(ctx, p)
		} else if cache := u.files["/etc/ld.so.cache"]; cache != nil && len(cache.outcomes) > 0 && !u.DryRun {
			_ = u.watched(ctx, func() error { return tool.Run(ctx, "ldconfig", "-r", string(u.root)) }) // the loader also searches without it
		}
		now, err := readPackages(ctx, p)
		for _, id := range p.shifts.names() {
			u.reportPackage(p, id, p.Describe(id, now[id]), errors.Join(err, p.failures[id]))
		}
	}
}

func (u *undoing) installEarlier(ctx context.Context, p *packageUndo) {
	list := p.toInstall()
	// A dry run cannot see past the removals, which may be what makes room for these.
	if len(list) == 0 || u.DryRun && p.removes {
		return
	}
	install := func(list ...packages.Package) error {
		return u.watched(ctx, func() error { return p.Install(ctx, u.packageMode(), list...) })
	}
	err := install(list...)
	for _, earlier := range list {
		p.failures[earlier.ID] = err
		if err != nil && len(list) > 1 {
			p.failures[earlier.ID] = install(earlier)
		}
	}
}

func (u *undoing) reportPackage(p *packageUndo, id string, now packages.Package, failure error) {
	before := p.Describe(id, p.shifts[id].Before)
	isBack := now.State == before.State || p.byManager && !now.Installed && !before.Installed
	change := p.change(id, p.stay[id])
	switch {
	case p.now[id] == before.State || p.optional[id] && failure != nil:
		return
	case p.stay[id] != "":
		u.keep(change)
	case failure == nil && (u.DryRun || isBack):
		if p.byManager && !before.Installed {
			change.Reason = "its package manager removes it, and purges nothing"
		}
		u.report.Undone.Add(change)
		return
	case failure == nil:
		change.Reason = "the package manager does not list it as it did"
		u.report.Left.Add(change)
		u.report.Incomplete = u.report.Incomplete || !p.byManager
	default:
		change.Reason = "its package manager says: " + lastLine(failure)
		u.report.Left.Add(change)
	}
	for _, f := range p.fixesOf(id) {
		u.markStays(f, change)
	}
}

// lastLine is where a package manager gives its conclusion.
func lastLine(err error) string { return last(strings.Split(err.Error(), "\n")) }
