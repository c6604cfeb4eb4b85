package sid

// What the content can and cannot do for a host: 100000 to 100099.
const (
	PlatformMismatch SID = 100001
	PlatformAssumed  SID = 100002
	RuleNotChecked   SID = 100003
	RuleCheckFailed  SID = 100004
	FixMissing       SID = 100005
	ValueNeeded      SID = 100006
	ReinstallNeeded  SID = 100007
	ScannersDisagree SID = 100008
)

func contentRows() []classRow {
	return []classRow{
		{PlatformMismatch, Refusal, "platform_mismatch", "The datastream is for another operating system, so none of its rules applies.",
			"Use the datastream for this system, or set assume_platform for a rebuild of the same one."},
		{PlatformAssumed, Note, "platform_assumed", "The datastream is used as if the host were the system that it names.",
			"Tell your auditor, or use the distribution's own datastream."},
		{RuleNotChecked, Problem, "rule_not_checked", "The rule has no check that a scanner can run here.",
			"Check it by hand, and record the verdict in an attest block."},
		{RuleCheckFailed, Problem, "rule_check_failed", "The rule's check could not be completed, so its verdict is not known.",
			"Read the reason. Most often the scan did not run as root."},
		{FixMissing, Problem, "fix_missing", "The rule fails and has no fix.",
			"Give it one in a rule block, fix it by hand, or waive it."},
		{ValueNeeded, Problem, "value_needed", "The fix needs a decision that only the site can make.",
			"Set the named value in the profile."},
		{ReinstallNeeded, Problem, "reinstall_needed", "Only a new installation can meet the rule.",
			"Change the image that the host is built from, and waive the rule until then."},
		{ScannersDisagree, Problem, "scanners_disagree", "remedy's scanner and the host's OpenSCAP give different verdicts.",
			"Run remedy explain on the rule, and look it up among the known differences."},
	}
}
