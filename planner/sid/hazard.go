package sid

// Harm that a fix would do: 100100 to 100199.
const (
	SudoLost             SID = 100101
	LoginLost            SID = 100102
	LoginExpires         SID = 100103
	SSHDInvalid          SID = 100104
	SudoersInvalid       SID = 100105
	PAMInvalid           SID = 100106
	FstabInvalid         SID = 100107
	FirewallShutsOut     SID = 100108
	ServiceLost          SID = 100109
	HealthcheckBroken    SID = 100110
	HaltOnFullDisk       SID = 100111
	AccountLost          SID = 100112
	AccountExpires       SID = 100113
	RefusalLost          SID = 100114
	FileAccessLost       SID = 100115
	KernelUseLost        SID = 100116
	PackageLost          SID = 100117
	OthersFilesChanged   SID = 100118
	PortClosed           SID = 100119
	BootChangeNoSnapshot SID = 100120
	BehaviourChanges     SID = 100121
	FixAdapted           SID = 100122
	ScriptDamages        SID = 100123
	UpdateMigratesData   SID = 100124
	PackageManagerBroken SID = 100125
)

func hazardRows() []row {
	const override = "Override the fix, waive the rule, or accept the SID."
	const settle = "Waive the item or the rule, or accept the SID."
	return []row{
		{SudoLost, "sudo_lost", "After the fix, remedy's user could not become root.", "Set sudo_password if the plan says so, waive the rule, or accept the SID."},
		{LoginLost, "login_lost", "After the fix, remedy's user could not log in.", "Log in as a user whom the rule allows, waive the rule, or accept the SID."},
		{LoginExpires, "login_expires", "After the fix, remedy's user loses its login on a known date.", "Change the password before that date."},
		{SSHDInvalid, "sshd_invalid", "After the fix, sshd rejects its configuration.", override},
		{SudoersInvalid, "sudoers_invalid", "After the fix, sudo rejects its configuration.", override},
		{PAMInvalid, "pam_invalid", "After the fix, the PAM configuration is broken.", override},
		{FstabInvalid, "fstab_invalid", "After the fix, /etc/fstab could stop the next boot.", override},
		{FirewallShutsOut, "firewall_shuts_out", "After the fix, the firewall drops the controller or a healthcheck.", "Allow the port first, waive the rule, or accept the SID."},
		{ServiceLost, "service_lost", "The fix removes or stops a service, or takes away a file that it needs.", "Waive the rule, or accept the SID if the service should go."},
		{HealthcheckBroken, "healthcheck_broken", "The fix removes or stops what a healthcheck needs.", override},
		{HaltOnFullDisk, "halt_on_full_disk", "After the fix, the host halts when its audit disk is full.", "Watch that disk, or choose another action in the profile's values."},
		{AccountLost, "account_lost", "After the fix, an account that is in use could not log in, use sudo or run its cron jobs.", settle},
		{AccountExpires, "account_expires", "After the fix, an account that is in use expires on a known date.", "Change its password before that date."},
		{RefusalLost, "refusal_lost", "After the fix, a login that is refused or confined no longer is, as when a second factor is skipped.", override},
		{FileAccessLost, "file_access_lost", "After the fix, an account could not reach a file that it was given or that its jobs name.", settle},
		{KernelUseLost, "kernel_use_lost", "The fix takes away a module, a mount, forwarding or a route that the host uses.", override},
		{PackageLost, "package_lost", "The fix removes a package that was installed on purpose, along with another.", override},
		{OthersFilesChanged, "others_files_changed", "The fix changes the files of a container, a VM, a chroot or a database.", settle},
		{PortClosed, "port_closed", "The fix closes a port that the host serves, or ends SSH forwarding that is in use.", "Allow the port, waive the rule, or accept the SID."},
		{BootChangeNoSnapshot, "boot_change_without_snapshot", "The family changes how the host boots, and the host has neither a trial boot nor a snapshot to come back by.",
			"Give the host a VM snapshot, or accept the SID in the family."},
		{BehaviourChanges, "behaviour_changes", "After the fix, the host behaves differently in a way that nobody is known to rely on.", "Tell its users."},
		{FixAdapted, "fix_adapted", "The fix meets the rule in a way that keeps a use.", "Nothing."},
		{ScriptDamages, "script_damages", "The script joins lines, replaces a link, leaves a stray file, or changes a system directory that its check does not name.", override},
		{UpdateMigratesData, "update_migrates_data", "An update converts a database's files, so that the old server cannot be put back on them.",
			"Give the host a snapshot, or back the database up and accept the SID in the family."},
		{PackageManagerBroken, "package_manager_broken", "The fix leaves a package half installed, or keeps the package manager from running packages' scripts.", override},
	}
}
