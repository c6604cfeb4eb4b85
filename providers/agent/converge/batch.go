package converge

import (
	"context"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
)

// Shared says whose work a step does, so that each of their rules can be taken back by itself.
type Shared struct {
	Steps    []*plan.Step
	FollowUp bool // if not, it installs their packages
}

func (l *loop) runShared(ctx context.Context, step *plan.Step, shared Shared) (Execution, error) {
	if l.host.RunShared == nil {
		return l.host.Run(ctx, step)
	}
	return l.host.RunShared(ctx, step, shared)
}

// installsFirst moves ahead the steps that only install packages, since other fixes configure those packages.
func installsFirst(steps []plan.Step) []plan.Step {
	var first, rest []plan.Step
	for _, step := range steps {
		if step.InstallsFirst() {
			first = append(first, step)
		} else {
			rest = append(rest, step)
		}
	}
	return append(first, rest...)
}

// installTogether runs the installs that are due for the first time as one transaction. One package that cannot be
// had fails the whole of it, so each rule that is not met afterwards still gets its own run.
func (l *loop) installTogether(ctx context.Context) (ran bool, err error) {
	var members []*plan.Step
	for i := range l.steps {
		step := &l.steps[i]
		fits := l.host.Batch && step.InstallsFirst() && l.progress[step.Rule] == nil
		if fits && l.admit(step) {
			members = append(members, step)
		}
	}
	if len(members) < 2 {
		return false, nil
	}
	together, all := plan.Step{Rule: members[0].Rule, Source: members[0].Source}, plan.Install{}
	var rules []scap.RuleID
	for _, step := range members {
		if _, err := l.start(ctx, step); err != nil {
			return false, err
		}
		rules, all.Packages = append(rules, step.Rule), append(all.Packages, step.Install.Packages...)
		together.Timeout = max(together.Timeout, step.Timeout)
	}
	together.Edits = all.Edits()
	execution, err := l.runShared(ctx, &together, Shared{Steps: members})
	if err == nil {
		err = l.check(ctx, rules...)
	}
	for _, rule := range rules {
		if p := l.progress[rule]; l.verdicts[rule].Met() || execution.TimedOut {
			p.Runs, p.Execution = 1, execution
			l.judge(p)
		}
	}
	return true, err
}

// pendingFollowUp is a follow-up, with the steps that have asked for it.
type pendingFollowUp struct {
	plan.FollowUp
	steps []*plan.Step
}

// split parts a step into what runs now, and the follow-ups that can wait for those of other steps.
func (l *loop) split(step *plan.Step) (now *plan.Step, later []plan.FollowUp) {
	now = new(*step)
	now.FollowUps = nil
	for _, followUp := range step.FollowUps {
		if followUp.Decides && !l.host.Batch {
			now.FollowUps = append(now.FollowUps, followUp)
		} else {
			later = append(later, followUp)
		}
	}
	return now, later
}

func (l *loop) postpone(step *plan.Step, followUps []plan.FollowUp) {
	for _, followUp := range followUps {
		i := slices.IndexFunc(l.pending, func(d *pendingFollowUp) bool { return d.FollowUp == followUp })
		if i < 0 {
			i, l.pending = len(l.pending), append(l.pending, &pendingFollowUp{FollowUp: followUp})
		}
		l.pending[i].steps = append(l.pending[i].steps, step)
	}
}

// followUp runs the pending follow-ups that are wanted now. None is ever skipped: the files have been changed.
func (l *loop) followUp(ctx context.Context, wanted func(plan.FollowUp) bool) (ran bool, err error) {
	pending := l.pending
	l.pending = nil
	for _, d := range pending {
		if !wanted(d.FollowUp) {
			l.pending = append(l.pending, d)
			continue
		}
		if err := l.runFollowUp(ctx, d); err != nil {
			return true, err
		}
		ran = true
	}
	return ran, nil
}

// runFollowUp runs a follow-up in the name of the last step that asked for it.
func (l *loop) runFollowUp(ctx context.Context, d *pendingFollowUp) error {
	last := d.steps[len(d.steps)-1]
	p, err := l.start(ctx, last)
	if err != nil {
		return err
	}
	execution, err := l.runShared(ctx, &plan.Step{Rule: last.Rule, Script: d.Script, Timeout: last.Timeout}, Shared{Steps: d.steps, FollowUp: true})
	if err != nil {
		return err
	}
	if l.hooks.After != nil {
		if _, err := l.hooks.After(ctx, last, p.Attempt); err != nil {
			return err
		}
	}
	failed := execution.ExitCode != 0 || execution.TimedOut
	if !d.Decides {
		if failed {
			l.unfinished = append(l.unfinished, execution)
		}
		return nil
	}
	for _, step := range d.steps {
		if err := l.check(ctx, step.Rule); err != nil {
			return err
		}
		p := l.progress[step.Rule]
		l.judge(p)
		if failed {
			p.Execution = execution
		}
	}
	return nil
}
