package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"remedy/config/scap"
)

// Update is what a new release of a datastream would do to one profile.
type Update struct {
	Profile *Profile
	scap.Changes
	// Problems are what the configuration says that would no longer hold, or would need a second look.
	Problems []string
}

// Updates compares two releases of a datastream for each profile that draws on their benchmark,
// for its rules or for its fixes.
func (c *Config) Updates(before, after *scap.Datastream) ([]Update, error) {
	var updates []Update
	for _, profile := range c.Profiles {
		ds, lender := profile.Datastream.Content, profile.Selection.FixesFrom
		same := func(other *scap.Datastream) bool {
			return other != nil && slices.Contains(slices.Concat(before.Benchmarks, after.Benchmarks), other.BenchmarkID)
		}
		resolve := func(release *scap.Datastream) (*scap.Policy, []string, error) {
			selection := profile.Selection
			if chosen, err := release.WithBenchmark(ds.BenchmarkID); err == nil {
				release = chosen
			}
			if same(ds) {
				return resolveLeniently(release, selection)
			}
			selection.FixesFrom = release
			return resolveLeniently(ds, selection)
		}
		if !same(ds) && !same(lender) {
			continue
		}
		old, _, err := resolve(before)
		if err != nil {
			return nil, fmt.Errorf("profile %q, with the old content: %w", profile.Name, err)
		}
		update := Update{Profile: profile}
		if current, problems, err := resolve(after); err != nil {
			update.Problems = []string{err.Error()}
		} else {
			update.Changes = scap.Compare(old, current)
			update.Problems = append(problems, c.strandedBy(profile, update.Changes)...)
		}
		updates = append(updates, update)
	}
	if len(updates) == 0 {
		return nil, fmt.Errorf("no profile uses %q, which is what %s holds", before.Title, before.Name)
	}
	return updates, nil
}

// resolveLeniently leaves out the rules and values that the datastream lacks, and lists them.
func resolveLeniently(ds *scap.Datastream, selection scap.Selection) (*scap.Policy, []string, error) {
	policy, err := ds.Resolve(selection)
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return policy, nil, err
	}
	var problems []string
	selection.Values = maps.Clone(selection.Values)
	for _, each := range joined.Unwrap() {
		if stale, ok := errors.AsType[*scap.StaleError](each); ok {
			selection.IgnoreMissing = slices.Concat(selection.IgnoreMissing, stale.IDs)
			problems = append(problems, stale.Error()+".")
			continue
		}
		unknown, ok := errors.AsType[*scap.UnknownError](each)
		if !ok || unknown.Field == scap.FieldProfile {
			return nil, nil, each
		}
		named := func(name string) bool { return name == unknown.Name }
		delete(selection.Values, unknown.Name)
		selection.Only = slices.DeleteFunc(slices.Clone(selection.Only), named)
		selection.Include = slices.DeleteFunc(slices.Clone(selection.Include), named)
		selection.Exclude = slices.DeleteFunc(slices.Clone(selection.Exclude), named)
		problems = append(problems, fmt.Sprintf("%s: %s.%s", unknown.Field, unknown, DidYouMean(unknown.Name, unknown.Candidates)))
	}
	policy, err = ds.Resolve(selection)
	return policy, problems, err
}

// strandedBy finds the blocks that speak of a rule that is gone, or has changed under them.
func (c *Config) strandedBy(profile *Profile, changes scap.Changes) []string {
	problems, seen := []string{}, map[*RuleSet]bool{}
	for _, host := range c.Hosts {
		if host.Profile != profile || seen[host.RuleSet] {
			continue
		}
		seen[host.RuleSet] = true
		for _, removed := range changes.Removed {
			for _, block := range blocksAbout(host.Rule(removed.ID)) {
				problems = append(problems, fmt.Sprintf("%s is left without its rule, %s.", block, removed.ID))
			}
		}
		for _, change := range changes.Changed {
			if rule := host.Rule(change.Old.ID); rule != nil && rule.FixSource == FixSite && (change.Check || change.Old.Fix != change.New.Fix) {
				problems = append(problems, fmt.Sprintf("The site overrides the fix of %s, whose own check or fix changes.", rule.ID))
			}
		}
	}
	return sortedSet(problems)
}

func blocksAbout(rule *Rule) []string {
	var blocks []string
	if rule == nil {
		return nil
	}
	if rule.Waiver != nil || len(rule.ItemWaivers) > 0 {
		blocks = append(blocks, "A waiver")
	}
	if rule.Attest != nil {
		blocks = append(blocks, "An attestation")
	}
	if rule.FixSource == FixSite {
		blocks = append(blocks, "The site's own fix")
	}
	if rule.Family != nil {
		blocks = append(blocks, fmt.Sprintf("The family %q", rule.Family.Name))
	}
	return blocks
}
