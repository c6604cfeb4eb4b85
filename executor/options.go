package executor

import (
	"sync"

	"remedy/config"
	"remedy/executor/rollout"
	"remedy/planner/sid"
)

// Options steer a command that changes hosts, and the recovery that comes before it.
type Options struct {
	Rollout config.Rollout
	// NoReboot forbids a reboot, and the restore of a snapshot. An apply then runs its families' fixes with the
	// others, and reports them as pending.
	NoReboot bool
	// RestoreOld confirms the restore of a snapshot that is older than OldSnapshot, or that this controller's
	// journal does not show to be abandoned.
	RestoreOld bool
	// RetryFailed runs a family again that has failed on the host under the same configuration.
	RetryFailed bool
	// FullEvidence keeps, in the final state, what was found for the rules that are met too.
	FullEvidence bool
	// Accept lists the hazards that a rollback may cause.
	Accept []sid.SID
	// Wait waits for a closed window. IgnoreWindow is the reason for not heeding it.
	Wait         bool
	IgnoreWindow string
	Ticket       string
	// Stop, once closed, ends the run at the next safe point.
	Stop <-chan struct{}
}

// fleetLimits are the rollout's limits as all phases of one command share them, so that a host which its recovery
// could not bring back still counts against max_reboots in the apply.
type fleetLimits struct {
	setUp   sync.Once
	reboots *rollout.Gate
	// recoveries has room for as many hosts as may be changed at a time.
	recoveries chan struct{}
}

func (l *fleetLimits) of(r config.Rollout) *fleetLimits {
	l.setUp.Do(func() { l.reboots, l.recoveries = rollout.NewGate(r), make(chan struct{}, max(r.Parallel, 1)) })
	return l
}

// enterRecovery waits for the turn of a host that is recovered outside a rollout.
func (l *fleetLimits) enterRecovery() (leave func()) {
	l.recoveries <- struct{}{}
	return func() { <-l.recoveries }
}
