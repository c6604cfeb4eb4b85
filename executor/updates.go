package executor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/updates"
)

// offered is what the repositories and the feed say of a host.
type offered struct {
	updates          *state.Updates
	advisories, feed []state.Advisory
}

func asksForUpdates(target planner.Target) bool {
	return slices.ContainsFunc(target.Selected, target.JudgedByUpdates)
}

func (e *Executor) surveyUpdates(ctx context.Context, agent UpdateReader, target planner.Target) (found offered, err error) {
	if feed := target.Updates.Feed; feed != nil {
		found.feed, err = agent.Advisories(ctx, feed)
	}
	if err != nil || target.Root != "" {
		return found, err
	}
	policy := updates.Policy{All: target.Updates.Kind == config.AllUpdates, Except: target.Updates.Except, Waived: e.Planner.WaivedAdvisories(target)}
	for _, f := range target.Families {
		if len(f.Packages)+len(f.Sources) > 0 {
			policy.Families = append(policy.Families, updates.Family{Name: f.Name, Packages: f.Packages, Sources: f.Sources})
		}
	}
	found.updates = &state.Updates{}
	*found.updates, found.advisories, err = agent.SurveyUpdates(ctx, policy)
	return found, err
}

// pins has the versions that the plan installs, by rule. Within a run, they alone decide those rules' verdicts.
func (r *hostRun) pins() map[scap.RuleID][]edit.Pin {
	return plan.PinsOf(slices.Collect(maps.Values(r.bound.Steps)))
}

// assumePlanned fills in the other verdicts about updates from the plan, since the run's first scan asks no repository.
func (r *hostRun) assumePlanned(verdicts state.Verdicts) {
	for _, rule := range r.target.Selected {
		if !r.target.JudgedByUpdates(rule) || verdicts[rule.ID] != scap.NotChecked {
			continue
		}
		verdicts[rule.ID] = scap.Pass
		if c := r.planned.Change(rule.ID); c != nil {
			verdicts[rule.ID] = c.Verdict
		}
	}
}

// fetchUpdates downloads all that the run will install, so that it stops now if it cannot have exactly that.
func (r *hostRun) fetchUpdates(ctx context.Context) error {
	var pins []edit.Pin
	for i := range r.planned.Changes {
		if c := r.planned.Changes[i]; r.runs(c) && c.Step.Update() != nil {
			pins = append(pins, c.Step.Update().Pins...)
		}
	}
	if len(pins) == 0 {
		return nil
	}
	r.tell(state.Event{Kind: state.Waiting, Detail: "for the updates to download"})
	err := r.agent.FetchUpdates(ctx, pins)
	switch {
	case errors.Is(err, updates.ErrNotAsPlanned):
		return sid.UpdatesUnavailable.Findingf("nothing was changed: %v", err).WithWayOut("Run remedy plan again.")
	case err != nil && r.connected():
		return sid.UpdatesUnavailable.Errorf("nothing was changed, since the updates could not be downloaded: %w", err)
	}
	return err
}
