package undo

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/providers/agent/filecalls"
	"remedy/providers/journal"
	"remedy/providers/system/live"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

// notes is what a fix's log says beside images. Each note adds to those before it.
type notes struct {
	Origin   Origin        `json:"origin,omitzero"`
	Of       journal.RunID `json:"of,omitempty"`
	Blind    bool          `json:"blind,omitempty"`
	Requests requests      `json:"requests,omitzero"`
	// Before has each part of the system as it was when the fix first did something that could change it.
	Before system `json:"before,omitzero"`
	Copied *scope `json:"copied,omitempty"`
}

func (n notes) covers(path string) bool { return n.Copied != nil && n.Copied.covers(path) }

// requests is what a fix asked of the running system. It tells the fix's changes from what others did meanwhile.
type requests struct {
	Units   map[string]bool `json:"units,omitempty"` // names or patterns
	Sysctls map[string]bool `json:"sysctls,omitempty"`
	// RanUnits says that it had units started or stopped, which may set any live setting.
	RanUnits bool `json:"ran_units,omitempty"`
	// Unknown says that it asked a daemon for something, so any change while it ran counts as its own.
	Unknown bool `json:"unknown,omitempty"`
}

func (r *Recording) note(n notes) error {
	encoded, err := json.Marshal(n)
	if err != nil {
		return err
	}
	// Decoding into the notes so far adds to their maps, just as it does when the log is read.
	return errors.Join(json.Unmarshal(encoded, &r.notes), r.append(entry{Note: encoded}, false))
}

// noteLive reads those of the kinds that the fix has not come near before.
func (r *Recording) noteLive(ctx context.Context, kinds ...live.Kind) (err error) {
	kinds = slices.DeleteFunc(kinds, func(kind live.Kind) bool {
		_, known := r.notes.Before.Live[kind]
		return known
	})
	if len(kinds) == 0 || !r.root.running() {
		return nil
	}
	before := system{Live: readLive(ctx, kinds...)}
	for _, kind := range kinds {
		if before.Live[kind] == nil {
			before.Live[kind] = nil // it cannot be read, and need not be tried again
		}
	}
	if slices.Contains(kinds, live.Unit) {
		before.Invocations = live.Invocations()
	}
	before.BootID, err = live.BootID()
	return errors.Join(err, r.note(notes{Before: before}))
}

func (r *Recording) notePackages(ctx context.Context, manager packages.Manager) error {
	layout := manager.Layout()
	if r.notes.Before.Packages[layout.Name] != nil {
		return nil
	}
	states, err := readPackages(ctx, manager)
	if err != nil {
		return err
	}
	if err := r.note(notes{Before: system{Packages: map[string]live.Values{layout.Name: states}}}); err != nil {
		return err
	}
	if _, isText := manager.(packages.TextDatabase); isText || r.notes.Blind {
		return r.sync()
	}
	// The files of such a database make sense only together, so all are copied at one time.
	for _, dir := range layout.Database {
		err = errors.Join(err, r.root.walk(dir, func(path string) error { return r.record(path, filecalls.Entry, layout.Name) }))
	}
	return err
}

// loseSight prepares for changes that will not be seen one by one.
func (r *Recording) loseSight(ctx context.Context) error {
	if r.notes.Blind {
		return nil
	}
	err := errors.Join(r.note(notes{Blind: true, Requests: requests{Unknown: true}}), r.noteLive(ctx, allKinds()...))
	for _, manager := range r.store.managers() {
		err = errors.Join(err, r.notePackages(ctx, manager))
	}
	return errors.Join(err, r.copyScope(r.checkpoint.Scope))
}

// recordRequest notes the state of whatever a call that changes no file on disk may change.
func (r *Recording) recordRequest(ctx context.Context, call filecalls.Call) error {
	switch {
	case !r.root.running():
		return nil
	case call.Kind == filecalls.Connect:
		return r.recordConnect(ctx, call)
	case call.Kind == filecalls.Signal:
		unit := live.UnitOf(call.Number)
		if unit == "" || unit == live.UnitOf(call.Caller.PID) || r.notes.Requests.Units[unit] {
			return nil
		}
		return errors.Join(r.noteLive(ctx, live.Unit), r.note(notes{Requests: requests{Units: map[string]bool{unit: true}}}))
	case call.Kind == filecalls.Mount:
		return r.noteLive(ctx, live.Mount)
	case call.Kind == filecalls.Netlink && call.Number == unix.NETLINK_NETFILTER, call.Path == "/run/xtables.lock":
		return r.noteLive(ctx, live.Firewall)
	case call.Kind == filecalls.Netlink && call.Number == unix.NETLINK_AUDIT && programOf(call.Caller.PID) == "auditctl":
		return r.noteLive(ctx, live.Audit)
	case subtree.Below(call.Path, live.SysctlDir):
		written := map[string]bool{strings.TrimPrefix(call.Path, live.SysctlDir+"/"): true}
		return errors.Join(r.noteLive(ctx, live.Sysctl), r.note(notes{Requests: requests{Sysctls: written}}))
	case subtree.Below(call.Path, "/sys/fs/selinux"):
		return r.noteLive(ctx, live.SELinux)
	case subtree.Below(call.Path, "/sys/kernel/security/apparmor"):
		return r.noteLive(ctx, live.AppArmor)
	default:
		return nil
	}
}

func (r *Recording) recordConnect(ctx context.Context, call filecalls.Call) (err error) {
	if !slices.Contains([]string{"/run/systemd/private", "/run/dbus/system_bus_socket"}, call.Path) {
		return nil
	}
	asked, changes := requestsOf(programOf(call.Caller.PID), commandLine(call.Caller.PID))
	if !changes {
		return nil
	}
	if asked.RanUnits || asked.Unknown {
		err = r.noteLive(ctx, allKinds()...)
	}
	if r.notes.Copied == nil {
		err = errors.Join(err, r.copyScope(delegatedScope()))
	}
	return errors.Join(err, r.note(notes{Requests: asked}), r.sync())
}

// requestsOf says what a program that talks to systemd or the system bus wants, and whether that changes anything.
func requestsOf(program string, args []string) (asked requests, changes bool) {
	// These use the bus only to open a session, to hold off a shutdown, or to tell of a transaction.
	bystander := slices.Contains([]string{"su", "sudo", "runuser"}, program) || managers.Runs(program)
	if program != "systemctl" {
		return requests{Unknown: true}, !bystander && !slices.Contains(args, "org.freedesktop.PackageKit")
	}
	takesValue := strings.Fields(`-t -p -P -s -H -M -n -o --type --property --state --signal --job-mode --kill-whom --kill-who
		--preset-mode --lines --output --what`)
	var words []string
	for i, arg := range args {
		if i > 0 && !strings.HasPrefix(arg, "-") && !slices.Contains(takesValue, args[i-1]) {
			words = append(words, arg)
		}
	}
	if len(words) == 0 {
		return asked, false
	}
	verb := words[0]
	is := func(verbs string) bool { return slices.Contains(strings.Fields(verbs), verb) }
	switch {
	case strings.HasPrefix(verb, "is-"), strings.HasPrefix(verb, "list-"),
		is("show status cat help get-default show-environment daemon-reload daemon-reexec reset-failed"):
		return asked, false
	case is("start stop restart try-restart condrestart reload force-reload reload-or-restart try-reload-or-restart kill"):
		asked.RanUnits = true
	case is("enable disable reenable preset mask unmask set-default add-wants add-requires"):
		asked.RanUnits = slices.Contains(args, "--now")
	default:
		return requests{Unknown: true}, true
	}
	asked.Units = map[string]bool{}
	for _, unit := range words[1:] {
		asked.Units[path.Base(unit)] = true
	}
	return asked, true
}

// names reports whether the fix named the unit. systemctl takes a name without its suffix for a service.
func (q requests) names(unit string) bool {
	return q.Unknown || slices.ContainsFunc(slices.Collect(maps.Keys(q.Units)), func(pattern string) bool {
		matched, _ := path.Match(pattern, unit) // systemctl has refused a bad pattern
		return matched || pattern == unit || pattern+".service" == unit
	})
}

// concerned returns those of the units that the fix named, under any alias, or that depend on one such or it on them.
func (q requests) concerned(ctx context.Context, units []string) map[string]bool {
	ours, related := map[string]bool{}, map[string][]string{}
	for _, unit := range units {
		ours[unit] = q.names(unit)
		if !ours[unit] && len(q.Units) > 0 {
			properties, _ := live.UnitProperties(ctx, unit, "Names", "Requires", "RequiredBy", "Wants", "WantedBy", "BindsTo", "BoundBy",
				"PartOf", "ConsistsOf", "Conflicts", "ConflictedBy", "Triggers", "TriggeredBy") // one that is gone has none
			related[unit] = strings.Fields(strings.Join(slices.Collect(maps.Values(properties)), " "))
		}
	}
	for grew := true; grew; {
		grew = false
		for unit, others := range related {
			if !ours[unit] && slices.ContainsFunc(others, func(other string) bool { return ours[other] || q.names(other) }) {
				ours[unit], grew = true, true
			}
		}
	}
	return ours
}

// setsSysctl reports whether a change of the sysctl can be the fix's.
func (q requests) setsSysctl(name string) bool {
	return q.Unknown || q.RanUnits && len(q.Sysctls) == 0 ||
		slices.ContainsFunc(slices.Collect(maps.Keys(q.Sysctls)), func(written string) bool { return live.SysctlFollows(name, written) })
}
