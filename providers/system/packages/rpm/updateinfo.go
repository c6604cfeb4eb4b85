package rpm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/packages"
)

// notice is an update element of a repository's updateinfo. SUSE calls it a patch.
type notice struct {
	Type       string `xml:"type,attr"`
	ID         string `xml:"id"`
	Title      string `xml:"title"`
	Severity   string `xml:"severity"`
	References []struct {
		ID    string `xml:"id,attr"`
		Title string `xml:"title,attr"`
	} `xml:"references>reference"`
	Packages []struct {
		Name    string `xml:"name,attr"`
		Arch    string `xml:"arch,attr"`
		Epoch   string `xml:"epoch,attr"`
		Version string `xml:"version,attr"`
		Release string `xml:"release,attr"`
	} `xml:"pkglist>collection>package"`
}

func (n notice) advisory() state.Advisory {
	texts := []string{n.Title}
	for _, reference := range n.References {
		texts = append(texts, reference.ID, reference.Title)
	}
	return state.Advisory{
		ID: strings.TrimSpace(n.ID), Title: strings.TrimSpace(n.Title), Severity: scap.AdvisorySeverity(n.Severity), CVEs: scap.CVEsIn(texts...),
	}
}

// Newer is a version that a repository has. Lock is for its Offer.
type Newer struct {
	edit.Pin
	Lock string
}

// Offers pairs newer versions with the installed packages, and gives them the advisories of the updateinfo files that
// match the pattern. Of several for one package, the first counts.
func (m Database) Offers(ctx context.Context, newer []Newer, updateinfo string) (offers []packages.Offer, unknown []string, err error) {
	builds, err := m.Installed(ctx)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(builds, func(a, b packages.Build) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), m.Compare(b.Version, a.Version))
	})
	byName := map[string][]int{}
	for _, n := range newer {
		i := slices.IndexFunc(builds, func(b packages.Build) bool { return b.Name == n.Package && fits(b.Arch, n.Arch) })
		offered := slices.ContainsFunc(byName[n.Package], func(at int) bool { return fits(offers[at].Arch, n.Arch) })
		if i >= 0 && !offered && m.Compare(n.To, builds[i].Version) > 0 {
			byName[n.Package] = append(byName[n.Package], len(offers))
			offers = append(offers, packages.Offer{Build: builds[i], To: Plain(n.To), Lock: n.Lock})
			offers[len(offers)-1].Arch = n.Arch
		}
	}
	files := fsys.Glob(updateinfo)
	if len(files) == 0 {
		return offers, []string{"None of the host's repositories says which updates are for security."}, nil
	}
	for _, file := range files {
		if len(offers) == 0 {
			break
		}
		notices, err := readNotices(file)
		if err != nil {
			unknown = append(unknown, fmt.Sprintf("A repository's advisories could not be read: %v", err))
		}
		for _, n := range notices {
			m.attach(n, offers, byName)
		}
	}
	return offers, unknown, nil
}

func fits(a, b string) bool { return a == b || a == "noarch" || b == "noarch" }

// attach gives a notice to each offer that closes it.
func (m Database) attach(n notice, offers []packages.Offer, byName map[string][]int) {
	for _, fixed := range n.Packages {
		version := cmp.Or(fixed.Epoch, "0") + ":" + fixed.Version + "-" + fixed.Release
		for _, i := range byName[fixed.Name] {
			o := &offers[i]
			known := slices.ContainsFunc(o.Advisories, func(a state.Advisory) bool { return a.ID == strings.TrimSpace(n.ID) })
			if !known && fits(o.Arch, fixed.Arch) && m.Compare(version, o.Version) > 0 && m.Compare(version, o.To) <= 0 {
				o.Security, o.Advisories = true, append(o.Advisories, n.advisory())
			}
		}
	}
}

// readNotices returns those about security.
func readNotices(file string) ([]notice, error) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, err = scap.Decompress(data)
	}
	var all struct {
		Notices []notice `xml:"update"`
	}
	if err == nil {
		err = xml.NewDecoder(bytes.NewReader(data)).Decode(&all)
	}
	return slices.DeleteFunc(all.Notices, func(n notice) bool { return n.Type != "security" }), err
}
