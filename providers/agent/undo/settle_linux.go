package undo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"remedy/planner/platform"
	"remedy/planner/sid"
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
	fresh := slices.DeleteFunc(slices.Clone(invalid), func(f daemons.Fault) bool { return checkpoints[0].Invalid[f.Daemon.Name] == gist(f) })
	if problems := request.Unaccepted(problemsOf(fresh)); len(problems) > 0 {
		return wire.Settled{Problems: problems}, nil
	}
	if err := daemons.ReloadSystemd(ctx, changed); err != nil {
		return wire.Settled{Problems: []wire.Problem{{Name: "systemd", Hazard: sid.HostFailed, Output: err.Error()}}}, nil
	}
	reloaded, faults := daemons.Reload(ctx, readers, invalid, settingsAfter(checkpoints[0], fixes, live.Firewalld))
	others := stoppedByOthers(ctx, checkpoints[0], everything(fixes))
	return wire.Settled{Reloaded: reloaded, Problems: request.Unaccepted(problemsOf(faults)), StoppedByOthers: others}, nil
}

// settingsAfter gives the live settings of one kind as the fixes have left them, without what others have changed.
func settingsAfter(since *checkpoint, fixes []*fix, kind live.Kind) live.Values {
	values := live.Values{}
	maps.Copy(values, since.Before.Live[kind])
	for _, f := range fixes {
		for name, s := range f.Live[kind] {
			values[name] = s.After
		}
	}
	return values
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
		invalid[fault.Daemon.Name] = gist(fault)
	}
	return invalid
}

// gist drops the warnings, line numbers, process ids and times from a validator's complaint.
func gist(fault daemons.Fault) string {
	marks := fault.Daemon.FaultMarks
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(tool.Said(fault.Err))), func(line string) bool {
		return marks != nil && !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) })
	})
	return strings.Join(strings.FieldsFunc(strings.Join(lines, ""), func(r rune) bool { return r >= '0' && r <= '9' || r == '\n' }), "")
}

// stoppedByOthers lists the units that ran at the checkpoint, and that someone other than a fix has since told to stop.
func stoppedByOthers(ctx context.Context, since *checkpoint, parts []*part) (units []string) {
	now, err := live.Units(ctx)
	boot, _ := live.BootID() // the checkpoint could read it
	if err != nil || boot != since.Before.BootID {
		return nil
	}
	for _, unit := range slices.Sorted(maps.Keys(since.Before.Live[live.Unit])) {
		byFix := slices.ContainsFunc(parts, func(p *part) bool { return !p.isUndo() && p.mayHaveStopped(unit) })
		if now[unit] == "" && !byFix && !live.EndedByItself(ctx, unit) {
			units = append(units, unit)
		}
	}
	return units
}

func (f *fix) mayHaveStopped(unit string) bool {
	_, shifted := f.Live[live.Unit][unit]
	return shifted || f.Requests.names(unit)
}
