package keeper

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"remedy/config/base/atomicfile"
	"remedy/providers/agent/undo"
	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

const watchdogUnit = undo.WatchdogUnit

//go:embed watchdog.service
var unitTemplate string

// unitDirs are where the watchdog's unit may go: /etc only if /usr is read-only. Another root's watchdog has no unit.
func (h host) unitDirs() []string {
	if h.root != "/" {
		return nil
	}
	return []string{"/usr/lib/systemd/system", "/etc/systemd/system"}
}

func unitFiles(dir string) (unit, link string) {
	return filepath.Join(dir, watchdogUnit), filepath.Join(dir, "sysinit.target.wants", watchdogUnit)
}

func (h host) startWatchdog(ctx context.Context) (err error) {
	if !live.HasSystemd() || h.unitDirs() == nil {
		return h.detach(jobWatchdog)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, dir := range h.unitDirs() {
		err = installUnit(dir, self)
		if err == nil {
			return restartUnit(ctx, self)
		}
	}
	return err
}

func restartUnit(ctx context.Context, self string) error {
	// Once systemd has been reloaded while a watchdog was armed, it keeps that unit, and so an earlier agent's path.
	if loaded, _ := live.UnitProperty(ctx, watchdogUnit, "ExecStart"); !strings.Contains(loaded, self) {
		if err := tool.Run(ctx, "systemctl", "daemon-reload"); err != nil {
			return err
		}
	}
	// The last watchdog may be about to end, and then "start" would do nothing.
	err := tool.Run(ctx, "systemctl", "restart", watchdogUnit)
	if err != nil {
		_ = tool.Run(ctx, "systemctl", "stop", watchdogUnit) // or systemd would try for ever
	}
	return err
}

func installUnit(dir, self string) error {
	command := strings.ReplaceAll(strconv.Quote(self), "%", "%%") + " " + HelperVerb + " " + jobWatchdog
	unit, link := unitFiles(dir)
	if err := atomicfile.WriteBytes(unit, []byte(strings.ReplaceAll(unitTemplate, "@COMMAND@", command))); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(unit, 0o644), os.MkdirAll(filepath.Dir(link), 0o755)); err != nil {
		return err
	}
	if err := os.Symlink("../"+watchdogUnit, link); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return errors.Join(journal.SyncDir(dir), journal.SyncDir(filepath.Dir(link)))
}

func (h host) removeUnit() (err error) {
	for _, dir := range h.unitDirs() {
		unit, link := unitFiles(dir)
		err = errors.Join(err, atomicfile.Tidy(dir))
		for _, path := range []string{link, unit} {
			if fsys.Taken(path) {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	return err
}

// detach starts a helper job that outlives this process, and its connection. It runs in the host's root directory.
func (h host) detach(job string, inherit ...*os.File) error {
	cmd, err := tool.StartSelf(func(cmd *exec.Cmd) {
		cmd.Dir, cmd.ExtraFiles = h.root, inherit
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}, HelperVerb, job)
	if err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only to reap it
	return nil
}
