package plan

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// file has Hosts as they are read, or as they are written.
type file[Hosts any] struct {
	state.Header
	Digest    scap.Digest                     `json:"digest"`
	Common    state.Common                    `json:"common,omitempty"`
	Hosts     Hosts                           `json:"hosts"`
	Steps     state.Table[Step]               `json:"steps,omitempty"`
	Criteria  state.Table[state.Criterion]    `json:"criteria,omitempty"`
	Rehearsed state.Table[state.RehearsedFix] `json:"rehearsed_fixes,omitempty"`
}

// fileHost has the changes last. Digests depend on that.
type fileHost struct {
	Host
	Changes []*Change `json:"changes"`
}

type fileChange struct {
	Change
	StepRef      state.Ref `json:"step_ref,omitempty"`
	CriteriaRef  state.Ref `json:"criteria_ref,omitempty"`
	RehearsalRef state.Ref `json:"rehearsal_ref,omitempty"`
}

// tables gathers what changes share.
type tables struct {
	steps     *state.Interner[Step]
	criteria  *state.Interner[state.Criterion]
	rehearsed *state.Interner[state.RehearsedFix]
}

func newTables() tables {
	return tables{state.NewInterner[Step](), state.NewInterner[state.Criterion](), state.NewInterner[state.RehearsedFix]()}
}

func (t tables) stored(c *Change) fileChange {
	stored := fileChange{*c, t.steps.Put(c.Step), t.criteria.Put(c.Criteria), t.rehearsed.Put(c.Rehearsal)}
	if stored.SIDs == nil {
		stored.SIDs = []sid.SID{}
	}
	return stored
}

// texts gives each change as a file has it, and encodes one that hosts share once.
func texts() func(*Change) []byte {
	t, known := newTables(), map[*Change][]byte{}
	return func(c *Change) []byte {
		if known[c] == nil {
			known[c] = state.Marshal(new(t.stored(c)))
		}
		return known[c]
	}
}

// opening is a host as a plain file has it, up to its first change.
func opening(h Host) []byte {
	return bytes.TrimSuffix(state.Marshal(&fileHost{Host: h, Changes: []*Change{}}), []byte("]}"))
}

// Seal sets the plan's digest, which is over its hosts as a plain file has them, a line each. References are digests
// themselves, so it covers scripts and diffs too.
func (p *Plan) Seal() {
	// Encoding a host takes about as long as hashing it, so the two go on side by side.
	openings := make(chan []byte, 64)
	go func() {
		for _, h := range p.Hosts {
			openings <- opening(h)
		}
	}()
	sum, textOf := sha256.New(), texts()
	var line []byte
	for _, h := range p.Hosts {
		line = append(line[:0], <-openings...)
		for i, c := range h.Changes {
			line = append(append(line, ","[:min(i, 1)]...), textOf(c)...)
		}
		line = append(line, "]}\n"...)
		sum.Write(line)
	}
	p.Digest = scap.Digest(hex.EncodeToString(sum.Sum(nil)))
}

// Save writes the plan for a file, which is compact for a large fleet.
func (p *Plan) Save(w io.Writer) error {
	return p.write(w, state.NewPacker(len(p.Hosts) > state.MostPlainHosts))
}

// Write writes the plan with each host whole.
func (p *Plan) Write(w io.Writer) error { return p.write(w, state.NewPacker(false)) }

func (p *Plan) write(w io.Writer, packer *state.Packer) error {
	t := newTables()
	lists := json.WithMarshalers(json.JoinMarshalers(
		state.PackShared(packer, t.stored), state.PackList[Affected](packer), state.PackList[state.Update](packer), state.PackList[Family](packer),
		state.PackList[sid.Finding](packer), state.PackHashes(packer), state.PackMap[map[scap.RuleID]scap.Digest](packer),
	))
	hosts := packer.Hosts(len(p.Hosts), func(i int) jsontext.Value { return state.Marshal(&fileHost{p.Hosts[i], p.Hosts[i].Changes}, lists) })
	header := state.Header{FormatVersion: packer.Version(), Kind: state.PlanKind}
	return state.Encode(w, &file[state.Streamed]{header, p.Digest, packer.Common, hosts, t.steps.Table, t.criteria.Table, t.rehearsed.Table})
}

// Read loads a plan that Save or Write wrote, and refuses one that was altered since. Its hosts share what they have in
// common, which must not be changed.
func Read(r io.Reader) (*Plan, error) {
	var f file[[]Host]
	var changes []*fileChange
	common := &f.Common
	err := state.Decode(r, &f, json.WithUnmarshalers(json.JoinUnmarshalers(
		state.UnpackShared(common, func(c *fileChange) *Change {
			changes = append(changes, c)
			return &c.Change
		}),
		state.UnpackList[Affected](common), state.UnpackList[state.Update](common), state.UnpackList[Family](common),
		state.UnpackList[sid.Finding](common), state.UnpackHashes(common), state.UnpackMap[map[scap.RuleID]scap.Digest](common),
	)))
	if err := f.Check(err, state.PlanKind); err != nil {
		return nil, err
	}
	for _, c := range changes {
		err := errors.Join(
			f.Steps.Resolve(&c.StepRef, &c.Step),
			f.Criteria.Resolve(&c.CriteriaRef, &c.Criteria),
			f.Rehearsed.Resolve(&c.RehearsalRef, &c.Rehearsal),
			c.Action.validate(),
		)
		if err != nil {
			return nil, fmt.Errorf("rule %q: %w", c.Rule, err)
		}
		if len(c.SIDs) == 0 {
			c.SIDs = nil
		}
	}
	p := &Plan{Hosts: f.Hosts}
	p.Seal()
	if p.Digest != f.Digest {
		return nil, errors.New("the plan does not match its digest: it was edited or damaged after remedy wrote it")
	}
	return p, nil
}

func (a Action) validate() error {
	switch a {
	case Fix, Defer, Conditional, Hold, Waive, Manual:
		return nil
	}
	return fmt.Errorf("%q is not an action", a)
}
