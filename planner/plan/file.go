package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// FormatVersion is the version of the plan files that Write makes.
const FormatVersion = 1

type file struct {
	state.Header
	Digest    scap.Digest                     `json:"digest"`
	Hosts     []fileHost                      `json:"hosts"`
	Steps     state.Table[Step]               `json:"steps,omitempty"`
	Criteria  state.Table[state.Criterion]    `json:"criteria,omitempty"`
	Rehearsed state.Table[state.RehearsedFix] `json:"rehearsed_fixes,omitempty"`
}

type fileHost struct {
	Host
	Changes []fileChange `json:"changes"`
}

type fileChange struct {
	Change
	StepRef      state.Ref `json:"step_ref,omitempty"`
	CriteriaRef  state.Ref `json:"criteria_ref,omitempty"`
	RehearsalRef state.Ref `json:"rehearsal_ref,omitempty"`
}

// packer turns hosts into their form in a file, and gathers what they share.
type packer struct {
	steps     *state.Interner[Step]
	criteria  *state.Interner[state.Criterion]
	rehearsed *state.Interner[state.RehearsedFix]
}

func newPacker() packer {
	return packer{state.NewInterner[Step](), state.NewInterner[state.Criterion](), state.NewInterner[state.RehearsedFix]()}
}

func (p packer) pack(h Host) fileHost {
	packed := fileHost{Host: h, Changes: make([]fileChange, len(h.Changes))}
	for i, c := range h.Changes {
		if c.SIDs == nil {
			c.SIDs = []sid.SID{}
		}
		packed.Changes[i] = fileChange{c, p.steps.Put(c.Step), p.criteria.Put(c.Criteria), p.rehearsed.Put(c.Rehearsal)}
	}
	return packed
}

// Seal sets the plan's digest. References are digests themselves, so it covers scripts and diffs too.
func (p *Plan) Seal() {
	sum, packer := sha256.New(), newPacker()
	for _, h := range p.Hosts {
		packed := packer.pack(h)
		// Plain data always encodes, and a hash takes any write.
		_ = state.Encode(sum, &packed)
	}
	p.Digest = scap.Digest(hex.EncodeToString(sum.Sum(nil)))
}

// Write saves the plan as JSON.
func (p *Plan) Write(w io.Writer) error {
	packer := newPacker()
	hosts := make([]fileHost, len(p.Hosts))
	for i, h := range p.Hosts {
		hosts[i] = packer.pack(h)
	}
	header := state.Header{FormatVersion: FormatVersion, Kind: state.PlanKind}
	return state.Encode(w, &file{header, p.Digest, hosts, packer.steps.Table, packer.criteria.Table, packer.rehearsed.Table})
}

// Read loads a plan that Write saved, and refuses one that was altered since.
func Read(r io.Reader) (*Plan, error) {
	var f file
	if err := state.Decode(r, &f); err != nil {
		return nil, err
	}
	if err := f.Expect(state.PlanKind, FormatVersion); err != nil {
		return nil, err
	}
	p := &Plan{Hosts: make([]Host, len(f.Hosts))}
	for i, packed := range f.Hosts {
		var err error
		p.Hosts[i], err = f.unpack(packed)
		if err != nil {
			return nil, fmt.Errorf("host %q: %w", packed.Name, err)
		}
	}
	p.Seal()
	if p.Digest != f.Digest {
		return nil, errors.New("the plan does not match its digest: it was edited or damaged after remedy wrote it")
	}
	return p, nil
}

func (f *file) unpack(packed fileHost) (Host, error) {
	h := packed.Host
	for _, c := range packed.Changes {
		err := errors.Join(
			f.Steps.Resolve(&c.StepRef, &c.Step),
			f.Criteria.Resolve(&c.CriteriaRef, &c.Criteria),
			f.Rehearsed.Resolve(&c.RehearsalRef, &c.Rehearsal),
			c.Action.validate(),
		)
		if err != nil {
			return Host{}, fmt.Errorf("rule %q: %w", c.Rule, err)
		}
		if len(c.SIDs) == 0 {
			c.SIDs = nil
		}
		h.Changes = append(h.Changes, c.Change)
	}
	return h, nil
}

func (a Action) validate() error {
	switch a {
	case Fix, Defer, Conditional, Hold, Waive, Manual:
		return nil
	}
	return fmt.Errorf("%q is not an action", a)
}
