package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"remedy/config/scap"
)

// profileEntry is a profile block before its content is at hand.
type profileEntry struct {
	args
	datastream, fixesFrom *block
}

func (l *loader) readProfiles() []profileEntry {
	var entries []profileEntry
	for _, b := range l.blocks[kindProfile] {
		a := b.evaluate()
		entry := profileEntry{a, a.referenceOrOnly(kindDatastream), a.reference("fixes_from", kindDatastream)}
		if l.isFeed[entry.datastream] || l.isFeed[entry.fixesFrom] {
			a.fail(&a.DefRange, "Invalid profile", "Its datastream is the feed of an updates block, and so has no rules.")
			continue
		}
		entries = append(entries, entry)
	}
	return entries
}

func profilesOf(profiles []profileEntry, datastream *block) []*block {
	var blocks []*block
	for _, p := range profiles {
		if p.datastream == datastream {
			blocks = append(blocks, p.block)
		}
	}
	return blocks
}

// resolveProfiles leaves out those that failed.
func (l *loader) resolveProfiles(entries []profileEntry, datastreams map[*block]*Datastream) map[*block]*Profile {
	profiles := map[*block]*Profile{}
	for _, p := range entries {
		selection, secret, own := p.selection()
		ds, lender := datastreams[p.datastream], datastreams[p.fixesFrom]
		if ds == nil || !p.known("id") || !p.known("tailoring") || !p.known("only") {
			continue
		}
		selection.AssumePlatform = ds.AssumePlatform
		if lender != nil {
			selection.FixesFrom = lender.Content
		}
		if !p.isRoot() && p.datastream.module != p.loader {
			dropUnknownRules(&selection, ds.Content)
		}
		if profile := p.resolveProfile(ds, selection, secret); profile != nil {
			profile.own = own
			profile.digest, profiles[p.block] = profile.sum(), profile
		}
	}
	return profiles
}

// dropUnknownRules is for a module's profile, which may be given the content of any system.
func dropUnknownRules(selection *scap.Selection, content *scap.Datastream) {
	for _, names := range []*[]string{&selection.Only, &selection.Include, &selection.Exclude} {
		*names = slices.DeleteFunc(*names, func(name string) bool { return len(content.Match(name)) == 0 })
	}
}

// selection has references in place of the sensitive values, which come second. remedy's own come third.
func (a args) selection() (scap.Selection, map[string]string, map[scap.ValueID]Text) {
	s := scap.Selection{
		Profile: cmp.Or(a.string("id"), a.name()), Values: map[string]string{},
		Include: texts(a.list("include")), Exclude: texts(a.list("exclude")), IgnoreMissing: texts(a.list("ignore_missing")),
	}
	if a.has("only") {
		s.Only = append([]string{}, texts(a.list("only"))...)
	}
	if name := a.string("tailoring"); strings.HasPrefix(name, "#") {
		s.EmbeddedTailoring = name
	} else if name != "" {
		s.Tailoring = a.tailoring(name)
	}
	secret, own := map[string]string{}, map[scap.ValueID]Text{}
	if v, ok := a.typed("values", cty.Map(cty.String)); ok {
		values, marks := v.Unmark()
		for id, value := range values.AsValueMap() {
			if value.IsNull() {
				continue
			}
			text := a.textOf(value.WithMarks(marks), a.entry("values", id).Value, a.ctx)
			if strings.HasPrefix(id, ownValuePrefix) {
				own[scap.ValueID(id)] = a.ownValue(scap.ValueID(id), text)
				continue
			}
			s.Values[id] = text.Shown()
			if text.Sensitive() {
				a.keepSecret(text.Reveal())
				secret[id] = text.Reveal()
			}
		}
	}
	return s, secret, own
}

func (a args) tailoring(path string) *scap.Tailoring {
	data, err := a.files.bytes(path)
	var tailoring *scap.Tailoring
	if err == nil {
		tailoring, err = scap.ParseTailoring(path, data)
	}
	if err != nil {
		a.invalid("tailoring", "%s.", err)
	}
	return tailoring
}

func (a args) resolveProfile(ds *Datastream, selection scap.Selection, secret map[string]string) *Profile {
	policy, err := ds.Content.Resolve(selection)
	revealed := policy
	if err == nil && len(secret) > 0 {
		real := selection
		real.Values = maps.Clone(selection.Values)
		maps.Copy(real.Values, secret)
		revealed, err = ds.Content.Resolve(real)
	}
	if err != nil {
		a.explainSelection(err, secret)
		return nil
	}
	if selection.Only != nil && len(policy.Rules) == 0 {
		a.fail(a.at("only"), "No rule selected", `None of the %d rules of the profile %q matches "only".`, len(policy.Deferred), policy.Profile.ID)
		return nil
	}
	return &Profile{
		Name: a.fullName(), ID: selection.Profile, Datastream: ds, Selection: selection, Policy: policy,
		revealed: revealed,
	}
}

func (a args) explainSelection(err error, secret map[string]string) {
	var joined interface{ Unwrap() []error }
	var unknown *scap.UnknownError
	var invalid *scap.ValueError
	var stale *scap.StaleError
	switch {
	case errors.As(err, &joined):
		for _, each := range joined.Unwrap() {
			a.explainSelection(each, secret)
		}
	case errors.As(err, &unknown):
		summary, at := a.unknownName(unknown)
		a.fail(at, summary, "%s.%s", unknown, DidYouMean(unknown.Name, unknown.Candidates))
	case errors.As(err, &stale):
		a.fail(a.at("tailoring"), "Stale tailoring", "%s. If they were dropped from the content, and not misspelt, put this in the profile:\n\n"+
			"  ignore_missing = [%s]", stale, quoteAll(append(texts(a.list("ignore_missing")), stale.IDs...)))
	case errors.As(err, &invalid) && a.has("values"):
		hint := ""
		if _, sensitive := secret[invalid.Name]; sensitive {
			hint = " Only a value of type string can be sensitive."
		}
		a.fail(a.entry("values", invalid.Name).Value.Range().Ptr(), "Invalid value", "The %s.%s", invalid, hint)
	default:
		a.fail(&a.DefRange, "Invalid profile", "%s.", strings.TrimSuffix(err.Error(), "."))
	}
}

func (a args) unknownName(e *scap.UnknownError) (summary string, at *hcl.Range) {
	switch {
	case e.Field == scap.FieldProfile && a.has("id"):
		return "Unknown profile", a.at("id")
	case e.Field == scap.FieldProfile:
		return "Unknown profile", a.nameRange()
	case e.Field == scap.FieldTailoring:
		return "Unknown tailoring", a.at("tailoring")
	case e.Field == scap.FieldValues && a.has("values"):
		return "Unknown value", a.entry("values", e.Name).Key.Range().Ptr()
	}
	for _, it := range a.list(string(e.Field)) {
		if it.text == e.Name {
			return "Unknown rule", it.at
		}
	}
	return "Unknown name", &a.DefRange
}
