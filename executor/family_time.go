package executor

import "time"

// defaultWait is for a family that the configuration no longer has.
const defaultWait = 3 * time.Minute

// undoWait is how long a host gets to come back from an undo. A tight deadline may cost the family, but must not
// have a person called to a host that is merely slow.
func undoWait(wait time.Duration) time.Duration { return max(wait, defaultWait) }

// bootPatience is how long after a family's boot the watchdog waits for the controller's first login.
func bootPatience(wait time.Duration) time.Duration { return wait + watchdogMargin }

// selfRepairTime is how long after a family's deadline a host that booted, and shut remedy out, needs to undo the
// family by itself and boot again.
func selfRepairTime(wait time.Duration) time.Duration { return bootPatience(wait) + wait }

// patience is how long the watchdog waits for a controller that is logged in, and at work on the family.
func (f *familyRun) patience() time.Duration {
	return f.family.Wait.Std() + f.healthTime() + verifyTime + watchdogMargin
}

// fallbackTime is what a failed trial adds: one more boot, and the undo in it.
func (f *familyRun) fallbackTime() time.Duration {
	if !f.family.Trial {
		return 0
	}
	return f.family.Wait.Std() + watchdogMargin
}

// worstCase covers the reboot, the proof, the watchdog's wait, an undo with a second reboot, and its proof. A
// snapshot is restored only after the time that the second reboot would have taken.
func (f *familyRun) worstCase() time.Duration {
	wait := f.family.Wait.Std()
	longest := f.patience() + wait + restoreTime + undoWait(wait) + f.healthTime() + f.fallbackTime()
	if f.family.Trial && !f.host.Reset.Empty() {
		longest += f.fallbackTime() + undoWait(wait)
	}
	if f.machine != nil {
		longest += wait
	}
	return longest
}
