package undo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remedy/providers/agent/wire"
)

// restoration is one pass at undoing consecutive segments.
type restoration struct {
	segments []*segment
	dry      bool
	report   wire.Report

	net      systemChange
	now      system
	accounts accounts             // before anything was undone
	files    map[string]*fileUndo // all but changes of attributes alone, which are streamed
	spared   map[string]bool      // paths that belong to packages which stay
	packages []*packageUndo
	restored []string // the configuration files that went back
	dirty    disks
	relinked map[string]bool // files with several names that are back
	// failures is why a live setting could not be set.
	failures map[wire.Subject]map[string]error
}

// restore undoes the segments, or with dry only reports what that would do. What cannot be
// undone is in the report; an error means that nothing was tried.
func restore(ctx context.Context, segments []*segment, dry bool) (wire.Report, error) {
	r := &restoration{
		segments: segments, dry: dry, files: map[string]*fileUndo{}, spared: map[string]bool{},
		accounts: readAccounts(), dirty: disks{}, relinked: map[string]bool{}, failures: map[wire.Subject]map[string]error{},
	}
	var err error
	if r.net, err = netSystemChange(ctx, segments); err != nil {
		return wire.Report{}, err
	}
	if r.now, err = readSystem(ctx); err != nil {
		return wire.Report{}, err
	}
	if err := netChanges(segments, r.planFile); err != nil {
		return wire.Report{}, err
	}
	r.keepAccountsTogether()
	r.planPackages(ctx)
	wanted := r.planLive()

	r.setLive(ctx, wanted, true)
	unlock := r.removePackages(ctx)
	r.restoreFiles()
	unlock()
	r.reinstatePackages(ctx)
	r.refreshDaemons(ctx, wanted)
	r.checkLive(ctx, wanted)
	r.noteBlindSpots()
	return r.report, nil
}

func (r *restoration) runDir() string { return r.segments[0].runDir() }

func (r *restoration) exact() bool {
	return !slices.ContainsFunc(r.segments, func(s *segment) bool { return !s.exact() })
}

// done notes the outcome of undoing one change.
func (r *restoration) done(change wire.Change, err error) {
	if err == nil {
		r.report.Undone.Add(change)
		return
	}
	change.Reason = cause(err).Error()
	r.report.Left.Add(change)
	r.report.Incomplete = true
}

func (r *restoration) noteBlindSpots() {
	if !r.exact() {
		r.report.Left.Add(wire.Change{Subject: wire.File, Name: "/", Action: wire.Modified,
			Reason: "this kernel did not let remedy watch the fixes, so files that they changed outside /etc, /boot and the rehearsal stay"})
	}
}

// planLive returns the value that each setting must end with.
func (r *restoration) planLive() map[wire.Subject]settings {
	r.followEnablement()
	wanted := map[wire.Subject]settings{}
	for _, kind := range liveKinds() {
		live, now := r.net.live[kind.subject], r.now.Live[kind.subject]
		for _, change := range live.prune(kind.subject, now) {
			r.report.Kept.Add(change)
		}
		wanted[kind.subject], r.failures[kind.subject] = settings{}, map[string]error{}
		if kind.subject == wire.Firewall && len(r.net.live[wire.Unit]) > 0 {
			maps.Copy(wanted[wire.Firewall], now) // stopping a firewall's unit flushes everyone's tables
		}
		for name, shift := range live {
			wanted[kind.subject][name] = shift.before
		}
	}
	return wanted
}

// followEnablement covers the units that a boot started or left out, because the run had
// installed, enabled or disabled them.
func (r *restoration) followEnablement() {
	was, now := r.segments[0].Before.Live[wire.Unit], r.now.Live[wire.Unit]
	if was == nil || now == nil || r.now.BootID == r.segments[0].Before.BootID {
		return
	}
	for path, f := range r.files {
		unit := filepath.Base(path)
		if readBySystemd(path) && f.action() != wire.Modified && !f.edited && !r.spared[path] && was[unit] != now[unit] {
			r.net.live[wire.Unit][unit] = shift{was[unit], now[unit]}
		}
	}
}

func (r *restoration) setLive(ctx context.Context, wanted map[wire.Subject]settings, early bool) {
	for _, kind := range liveKinds() {
		want := wanted[kind.subject]
		if r.dry || len(want) == 0 {
			continue
		}
		now, _ := kind.read(ctx) // what cannot be read is set regardless
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if now[name] != want[name] && (!early || kind.early(want[name])) {
				r.failures[kind.subject][name] = kind.set(ctx, name, want[name])
			}
		}
	}
}

// checkLive reports each setting by what the system says, not by what setting it returned.
func (r *restoration) checkLive(ctx context.Context, wanted map[wire.Subject]settings) {
	for _, kind := range liveKinds() {
		live, now := r.net.live[kind.subject], wanted[kind.subject]
		if len(live) > 0 && !r.dry {
			now, _ = kind.read(ctx) // then nothing matches
		}
		for _, name := range live.names() {
			change, failure := live.change(kind.subject, name, ""), r.failures[kind.subject][name]
			// A tool that was uninstalled cannot be asked, so there a failure to set decides.
			if now[name] == live[name].before && (failure == nil || kind.subject != wire.AuditRules) {
				r.report.Undone.Add(change)
				continue
			}
			if change.Reason = "it did not take its earlier value"; failure != nil {
				change.Reason = failure.Error()
			}
			r.report.Left.Add(change)
			r.report.RebootNeeded = r.report.RebootNeeded || kind.subject != wire.Unit
		}
	}
}

// refreshDaemons brings the running system in line with the restored files.
func (r *restoration) refreshDaemons(ctx context.Context, wanted map[wire.Subject]settings) {
	if r.dry {
		return
	}
	failed := func(unit, why string) {
		r.report.Left.Add(wire.Change{Subject: wire.Unit, Name: unit, Action: wire.Modified, Reason: why})
	}
	if err := reloadSystemd(ctx, r.restored); err != nil {
		failed("systemd", err.Error())
	}
	settled := reload(ctx, r.restored, Validate(ctx, r.restored))
	for _, problem := range settled.Problems {
		failed(problem.Name, problem.Output)
	}
	for _, unit := range r.staleUnits() {
		verb := "try-restart"
		if !slices.Contains(r.net.restarted, unit) {
			if can, _ := unitProperty(ctx, unit, "CanReload"); can != "yes" || slices.Contains(settled.Reloaded, unit) {
				continue
			}
			verb = "try-reload-or-restart"
		}
		if err := startUnit(ctx, verb, unit); err != nil {
			failed(unit, err.Error())
		}
	}
	r.setLive(ctx, wanted, false)
}

// staleUnits are the services that may have read the undone files: those that the run restarted,
// and those that are named like a restored directory of /etc.
func (r *restoration) staleUnits() (units []string) {
	if r.report.Undone.Len() == 0 {
		return nil
	}
	named := map[string]bool{}
	for _, path := range r.restored {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "/etc/"), "/")
		named[strings.TrimSuffix(top, ".conf")+".service"] = true
	}
	for _, d := range daemons() {
		for _, unit := range append(d.units, d.name+".service") {
			delete(named, unit) // reload knows these, and validates first
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(r.now.Live[wire.Unit])) {
		_, started := r.net.live[wire.Unit][unit]
		// auditd refuses a restart, and its rules are restored as live settings.
		if !started && unit != "auditd.service" && (named[unit] || slices.Contains(r.net.restarted, unit)) {
			units = append(units, unit)
		}
	}
	return units
}
