package packages

import (
	"context"
	"fmt"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/planner/edit"
	"remedy/planner/state"
)

// Updater is the part of a Manager that knows what the repositories offer. It serves only the running system.
type Updater interface {
	// Installed lists the packages that are wholly set up.
	Installed(ctx context.Context) ([]Build, error)
	// Compare orders two versions.
	Compare(a, b string) int
	// Catalogue copies the host's package lists to dir, and works on that copy alone. With "" it uses the host's own.
	Catalogue(ctx context.Context, dir string) Catalogue
}

// Build is an installed version of a package.
type Build struct {
	Name, Arch, Version string
	// ID is the one that the Manager's other methods take.
	ID string
	// Source names the source package that it was built from, and SourceVersion is the version of that.
	Source, SourceVersion string
}

// Catalogue is a set of package lists.
type Catalogue interface {
	// Refresh renews the lists. It returns a sentence for each repository that could not be read.
	Refresh(ctx context.Context) (unreached []string)
	// Offers has one for each installed package of which there is a newer version. unknown says why some of them
	// may be security updates that are not marked so.
	Offers(ctx context.Context) (offers []Offer, unknown []string, err error)
	// Resolve lists all that the manager would do to install the upgrades. Only a removal has a From.
	Resolve(ctx context.Context, upgrades []edit.Pin) ([]edit.Pin, error)
	// Command does that, keeps edited configuration, and marks no package as wanted that was not.
	Command(work Work, upgrades []edit.Pin) []string
}

// Work says how far a Command goes.
type Work int

// The kinds of work.
const (
	Download Work = iota + 1
	Upgrade       // it downloads what is still missing
)

// Offer is a newer version of an installed package.
type Offer struct {
	Build
	To         string
	Security   bool
	Advisories []state.Advisory
	// Lock, if set, says what keeps the manager from installing it.
	Lock string
}

// NetworkTime limits a call that downloads.
const NetworkTime = 30 * time.Minute

// Unreached words a repository's failure. said is the manager's own reason.
func Unreached(ctx context.Context, repository, said string) string {
	r := redact.From(ctx)
	return fmt.Sprintf("The repository %s could not be read: %s", r.String(repository), r.Output(strings.TrimSpace(said)))
}
