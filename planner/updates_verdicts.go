package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remedy/config"
	"remedy/config/base/phrase"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// JudgedByUpdates reports whether the rule's verdict comes from the host's repositories and the feed.
func (t Target) JudgedByUpdates(rule *config.Rule) bool {
	return t.Updates != nil && (rule.Updates || rule.ID == config.PatchesRule)
}

// WaivedAdvisories lists the ids that the target's waivers cover today.
func (p *Planner) WaivedAdvisories(target Target) []string { return target.Updates.Waived(p.today) }

// JudgeUpdates adds the feed's advisories to the host's, and gives the rules about updates their verdicts. Nothing
// passes while a repository is out of reach.
func (p *Planner) JudgeUpdates(target Target, host *state.Host, feed []state.Advisory) {
	var unknown []string
	if host.Updates != nil {
		unknown = host.Updates.Unknown
	}
	if f := target.Updates.Feed; f != nil && len(f.Platforms) > 0 && !slices.ContainsFunc(f.Platforms, host.Facts.Platform.IsNamed) {
		foreign := fmt.Sprintf("The feed is for %s, and the host runs %s.", f.Platforms[0], host.Facts.OS)
		unknown, feed = append(slices.Clone(unknown), foreign), nil
	}
	host.Advisories = withFeed(host.Advisories, feed)
	if len(unknown) > 0 {
		host.Findings = append(host.Findings, sid.UpdatesUnknown.Findingf("More updates may be pending than are listed. %s", strings.Join(unknown, " ")))
	}
	for i := range host.Results {
		result := host.Results[i]
		switch rule := target.Rule(result.Rule); {
		case !target.JudgedByUpdates(rule) || result.Result == scap.NotApplicable:
		case rule.Installs() && host.Updates == nil:
			result.Result, result.Reason = scap.NotApplicable, "an offline root has no repositories to ask"
		case rule.Installs():
			judgeFamily(result, host.Updates, rule.Family.Name)
		case host.Updates == nil && target.Updates.Feed == nil:
			result.Result, result.Reason = scap.NotChecked, "an offline root is judged by a feed, and the updates block has none"
		default:
			judgePatches(result, host, p.WaivedAdvisories(target), unknown)
		}
	}
}

// withFeed merges what a feed says of an advisory into what the repositories say.
func withFeed(own, feed []state.Advisory) []state.Advisory {
	byID, closed := map[string]state.Advisory{}, []string{}
	for _, a := range own {
		byID[a.ID], closed = a, append(closed, a.Names()...)
	}
	for _, a := range feed {
		known, found := byID[a.ID]
		switch {
		case found:
			known.Title, known.Severity = cmp.Or(known.Title, a.Title), cmp.Or(known.Severity, a.Severity)
			known.Packages, known.CVEs = union(known.Packages, a.Packages), union(known.CVEs, a.CVEs)
			if a.Fix == state.FixReleased && known.Fix != state.FixPending {
				known.Fix = a.Fix
			}
			a = known
		case a.CoveredBy(closed):
			a.Fix = state.FixPending
		}
		byID[a.ID] = a
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b state.Advisory) int { return cmp.Compare(a.ID, b.ID) })
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func judgeFamily(result *state.Result, updates *state.Updates, family string) {
	var pending []string
	for _, update := range updates.Of(family) {
		if !update.Left.Chosen() && update.To != "" {
			pending = append(pending, update.Package)
		}
	}
	conclude(result, pending, updates.Unknown)
	if family == "kernel" {
		awaitKernel(result, updates)
	}
}

// judgePatches counts the updates that the configuration excepts too, since an auditor would.
func judgePatches(result *state.Result, host *state.Host, waived, unknown []string) {
	var pending []string
	for _, a := range host.Advisories {
		switch {
		case a.CoveredBy(waived):
		case a.Fix == state.FixReleased:
			pending = append(pending, a.ID)
		case a.Fix == state.FixUnknown:
			unknown = append(slices.Clip(unknown), "The feed's test of "+a.ID+" could not be judged.")
		}
	}
	if host.Updates == nil {
		conclude(result, pending, unknown)
		return
	}
	for _, update := range host.Updates.Pending {
		if update.Security && update.Left != state.Waived {
			pending = append(pending, update.Package)
		}
	}
	conclude(result, pending, unknown)
	awaitKernel(result, host.Updates)
}

func conclude(result *state.Result, pending, unknown []string) {
	result.Result, result.Reason, result.Criteria = scap.Pass, "", nil
	switch {
	case len(pending) > 0:
		result.Result, result.Reason = scap.Fail, "pending: "+phrase.Some(pending, mostItemsNamed)
	case len(unknown) > 0:
		result.Result, result.Reason = scap.Error, unknown[0]
	}
}

func awaitKernel(result *state.Result, updates *state.Updates) {
	if result.Result == scap.Pass && updates.NewerKernel != "" {
		result.InEffect, result.Needs = new(false), state.NeedsBoot
		result.Reason = "passes its check, but is not in effect: the host has yet to boot the kernel " + updates.NewerKernel
	}
}
