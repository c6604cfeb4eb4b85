package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/providers/system/fsys"

	"golang.org/x/sys/unix"
)

const (
	readBootID = "cat /proc/sys/kernel/random/boot_id"
	// A container is "degraded" as a rule, since it cannot load audit rules.
	finishBoot = "[[ $(systemctl is-system-running --wait) =~ running|degraded ]]"
)

// BootID returns the id of the current boot.
func (h *Host) BootID(t testing.TB) string {
	t.Helper()
	return h.Run(t, readBootID)
}

// Reboot restarts the host in good order, and waits until it has booted.
func (h *Host) Reboot(t testing.TB) {
	t.Helper()
	before := h.BootID(t)
	h.Run(t, "systemd-run --quiet --no-block systemctl reboot")
	h.AwaitBoot(t, before)
}

// AwaitBoot waits until the host has finished a boot other than the one given.
func (h *Host) AwaitBoot(t testing.TB, previousID string) {
	t.Helper()
	check(t, h.awaitBoot(t.Context(), previousID))
}

func (h *Host) awaitBoot(ctx context.Context, previousID string) error {
	return h.supervisor.await(ctx, h.Name+" to boot", func(ctx context.Context) error {
		if !fsys.Exists(h.Cgroup()) {
			return errors.New("systemd has not started")
		}
		id, err := h.Exec(ctx, finishBoot+" && "+readBootID)
		if err == nil && strings.TrimSpace(id) == previousID {
			return errors.New("it has not restarted")
		}
		return err
	})
}

// PowerCut is [Host.PowerOff] and then [Host.PowerOn].
func (h *Host) PowerCut(t testing.TB) {
	t.Helper()
	h.PowerOff(t)
	h.PowerOn(t)
}

// PowerOff pulls the plug: every process dies at once, and writes that were not
// synced are lost. A test should sync its own set-up first.
func (h *Host) PowerOff(t testing.TB) {
	t.Helper()
	payload := h.slot.cgroupPath("payload")
	root, err := os.Open(h.Root(t))
	check(t, err)
	check(t, errors.Join(dropUnsyncedWrites(root), root.Close(), killCgroup(payload)))
	check(t, await(t.Context(), func(context.Context) error {
		if fsys.Exists(h.Cgroup()) {
			return errors.New("the container is still running")
		}
		return nil
	}))
}

// dropUnsyncedWrites stops a container's file system without flushing it.
func dropUnsyncedWrites(root *os.File) error {
	const (
		ext4Shutdown = 0x8004587d // EXT4_IOC_SHUTDOWN
		noLogFlush   = 2          // EXT4_GOING_FLAGS_NOLOGFLUSH
		loopMajor    = 7
	)
	var own, target unix.Stat_t
	if err := errors.Join(unix.Stat("/", &own), unix.Fstat(int(root.Fd()), &target)); err != nil {
		return err
	}
	if unix.Major(target.Dev) != loopMajor || target.Dev == own.Dev {
		return fmt.Errorf("%s is not a container's disk", root.Name())
	}
	return unix.IoctlSetPointerInt(int(root.Fd()), ext4Shutdown, noLogFlush)
}

// PowerOn starts a host that is off, and waits until it has booted.
func (h *Host) PowerOn(t testing.TB) {
	t.Helper()
	check(t, await(t.Context(), func(context.Context) error {
		// This fails until the container's script reads the pipe.
		button, err := os.OpenFile(filepath.Join(h.slot.dir(), "power"), os.O_WRONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		_, err = button.WriteString("\n")
		return errors.Join(err, button.Close())
	}))
	h.AwaitBoot(t, "")
}
