package updates

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/oldcode"
	"remedy/providers/system/packages"
)

// survey is one look at the repositories.
type survey struct {
	system
	policy    Policy
	catalogue packages.Catalogue
	offers    []packages.Offer
	out       state.Updates
	// planned has the pins of the families so far.
	planned []edit.Pin
}

// Survey renews a copy of the package lists, and changes nothing else.
func Survey(ctx context.Context, policy Policy) (state.Updates, []state.Advisory, error) {
	host, err := openSystem(ctx)
	if err != nil {
		return state.Updates{}, nil, err
	}
	dir, remove, err := workDir()
	if err != nil {
		return state.Updates{}, nil, err
	}
	defer remove()
	s := &survey{system: host, policy: policy, catalogue: host.Catalogue(ctx, dir)}
	s.out.Unknown, s.out.NewerKernel = s.catalogue.Refresh(ctx), newerKernel(host)
	offers, unknown, err := s.catalogue.Offers(ctx)
	if err != nil {
		return s.out, nil, err
	}
	if !policy.All {
		s.out.Unknown = append(s.out.Unknown, unknown...)
	}
	s.offers = offers
	s.plan(ctx)
	return s.out, s.advisories(), ctx.Err()
}

// workDir is on a disk, since the lists are large. A scan that was killed leaves its own, which the next one clears.
func workDir() (dir string, remove func(), err error) {
	const parent, prefix = "/var/tmp", "remedy-lists-"
	for _, left := range fsys.Glob(parent + "/" + prefix + "*") {
		if info, err := os.Lstat(left); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(left) // it may be another user's
		}
	}
	dir, err = os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", nil, err
	}
	// A manager downloads as a user of its own.
	return dir, func() { _ = os.RemoveAll(dir) }, os.Chmod(dir, 0o711)
}

func pinOf(offer packages.Offer) edit.Pin {
	return edit.Pin{Package: offer.Name, Arch: offer.Arch, From: offer.Version, To: offer.To}
}

func (s *survey) wanted(offer packages.Offer) bool { return s.policy.All || offer.Security }

// left says why an offer may not be installed, even where another needs it.
func (s *survey) left(offer packages.Offer) (state.Left, string) {
	open := func(a state.Advisory) bool { return !a.CoveredBy(s.policy.Waived) }
	switch {
	case matches(s.policy.Except, offer.Name):
		return state.Excepted, "the updates block excepts it"
	case offer.Lock != "":
		return state.Locked, offer.Lock
	case len(offer.Advisories) > 0 && !slices.ContainsFunc(offer.Advisories, open):
		return state.Waived, "all that it closes is waived"
	}
	return "", ""
}

func (s *survey) plan(ctx context.Context) {
	bySource, byFamily := map[string][]packages.Offer{}, map[string][][]edit.Pin{}
	for _, offer := range s.offers {
		bySource[offer.Source] = append(bySource[offer.Source], offer)
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		family, pins := s.policy.familyOf(bySource[source]), []edit.Pin(nil)
		for _, offer := range bySource[source] {
			switch left, why := s.left(offer); {
			case !s.wanted(offer):
			case left != "":
				s.add(pinOf(offer), family, left, why)
			default:
				pins = append(pins, pinOf(offer))
			}
		}
		if len(pins) > 0 {
			byFamily[family] = append(byFamily[family], pins)
		}
	}
	for _, family := range s.policy.Families {
		first := len(s.planned)
		s.take(ctx, family.Name, byFamily[family.Name])
		if pins := s.planned[first:]; len(pins) > 0 {
			s.out.Families = append(s.out.Families, s.describe(ctx, family.Name, pins))
		}
	}
	slices.SortFunc(s.out.Pending, func(a, b state.Update) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Arch, b.Arch))
	})
}

// take adds groups of pins to a family, with all that they need beyond the families before it. Where the manager
// cannot do that, it halves them until those at fault stand alone.
func (s *survey) take(ctx context.Context, family string, groups [][]edit.Pin) {
	isPlanned := func(pin edit.Pin) bool { return slices.Contains(s.planned, pin) }
	pins := slices.DeleteFunc(slices.Concat(groups...), isPlanned)
	if len(pins) == 0 {
		return
	}
	all, err := s.resolve(ctx, s.catalogue, slices.Concat(s.planned, pins))
	obstacle := s.obstacle(all, pins, err)
	switch {
	case obstacle == "":
		for _, pin := range slices.DeleteFunc(all, isPlanned) {
			s.planned = append(s.planned, pin)
			s.add(pin, family, "", "")
		}
	case len(groups) > 1:
		s.take(ctx, family, groups[:len(groups)/2])
		s.take(ctx, family, groups[len(groups)/2:])
	case len(pins) > 1:
		s.take(ctx, family, slices.Collect(slices.Chunk(pins, 1)))
	default:
		s.add(pins[0], family, state.Blocked, obstacle)
	}
}

// obstacle says what is wrong with the transaction all, which is to install the pins.
func (s *survey) obstacle(all, pins []edit.Pin, unresolved error) string {
	if unresolved != nil {
		return fmt.Sprintf("its package manager finds no way to install it (%s)", strings.Join(strings.Fields(unresolved.Error()), " "))
	}
	for _, pin := range all {
		left, why := s.left(s.offerOf(pin))
		newer := func(other edit.Pin) bool { return other.Package == pin.Package && other.To != "" }
		switch {
		case pin.To == "" && !slices.ContainsFunc(all, newer):
			return "it would remove " + pin.Package
		case left != "" && left != state.Waived:
			return fmt.Sprintf("it needs a newer %s, and %s", pin.Package, why)
		case pin.Upgrades() && s.Compare(pin.To, pin.From) < 0:
			return "it needs an older " + pin.Package
		}
	}
	if slices.ContainsFunc(pins, func(pin edit.Pin) bool { return !slices.Contains(all, pin) }) {
		return "its package manager keeps it back"
	}
	return ""
}

// offerOf is empty for a new package.
func (s *survey) offerOf(pin edit.Pin) packages.Offer {
	for _, offer := range s.offers {
		if offer.Name == pin.Package && offer.Arch == pin.Arch && pin.To != "" {
			return offer
		}
	}
	return packages.Offer{}
}

// add replaces what was known of the pin, since a later package may bring along one that could not go alone.
func (s *survey) add(pin edit.Pin, family string, left state.Left, why string) {
	offer := s.offerOf(pin)
	update := state.Update{Pin: pin, Family: family, Security: offer.Security, Left: left, Why: why, Advisories: []string{}}
	for _, a := range offer.Advisories {
		update.Advisories = append(update.Advisories, a.Names()...)
	}
	slices.Sort(update.Advisories)
	update.Advisories = slices.Compact(update.Advisories)
	s.out.Pending = append(slices.DeleteFunc(s.out.Pending, func(u state.Update) bool { return u.Pin == pin }), update)
}

func (s *survey) describe(ctx context.Context, name string, pins []edit.Pin) state.UpdateFamily {
	renewal := oldcode.Plan(ctx, oldcode.Holders(s.filesOf(ctx, pins)))
	family := state.UpdateFamily{Name: name, Restarts: renewal.Restarts, Lingering: renewal.Lingering}
	if len(renewal.Reboot) > 0 {
		family.Reboot = strings.Join(renewal.Reboot, " and ") + " cannot be restarted"
	}
	for _, pin := range pins {
		if migrates(pin) {
			family.Migrates = append(family.Migrates, pin.Package)
		}
		if isKernel(pin.Package) {
			family.Kernel = true
			if hasOwnKernel() {
				family.Reboot = "it changes what the host boots"
			}
		}
	}
	return family
}

func (s *survey) advisories() (all []state.Advisory) {
	byID := map[string]state.Advisory{}
	for _, offer := range s.offers {
		for _, a := range offer.Advisories {
			a.Fix, a.Packages = state.FixPending, slices.Compact(append(byID[a.ID].Packages, offer.Name))
			byID[a.ID] = a
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		all = append(all, byID[id])
	}
	return all
}
