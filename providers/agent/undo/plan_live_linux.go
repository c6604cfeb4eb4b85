package undo

import (
	"context"
	"path/filepath"
	"slices"

	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
	"remedy/providers/system/merge"
)

// liveUndo is the plan for the running system.
type liveUndo struct {
	now     map[live.Kind]live.Values
	wanted  map[live.Kind]shifts // Before is the value to set, and After the one that it has now
	tables  live.Values          // of the firewall, which must be there in the end
	failed  map[live.Kind]map[string]error
	stopped bool // the units that are to stop have been stopped
}

func (f *fix) startedUnits() bool {
	return slices.ContainsFunc(f.Live[live.Unit].names(), func(unit string) bool { return f.Live[live.Unit][unit].Before == "" })
}

func (u *undoing) planLive(ctx context.Context) {
	u.live = liveUndo{wanted: map[live.Kind]shifts{}, failed: map[live.Kind]map[string]error{}}
	if !u.root.running() || len(u.parts) == 0 {
		return
	}
	u.live.now = readLive(ctx, allKinds()...)
	for _, access := range live.Kinds() {
		u.live.wanted[access.Kind], u.live.failed[access.Kind] = shifts{}, map[string]error{}
		names := live.Values{}
		for _, p := range u.parts {
			for name := range p.Live[access.Kind] {
				names[name] = ""
			}
		}
		for _, name := range sortedKeys(names) {
			u.planSetting(access, name)
		}
	}
	u.planUnits(ctx)
	if len(u.live.wanted[live.Unit]) > 0 {
		u.live.tables = u.live.now[live.Firewall] // stopping a firewall's unit flushes everyone's tables
	}
}

// planSetting takes the fixes' changes out of one setting, the last first.
func (u *undoing) planSetting(access live.Access, name string) {
	now := u.live.now[access.Kind][name]
	value := now
	var overruled []*part
	for _, p := range slices.Backward(u.parts) {
		s, changed := p.Live[access.Kind][name]
		if !changed || p.shared || access.Kind == live.Unit && u.isPackagesUnit(name) {
			continue
		}
		result := merge.Result{Conflict: true}
		if access.Rules {
			result = merge.Lines(merge.Change{Before: s.Before, After: s.After}, value)
		}
		switch {
		case value == s.Before:
			overruled = nil // an undo that was cut short, or a boot, has been here
		case value == s.After:
			value = s.Before
		case access.Noise != nil && access.Noise(name, s.After, value): // as when its interface has gone
		case !result.Conflict:
			value = result.Text
		case access.Kind == live.Firewall && !u.WholeRules:
			value = s.Before // a table that stays as it is may be what shuts everyone out
		case !p.Boot && p.FollowUp == "":
			overruled = append(overruled, p)
		}
	}
	for _, p := range overruled {
		change := p.Live[access.Kind][name].change(wire.Subject(access.Kind), name, changedSince)
		u.keep(change)
		u.markStays(p.fix, change)
	}
	if value != now {
		u.live.wanted[access.Kind][name] = shift{Before: value, After: now}
	}
}

// isPackagesUnit reports whether the unit is left to the scripts of its package.
func (u *undoing) isPackagesUnit(unit string) bool {
	return slices.ContainsFunc(u.packages, func(p *packageUndo) bool { return p.byManager && p.units[unit] })
}

// planUnits adds the units that changed because of the fixes, but not at their request.
func (u *undoing) planUnits(ctx context.Context) {
	now, wanted := u.live.now[live.Unit], u.live.wanted[live.Unit]
	if now == nil {
		return
	}
	// A boot has started or left out those that the fixes installed, enabled or disabled.
	for path, f := range u.files {
		unit, then := filepath.Base(path), f.changes[0].fix.checkpoint.Before
		was := then.Live[live.Unit]
		cameOrWent := f.target.exists() != f.now.exists() && platform.Is(path, platform.Systemd)
		if cameOrWent && was != nil && then.BootID != u.boot && was[unit] != now[unit] {
			wanted[unit] = shift{was[unit], now[unit]}
		}
	}
	// One that has failed since the checkpoint may have failed on the fixes' configuration.
	for unit, was := range u.first.Before.Live[live.Unit] {
		if !u.WholeRules && was == live.Running && now[unit] == "" && live.EndedByItself(ctx, unit) {
			wanted[unit] = shift{Before: was}
		}
	}
}
