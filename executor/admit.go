package executor

import (
	"context"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
)

// fixNow runs the fixes that need no reboot, to a fixed point, and keeps those that leave the host well.
func (r *hostRun) fixNow(ctx context.Context) error {
	r.postponeAccepted()
	check := r.prover()
	for steps := r.steps(""); r.anyFails(steps); steps = r.steps("") {
		decided, parts := r.decided(), r.setApart(steps)
		if whole, err := r.admitEach(ctx, parts, check); whole && len(parts) == 1 || err != nil {
			return err
		}
		// Each part has re-checked only its own rules.
		if err := r.rescan(ctx); err != nil || r.decided() == decided {
			return err
		}
	}
	return nil
}

// decided counts the rules whose fix is kept, undone or postponed. A round that adds none is the last.
func (r *hostRun) decided() int { return len(r.attempts) + len(r.settled) + len(r.last) }

// admit tries the steps. If the guard had to undo them all, as when they cut the connection and so its search, it
// tries each half of those that ran, until the rules at fault stand alone. whole says that all were kept at the first try.
func (r *hostRun) admit(ctx context.Context, steps []plan.Step, check proof) (whole bool, err error) {
	blamed := r.blamed
	ran, hurt, err := r.trial(ctx, steps, acceptedInPlace, check)
	switch {
	case err != nil || hurt == nil:
		return err == nil && r.blamed == blamed, err
	case len(ran) == 1:
		r.blame(ran[0], hurt)
		return false, nil
	}
	_, err = r.admitEach(ctx, divide(ran), check)
	return false, err
}

// divide halves steps that hurt the host together. Those that only install go first, as they do in a run, and apart:
// or each half that fails would repeat and undo their transaction.
func divide(steps []plan.Step) [][]plan.Step {
	var installs, others []plan.Step
	for _, step := range steps {
		if step.InstallsFirst() {
			installs = append(installs, step)
		} else {
			others = append(others, step)
		}
	}
	halves := func(steps []plan.Step) [][]plan.Step { return slices.Collect(slices.Chunk(steps, (len(steps)+1)/2)) }
	if len(installs) == 0 || len(others) == 0 {
		return halves(steps)
	}
	return append([][]plan.Step{installs}, halves(others)...)
}

// admitEach admits the parts in order, less the steps that what became of an earlier part rules out.
func (r *hostRun) admitEach(ctx context.Context, parts [][]plan.Step, check proof) (whole bool, err error) {
	whole = true
	for _, part := range parts {
		allowed := r.steps("")
		kept, err := r.admit(ctx, slices.DeleteFunc(part, func(step plan.Step) bool { return !hasRule(allowed, step.Rule) }), check)
		whole = whole && kept
		if err != nil {
			return false, err
		}
	}
	return whole, nil
}

func hasRule(steps []plan.Step, rule scap.RuleID) bool {
	return slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Rule == rule })
}

func (r *hostRun) blame(step plan.Step, hurt *harm) {
	r.blamed++
	if slices.Contains(step.Accept, hurt.hazard) && comesLast(hurt.hazard) {
		r.last = append(r.last, step)
		return
	}
	if hurt.inconclusive {
		r.settle(step.Rule, "", sid.HostFailed.Findingf("undone, since in each of %d tries %v", mostTries, hurt.err))
		return
	}
	r.result.RolledBack = true
	r.settle(step.Rule, "", sid.RuleUndone.Findingf("undone, since after its fix %v", hurt.err))
}
