package state

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// FormatVersion is the version of the state files that Write makes.
const FormatVersion = 1

type file struct {
	Header
	Hosts    []Host              `json:"hosts"`
	Criteria Table[Criterion]    `json:"criteria,omitempty"`
	Fixes    Table[RehearsedFix] `json:"rehearsed_fixes,omitempty"`
}

// Write saves the state as JSON.
func (s *State) Write(w io.Writer) error {
	criteria, fixes := NewInterner[Criterion](), NewInterner[RehearsedFix]()
	hosts := append([]Host{}, s.Hosts...)
	for i := range hosts {
		h := &hosts[i]
		h.Results = append([]Result{}, h.Results...)
		for j := range h.Results {
			r := &h.Results[j]
			r.CriteriaRef, r.Criteria = criteria.Put(r.Criteria), nil
		}
		if h.Rehearsal != nil {
			packed := *h.Rehearsal
			for _, fix := range packed.Fixes {
				packed.FixRefs = append(packed.FixRefs, fixes.Put(fix))
			}
			packed.Fixes, h.Rehearsal = nil, &packed
		}
	}
	return Encode(w, &file{Header{FormatVersion, StateKind}, hosts, criteria.Table, fixes.Table})
}

// Read loads a state that Write saved.
func Read(r io.Reader) (*State, error) {
	var f file
	if err := Decode(r, &f); err != nil {
		return nil, err
	}
	if err := f.Expect(StateKind, FormatVersion); err != nil {
		return nil, err
	}
	for i := range f.Hosts {
		if err := f.unpack(&f.Hosts[i]); err != nil {
			return nil, fmt.Errorf("host %q: %w", f.Hosts[i].Name, err)
		}
	}
	return &State{Hosts: f.Hosts}, nil
}

func (f *file) unpack(h *Host) error {
	if h.Name == "" {
		return errors.New("it has no name")
	}
	h.Status = cmp.Or(h.Status, OK)
	for i := range h.Results {
		r := &h.Results[i]
		if !r.Result.Valid() {
			return fmt.Errorf("rule %q: %q is not an XCCDF result", r.Rule, r.Result)
		}
		if err := f.Criteria.Resolve(&r.CriteriaRef, &r.Criteria); err != nil {
			return err
		}
	}
	if h.Rehearsal == nil {
		return nil
	}
	for _, ref := range h.Rehearsal.FixRefs {
		var fix *RehearsedFix
		if err := f.Fixes.Resolve(&ref, &fix); err != nil {
			return err
		}
		h.Rehearsal.Fixes = append(h.Rehearsal.Fixes, fix)
	}
	h.Rehearsal.FixRefs = nil
	h.Rehearsal.Fixes = slices.DeleteFunc(h.Rehearsal.Fixes, func(fix *RehearsedFix) bool { return fix == nil })
	return nil
}

// Merge joins states, such as those of shards. Of two entries for a host it keeps the later scan.
func Merge(states ...*State) *State {
	latest := map[string]Host{}
	for _, s := range states {
		for _, h := range s.Hosts {
			if kept, ok := latest[h.Name]; !ok || !h.ScannedAt.Before(kept.ScannedAt) {
				latest[h.Name] = h
			}
		}
	}
	merged := &State{}
	for _, h := range latest {
		merged.Hosts = append(merged.Hosts, h)
	}
	slices.SortFunc(merged.Hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	return merged
}
