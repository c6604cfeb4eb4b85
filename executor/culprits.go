package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
)

// culprit is a fix that has hurt the host, and has been undone.
type culprit struct {
	step plan.Step
	hurt *harm
}

// search finds the fixes at fault among those in place under an unconfirmed checkpoint, and undoes only them. It
// runs no fix again: it takes back the later ones for a moment, to see whether the harm goes.
type search struct {
	*session
	checkpoint wire.Checkpoint
	accepted   func([]plan.Step) []sid.SID
	check      proof
	// inPlace has the fixes that are not undone, in the order in which they ran. The first harmless of them are
	// known to leave the host well, or -1 if not even the host without any is.
	inPlace  []plan.Step
	harmless int
	culprits []culprit
}

var errEntangled = errors.New("the fixes cannot be taken back one by one")

// run leaves the host well and returns nil, or says why the whole checkpoint must be undone instead.
func (s *search) run(ctx context.Context, hurt *harm) error {
	for s.harmless = -1; hurt != nil; {
		guilty, err := s.firstHarmful(ctx, hurt)
		if err != nil {
			return err
		}
		s.culprits = append(s.culprits, guilty)
		hurt, err = s.remove(ctx, guilty)
		if err != nil {
			return err
		}
	}
	return nil
}

// firstHarmful bisects for the first fix after which the host is hurt.
func (s *search) firstHarmful(ctx context.Context, hurt *harm) (culprit, error) {
	harmful := len(s.inPlace)
	for harmful-s.harmless > 1 {
		middle := (s.harmless + harmful + 1) / 2
		found, err := s.tryFirst(ctx, middle, hurt)
		switch {
		case err != nil:
			return culprit{}, err
		case found == nil:
			s.harmless = middle
		default:
			harmful, hurt = middle, found
		}
	}
	if harmful <= max(s.harmless, 0) {
		return culprit{}, fmt.Errorf("no fix is at fault for this: %w", hurt.err)
	}
	return culprit{s.inPlace[harmful-1], hurt}, nil
}

// tryFirst looks at the host with only the first n fixes, and then puts the others in place again.
func (s *search) tryFirst(ctx context.Context, n int, before *harm) (*harm, error) {
	redo, err := s.nextCheckpoint(ctx, "search", nil)
	if err != nil {
		return nil, err
	}
	hurt, err := s.without(ctx, s.inPlace[n:], s.inPlace[:n], before)
	if err != nil {
		return nil, err
	}
	report, err := s.agent.Restore(ctx, redo)
	if err == nil && (report.Incomplete || report.Left.Len() > 0) {
		err = errEntangled
	}
	return hurt, err
}

// remove undoes a culprit for good, with the fixes that must come after it, and looks at the host again.
func (s *search) remove(ctx context.Context, guilty culprit) (*harm, error) {
	gone := []plan.Step{guilty.step}
	var rest []plan.Step
	for _, step := range s.inPlace {
		if slices.ContainsFunc(step.After, func(first scap.RuleID) bool { return hasRule(gone, first) }) {
			gone = append(gone, step)
		} else if step.Rule != guilty.step.Rule {
			rest = append(rest, step)
		}
	}
	s.inPlace = rest
	return s.without(ctx, gone, rest, guilty.hurt)
}

// without undoes some fixes, and examines the host with the rest. before is the harm that it last showed.
func (s *search) without(ctx context.Context, undone, rest []plan.Step, before *harm) (*harm, error) {
	// Each look at the host starts the watchdog's clock anew.
	if err := s.agent.Arm(ctx, wire.Alarm{Checkpoint: s.checkpoint, After: s.guardTime() + penaltyTime}); err != nil {
		return nil, err
	}
	s.progress(s.host.Name, state.Event{Kind: state.Restoring})
	report, err := s.agent.Undo(ctx, wire.Selection{Rules: rulesOf(undone)})
	if err != nil {
		return nil, err
	}
	if !report.Back() {
		return nil, errEntangled
	}
	check := s.check
	if before.hazard != sid.FirewallShutsOut {
		check = s.pastPenalty(check)
	}
	hurt := s.examine(ctx, wire.Settling{Since: s.checkpoint, Accept: s.accepted(rest)}, check)
	if hurt != nil && hurt.inconclusive {
		return nil, hurt.err
	}
	return hurt, nil
}

func rulesOf(steps []plan.Step) []scap.RuleID {
	rules := make([]scap.RuleID, len(steps))
	for i, step := range steps {
		rules[i] = step.Rule
	}
	return rules
}
