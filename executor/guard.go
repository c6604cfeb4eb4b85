package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

const (
	// watchdogMargin is what the controller gets, beyond its own limits, before the host gives up on it.
	watchdogMargin = 30 * time.Second
	// restoreTime is allowed for putting files and packages back.
	restoreTime = 2 * time.Minute
	// penaltyTime is how long sshd may bar an address under its default PerSourcePenalties.
	penaltyTime = time.Minute
	// mostTries is how often a change is made whose connection breaks for no reason that the change is known to give.
	mostTries = 3
)

// guarded is a change that stays only if it leaves the host well.
type guarded struct {
	// name and a number name its checkpoint. rehearsed lists the paths that it is known to write.
	name      string
	rehearsed []string
	make      func(ctx context.Context) (made, error)
	// check looks for harm once the daemons are reloaded.
	check proof
	// mend, if set, may remove the harm by undoing only part of the change. Otherwise all of it is undone.
	mend func(ctx context.Context, checkpoint wire.Checkpoint, hurt *harm) error
}

// made is what a guarded change has done.
type made struct {
	changed bool
	// accepted lists the hazards that it may cause.
	accepted []sid.SID
}

// guardTime is how long the host waits for a guarded change to be confirmed.
func (s *session) guardTime() time.Duration { return loginTime + s.healthTime() + watchdogMargin }

// guard makes a change behind a checkpoint and the watchdog. If that finds harm, the host is as it was before, and
// proven well. A connection that merely broke says nothing about the change, which is then made again.
func (s *session) guard(ctx context.Context, change guarded) (kept wire.Checkpoint, hurt *harm, err error) {
	for range mostTries {
		kept, hurt, err = s.guardOnce(ctx, change)
		if err != nil || hurt == nil || !hurt.inconclusive {
			break
		}
	}
	return kept, hurt, err
}

func (s *session) guardOnce(ctx context.Context, change guarded) (wire.Checkpoint, *harm, error) {
	if err := s.noteUses(ctx); err != nil {
		return wire.Checkpoint{}, nil, err
	}
	checkpoint, err := s.nextCheckpoint(ctx, change.name, change.rehearsed)
	if err != nil {
		return checkpoint, nil, err
	}
	if err := s.agent.Arm(ctx, wire.Alarm{Checkpoint: checkpoint, After: s.guardTime()}); err != nil {
		return checkpoint, nil, err
	}
	hurt, err := s.tryChange(ctx, checkpoint, change)
	switch {
	case hurt == nil && err == nil:
		return checkpoint, nil, nil
	case hurt == nil && s.connected():
		// The graver error comes first, since it names the outcome.
		return checkpoint, nil, errors.Join(s.takeBack(ctx, checkpoint, change.check), err)
	case hurt == nil:
		hurt = &harm{hazard: sid.HostFailed, err: fmt.Errorf("the connection was lost: %w", err), inconclusive: true}
	}
	s.tell(state.Event{Kind: state.Restoring, Detail: hurt.err.Error()})
	if err := s.takeBack(ctx, checkpoint, change.check); err != nil {
		return checkpoint, hurt, errors.Join(err, fmt.Errorf("it was undone because %w", hurt.err))
	}
	if hurt.inconclusive && s.endedByWatchdog(ctx, checkpoint) {
		hurt.hazard, hurt.inconclusive = sid.LoginLost, false
	}
	return checkpoint, hurt, nil
}

func (s *session) nextCheckpoint(ctx context.Context, name string, rehearsed []string) (wire.Checkpoint, error) {
	s.checkpoints++
	return s.takeCheckpoint(ctx, snapshot.NewName(s.run, fmt.Sprintf("%s.%d", name, s.checkpoints)), rehearsed)
}

// tryChange makes the change, and confirms it unless it finds harm.
func (s *session) tryChange(ctx context.Context, checkpoint wire.Checkpoint, change guarded) (*harm, error) {
	did, err := change.make(ctx)
	if err != nil {
		return nil, err
	}
	var hurt *harm
	if did.changed {
		hurt = s.examine(ctx, wire.Settling{Since: checkpoint, Accept: did.accepted}, change.check)
	}
	if hurt != nil && (hurt.inconclusive || change.mend == nil || change.mend(ctx, checkpoint, hurt) != nil) {
		return hurt, nil
	}
	return nil, s.agent.Confirm(ctx, checkpoint)
}

// examine validates and reloads what a change has configured, and then tries the host's uses and asks check.
func (s *session) examine(ctx context.Context, request wire.Settling, check proof) *harm {
	s.progress(s.host.Name, state.Event{Kind: state.Verifying})
	settled, err := s.agent.Settle(ctx, request)
	if err != nil {
		return &harm{hazard: sid.HostFailed, err: fmt.Errorf("the changed daemons could not be reloaded: %w", err), inconclusive: !s.connected()}
	}
	if len(settled.Problems) > 0 {
		return &harm{hazard: settled.Problems[0].Hazard, err: settled.Problems[0]}
	}
	s.uses.forget(settled.StoppedByOthers)
	if hurt := s.proveUses(ctx, request.Accept); hurt != nil {
		return hurt
	}
	hurt := check(ctx)
	if hurt != nil && (hurt.hazard == sid.FirewallShutsOut || hurt.hazard == sid.HealthcheckBroken) {
		hurt.inconclusive = !s.answersAtOnce(ctx)
	}
	return hurt
}

// answersAtOnce tells a firewall, which lets the open connection be, from a network that is out.
func (s *session) answersAtOnce(ctx context.Context) bool {
	const atOnce = 3 * time.Second
	asked := s.World.Now()
	_, err := s.agent.Facts(ctx)
	return !errors.Is(err, agent.ErrLost) && s.World.Now().Sub(asked) < atOnce
}

// endedByWatchdog reports whether the host came back just as its watchdog had undone a change, which shows that the
// change is what cut it off. Both times are the host's own.
func (s *session) endedByWatchdog(ctx context.Context, checkpoint wire.Checkpoint) bool {
	fired, found := s.firedAt(checkpoint)
	if !found {
		return false
	}
	now, err := s.agent.Record(ctx, journal.Record{Kind: journal.Outcome, SID: sid.WatchdogFired, Detail: "the controller got back in"})
	return err == nil && now.Time.Sub(fired.Time) < loginTime
}

// takeBack undoes a guarded change, by the old connection or else by the watchdog, and proves the host well again.
func (s *session) takeBack(ctx context.Context, checkpoint wire.Checkpoint, check proof) error {
	err := s.undoTo(ctx, checkpoint)
	if !s.connected() {
		s.tell(state.Event{Kind: state.Waiting, Detail: "for the host to answer, or to undo the changes by itself"})
		err = s.watch(ctx, rpc.Silence+s.guardTime()+restoreTime, s.attach).why
		if errors.Is(err, journal.ErrLeaseLost) {
			return err
		}
		if err == nil {
			s.tellWatchdog(checkpoint)
			err = s.undoTo(ctx, checkpoint)
		}
	}
	if err == nil {
		err = s.pastPenalty(check)(ctx).cause()
	}
	if err != nil {
		return sid.HostLost.Errorf("the host is not well, and undoing the changes did not bring it back: %w", err)
	}
	return s.agent.Disarm(ctx)
}
