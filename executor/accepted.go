package executor

import (
	"context"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// cutsOff reports whether a hazard may leave the controller no new login with root.
func cutsOff(hazard sid.SID) bool {
	return slices.Contains([]sid.SID{sid.SudoLost, sid.LoginLost, sid.FirewallShutsOut, sid.SSHDInvalid, sid.SudoersInvalid}, hazard)
}

// comesLast reports whether a hazard, once the site accepts it, leaves a host that cannot be proven well or rebooted.
func comesLast(hazard sid.SID) bool {
	return cutsOff(hazard) || hazard == sid.HealthcheckBroken || hazard == sid.FstabInvalid
}

// mayCost lists the uses whose loss the site accepts from a step, and that leave the run free to go on.
func mayCost(step plan.Step) (accepted []sid.SID) {
	for _, hazard := range slices.Sorted(slices.Values(step.Accept)) {
		if !comesLast(hazard) && (state.Harm{SID: hazard}).Holds(nil) && hazard != sid.BootChangeNoSnapshot {
			accepted = append(accepted, hazard)
		}
	}
	return accepted
}

// acceptedInPlace is what the steps may do in the midst of a run. All must accept it, since any may be the cause.
func acceptedInPlace(ran []plan.Step) []sid.SID {
	if len(ran) == 0 {
		return nil
	}
	return slices.DeleteFunc(mayCost(ran[0]), func(hazard sid.SID) bool {
		return slices.ContainsFunc(ran, func(step plan.Step) bool { return !slices.Contains(step.Accept, hazard) })
	})
}

// acceptedByAny is for steps that stay or go together.
func acceptedByAny(ran []plan.Step) (accepted []sid.SID) {
	for _, step := range ran {
		accepted = append(accepted, step.Accept...)
	}
	return accepted
}

// setApart keeps the order of the steps, and parts those that are about to cost a use with the site's consent from
// the others. Halving would find them too, at the cost of undoing all the rest many times.
func (r *hostRun) setApart(steps []plan.Step) (parts [][]plan.Step) {
	var costs []sid.SID
	for _, step := range steps {
		fails := r.verdicts[step.Rule] == scap.Fail
		if len(parts) == 0 || fails && !slices.Equal(mayCost(step), costs) {
			parts, costs = append(parts, nil), nil
			if fails {
				costs = mayCost(step)
			}
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], step)
	}
	return parts
}

// postponeAccepted moves to the end of the run each fix that is known to cause a hazard which comes last.
func (r *hostRun) postponeAccepted() {
	due := r.steps("")
	for _, c := range r.planned.Changes {
		foreseen := func(accepted sid.SID) bool { return comesLast(accepted) && slices.Contains(c.SIDs, accepted) }
		if hasRule(due, c.Rule) && slices.ContainsFunc(c.Step.Accept, foreseen) {
			r.last = append(r.last, r.bound.Steps[c.Rule])
		}
	}
}

// fixLast runs the postponed fixes over the connection that is open, since there may be no other. The guard
// still checks all but the hazards that the site has accepted.
func (r *hostRun) fixLast(ctx context.Context) error {
	var accepted []sid.SID
	blocked := r.settledRules()
	for _, step := range r.last {
		if r.waits(&step, blocked) {
			blocked[step.Rule] = true
			continue
		}
		accepted = append(accepted, step.Accept...)
		ran, hurt, err := r.trial(ctx, []plan.Step{step}, acceptedByAny, r.proofOf(r.host.Healthchecks, accepted))
		if err != nil {
			return err
		}
		if hurt != nil {
			ran[0].Accept = nil
			r.blame(ran[0], hurt)
			blocked[step.Rule] = true
		}
	}
	return nil
}
