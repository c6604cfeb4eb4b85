package undo

import (
	"context"
	"maps"
	"slices"
	"sync"

	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
	"remedy/providers/system/packages"
)

// system is the state of a host that is not in its files. It has only the parts that were read.
type system struct {
	BootID      string                    `json:"boot_id,omitempty"`
	Live        map[live.Kind]live.Values `json:"live,omitempty"`
	Packages    map[string]live.Values    `json:"packages,omitempty"`    // the State of each ID, by manager
	Invocations live.Values               `json:"invocations,omitempty"` // a unit's changes when it restarts
}

func allKinds() (kinds []live.Kind) {
	for _, access := range live.Kinds() {
		kinds = append(kinds, access.Kind)
	}
	return kinds
}

// readLive reads the kinds all at once. One that cannot be read, as in a container, is left out.
func readLive(ctx context.Context, kinds ...live.Kind) map[live.Kind]live.Values {
	all := map[live.Kind]live.Values{}
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, access := range live.Kinds() {
		if !slices.Contains(kinds, access.Kind) {
			continue
		}
		group.Go(func() {
			values, err := access.Read(ctx)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				all[access.Kind] = values
			}
		})
	}
	group.Wait()
	return all
}

func readPackages(ctx context.Context, manager packages.Manager) (live.Values, error) {
	list, err := manager.List(ctx)
	states := live.Values{}
	for _, p := range list {
		states[p.ID] = p.State
	}
	return states, err
}

// shift is one setting or package before and after a fix.
type shift struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// shifts is what a fix changed, by name.
type shifts map[string]shift

func shiftsBetween(before, after live.Values) shifts {
	s := shifts{}
	for _, name := range live.Differing(before, after) {
		s[name] = shift{before[name], after[name]}
	}
	return s
}

// then folds in the shifts of a later fix.
func (s shifts) then(later shifts) {
	for name, net := range later {
		if earlier, ok := s[name]; ok && earlier.After == net.Before {
			net.Before = earlier.Before
		}
		s[name] = net
		if net.Before == net.After {
			delete(s, name)
		}
	}
}

func (s shifts) names() []string { return slices.Sorted(maps.Keys(s)) }

func (s shift) change(subject wire.Subject, name, reason string) wire.Change {
	change := wire.Change{Subject: subject, Name: name, Action: wire.Modified, Reason: reason}
	switch {
	case s.Before == "":
		change.Action = wire.Added
	case s.After == "":
		change.Action = wire.Removed
	}
	return change
}

// liveShifts compares the kinds that both sides have, and leaves out what changes by itself.
func liveShifts(before, after map[live.Kind]live.Values) map[live.Kind]shifts {
	all := map[live.Kind]shifts{}
	for _, access := range live.Kinds() {
		was, is := before[access.Kind], after[access.Kind]
		if was == nil || is == nil {
			continue
		}
		found := shiftsBetween(was, is)
		maps.DeleteFunc(found, func(name string, s shift) bool { return access.Noise != nil && access.Noise(name, s.Before, s.After) })
		all[access.Kind] = found
	}
	return all
}

// transaction is what a fix did through one package manager.
type transaction struct {
	Shifts shifts `json:"shifts,omitempty"`
	// Before and After are digests of the whole list of packages.
	Before scap.Digest `json:"before"`
	After  scap.Digest `json:"after"`
}

func transactionBetween(before, after live.Values) transaction {
	return transaction{shiftsBetween(before, after), digestOfPackages(before), digestOfPackages(after)}
}

func digestOfPackages(states live.Values) scap.Digest {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(states)) {
		parts = append(parts, id, states[id])
	}
	return scap.DigestOf(parts...)
}
