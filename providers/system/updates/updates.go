// Package updates finds what a host's repositories offer, sorts that into families, and installs one of those.
// Start at Survey, and then at Fetch and Install.
package updates

import (
	"context"
	"path"
	"slices"

	"remedy/config/base/errcode"
	"remedy/planner/edit"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

// ErrNotAsPlanned means that the host or its repositories no longer allow exactly the pinned versions.
var ErrNotAsPlanned = errcode.New("updates-not-as-planned", "the updates cannot be installed as planned")

// Policy says which updates are wanted. Its patterns are those of path.Match.
type Policy struct {
	// All takes every update, and not only those for security.
	All    bool
	Except []string
	// Waived has ids of advisories. An update that closes no others is left.
	Waived []string
	// Families are in the order in which they are installed. One of them must take any package.
	Families []Family
}

// Family says which packages belong together.
type Family struct {
	Name string
	// Packages are the site's own patterns, for the names of packages or their sources. They come before any Sources.
	Packages []string
	Sources  []string
}

func matches(patterns []string, names ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(pattern, name) // the configuration has checked it
			return matched
		})
	})
}

// familyOf places the offers of one source package, which go together.
func (p Policy) familyOf(offers []packages.Offer) string {
	names := []string{offers[0].Source}
	for _, offer := range offers {
		names = append(names, offer.Name)
	}
	i := slices.IndexFunc(p.Families, func(f Family) bool { return matches(f.Packages, names...) })
	if i < 0 {
		i = slices.IndexFunc(p.Families, func(f Family) bool { return !slices.Contains(f.Sources, "*") && matches(f.Sources, names[0]) })
	}
	if i < 0 {
		i = slices.IndexFunc(p.Families, func(f Family) bool { return matches(f.Sources, names[0]) })
	}
	return p.Families[i].Name
}

// system is the running host's packages.
type system struct {
	packages.Manager
	installed map[string][]packages.Build // by name
}

func openSystem(ctx context.Context) (system, error) {
	manager, err := managers.Own()
	if err != nil {
		return system{}, err
	}
	builds, err := manager.Installed(ctx)
	s := system{manager, map[string][]packages.Build{}}
	for _, b := range builds {
		s.installed[b.Name] = append(s.installed[b.Name], b)
	}
	return s, err
}

// newest finds the installed build that a pin would replace. A package may change between one architecture and all.
func (s system) newest(pin edit.Pin) (newest packages.Build) {
	anyArch := func(arch string) bool { return arch == "all" || arch == "noarch" }
	for _, b := range s.installed[pin.Package] {
		if (b.Arch == pin.Arch || anyArch(b.Arch) || anyArch(pin.Arch)) && (newest.Version == "" || s.Compare(b.Version, newest.Version) > 0) {
			newest = b
		}
	}
	return newest
}

// due leaves out the pins whose version is installed already, and removals, which are no end in themselves.
func (s system) due(pins []edit.Pin) []edit.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(pin edit.Pin) bool {
		return pin.To == "" || slices.ContainsFunc(s.installed[pin.Package], func(b packages.Build) bool { return b.Arch == pin.Arch && b.Version == pin.To })
	})
}

// Due lists the pins that are still to be installed.
func Due(ctx context.Context, pins []edit.Pin) ([]edit.Pin, error) {
	s, err := openSystem(ctx)
	return s.due(pins), err
}

// resolve lists all that would be done to install the pins.
func (s system) resolve(ctx context.Context, catalogue packages.Catalogue, pins []edit.Pin) ([]edit.Pin, error) {
	all, err := catalogue.Resolve(ctx, upgradesIn(pins))
	for i, pin := range all {
		if pin.To != "" {
			all[i].From = s.newest(pin).Version
		}
	}
	return all, err
}

func upgradesIn(pins []edit.Pin) []edit.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(pin edit.Pin) bool { return !pin.Upgrades() })
}

// filesOf lists the files that the pins replace.
func (s system) filesOf(ctx context.Context, pins []edit.Pin) (files []string) {
	for _, pin := range pins {
		if old := s.newest(pin); old.ID != "" && !isKernel(pin.Package) {
			files = append(files, s.Files(ctx, old.ID)...)
		}
	}
	return files
}
