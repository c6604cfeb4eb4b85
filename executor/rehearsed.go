package executor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
)

// compareWithRehearsal reports where the run did otherwise than the plan showed.
func (r *hostRun) compareWithRehearsal(ctx context.Context) error {
	expected := r.planned.Basis.Expected.Map()
	if len(expected) == 0 {
		return nil
	}
	maps.DeleteFunc(expected, func(path string, _ scap.Digest) bool { return compiled(path) })
	for _, c := range r.planned.Changes {
		switch {
		case c.Rehearsal == nil || c.Action == plan.Hold && !c.NoRebootOnly:
		case r.attempts[c.Rule].Runs == 0:
			for _, file := range c.Rehearsal.Files {
				delete(expected, file.Path)
			}
		case c.Rehearsal.Prediction == state.WillPass && c.Updates == nil && !r.verdicts[c.Rule].Met():
			event := eventOf(sid.RehearsalDiffers.Findingf("the rule passed in rehearsal, and does not on the host"))
			event.Rule = c.Rule
			r.tell(event)
		}
	}
	paths := slices.Sorted(maps.Keys(expected))
	actual, err := r.agent.HashFiles(ctx, paths)
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return actual[path] == expected[path] })
	if len(paths) > 0 {
		r.raise(sid.RehearsalDiffers.Findingf("%d of %d rehearsed paths ended otherwise: %s", len(paths), len(expected), listSome(paths)))
	}
	unforeseen, err := r.unrehearsedChanges(ctx)
	if len(unforeseen) > 0 {
		r.raise(sid.RehearsalDiffers.Findingf("changed, but not in the rehearsal: %s", listSome(unforeseen)))
	}
	return err
}

// compiled reports whether augenrules writes the file, as it does whenever auditd starts.
func compiled(path string) bool {
	return path == "/etc/audit/audit.rules" || path == "/etc/audit/audit.rules.prev"
}

// unrehearsedChanges looks at /etc alone: elsewhere, running services write what no sandbox shows.
func (r *hostRun) unrehearsedChanges(ctx context.Context) ([]string, error) {
	paths, expected := map[string]bool{}, r.planned.Basis.Expected.Map()
	for _, name := range r.kept {
		changes, err := r.agent.Changed(ctx, wire.Checkpoint{Run: r.run, Name: name})
		if err != nil {
			return nil, err
		}
		for _, change := range changes.List {
			_, rehearsed := expected[change.Name]
			if !rehearsed && change.Subject == wire.File && strings.HasPrefix(change.Name, "/etc/") && !compiled(change.Name) {
				paths[change.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths)), nil
}
