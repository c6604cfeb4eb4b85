package state

import (
	"slices"

	"remedy/config/scap"
	"remedy/planner/edit"
)

// Updates is what a host's own repositories offer it.
type Updates struct {
	Pending []Update `json:"pending"`
	// Families says what it takes to install them, for each family that has any to install.
	Families []UpdateFamily `json:"families,omitempty"`
	// Unknown says, a sentence each, why there may be more than Pending has.
	Unknown []string `json:"unknown,omitempty"`
	// NewerKernel is a kernel that is installed, and is newer than the one that runs.
	NewerKernel string `json:"newer_kernel,omitempty"`
}

// Update is a newer version of one package.
type Update struct {
	edit.Pin
	// Advisories has the ids of those that it closes, and of their CVEs.
	Advisories []string `json:"advisories"`
	Family     string   `json:"family"`
	// Security is false for one that is only needed by another, or is pending because all kinds are wanted.
	Security bool `json:"security,omitempty"`
	// Left is set if it is not to be installed, and Why then ends the sentence "It is left, since ...".
	Left Left   `json:"left,omitempty"`
	Why  string `json:"why,omitempty"`
}

// Left is a reason not to install an update.
type Left string

// The first two are the configuration's choice.
const (
	Excepted Left = "excepted"
	Waived   Left = "waived"
	Locked   Left = "locked"  // by a hold, a version lock or a pin on the host
	Blocked  Left = "blocked" // by what it needs
	Held     Left = "held"    // by the plan
)

// Chosen reports whether the configuration leaves the update out on purpose.
func (l Left) Chosen() bool { return l == Excepted || l == Waived }

// UpdateFamily is what installing one family's updates does to the running host.
type UpdateFamily struct {
	Name string `json:"name"`
	// Restarts lists the services that run the packages' code.
	Restarts []string `json:"restarts,omitempty"`
	// Lingering names the programs that do so in people's sessions or in jobs. They are left to end by themselves.
	Lingering []string `json:"lingering,omitempty"`
	// Reboot says why only a reboot ends the old code. It is empty if none is needed.
	Reboot string `json:"reboot,omitempty"`
	// Kernel says that the family has a kernel or a boot loader.
	Kernel bool `json:"kernel,omitempty"`
	// Migrates lists the database servers whose new version converts their files.
	Migrates []string `json:"migrates,omitempty"`
}

// Of lists the updates of one family.
func (u *Updates) Of(family string) []Update {
	return slices.DeleteFunc(slices.Clone(u.Pending), func(update Update) bool { return update.Family != family })
}

// Family returns what a family's updates do. It has only the name if there are none to install.
func (u *Updates) Family(name string) UpdateFamily {
	for _, family := range u.Families {
		if family.Name == name {
			return family
		}
	}
	return UpdateFamily{Name: name}
}

// Advisory is a vendor's notice, or a bare CVE, that applies to a host.
type Advisory struct {
	ID       string        `json:"id"`
	Title    string        `json:"title,omitempty"`
	Severity scap.Severity `json:"severity,omitempty"`
	CVEs     []string      `json:"cves,omitempty"`
	Packages []string      `json:"packages,omitempty"`
	Fix      Remedy        `json:"fix"`
}

// Remedy says whether an update closes an advisory.
type Remedy string

// The first comes from the host's repositories, and the others from a feed.
const (
	FixPending  Remedy = "pending"
	FixReleased Remedy = "released" // by the vendor, though none of the host's repositories is known to offer it
	FixNone     Remedy = "none"
	FixUnknown  Remedy = "unknown" // the feed's test could not be judged, so the advisory may not apply
)

// Names lists the advisory's id and its CVEs.
func (a Advisory) Names() []string {
	if slices.Contains(a.CVEs, a.ID) {
		return a.CVEs
	}
	return append([]string{a.ID}, a.CVEs...)
}

// CoveredBy reports whether the advisory is among the ids, or all of its CVEs are.
func (a Advisory) CoveredBy(ids []string) bool {
	return slices.Contains(ids, a.ID) ||
		len(a.CVEs) > 0 && !slices.ContainsFunc(a.CVEs, func(cve string) bool { return !slices.Contains(ids, cve) })
}
