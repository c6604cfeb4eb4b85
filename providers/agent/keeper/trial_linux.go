package keeper

import (
	"context"
	"errors"
	"time"

	"remedy/providers/journal"
	"remedy/providers/system/boot"
	"remedy/providers/system/tool"
)

// A trial boot lasts only while the watchdog is armed, and whatever removes the alarm ends it. So a fallback boot
// always has a watchdog, which undoes the changes.

var errNotArmed = errors.New("a trial boot needs the watchdog")

// PrepareTrial makes what the host runs now its default boot.
func (s *Session) PrepareTrial(ctx context.Context) error {
	return s.holding(ctx, func(journal.Lease) error {
		if state, err := s.alarm(); state == nil || s.root != "/" {
			return errors.Join(errNotArmed, err)
		}
		return boot.Prepare(context.WithoutCancel(ctx))
	})
}

// StartTrial has the next boot try the changes.
func (s *Session) StartTrial(ctx context.Context) error {
	return s.holding(ctx, func(journal.Lease) error {
		state, err := s.alarm()
		if state == nil {
			return errors.Join(errNotArmed, err)
		}
		return boot.Start(context.WithoutCancel(ctx), state.After, watchdogUnit)
	})
}

// fellBack reports whether the host runs the fallback of a trial that has not ended.
func (h host) fellBack() bool { return h.root == "/" && boot.FellBack() && boot.InTrial() }

// awaitFileSystems lets a boot mount its disks, since the watchdog starts before most of them, /boot among them.
// If one that the undo needs is still missing, the undo is incomplete, and is repeated.
func awaitFileSystems(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	_ = tool.Run(ctx, "systemctl", "start", "local-fs.target")
}

func (h host) endTrial() error {
	if h.root != "/" {
		return nil
	}
	return boot.End(context.Background())
}

// orderReboot needs no logind, heeds no inhibitor, and is never a kexec or a soft reboot, unlike "systemctl reboot".
func orderReboot(ctx context.Context) error {
	return tool.Run(ctx, "systemctl", "start", "--no-block", "--job-mode=replace-irreversibly", "reboot.target")
}
