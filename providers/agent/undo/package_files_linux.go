package undo

import (
	"context"
	"path/filepath"
	"slices"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
)

// leaveToManager finds what belongs to the packages, for the records that do not say who made a change.
func (p *packageUndo) leaveToManager(ctx context.Context, u *undoing) {
	p.byManager = true
	if slices.ContainsFunc(p.parts, func(part *part) bool { return !part.attributed() }) {
		for id := range p.shifts {
			p.spare(ctx, u.root, id)
		}
	}
	for path, f := range u.files {
		if platform.Is(path, platform.Systemd) && (p.spared[path] || slices.ContainsFunc(f.changes, p.made)) {
			p.units[filepath.Base(path)] = true
		}
		if p.spared[path] && f.now.dir() && !f.changes[0].Before.exists() {
			p.newDirs = append(p.newDirs, path)
		}
	}
}

// made reports whether a change is the work of the manager, or of its packages' scripts.
func (p *packageUndo) made(c fileChange) bool {
	path := c.path()
	switch used := len(c.fix.Packages[p.layout.Name].Shifts) > 0; {
	case c.Manager == p.layout.Name || p.layout.InDatabase(path):
		return true
	case used && platform.Is(path, platform.Systemd) && (p.units[filepath.Base(path)] || p.units[filepath.Base(string(c.After.Link))]):
		return true // systemd has made the link for a script
	case c.fix.attributed() || !used:
		return false
	}
	// Configuration that a fix edited is the fix's to undo, whoever owns the file.
	edited := platform.Is(path, platform.Config) && c.Before.exists()
	return subtree.Within(path, p.layout.Bookkeeping...) || subtree.Within(path, "/var/lib/ucf", "/var/cache") ||
		!edited && (p.spared[path] || subtree.Within(path, p.newDirs...) || !c.After.exists() && platform.Is(path, platform.Software))
}

// leaves reports whether a change must not be undone by files.
func (p *packageUndo) leaves(c fileChange) bool {
	switch {
	case p.byManager:
		return p.made(c)
	case p.text == nil && len(p.shifts) == 0:
		return subtree.Within(c.path(), p.layout.Bookkeeping...) // merely asking changes those files
	default:
		return p.spared[c.path()] && (p.made(c) || !platform.Is(c.path(), platform.Config))
	}
}

func (u *undoing) byPackage(c fileChange) bool {
	return c.Manager != "" || slices.ContainsFunc(u.packages, func(p *packageUndo) bool { return p.made(c) })
}

// inBinaryDatabase reports whether path goes back with its database, however it looks now.
func (u *undoing) inBinaryDatabase(path string) bool {
	return slices.ContainsFunc(u.packages, func(p *packageUndo) bool { return p.text == nil && subtree.Within(path, p.layout.Bookkeeping...) })
}

// indexKeeps names the records of a package index that stay as they are.
func (u *undoing) indexKeeps(path string) map[string]bool {
	keys := map[string]bool{}
	for _, p := range u.packages {
		for id := range p.stay {
			if p.text != nil && path == p.text.Index() {
				keys[id] = true
			}
		}
	}
	return keys
}

// keepsAddedAccounts reports whether the accounts that the fixes added may be those of packages that the manager deals with.
func (u *undoing) keepsAddedAccounts() bool {
	return slices.ContainsFunc(u.packages, func(p *packageUndo) bool {
		return p.byManager && len(p.shifts) > 0 && slices.ContainsFunc(p.parts, func(part *part) bool { return !part.attributed() })
	})
}
