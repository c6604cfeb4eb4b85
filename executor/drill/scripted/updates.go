package scripted

import (
	"context"
	"errors"
	"slices"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/system/updates"
)

// Offer is a security update in a host's repositories. The fix block of its family's rule says what installing it does.
type Offer struct {
	Package string `hcl:"package,label"`
	Family  string `hcl:"family"`
	// Locked keeps it from being installed, Migrates has it convert a database's files, and Kernel makes it need a reboot.
	Locked   bool `hcl:"locked,optional"`
	Migrates bool `hcl:"migrates,optional"`
	Kernel   bool `hcl:"kernel,optional"`
}

func (o Offer) rule() scap.RuleID { return scap.RuleID("updates_" + o.Family) }

func (c *connection) SurveyUpdates(context.Context, updates.Policy) (found state.Updates, _ []state.Advisory, err error) {
	err = c.do(func() error {
		if c.has(RepositoryDown) {
			found.Unknown = []string{"The repository could not be read."}
			return nil
		}
		if c.has(BootsOldKernel) {
			found.NewerKernel = "2"
		}
		for _, o := range c.offers {
			update := state.Update{Pin: edit.Pin{Package: o.Package, From: "1", To: "2"}, Family: o.Family, Security: true}
			family := state.UpdateFamily{Name: o.Family, Kernel: o.Kernel}
			switch {
			case slices.Contains(c.fixed, o.rule()) && !o.Locked:
				continue
			case o.Locked:
				update.Left, update.Why = state.Locked, "the host holds it"
			case o.Migrates:
				family.Migrates = []string{o.Package}
			case o.Kernel:
				family.Reboot = "it changes what the host boots"
			}
			found.Pending, found.Families = append(found.Pending, update), append(found.Families, family)
		}
		return nil
	})
	return found, nil, err
}

// pinnedVerdict is that of a rule about updates within a run.
func (c *connection) pinnedVerdict(rule scap.RuleID, pins map[scap.RuleID][]edit.Pin) scap.Verdict {
	switch _, planned := pins[rule]; {
	case !planned:
		return scap.NotChecked
	case slices.Contains(c.fixed, rule) && !c.fixes[rule].Useless:
		return scap.Pass
	}
	return scap.Fail
}

// Advisories finds none, since a scripted host has no packages that a feed could test.
func (c *connection) Advisories(context.Context, *oval.Feed) ([]state.Advisory, error) {
	return nil, c.do(func() error { return nil })
}

func (c *connection) FetchUpdates(context.Context, []edit.Pin) error {
	return c.do(func() error {
		if c.has(RepositoryDown) {
			return errors.New("the repository does not answer")
		}
		return nil
	})
}
