package executor

import (
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/journal"
)

// notRetried warns of each family that a plan will show, and that apply will skip.
func notRetried(history journal.History, host *config.Host, verdicts state.Verdicts) (findings []sid.Finding) {
	failed := history.FailedFamilies(host.Digest)
	for _, family := range host.Families {
		earlier, skipped := failed[family.Name]
		if skipped && slices.ContainsFunc(family.Rules, func(rule scap.RuleID) bool { return verdicts[rule] == scap.Fail }) {
			findings = append(findings, sid.FamilyNotRetried.
				Findingf("Family %q failed in run %s (%s), and is not retried unasked.", family.Name, earlier.Run, earlier.SID.Name()).
				WithWayOut("Change the family, or apply with --retry-failed."))
		}
	}
	return findings
}

// leftovers finds what earlier runs have left for recovery.
func leftovers(history journal.History, host *config.Host) []sid.Finding {
	for _, run := range history {
		if !run.Finished() {
			return []sid.Finding{sid.RunUnfinished.Findingf("Run %s did not end.", run.ID).
				WithWayOut("The next apply or rollback recovers it first.")}
		}
		for _, open := range run.Snapshots {
			if open.State != journal.SnapshotKept && open.Provider == host.Snapshot.String() {
				return []sid.Finding{sid.RunUnfinished.Findingf("Run %s left snapshot %s.", run.ID, open.Name).WithWayOut("The next apply deletes it.")}
			}
		}
	}
	if run := history.LeftDrained(); run != "" && !host.Drain.After.Empty() {
		return []sid.Finding{sid.RunUnfinished.Findingf("Run %s left the host out of service.", run).
			WithWayOut("The next apply puts it back, if it is well.")}
	}
	return nil
}

func hasLeftovers(findings []sid.Finding) bool {
	return slices.ContainsFunc(findings, func(f sid.Finding) bool { return f.SID == sid.RunUnfinished })
}
