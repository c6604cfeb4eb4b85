package state

import (
	"remedy/config/scap"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// file has Hosts as they are read, or as they are written.
type file[Hosts any] struct {
	Header
	Common   Common              `json:"common,omitempty"`
	Hosts    Hosts               `json:"hosts"`
	Criteria Table[Criterion]    `json:"criteria,omitempty"`
	Fixes    Table[RehearsedFix] `json:"rehearsed_fixes,omitempty"`
}

// Save writes the state for a file, which is compact for a large fleet.
func (s *State) Save(w io.Writer) error { return s.write(w, NewPacker(len(s.Hosts) > MostPlainHosts)) }

// Write writes the state with each host whole.
func (s *State) Write(w io.Writer) error { return s.write(w, NewPacker(false)) }

func (s *State) write(w io.Writer, p *Packer) error {
	criteria, fixes := NewInterner[Criterion](), NewInterner[RehearsedFix]()
	lists := json.WithMarshalers(json.JoinMarshalers(
		PackShared(p, func(r *Result) Result {
			stored := *r
			stored.CriteriaRef, stored.Criteria = criteria.Put(r.Criteria), nil
			return stored
		}),
		PackList[Ref](p), PackList[scap.RuleID](p), PackList[Update](p), PackList[Advisory](p), PackHashes(p), PackMap[map[scap.RuleID]string](p),
		PackMap[Verdicts](p),
	))
	hosts := p.Hosts(len(s.Hosts), func(i int) jsontext.Value {
		h := s.Hosts[i]
		if h.Rehearsal != nil {
			packed := *h.Rehearsal
			for _, fix := range packed.Fixes {
				packed.FixRefs = append(packed.FixRefs, fixes.Put(fix))
			}
			packed.Fixes, h.Rehearsal = nil, &packed
		}
		return Marshal(&h, lists)
	})
	return Encode(w, &file[Streamed]{Header{p.Version(), StateKind}, p.Common, hosts, criteria.Table, fixes.Table})
}

// Read loads a state that Save or Write wrote. Its hosts share what they have in common, which must not be changed.
func Read(r io.Reader) (*State, error) {
	var f file[[]Host]
	var results []*Result
	c := &f.Common
	err := Decode(r, &f, json.WithUnmarshalers(json.JoinUnmarshalers(
		UnpackShared(c, func(r *Result) *Result {
			results = append(results, r)
			return r
		}),
		UnpackList[Ref](c), UnpackList[scap.RuleID](c), UnpackList[Update](c), UnpackList[Advisory](c), UnpackHashes(c), UnpackMap[map[scap.RuleID]string](c),
		UnpackMap[Verdicts](c),
	)))
	if err := f.Check(err, StateKind); err != nil {
		return nil, err
	}
	for _, r := range results {
		err := f.Criteria.Resolve(&r.CriteriaRef, &r.Criteria)
		if !r.Result.Valid() {
			err = fmt.Errorf("rule %q: %q is not an XCCDF result", r.Rule, r.Result)
		}
		if err != nil {
			return nil, fmt.Errorf("host %q: %w", f.Hosts[slices.IndexFunc(f.Hosts, func(h Host) bool { return slices.Contains(h.Results, r) })].Name, err)
		}
	}
	for i := range f.Hosts {
		if err := unpack(&f.Hosts[i], f.Fixes); err != nil {
			return nil, fmt.Errorf("host %q: %w", f.Hosts[i].Name, err)
		}
	}
	return &State{Hosts: f.Hosts}, nil
}

func unpack(h *Host, fixes Table[RehearsedFix]) error {
	if h.Name == "" {
		return errors.New("it has no name")
	}
	h.Status = cmp.Or(h.Status, OK)
	if h.Rehearsal == nil {
		return nil
	}
	for _, ref := range h.Rehearsal.FixRefs {
		var fix *RehearsedFix
		if err := fixes.Resolve(&ref, &fix); err != nil {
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
