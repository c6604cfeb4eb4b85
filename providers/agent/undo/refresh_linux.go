package undo

import (
	"context"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/daemons"
	"remedy/providers/system/live"
	"remedy/providers/system/oldcode"
	"remedy/providers/system/tool"
)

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
		// What that has loaded is right for the rules that stay. It resets no mode, and nothing can while they are locked.
		delete(u.live.wanted[live.Audit], live.AuditRuleList)
		if u.live.now[live.Audit][live.AuditLocked] != "" {
			delete(u.live.wanted, live.Audit)
		}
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
	// These two come first, since they decide what the others may do.
	if err := daemons.ReloadSELinux(ctx, u.restored); err != nil {
		u.report.Left.Add(wire.Change{Subject: wire.SELinux, Name: "policy", Action: wire.Modified, Reason: err.Error()})
		u.report.RebootNeeded = true
	}
	if err := daemons.ReloadTrust(slices.Concat(u.restored, u.replaced)); err != nil {
		failed("fapolicyd.service", err)
	}
	if err := daemons.ReloadSystemd(ctx, u.restored); err != nil {
		failed("systemd", err)
	}
	readers := daemons.Reading(u.restored)
	reloaded, faults := daemons.Reload(ctx, readers, daemons.Validate(ctx, readers), u.live.now[live.Firewalld])
	for _, fault := range faults {
		failed(fault.Daemon.Name, fault.Err)
	}
	if err := daemons.ReloadConnections(ctx, u.restored); err != nil {
		failed("NetworkManager.service", err)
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
	if err := oldcode.Plan(ctx, oldcode.Stale(u.replaced, nil)).Restart(ctx, tool.Run); err != nil {
		failed("those that run the undone programs", err)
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
