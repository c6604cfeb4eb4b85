package undo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/planner/sid"
	"remedy/providers/agent/ports"
	"remedy/providers/agent/wire"
	"remedy/providers/system/daemons"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

// netChanges streams what fixes add up to. Changes of attributes alone outside the configuration, of which there
// may be millions, are passed on as they come.
func netChanges(parts []*part, yield func(fileChange)) error {
	series := map[string][]fileChange{}
	for _, p := range parts {
		err := p.changes(func(c fileChange) error {
			if path := c.path(); c.action() == wire.Attributes && series[path] == nil && !platform.Is(path, platform.Config) {
				yield(c)
			} else {
				series[path] = append(series[path], c)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, path := range sortedKeys(series) {
		if net := joined(series[path]); len(net) > 0 {
			yield(fileChange{Before: net[0].Before, After: last(net).After, Busy: last(net).Busy})
		}
	}
	return nil
}

// Changed lists what the fixes of one checkpoint have changed.
func (s *Store) Changed(ctx context.Context, name wire.Checkpoint) (changes wire.Changes, err error) {
	checkpoints, err := s.from(name)
	if err != nil {
		return changes, err
	}
	fixes, err := s.fixes(ctx, checkpoints[:1])
	if err != nil {
		return changes, err
	}
	parts := everything(fixes)
	list := func(subject wire.Subject, of func(*part) shifts) {
		net := shifts{}
		for _, p := range parts {
			net.then(of(p))
		}
		for _, name := range net.names() {
			changes.Add(net[name].change(subject, name, ""))
		}
	}
	for _, layout := range layouts {
		list(wire.Package, func(p *part) shifts { return p.Packages[layout.Name].Shifts })
	}
	for _, kind := range allKinds() {
		list(wire.Subject(kind), func(p *part) shifts { return p.Live[kind] })
	}
	err = netChanges(parts, func(c fileChange) {
		change := c.change("")
		if change.Action != wire.Attributes {
			change.Hash = c.After.Hash
		}
		changes.Add(change)
	})
	return changes, err
}

// Settle validates the configuration that has changed since a checkpoint, and reloads it if no change has made
// anything invalid. It then looks for the services that the checkpoint had.
func (s *Store) Settle(ctx context.Context, request wire.Settling) (wire.Settled, error) {
	checkpoints, err := s.from(request.Since)
	if err != nil || !s.root.running() {
		return wire.Settled{}, err
	}
	fixes, err := s.fixes(ctx, checkpoints)
	if err != nil {
		return wire.Settled{}, err
	}
	var changed []string
	err = netChanges(everything(fixes), func(c fileChange) {
		if platform.Is(c.path(), platform.Config|platform.Systemd) {
			changed = append(changed, c.path())
		}
	})
	if err != nil {
		return wire.Settled{}, err
	}
	readers := daemons.Reading(changed)
	invalid := daemons.Validate(ctx, readers)
	fresh := slices.DeleteFunc(slices.Clone(invalid), func(f daemons.Fault) bool { return checkpoints[0].Invalid[f.Daemon.Name] == gist(f.Err) })
	if problems := request.Unaccepted(problemsOf(fresh)); len(problems) > 0 {
		return wire.Settled{Problems: problems}, nil
	}
	if err := daemons.ReloadSystemd(ctx, changed); err != nil {
		return wire.Settled{Problems: []wire.Problem{{Name: "systemd", Hazard: sid.HostFailed, Output: err.Error()}}}, nil
	}
	reloaded, faults := daemons.Reload(ctx, readers, invalid)
	problems := append(problemsOf(faults), lostServices(ctx, checkpoints[0], everything(fixes))...)
	return wire.Settled{Reloaded: reloaded, Problems: request.Unaccepted(problems)}, nil
}

func problemsOf(faults []daemons.Fault) (problems []wire.Problem) {
	for _, f := range faults {
		problems = append(problems, wire.Problem{Name: f.Daemon.Name, Hazard: f.Daemon.Hazard, Output: f.Err.Error()})
	}
	return problems
}

// alreadyInvalid notes what validators say before any fix, so that none is blamed for it.
func alreadyInvalid(ctx context.Context) map[string]string {
	invalid := map[string]string{}
	for _, fault := range daemons.Validate(ctx, platform.Daemons()) {
		invalid[fault.Daemon.Name] = gist(fault.Err)
	}
	return invalid
}

// gist drops the line numbers, process ids and times from a validator's complaint.
func gist(err error) string {
	return strings.Join(strings.FieldsFunc(tool.Said(err), func(r rune) bool { return r >= '0' && r <= '9' }), "")
}

// servicesToKeep lists the listeners that a checkpoint's fixes must leave running. What the run itself has started it
// may stop again, and a program in somebody's login session comes and goes as they please.
func servicesToKeep(earlier []*checkpoint) []ports.Listener {
	return slices.DeleteFunc(ports.Listeners(), func(l ports.Listener) bool {
		return l.Unit == "" && l.Program != "" || len(earlier) > 0 && !slices.ContainsFunc(earlier[0].Services, samePort(l))
	})
}

func samePort(l ports.Listener) func(ports.Listener) bool {
	return func(other ports.Listener) bool { return other.Port == l.Port && other.Protocol == l.Protocol }
}

// lostServices finds the listeners whose port is closed and whose unit has ended. A daemon that runs on may close a
// port, since that is what some rules ask of it. A unit that someone else has stopped is no fix's fault, and
// one that an undo has stopped was a fix's to begin with.
func lostServices(ctx context.Context, since *checkpoint, parts []*part) (problems []wire.Problem) {
	now := ports.Listeners()
	boot, _ := live.BootID() // the checkpoint could read it
	for _, l := range since.Services {
		if slices.ContainsFunc(now, samePort(l)) || l.Unit != "" && !ended(ctx, l.Unit) {
			continue
		}
		byFix := slices.ContainsFunc(parts, func(p *part) bool { return !p.isUndo() && p.mayHaveStopped(l.Unit) })
		if byFix || boot != since.Before.BootID || l.Unit != "" && live.EndedByItself(ctx, l.Unit) {
			problems = append(problems, wire.Problem{Name: cmp.Or(l.Unit, "a socket unit"), Hazard: l.Hazard(), Port: l.String()})
		}
	}
	return problems
}

// mayHaveStopped takes an empty name for a socket unit whose name is not known.
func (f *fix) mayHaveStopped(unit string) bool {
	_, shifted := f.Live[live.Unit][unit]
	return shifted || f.Requests.names(unit) || unit == "" && f.Requests.RanUnits
}

// ended gives a unit that is on its way up or down the benefit of the doubt.
func ended(ctx context.Context, unit string) bool {
	state, _ := live.UnitProperty(ctx, unit, "SubState") // what cannot be asked is not blamed
	return state == "dead" || state == "failed" || state == "auto-restart"
}
