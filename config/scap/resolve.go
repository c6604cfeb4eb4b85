package scap

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
)

// Resolve applies a selection. It reports all the selection's faults together, joined as errors.Join does;
// those about one name are an *UnknownError or a *ValueError, and a tailoring's are a *StaleError.
func (ds *Datastream) Resolve(sel Selection) (*Policy, error) {
	r := &resolver{ds: ds, assume: sel.AssumePlatform, siteValues: map[ValueID]string{}}
	tailoring, err := ds.tailoringFor(sel)
	if err != nil {
		return nil, err
	}
	profile, profileErr := ds.findProfile(sel.Profile, tailoring)
	if profileErr != nil {
		profile = &Profile{} // Go on, to find the other faults.
	}
	r.choices, err = ds.choose(profile, tailoring)
	if err != nil {
		return nil, err
	}
	if sel.FixesFrom != nil && sel.FixesFrom != ds {
		r.lender, err = newLender(sel.FixesFrom)
		if err != nil {
			return nil, err
		}
	}
	staleErr := r.staleError(ds, tailoring, sel.IgnoreMissing)
	if err := errors.Join(slices.Concat([]error{profileErr, staleErr}, r.selectRules(sel), r.setValues(sel.Values))...); err != nil {
		return nil, err
	}
	r.content = ds.checkContent(sel.AssumePlatform)
	return r.policy(profile)
}

type resolver struct {
	*choices
	ds      *Datastream
	assume  bool
	lender  *lender
	content *checkContent

	siteValues map[ValueID]string
	deferred   []RuleID
}

func (r *resolver) selectRules(sel Selection) (errs []error) {
	named := func(field Field, names []string) map[*item]bool {
		items := map[*item]bool{}
		for _, name := range names {
			rules := r.ds.match(name, r.severity)
			// That no rule has some severity is no misspelling.
			if _, isSeverity := SeverityFloor(name); len(rules) == 0 && !isSeverity {
				errs = append(errs, &UnknownError{Field: field, Name: name, Datastream: r.ds.Name, Candidates: r.ds.NamesLike(name)})
			}
			for _, rule := range rules {
				items[rule.item] = true
			}
		}
		return items
	}
	wanted, forced := named(FieldOnly, sel.Only), named(FieldInclude, sel.Include)
	maps.Copy(r.selected, forced)
	for it := range named(FieldExclude, sel.Exclude) {
		r.selected[it], forced[it] = false, false
	}
	r.ds.settle(r.selected, forced)
	// This comes last, so that a rule is not dropped because one that it requires is left for later.
	for _, rule := range r.ds.Rules {
		if sel.Only != nil && r.selected[rule.item] && !wanted[rule.item] && !forced[rule.item] {
			r.selected[rule.item], r.deferred = false, append(r.deferred, rule.ID)
		}
	}
	return errs
}

func (r *resolver) severity(rule *Rule) Severity {
	return cmp.Or(r.refined[rule.item].severity, rule.Severity)
}

func (r *resolver) setValues(values map[string]string) (errs []error) {
	owners := []*settings{r.settings}
	if r.lender != nil {
		owners = append(owners, r.lender.settings)
	}
	named := map[*Value]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		found := false
		for _, owner := range owners {
			value := owner.ds.values[name]
			if value == nil {
				continue
			}
			if other, twice := named[value]; twice {
				errs = append(errs, &ValueError{Name: name, Reason: "is also set as " + other})
			}
			found, named[value] = true, name
			errs = append(errs, owner.choose(value, name, values[name]))
			r.siteValues[value.ID] = owner.set[value].text
		}
		if !found {
			errs = append(errs, r.unknownValue(name, owners))
		}
	}
	return errs
}

func (r *resolver) unknownValue(name string, owners []*settings) error {
	unknown := &UnknownError{Field: FieldValues, Name: name, Datastream: r.ds.Name}
	for _, owner := range owners {
		for _, value := range owner.ds.Values {
			unknown.Candidates = append(unknown.Candidates, string(value.ID))
		}
	}
	return unknown
}

func (r *resolver) policy(profile *Profile) (*Policy, error) {
	p := &Policy{
		Datastream:     r.ds,
		Profile:        profile,
		AssumePlatform: r.assume,
		Values:         map[ValueID]string{},
		Deferred:       r.deferred,
		SiteValues:     r.siteValues,
		content:        r.content,
		byID:           map[RuleID]*PolicyRule{},
	}
	for _, rule := range r.ds.Rules {
		if r.selected[rule.item] {
			p.byID[rule.ID] = &PolicyRule{Rule: rule, settings: r.settings}
			p.Rules = append(p.Rules, p.byID[rule.ID])
		}
	}
	values, errs := make([]map[ValueID]string, len(p.Rules)), make([]error, len(p.Rules))
	var work sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		work.Go(func() {
			for i := worker; i < len(p.Rules); i += workers {
				values[i], errs[i] = r.complete(p.Rules[i])
			}
		})
	}
	work.Wait()
	if err := errors.Join(firstOfEachValue(errs)...); err != nil {
		return nil, err
	}
	for _, used := range values {
		maps.Copy(p.Values, used)
	}
	p.checks = sync.OnceValue(func() *Checks { return r.content.subset(p.Rules) })
	return p, nil
}

// firstOfEachValue keeps one error for a value that spoils several fixes.
func firstOfEachValue(errs []error) []error {
	seen := map[string]bool{}
	return slices.DeleteFunc(errs, func(err error) bool {
		bad, ok := errors.AsType[*ValueError](err)
		if !ok {
			return false
		}
		repeat := seen[bad.Name]
		seen[bad.Name] = true
		return repeat
	})
}

// complete fills in a selected rule, and returns the values that it uses.
func (r *resolver) complete(rule *PolicyRule) (map[ValueID]string, error) {
	refined, isRefined := r.refined[rule.item]
	rule.Severity, rule.Role = r.severity(rule.Rule), rule.role
	if isRefined {
		rule.Role, rule.CheckSelector = refined.role, refined.selector
	}

	binder := &checkBinder{content: r.content, settings: r.settings, selector: refined.selector, used: map[ValueID]string{}}
	rule.Check = RuleCheck{ID: rule.ID, Role: rule.Role, Platforms: rule.item.platformLists(), Check: binder.ruleCheck(rule.Rule)}
	rule.CheckDigest, rule.RunsCommand = r.content.digest(rule.Check), r.content.runsCommand(rule.Check)

	f, err := r.settings.ownFix(rule.Rule, r.assume)
	if err == nil && f.script == "" && f.absent == "" && r.lender != nil {
		f, err = r.lender.lend(rule.Rule, r.assume)
	}
	if err != nil {
		return nil, err
	}
	rule.Fix, rule.NoFix, rule.FixFrom, rule.RebootHint = f.script, f.absent, f.from, f.reboot
	maps.Copy(binder.used, f.values)
	rule.Values = slices.Sorted(maps.Keys(binder.used))
	return binder.used, nil
}
