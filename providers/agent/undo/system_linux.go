package undo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"remedy/providers/agent/wire"
)

// settings maps names to values. A name that is not there has the value "".
type settings map[string]string

// differing lists the names whose values differ, sorted.
func differing(a, b settings) []string {
	var names []string
	for name := range maps.Keys(a) {
		if a[name] != b[name] {
			names = append(names, name)
		}
	}
	for name := range maps.Keys(b) {
		if _, known := a[name]; !known && b[name] != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func actionBetween(before, after string) wire.Action {
	switch {
	case before == "":
		return wire.Added
	case after == "":
		return wire.Removed
	default:
		return wire.Modified
	}
}

// system is the state of a host that is not in its files.
type system struct {
	BootID      string                    `json:"boot_id"`
	Live        map[wire.Subject]settings `json:"live"`
	Packages    map[string]settings       `json:"packages"`    // by package manager
	Invocations settings                  `json:"invocations"` // a unit's changes when it restarts
}

// readSystem reads all of it at once. A kind of live setting that cannot be read, as in a
// container, is left out.
func readSystem(ctx context.Context) (system, error) {
	boot, err := bootID()
	sys := system{BootID: boot, Live: map[wire.Subject]settings{}, Packages: map[string]settings{}, Invocations: readInvocations()}
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, kind := range liveKinds() {
		group.Go(func() {
			values, readErr := kind.read(ctx)
			mu.Lock()
			defer mu.Unlock()
			if readErr == nil {
				sys.Live[kind.subject] = values
			}
		})
	}
	for _, manager := range packageManagers() {
		group.Go(func() {
			packages, readErr := manager.list(ctx)
			mu.Lock()
			defer mu.Unlock()
			sys.Packages[manager.name], err = packages, errors.Join(err, readErr)
		})
	}
	group.Wait()
	return sys, err
}

// shift is one setting or package before and after a run.
type shift struct{ before, after string }

// shifts is what a run changed, by name.
type shifts map[string]shift

// add folds in the next segment.
func (s shifts) add(before, after settings) {
	for _, name := range differing(before, after) {
		net := shift{before[name], after[name]}
		if earlier, ok := s[name]; ok && earlier.after == net.before {
			net.before = earlier.before
		}
		if s[name] = net; net.before == net.after {
			delete(s, name)
		}
	}
}

func (s shifts) names() []string { return slices.Sorted(maps.Keys(s)) }

func (s shifts) change(subject wire.Subject, name, reason string) wire.Change {
	return wire.Change{Subject: subject, Name: name, Action: actionBetween(s[name].before, s[name].after), Reason: reason}
}

const changedSince = "changed again since"

// prune drops what is back as it was, and what someone has changed again, which it returns.
func (s shifts) prune(subject wire.Subject, now settings) (kept []wire.Change) {
	for _, name := range s.names() {
		if now[name] == s[name].after {
			continue
		}
		if now[name] != s[name].before {
			kept = append(kept, s.change(subject, name, changedSince))
		}
		delete(s, name)
	}
	return kept
}

// systemChange is what consecutive segments did to the system.
type systemChange struct {
	live      map[wire.Subject]shifts
	packages  map[string]shifts
	restarted []string // units
}

func netSystemChange(ctx context.Context, segments []*segment) (systemChange, error) {
	net := systemChange{live: map[wire.Subject]shifts{}, packages: map[string]shifts{}}
	for _, kind := range liveKinds() {
		net.live[kind.subject] = shifts{}
	}
	for _, manager := range packageManagers() {
		net.packages[manager.name] = shifts{}
	}
	for _, seg := range segments {
		after, err := seg.after(ctx)
		if err != nil {
			return net, err
		}
		net.add(seg.Before, after)
	}
	return net, nil
}

func (c *systemChange) add(before, after system) {
	for name, packages := range c.packages {
		packages.add(before.Packages[name], after.Packages[name])
	}
	for _, kind := range liveKinds() {
		was, is := before.Live[kind.subject], after.Live[kind.subject]
		if was == nil || is == nil {
			continue
		}
		// Which one-shot units a boot runs depends on conditions, such as that it is the first.
		if kind.subject == wire.Unit && before.BootID != after.BootID {
			was, is = withoutOneShots(was), withoutOneShots(is)
		}
		live := c.live[kind.subject]
		live.add(was, is)
		maps.DeleteFunc(live, func(name string, s shift) bool { return kind.noise != nil && kind.noise(name, s) })
	}
	for _, unit := range differing(before.Invocations, after.Invocations) {
		if before.BootID == after.BootID && before.Live[wire.Unit][unit] != "" && after.Live[wire.Unit][unit] != "" {
			c.restarted = append(c.restarted, unit)
		}
	}
}

func withoutOneShots(units settings) settings {
	units = maps.Clone(units)
	maps.DeleteFunc(units, func(_, value string) bool { return value == exited })
	return units
}
