package sid

// What the planner decides or cannot know: 100200 to 100299.
const (
	WaiverExpired        SID = 100201
	AttestExpired        SID = 100202
	RescanNeeded         SID = 100203
	RebootRuleUncovered  SID = 100204
	RebootOwed           SID = 100205
	RehearsalUnavailable SID = 100206
	NotRehearsed         SID = 100207
	FixWillNotPass       SID = 100208
	DependencyHeld       SID = 100209
	ItemsSpared          SID = 100210
	BootUntried          SID = 100211
	UpdatesUnknown       SID = 100212
	UpdateLeft           SID = 100213
)

func plannerRows() []classRow {
	return []classRow{
		{WaiverExpired, Problem, "waiver_expired", "The waiver has expired, so the rule is planned like any other.",
			"Renew the waiver or remove it."},
		{AttestExpired, Problem, "attest_expired", "The attestation has expired, and no longer counts.",
			"Check the rule again, and renew the block."},
		{RescanNeeded, Refusal, "rescan_needed", "The state lacks the host or a rule, or was taken with other checks or values.",
			"Run remedy scan again."},
		{RebootRuleUncovered, Problem, "reboot_rule_uncovered", "The rule needs a reboot, and no family covers it.",
			"Add it to a family, or plan with --no-reboot."},
		{RebootOwed, Note, "reboot_owed", "An earlier run changed the host, and the reboot that completes the change has not happened.",
			"Apply with a family that covers the rule, or reboot the host."},
		{RehearsalUnavailable, Problem, "rehearsal_unavailable", "No sandbox could be had on the host, so the plan shows scripts in place of diffs.",
			"Review the scripts. The guard still protects the apply."},
		{NotRehearsed, Note, "not_rehearsed", "The state's rehearsal does not cover this fix as it now stands.",
			"Review the script, or run remedy scan --rehearse again."},
		{FixWillNotPass, Problem, "fix_will_not_pass", "In rehearsal the rule still failed after its fix.",
			"Run remedy explain on the rule, and override the fix."},
		{DependencyHeld, Problem, "dependency_held", "The fix must come after a rule that is held.", "Resolve that rule first."},
		{ItemsSpared, Note, "items_spared", "The rule goes on failing for some accounts, paths or packages, which are waived or in use.",
			"Change them by hand, or name them in a waiver's items."},
		{BootUntried, Note, "boot_untried", "A fix bears on how the host boots, and no reboot of this run tries it.",
			"Put the rule in a family, or watch the next boot."},
		{UpdatesUnknown, Problem, "updates_unknown", "A repository or a feed could not be read, so more updates may be pending than are listed.",
			"Mend the host's repositories, and plan again."},
		{UpdateLeft, Note, "update_left", "An update is pending and will not be installed: the host locks its version, or it needs one that may not be.",
			"Lift the lock, or name the package in the updates block's except."},
	}
}
