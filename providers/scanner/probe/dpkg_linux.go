package probe

import (
	"context"
	"slices"
	"strings"

	"remedy/config/scap/oval"
	"remedy/providers/system/packages/apt"
)

func collectDpkgInfo(_ context.Context, h *Host, q *Query) error {
	packages, err := Once(h, "dpkg", func() ([]apt.Entry, error) {
		status, err := h.ReadFile(apt.StatusFile)
		return apt.ParseStatus(status), err
	})
	wanted := q.Entity("name")
	for _, p := range packages {
		if p.Installed() && namesOrMatches(wanted, p.Name) {
			q.Add(debItem(p))
		}
	}
	return err
}

// namesOrMatches is for entities that OpenSCAP looks up value by value, whatever their var_check.
func namesOrMatches(e *Entity, candidate string) bool {
	if isLookup(e) {
		return slices.Contains(e.Values, candidate)
	}
	return e.Matches(candidate)
}

func debItem(p apt.Entry) Item {
	epoch, version, hasEpoch := strings.Cut(p.Version, ":")
	if !hasEpoch {
		epoch, version = "0", p.Version
	}
	fields := []Field{String("name", p.Name), String("arch", p.Architecture), String("epoch", epoch)}
	if hyphen := strings.LastIndexByte(version, '-'); hyphen >= 0 {
		fields = append(fields, String("release", version[hyphen+1:]))
		version = version[:hyphen]
	}
	return NewItem(append(fields, String("version", version), Typed("evr", oval.DebianEVR, p.Version))...)
}
