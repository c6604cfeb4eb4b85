package sid

// Outcomes of a reboot family: 100400 to 100499.
const (
	FamilyVerified       SID = 100401
	FamilyStillFailing   SID = 100402
	FamilySnapshotFailed SID = 100403
	FamilyApplyFailed    SID = 100404
	FamilyRebootTimeout  SID = 100405
	FamilyHostKeyChanged SID = 100406
	FamilyHealthFailed   SID = 100407
	FamilyRollbackFailed SID = 100408
	FamilyNotRetried     SID = 100409
	FamilySnapshotKept   SID = 100410
)

func familyRows() []classRow {
	return []classRow{
		{FamilyVerified, Success, "family_verified", "The host came back healthy, and the family's rules pass.", "Nothing."},
		{FamilyStillFailing, Problem, "family_still_failing", "The host came back healthy, but a rule or the verify command fails.",
			"Run remedy explain on the rule."},
		{FamilySnapshotFailed, Problem, "family_snapshot_failed", "No snapshot could be taken, so nothing was applied.",
			"Check the snapshot provider."},
		{FamilyApplyFailed, Problem, "family_apply_failed", "The family's fixes could not be completed, so the host was not rebooted.",
			"Read the detail, and override the fix."},
		{FamilyRebootTimeout, Problem, "family_reboot_timeout", "The host did not come back by the family's deadline.",
			"Try the family on a spare host, or raise wait."},
		{FamilyHostKeyChanged, Problem, "family_host_key_changed", "The host came back with another key, which remedy does not trust.",
			"Verify the key at the console."},
		{FamilyHealthFailed, Problem, "family_health_failed", "A healthcheck failed after the reboot.",
			"Split the family to find the rule at fault."},
		{FamilyRollbackFailed, Emergency, "family_rollback_failed", "The family failed, and the host could not be brought back. The snapshot is kept.",
			"Restore the named snapshot by hand."},
		{FamilyNotRetried, Problem, "family_not_retried", "The family already failed on this host with the same fixes.",
			"Change its rules or fixes, or apply with --retry-failed."},
		{FamilySnapshotKept, Emergency, "family_snapshot_kept", "The snapshot was kept for a person, or could not be deleted.",
			"Restore or delete the named snapshot."},
	}
}
