package rehearse

import (
	"context"
	"fmt"
	"slices"

	"remedy/config/base/subtree"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent/converge"
	"remedy/providers/system/uses"
)

// maxNarrowings bounds how often a step is tried again with more items left out. One loss can hide another.
const maxNarrowings = 4

// runStep runs a step. Where its edits cost a use, it leaves out the items at fault and runs it again, so that the
// rest of the rule is still fixed. If that does not help, the whole step is run, and is then held for its harm.
func (r *rehearsal) runStep(ctx context.Context, step *plan.Step) (converge.Execution, error) {
	if !step.HasItems() {
		return r.shell.Run(ctx, step)
	}
	f := r.fixes[step.Rule]
	held, avoided := f.HeldItems, []problem(nil)
	for range maxNarrowings {
		execution, seen, err := r.runWithout(ctx, step, held)
		if err != nil {
			return execution, err
		}
		harmful := slices.DeleteFunc(slices.Clone(seen.caused), func(p problem) bool { return !p.Holds(step.Accept) })
		more := r.itemsAtFault(step, harmful, seen, held)
		switch {
		case len(harmful) == 0 && (len(avoided) == 0 || !seen.changes.Empty()):
			f.HeldItems, f.Avoided, r.inspected = held, append(f.Avoided, r.harmsOf(avoided)...), &seen
			return execution, nil
		case len(harmful) == 0:
			// Nothing is left for the step to do. That is the hold of a rule, and the items say how to settle it.
			f.HeldItems = held
		}
		if err := r.box.Revert(seen.changes); err != nil {
			return execution, err
		}
		if len(more) == 0 {
			break
		}
		held, avoided = slices.Concat(held, more), append(avoided, harmful...)
	}
	return r.shell.Run(ctx, step)
}

func (r *rehearsal) runWithout(ctx context.Context, step *plan.Step, items []edit.Item) (converge.Execution, inspection, error) {
	execution, err := r.shell.Run(ctx, step.Holding(items))
	if err != nil {
		return execution, inspection{}, err
	}
	seen, err := r.inspect(ctx, step)
	return execution, seen, err
}

// inspect looks at what has changed since the last look.
func (r *rehearsal) inspect(ctx context.Context, step *plan.Step) (seen inspection, err error) {
	changes, err := r.box.Changes()
	if err == nil {
		seen, err = r.inspector.inspect(ctx, changes)
	}
	if err != nil {
		return seen, fmt.Errorf("after the fix of %s: %w", step.Rule, err)
	}
	// The loss of a service stands for that of its packages and files.
	serviceGoes := slices.ContainsFunc(seen.caused, func(p problem) bool { return p.Use.Loses == uses.ItsSoftware })
	seen.caused = slices.DeleteFunc(seen.caused, func(p problem) bool {
		return p.SID == sid.PackageLost && (serviceGoes || uses.Intended(string(p.item), *step)) ||
			serviceGoes && p.SID == sid.ServiceLost && p.item != ""
	})
	return seen, nil
}

// itemsAtFault names what to leave out next, besides held. It is empty if any of the problems has no such item.
func (r *rehearsal) itemsAtFault(step *plan.Step, problems []problem, seen inspection, held []edit.Item) (items []edit.Item) {
	for _, p := range problems {
		candidates := r.candidates(step, p, seen)
		// What redaction would alter cannot be stored in a plan.
		i := slices.IndexFunc(candidates, func(item edit.Item) bool {
			return item != "" && !slices.Contains(held, item) && r.redactor.String(string(item)) == string(item)
		})
		if i < 0 {
			return nil
		}
		if !slices.Contains(items, candidates[i]) {
			items = append(items, candidates[i])
		}
	}
	slices.Sort(items)
	return items
}

// candidates lists the items that could be behind a problem, the narrowest first.
func (r *rehearsal) candidates(step *plan.Step, p problem, seen inspection) (items []edit.Item) {
	ofFiles := slices.ContainsFunc(step.Edits, func(e edit.Edit) bool { return e.Access != nil || e.Homes != nil })
	if p.SID == sid.OthersFilesChanged {
		return []edit.Item{p.item}
	}
	if ofFiles {
		// Changes are sorted, so a directory comes before what is in it.
		for _, c := range slices.Backward(seen.changes.Files) {
			if subtree.Within(string(p.item), c.Path) {
				items = append(items, edit.Item(c.Path))
			}
		}
		return items
	}
	if p.item == "" {
		return nil
	}
	if slices.ContainsFunc(step.Edits, func(e edit.Edit) bool { return e.Sudoers != nil }) {
		for _, name := range r.Uses.SudoersNames(string(p.item)) {
			items = append(items, edit.Item(name))
		}
		return items
	}
	return []edit.Item{p.item}
}
