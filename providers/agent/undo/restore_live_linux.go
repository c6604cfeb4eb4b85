package undo

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/daemons"
	"remedy/providers/system/live"
	"remedy/providers/system/merge"
	"remedy/providers/system/tool"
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

// moment is when live settings are set.
type moment int

const (
	// beforeFiles is for what needs a tool or a unit file that is about to go.
	beforeFiles moment = iota + 1
	afterFiles
)

func (u *undoing) setLive(ctx context.Context, when moment) {
	if u.DryRun {
		return
	}
	if when == beforeFiles {
		u.recordLive(ctx)
	}
	for _, access := range live.Kinds() {
		want := live.Values{}
		if access.Kind == live.Firewall {
			maps.Copy(want, u.live.tables)
		}
		for name, s := range u.live.wanted[access.Kind] {
			want[name] = s.Before
		}
		if len(want) == 0 {
			continue
		}
		now, _ := access.Read(ctx) // what cannot be read is set regardless
		for _, name := range sortedKeys(want) {
			early := want[name] == "" || access.Rules || access.Kind == live.SELinux
			if now[name] != want[name] && (early || when == afterFiles) {
				u.live.failed[access.Kind][name] = access.Set(ctx, name, want[name])
			}
		}
	}
}

// recordLive tells the recording which live settings this undo is about to change.
func (u *undoing) recordLive(ctx context.Context) {
	r := u.recording
	if r == nil {
		return
	}
	asked := requests{Units: map[string]bool{}, Sysctls: map[string]bool{}}
	var kinds []live.Kind
	for _, unit := range slices.Concat(u.live.wanted[live.Unit].names(), u.restartedUnits()) {
		asked.Units[unit], kinds = true, []live.Kind{live.Unit}
	}
	for name := range u.live.wanted[live.Sysctl] {
		asked.Sysctls[name] = true
	}
	for kind, wanted := range u.live.wanted {
		if len(wanted) > 0 {
			kinds = append(kinds, kind)
		}
	}
	err := r.locked(func() error { return errors.Join(r.noteLive(ctx, kinds...), r.note(notes{Requests: asked}), r.sync()) })
	if err != nil {
		u.fail(wire.Change{Subject: wire.Unit, Name: "systemd", Action: wire.Modified}, err, slices.Collect(u.allFixes)...)
		clear(u.live.wanted)
	}
}

// checkLive reports each setting by what the system says, not by what setting it returned.
func (u *undoing) checkLive(ctx context.Context) {
	for _, access := range live.Kinds() {
		wanted := u.live.wanted[access.Kind]
		var now live.Values
		if len(wanted) > 0 && !u.DryRun {
			now, _ = access.Read(ctx) // then nothing matches
		}
		for _, name := range wanted.names() {
			change, failure := wanted[name].change(wire.Subject(access.Kind), name, ""), u.live.failed[access.Kind][name]
			// A tool that was uninstalled cannot be asked, so there a failure to set decides.
			if u.DryRun || now[name] == wanted[name].Before && (failure == nil || access.Kind != live.Audit) {
				u.report.Undone.Add(change)
				continue
			}
			change.Reason = "it did not take its earlier value"
			if failure != nil {
				change.Reason = failure.Error()
			}
			u.report.Left.Add(change)
			u.report.RebootNeeded = u.report.RebootNeeded || access.Kind != live.Unit
		}
	}
	auditRules := func(path string) bool { return strings.HasPrefix(path, "/etc/audit/rules.d/") }
	if u.live.now[live.Audit][live.AuditLocked] != "" && slices.ContainsFunc(u.restored, auditRules) {
		u.report.RebootNeeded = true
	}
}

// deriveAgain runs the follow-ups whose files could not simply go back, since other rules or people have a share in them.
func (u *undoing) deriveAgain(ctx context.Context) {
	stale := map[*fix]bool{}
	for _, f := range u.files {
		for _, o := range f.outcomes {
			stale[o.fix] = true
		}
	}
	ran := map[string]bool{"": true}
	for _, p := range u.parts {
		if ran[p.FollowUp] || !p.shared && !stale[p.fix] || u.DryRun || !u.root.running() {
			continue
		}
		ran[p.FollowUp] = true
		if err := u.watched(ctx, func() error { return tool.Run(ctx, "bash", "-c", p.FollowUp) }); err != nil {
			change := wire.Change{Subject: wire.File, Name: "what is made from the rules' files", Action: wire.Modified, Reason: err.Error()}
			u.report.Left.Add(change)
			u.markStays(p.fix, change)
		}
		// What that has loaded is right for the rules that stay.
		delete(u.live.wanted, live.Audit)
	}
}

// refreshDaemons has the running daemons read the restored files.
func (u *undoing) refreshDaemons(ctx context.Context) {
	if u.DryRun || !u.root.running() {
		return
	}
	failed := func(unit string, err error) {
		u.report.Left.Add(wire.Change{Subject: wire.Unit, Name: unit, Action: wire.Modified, Reason: err.Error()})
	}
	if err := daemons.ReloadSystemd(ctx, u.restored); err != nil {
		failed("systemd", err)
	}
	readers := daemons.Reading(u.restored)
	reloaded, faults := daemons.Reload(ctx, readers, daemons.Validate(ctx, readers))
	for _, fault := range faults {
		failed(fault.Daemon.Name, fault.Err)
	}
	for _, unit := range u.staleUnits() {
		verb := "try-restart"
		if !slices.Contains(u.restartedUnits(), unit) {
			if can, _ := live.UnitProperty(ctx, unit, "CanReload"); can != "yes" || slices.Contains(reloaded, unit) {
				continue
			}
			verb = "try-reload-or-restart"
		}
		if err := live.StartUnit(ctx, verb, unit); err != nil {
			failed(unit, err)
		}
	}
}

func (u *undoing) restartedUnits() (units []string) {
	for _, p := range u.parts {
		if !p.shared {
			units = append(units, p.Restarted...)
		}
	}
	return slices.DeleteFunc(units, u.isPackagesUnit)
}

// staleUnits are the services that may have read the undone files: those that the fixes restarted,
// and those that are named like a restored directory of /etc.
func (u *undoing) staleUnits() (units []string) {
	if u.report.Undone.Len() == 0 {
		return nil
	}
	named := map[string]bool{}
	for _, path := range u.restored {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "/etc/"), "/")
		named[strings.TrimSuffix(top, ".conf")+".service"] = true
	}
	for _, d := range platform.Daemons() {
		for _, unit := range append(d.Units, d.Name+".service") {
			delete(named, unit) // daemons.Reload knows these, and validates first
		}
	}
	restarted := u.restartedUnits()
	for _, unit := range sortedKeys(u.live.now[live.Unit]) {
		_, started := u.live.wanted[live.Unit][unit]
		// auditd refuses a restart, and its rules are restored as live settings.
		if !started && unit != "auditd.service" && (named[unit] || slices.Contains(restarted, unit)) {
			units = append(units, unit)
		}
	}
	return units
}
