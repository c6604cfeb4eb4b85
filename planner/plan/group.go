package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
)

// Group is hosts whose plans read the same.
type Group struct {
	Names []string
	// Host is the plan of the first.
	*Host
}

// Groups gathers like hosts, in the order of each group's first.
func (p *Plan) Groups() []Group {
	var groups []Group
	index, textOf := map[string]int{}, texts()
	numbers, byText := map[*Change]uint32{}, map[string]uint32{}
	for i, h := range p.Hosts {
		h.Name, h.Basis = "", Basis{}
		whole := opening(h)
		for _, c := range h.Changes {
			if numbers[c] == 0 {
				text := string(textOf(c))
				byText[text] = cmp.Or(byText[text], uint32(len(byText)+1))
				numbers[c] = byText[text]
			}
			whole = binary.LittleEndian.AppendUint32(whole, numbers[c])
		}
		sum := sha256.Sum256(whole)
		key := string(sum[:])
		at, known := index[key]
		if !known {
			at, index[key] = len(groups), len(groups)
			groups = append(groups, Group{Host: &p.Hosts[i]})
		}
		groups[at].Names = append(groups[at].Names, p.Hosts[i].Name)
	}
	return groups
}
