package executor

import (
	"context"
	"errors"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Rollback carries out the plan, in or out of a window. The result is in the order of its hosts.
func (e *Executor) Rollback(ctx context.Context, p RollbackPlan, opts Options) []Outcome {
	run, outcomes := journal.NewRunID(e.World.Now()), make([]Outcome, len(p.Hosts))
	forEach(p.Hosts, func(i int, h HostRollback) {
		outcomes[i] = Done
		if !h.HasWork() {
			if h.Problem != nil {
				outcomes[i] = Refused
			}
			return
		}
		s := e.newSession(h.Host, run, opts)
		defer s.tell(state.Event{Kind: state.Finished})
		last := journal.Record{SID: sid.RolledBack, Detail: "of run " + string(p.Run)}
		err := s.begin(ctx, wire.Start{Verb: journal.Rollback})
		if err == nil && h.Idle == "" {
			outcomes[i], err = s.rollBack(ctx, p.Run)
		}
		err = s.undrainAfter(ctx, err)
		err = errors.Join(err, s.end(ctx, lastRecord(err, last)))
		if err != nil {
			s.raise(findingOf(err))
			outcomes[i] = max(outcomes[i], outcomeOf(findingOf(err)))
		}
	})
	return outcomes
}

func (s *session) rollBack(ctx context.Context, id journal.RunID) (Outcome, error) {
	point, idle, err := startOf(s.status, id)
	if err != nil || idle != "" {
		return Done, err
	}
	s.tell(state.Event{Kind: state.Restoring, Detail: "run " + string(id)})
	report, err := s.agent.Restore(ctx, point)
	if err != nil {
		return Done, err
	}
	s.tellLeftovers(report)
	if hurt := s.prove(ctx); hurt != nil {
		return Done, sid.HostLost.Findingf("after the rollback of run %s, %v", id, hurt.err)
	}
	if report.Incomplete {
		s.raise(sid.RollbackLeftovers.Findingf("run %s is only partly undone", id).
			WithWayOut("Mend the causes above, and run remedy rollback " + string(id) + " again."))
		return Incomplete, nil
	}
	s.raise(sid.RolledBack.Findingf("run %s: %d undone, %d kept, %d not undone", id, report.Undone.Len(), report.Kept.Len(), report.Left.Len()))
	if report.RebootNeeded {
		s.raise(sid.RebootPending.Findingf("the running system keeps some of the run's settings until it is rebooted"))
	}
	if report.Left.Len() > 0 {
		return Incomplete, nil
	}
	return Done, nil
}

// tellLeftovers raises one finding for each reason that a change stays.
func (s *session) tellLeftovers(report wire.Report) {
	for i, changes := range []wire.Changes{report.Kept, report.Left} {
		what := []string{"kept", "not undone"}[i]
		var reasons []string
		names := map[string][]string{}
		for _, change := range changes.List {
			if names[change.Reason] == nil {
				reasons = append(reasons, change.Reason)
			}
			names[change.Reason] = append(names[change.Reason], change.Name)
		}
		for _, reason := range reasons {
			s.raise(sid.RollbackLeftovers.Findingf("%s: %s (%s)", what, listSome(names[reason]), reason))
		}
	}
}
