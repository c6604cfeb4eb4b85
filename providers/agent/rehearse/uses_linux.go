package rehearse

import (
	"context"
	"path"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/planner/edit"
	"remedy/planner/platform"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/uses"
)

// useProbes try the host's uses. The first results of each, before any fix, are what must go on working.
func useProbes(ctx context.Context, box *sandbox.Box, survey *uses.Survey) (probes []probe) {
	for _, p := range append(survey.Probes(modelled{box}), otherLogins(ctx, box, survey)) {
		var before []uses.Result
		tried := false
		run := func(ctx context.Context) []problem {
			now := p.Try(ctx)
			if !tried {
				before, tried = now, true
			}
			return problemsOf(uses.Lost(before, now))
		}
		probes = append(probes, probe{run: run, writes: p.StartsPrograms, concerns: func(changes sandbox.Changes) bool {
			return slices.ContainsFunc(p.Effects, func(kind state.EffectKind) bool { return hasEffect(changes, kind) }) ||
				slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool { return p.Reads(c.Path) })
		}})
	}
	return probes
}

func problemsOf(lost []uses.Result) (problems []problem) {
	for _, r := range lost {
		problems = append(problems, problem{Harm: r.Harm(), subject: r.Key(), item: edit.Item(r.Item), lost: &r})
	}
	return problems
}

// otherLogins has a real sshd let in some accounts other than remedy's. Only that shows what PAM makes of them.
func otherLogins(ctx context.Context, box *sandbox.Box, survey *uses.Survey) uses.Probe {
	const most = 6
	accounts, logins := survey.Representatives(most), map[string]*access{}
	for _, a := range accounts {
		logins[a.Name], _ = newAccess(ctx, box, &Login{User: a.Name, Key: a.Key}, survey) // nil for a key that cannot be imitated
	}
	return uses.Probe{
		StartsPrograms: len(accounts) > 0,
		Reads: func(name string) bool {
			return slices.Contains([]string{"/etc/pam.d", "/etc/security", "/etc/authselect"}, path.Dir(name)) ||
				slices.Contains([]string{"/etc/hosts.allow", "/etc/hosts.deny", "/etc/nologin", "/etc/shells"}, name)
		},
		Try: func(ctx context.Context) (results []uses.Result) {
			for _, a := range accounts {
				if logins[a.Name] == nil {
					continue
				}
				err := logins[a.Name].enter(ctx, func(*session) {})
				if err == nil {
					results = append(results, a.Result(uses.ByKey, true, ""))
				} else if !a.KnownToBeRefused(ctx) {
					results = append(results, a.Result(uses.ByKey, false, err.Error()))
				}
			}
			return results
		},
	}
}

// othersFiles finds changes to what is not the host's to harden.
func othersFiles(changes sandbox.Changes) (problems []problem) {
	seen := map[string]bool{}
	for _, c := range changes.Files {
		dir := path.Dir(c.Path)
		if seen[dir] || c.ByPackage || platform.Is(c.Path, platform.Config|platform.Software|platform.Virtual) {
			continue
		}
		seen[dir] = true
		if lost, found := uses.OthersFiles(c.Path); found {
			problems = append(problems, problemsOf([]uses.Result{lost})...)
		}
	}
	return problems
}

// harmsOf words problems for a plan, each once. All the files that one account or service would lose make one harm.
func (r *rehearsal) harmsOf(problems []problem) (harms []state.Harm) {
	ofFile := func(p problem) bool { return strings.HasPrefix(p.Use.Loses, uses.AccessTo+"/") }
	files := map[string][]edit.Item{}
	for _, p := range problems {
		if ofFile(p) && !slices.Contains(files[p.Use.Name], p.item) {
			files[p.Use.Name] = append(files[p.Use.Name], p.item)
		}
	}
	for _, p := range problems {
		harm := p.Harm
		if lost := files[p.Use.Name]; ofFile(p) && p.item != lost[0] {
			continue
		} else if ofFile(p) && len(lost) > 1 {
			harm.Use.Loses = uses.AccessTo + phrase.Some(lost, 3)
			harm = uses.Result{Use: harm.Use, SID: harm.SID}.Harm()
		}
		for _, text := range []*string{&harm.Detail, &harm.Use.Name, &harm.Use.Loses, &harm.Use.Evidence} {
			*text = r.redactor.String(*text)
		}
		if !slices.Contains(harms, harm) {
			harms = append(harms, harm)
		}
	}
	return harms
}

// adaptations finds what a fix did in order to keep a use.
func adaptations(survey *uses.Survey, changes sandbox.Changes) (adapted []state.Use) {
	for _, c := range changes.Files {
		adapted = append(adapted, survey.PassedOnTimeServers(c.Path)...)
		if c.Path == uses.CronAllow {
			before, _ := c.Before.Content() // a small file's content is always kept
			after, _ := c.After.Content()
			adapted = append(adapted, survey.NewlyAllowedCron(string(before), string(after))...)
		}
	}
	return adapted
}
