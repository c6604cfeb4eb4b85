package main

import (
	"context"
	"reflect"
	"slices"
	"strconv"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/scanner"
)

// narrowToRule keeps the targets that select the named rule, or a site's rule with that SID, and only that rule of each.
func narrowToRule(targets []planner.Target, name string) ([]planner.Target, error) {
	var narrowed []planner.Target
	var hosts []*config.Host
	for _, target := range targets {
		hosts, target.Selected = append(hosts, target.Host), target.Match(name)
		for _, rule := range target.Rules {
			if rule.SID != 0 && strconv.Itoa(int(rule.SID)) == name {
				target.Selected = []*config.Rule{rule}
			}
		}
		if len(target.Selected) > 0 {
			narrowed = append(narrowed, target)
		}
	}
	if len(narrowed) == 0 {
		return nil, config.CheckRuleNames(hosts, []string{name})
	}
	return narrowed, nil
}

// explainer gathers explanations, merging those that are alike.
type explainer struct {
	planner      *planner.Planner
	scanners     map[*scap.Policy]*scanner.Scanner
	byRule       map[*config.Rule]*view.Explanation
	explanations []*view.Explanation
	// unread lists the hosts that have no results.
	unread []*state.Host
}

func newExplainer(p *planner.Planner) *explainer {
	return &explainer{planner: p, scanners: map[*scap.Policy]*scanner.Scanner{}, byRule: map[*config.Rule]*view.Explanation{}}
}

// addFromTargets explains the targets' selected rules, with the results of st unless it is nil.
func (x *explainer) addFromTargets(ctx context.Context, targets []planner.Target, st *state.State) error {
	for _, target := range targets {
		var scanned *state.Host
		if st != nil {
			scanned = st.Host(target.Name)
			if scanned == nil {
				scanned = &state.Host{Name: target.Name, Status: state.Failed, Problem: new(sid.RescanNeeded.Findingf("the state does not hold this host"))}
			}
			if scanned.Status != state.OK {
				x.unread = append(x.unread, scanned)
			}
		}
		for _, rule := range target.Selected {
			e, err := x.explanation(ctx, target.Profile.Policy, rule)
			if err != nil {
				return err
			}
			if scanned != nil {
				addVerdict(e, target.Name, verdictOn(scanned, rule))
			}
		}
	}
	return nil
}

func (x *explainer) explanation(ctx context.Context, policy *scap.Policy, rule *config.Rule) (*view.Explanation, error) {
	if e := x.byRule[rule]; e != nil {
		return e, nil
	}
	e := &view.Explanation{
		Rule: rule.ID, SID: rule.SID, Title: rule.Title, Severity: rule.Severity, IDs: rule.STIGIDs,
		Description: rule.Description, Check: rule.Check.Shown(),
	}
	if step, missing := x.planner.Shown(rule); step != nil {
		e.Fix = view.ExplainedFix{Source: step.Source, Script: step.Whole()}
	} else {
		e.Fix.Missing = missing.Detail
	}
	if rule.Content != nil {
		if err := x.addContent(ctx, e, policy, rule.Content); err != nil {
			return nil, err
		}
	}
	x.byRule[rule] = x.merged(e)
	return x.byRule[rule], nil
}

// addContent adds what the datastream says. The policy must be the one without sensitive values.
func (x *explainer) addContent(ctx context.Context, e *view.Explanation, policy *scap.Policy, rule *scap.PolicyRule) (err error) {
	prose := rule.Prose()
	e.IDs = slices.Concat(rule.STIGIDs, rule.VulnIDs, rule.CCEs)
	for _, framework := range []scap.Framework{scap.CIS, scap.NIST} {
		for _, number := range rule.Numbers(framework) {
			e.IDs = append(e.IDs, string(framework)+":"+number)
		}
	}
	e.Description, e.Rationale, e.Warnings = prose.Description, prose.Rationale, prose.Warnings
	if e.Fix.Script == "" {
		e.Fix.Manual = prose.FixText
	}
	for _, reference := range prose.References {
		i := slices.IndexFunc(e.References, func(r view.Reference) bool { return r.Href == reference.Href })
		if i < 0 {
			i, e.References = len(e.References), append(e.References, view.Reference{Href: reference.Href})
		}
		e.References[i].Parts = append(e.References[i].Parts, reference.Text)
	}
	e.Values = map[scap.ValueID]string{}
	for _, id := range rule.Values {
		e.Values[id] = policy.Values[id]
	}
	if x.scanners[policy] == nil {
		x.scanners[policy], err = scanner.New(policy.Checks(), scanner.Options{})
		if err != nil {
			return err
		}
	}
	e.Criteria, err = x.scanners[policy].Describe(ctx, rule.ID)
	return err
}

// merged returns the explanation that says the same as e, adding e if there is none.
func (x *explainer) merged(e *view.Explanation) *view.Explanation {
	for _, other := range x.explanations {
		e.Hosts = other.Hosts
		if e.Rule == other.Rule && reflect.DeepEqual(e, other) {
			return other
		}
	}
	e.Hosts = []view.HostVerdict{}
	x.explanations = append(x.explanations, e)
	return e
}

func verdictOn(host *state.Host, rule *config.Rule) view.HostVerdict {
	i := slices.IndexFunc(host.Results, func(r *state.Result) bool { return r.Rule == rule.ID })
	switch {
	case host.Status != state.OK:
		return view.HostVerdict{Reason: "The host was not scanned."}
	case i < 0 || host.Results[i].Check != "" && host.Results[i].Check != rule.CheckDigest.Short():
		return view.HostVerdict{Reason: "The state has no verdict for the rule as it is now configured: rescan."}
	default:
		r := host.Results[i]
		return view.HostVerdict{Result: r.Result, InEffect: r.InEffect, Reason: r.Reason, Criteria: r.Criteria}
	}
}

func addVerdict(e *view.Explanation, host string, verdict view.HostVerdict) {
	for i, other := range e.Hosts {
		verdict.Names = other.Names
		if reflect.DeepEqual(verdict, other) {
			e.Hosts[i].Names = append(other.Names, host)
			return
		}
	}
	verdict.Names = []string{host}
	e.Hosts = append(e.Hosts, verdict)
}
