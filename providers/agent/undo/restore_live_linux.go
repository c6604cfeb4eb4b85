package undo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
)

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
