package agent

import (
	"cmp"
	"time"

	"remedy/planner/plan"
)

// How long the agent may take over a call without a word.
const (
	// briefPatience is for a call that only reads or writes a few small files.
	briefPatience = 3 * time.Minute
	// workPatience is for one that copies or compares files, runs a package manager, or waits for a dead run's fix.
	workPatience = 45 * time.Minute
	// ScanPatience is for one that may walk every file system, on a host whose scans have not been timed.
	ScanPatience = 2 * time.Hour
)

// patience is the limit of each operation. Those that run a site's commands add the commands' own limits.
func patience(op string) time.Duration {
	switch op {
	case string(opSecrets), string(opFacts), string(opReboot), string(opStop), string(opClock),
		string(opAttach), string(opStatus), string(opRecord), string(opSync), string(opArm), string(opDisarm):
		return briefPatience
	case string(opScan), string(opOscap), string(opRehearse), string(opDrill), string(opProvoke), string(opDetect):
		return ScanPatience
	default:
		return workPatience
	}
}

// patience is the longest that the work may go without starting a fix: one fix, its follow-ups and the re-checks.
func (w Work) patience() time.Duration {
	var slowest time.Duration
	followUps := map[plan.FollowUp]bool{}
	for _, step := range w.Steps {
		slowest = max(slowest, step.Timeout.Std())
		for _, followUp := range step.FollowUps {
			followUps[followUp] = true
		}
	}
	return time.Duration(1+len(followUps))*slowest + cmp.Or(w.ScanPatience, ScanPatience)
}
