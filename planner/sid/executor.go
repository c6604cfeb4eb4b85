package sid

// Outcomes and refusals of a run: 100300 to 100399.
const (
	HostUnreachable    SID = 100301
	HostKeyUnknown     SID = 100302
	HostKeyChanged     SID = 100303
	LoginRefused       SID = 100304
	SudoMissing        SID = 100305
	HostFailed         SID = 100306
	PlanStale          SID = 100310
	HostLocked         SID = 100311
	HostUnhealthy      SID = 100312
	HostReadOnly       SID = 100313
	OutsideWindow      SID = 100314
	WindowClosing      SID = 100315
	StepNotApproved    SID = 100316
	RolloutStopped     SID = 100317
	DrainFailed        SID = 100318
	RuleFixed          SID = 100320
	RuleStillFailing   SID = 100321
	FixTimedOut        SID = 100322
	FixesConflict      SID = 100323
	RuleRegressed      SID = 100324
	RuleUndone         SID = 100325
	RehearsalDiffers   SID = 100326
	RebootPending      SID = 100327
	FamilyCandidate    SID = 100328
	FirstBoot          SID = 100329
	WatchdogFired      SID = 100330
	HostLost           SID = 100331
	RunRecovered       SID = 100332
	RunInterrupted     SID = 100333
	RolledBack         SID = 100334
	RollbackLeftovers  SID = 100335
	RunUnfinished      SID = 100336
	RollbackRefused    SID = 100337
	UpdatesUnavailable SID = 100338
)

func executorRows() []classRow {
	return []classRow{
		{HostUnreachable, Refusal, "host_unreachable", "The host did not answer.", "Check its address, port and power."},
		{HostKeyUnknown, Refusal, "host_key_unknown", "The host's key is not in known_hosts.",
			"Verify the key by another route, and add it."},
		{HostKeyChanged, Refusal, "host_key_changed", "The host's key differs from the one in known_hosts.",
			"Find out why before you replace the entry."},
		{LoginRefused, Refusal, "login_refused", "The host refused the user or its key.", "Check user and identity_file."},
		{SudoMissing, Refusal, "sudo_missing", "The user cannot become root.", "Grant it sudo, or set sudo_password."},
		{HostFailed, Refusal, "host_failed", "The agent or the connection failed.",
			"Read the detail, then run again: an unfinished run is recovered."},
		{PlanStale, Refusal, "plan_stale", "The host or its configuration has changed since the plan was made.",
			"Plan again, or use apply --within."},
		{HostLocked, Refusal, "host_locked", "Another run holds the host.", "Wait for it, or run remedy unlock if it is dead."},
		{HostUnhealthy, Refusal, "host_unhealthy", "A healthcheck failed before anything was changed, so the host was left alone.",
			"Mend the host first."},
		{HostReadOnly, Refusal, "host_read_only", "An offline root keeps no journal, so it has no history, lock or rollback.",
			"To take a change back, build the image again."},
		{OutsideWindow, Refusal, "outside_window", "The host's change window is closed.", "Use --wait, or --ignore-window with a reason."},
		{WindowClosing, Problem, "window_closing", "A step and its rollback could not finish before the window closes.",
			"Apply again in the next window."},
		{StepNotApproved, Note, "step_not_approved", "The approved plan does not hold this step, so it was not run.", "Review a new plan."},
		{RolloutStopped, Refusal, "rollout_stopped", "Too many hosts failed, so this one was not started.",
			"Mend the failures, and apply again."},
		{DrainFailed, Refusal, "drain_failed", "The rollout's before or after command failed.", "Check whether the host is in service."},
		{RuleFixed, Success, "rule_fixed", "The rule passes in the final scan.", "Nothing."},
		{RuleStillFailing, Problem, "rule_still_failing", "The rule's fix ran, and the rule does not pass in the final scan.",
			"Read the fix's output, run remedy explain, and override the fix."},
		{FixTimedOut, Problem, "fix_timed_out", "The fix outran its time limit, and its processes were killed.",
			"Raise the rule's timeout, or override the fix."},
		{FixesConflict, Problem, "fixes_conflict", "Two fixes undo each other.", "Waive one of the rules, or override a fix."},
		{RuleRegressed, Problem, "rule_regressed", "The rule began to fail during the run, or could no longer be judged, and the plan holds no fix for it.",
			"Plan again."},
		{RuleUndone, Problem, "rule_undone", "The fix broke a login, sudo, a daemon or a healthcheck, and was undone.",
			"Waive the rule, or override the fix."},
		{RehearsalDiffers, Note, "rehearsal_differs", "The run's changes differ from the rehearsed ones.", "Look at the named files."},
		{RebootPending, Note, "reboot_pending", "The fix was applied, and takes effect at the next boot.",
			"Reboot, or apply without --no-reboot."},
		{FamilyCandidate, Note, "family_candidate", "The rule began to pass only after a reboot.", "Add it to a family."},
		{FirstBoot, Note, "first_boot", "The rule is about the running system, and an image has none.",
			"Run remedy apply on each machine after its first boot."},
		{WatchdogFired, Problem, "watchdog_fired", "The controller could not get back in, so the host undid the changes by itself.",
			"Nothing: the run goes on without the rules at fault."},
		{HostLost, Emergency, "host_lost", "The host cannot be reached or stays unhealthy, and remedy could not bring it back.",
			"Use its console now."},
		{RunRecovered, Note, "run_recovered", "An unfinished run was found, and its unconfirmed changes were undone.", "Nothing."},
		{RunInterrupted, Refusal, "run_interrupted", "The run was stopped at a safe point.", "Apply the same plan to go on."},
		{RolledBack, Success, "rolled_back", "The run's changes were undone.", "Nothing."},
		{RollbackLeftovers, Problem, "rollback_leftovers", "Something could not be undone, or was edited since and kept.",
			"Look at what is listed."},
		{RunUnfinished, Problem, "run_unfinished", "An earlier run did not end, and may have left changes that nobody confirmed.",
			"Run remedy apply or remedy rollback, which recover it first."},
		{RollbackRefused, Problem, "rollback_refused", "The rollback broke a login, sudo, a daemon or a healthcheck, and was itself undone.",
			"Remove what depends on the rules, take back fewer, or accept the hazard."},
		{UpdatesUnavailable, Refusal, "updates_unavailable", "Not all of the plan's versions could be downloaded, so the host was left as it is.",
			"Mend the host's repositories, or plan again."},
	}
}
