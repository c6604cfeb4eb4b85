package undo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

const (
	alarmPath    = journal.HostDir + "/watchdog.json"
	watchdogUnit = "remedy-watchdog.service"
)

//go:embed watchdog.service
var unitTemplate string

// alarmState is what the watchdog works from. It exists from Arm until Confirm or Disarm.
type alarmState struct {
	wire.Alarm
	// Counting says that a connected controller no longer holds the watchdog back: an old
	// connection proves nothing about a new one.
	Counting bool `json:"counting"`
	Fired    bool `json:"fired"` // it has begun to undo, so nothing can be confirmed
	Done     bool `json:"done"`
}

// Arm sets the watchdog.
func (s *Session) Arm(ctx context.Context, alarm wire.Alarm) error {
	return s.holding(ctx, func(journal.Lease) error {
		alarm.Checkpoint = s.resolve(alarm.Checkpoint)
		if alarm.After <= 0 {
			return fmt.Errorf("the watchdog cannot be set to %s", alarm.After)
		}
		_, err := segmentsFrom(alarm.Checkpoint)
		if err := errors.Join(err, checkNotFired(alarm.Checkpoint.Run, alarm.Checkpoint.Name)); err != nil {
			return err
		}
		if err := note(journal.Armed, alarm.Checkpoint, "after "+alarm.After.String()); err != nil {
			return err
		}
		return setAlarm(ctx, alarm)
	})
}

// Disarm stops the watchdog.
func (s *Session) Disarm(ctx context.Context) error {
	return s.holding(ctx, func(journal.Lease) error { return s.disarm() })
}

func (s *Session) disarm() error {
	armed := exists(alarmPath)
	if err := removeAlarm(); err != nil || !armed {
		return err
	}
	return note(journal.Disarmed, wire.Checkpoint{Run: s.run}, "")
}

func setAlarm(ctx context.Context, alarm wire.Alarm) error {
	if err := journal.Save(alarmPath, alarmState{Alarm: alarm}); err != nil {
		return err
	}
	if err := startWatchdog(ctx); err != nil {
		return errors.Join(fmt.Errorf("starting the watchdog: %w", err), removeAlarm())
	}
	return nil
}

// resetAlarm sets the watchdog as Arm last did, if it did.
func resetAlarm(ctx context.Context) error {
	state, err := loadOptional[alarmState](alarmPath)
	if state == nil {
		return err
	}
	return setAlarm(ctx, state.Alarm)
}

func setCounting(counting bool) error {
	state, err := loadOptional[alarmState](alarmPath)
	if state == nil || !counting && !state.Counting {
		return err
	}
	state.Counting = counting
	return journal.Save(alarmPath, state)
}

// checkNotFired fails if the watchdog has fired for the run, at the named checkpoint or, for "", at any.
func checkNotFired(run journal.RunID, name string) error {
	state, err := loadOptional[alarmState](alarmPath)
	if state != nil && state.Fired && state.Checkpoint.Run == run && (name == "" || name == state.Checkpoint.Name) {
		return wire.ErrFired
	}
	return err
}

// removeAlarm leaves nothing of the watchdog. Its process sees that, and ends.
func removeAlarm() error { return errors.Join(removeUnit(), removeState(alarmPath)) }

func removeAlarmOf(run journal.RunID) error {
	state, err := loadOptional[alarmState](alarmPath)
	if state == nil || state.Checkpoint.Run != run {
		return err
	}
	return removeAlarm()
}

// unitDirs are where the watchdog's unit may go: /etc only if /usr is read-only.
func unitDirs() []string { return []string{"/usr/lib/systemd/system", "/etc/systemd/system"} }

func unitFiles(dir string) (unit, link string) {
	return filepath.Join(dir, watchdogUnit), filepath.Join(dir, "sysinit.target.wants", watchdogUnit)
}

func startWatchdog(ctx context.Context) (err error) {
	if !hasSystemd() {
		return detach(jobWatchdog)
	}
	for _, dir := range unitDirs() {
		if err = installUnit(dir); err == nil {
			return restartUnit(ctx)
		}
	}
	return err
}

func restartUnit(ctx context.Context) error {
	// The last watchdog may be about to end, and then "start" would do nothing.
	err := execute(ctx, "systemctl", "restart", watchdogUnit)
	if err != nil {
		_ = execute(ctx, "systemctl", "stop", watchdogUnit) // or systemd would try for ever
	}
	return err
}

func installUnit(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := strings.ReplaceAll(strconv.Quote(self), "%", "%%") + " " + HelperVerb + " " + jobWatchdog
	unit, link := unitFiles(filecalls.Canonical(dir))
	now := time.Now().UnixNano()
	err = replace(image{Path: rawText(unit), Type: unix.S_IFREG, attrs: attrs{Perm: 0o644}, Mtime: now}, func(f *os.File) error {
		_, err := f.WriteString(strings.ReplaceAll(unitTemplate, "@COMMAND@", command))
		return err
	})
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o755)); err != nil {
		return err
	}
	if err := os.Symlink("../"+watchdogUnit, link); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return errors.Join(journal.SyncDir(dir), journal.SyncDir(filepath.Dir(link)))
}

func removeUnit() (err error) {
	for _, dir := range unitDirs() {
		unit, link := unitFiles(dir)
		for _, path := range []string{link, unit} {
			if exists(path) {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	return err
}

// detach starts a helper job that outlives this process, and its connection.
func detach(job string, inherit ...*os.File) error {
	cmd := exec.Command("/proc/self/exe", HelperVerb, job)
	cmd.Args[0], cmd.Dir, cmd.ExtraFiles = "remedy", "/", inherit
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only to reap it
	return nil
}
