package sandbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"

	"golang.org/x/sys/unix"
)

// packageManager lets a manager download, and gives no fix, package script or hook a network.
func (b *Box) packageManager(c call) reply {
	manager := managers.ByCommand(c.Tool)
	split := manager.Split(c.Args, fetchDir)
	if split.Helpers != nil {
		if err := b.placeFetchers(*split.Helpers); err != nil {
			return outcome(err)
		}
	}
	if split.Online != nil {
		if fetched := b.runTool(c, runOnline, split.Online); fetched.Status != 0 || split.Offline == nil {
			return fetched
		}
	}
	if split.Simulation != nil && b.root.smallOnly {
		simulated := b.runTool(c, (*exec.Cmd).Run, split.Simulation.Args)
		if err := copyPackageFiles(manager, split.Simulation.Affected(simulated.Out)); err != nil {
			return outcome(err)
		}
	}
	return reply{RunReal: true, Args: split.Offline, Transaction: split.Changes}
}

// copyPackageFiles copies the bound files of packages that are about to be replaced or removed, so that they can be.
func copyPackageFiles(manager packages.Manager, names []string) error {
	ctx := context.Background()
	installed, err := manager.List(ctx)
	for _, p := range installed {
		if name, _, _ := strings.Cut(p.Name, ":"); !slices.Contains(names, name) {
			continue
		}
		for _, file := range manager.Files(ctx, p.ID) {
			e, missing := statEntry(file)
			if missing == nil && e.Size > maxSmallSize && readOnly(file) && !readOnly(filepath.Dir(file)) {
				err = errors.Join(err, replaceByCopy(file, e))
			}
		}
	}
	return err
}

func replaceByCopy(name string, e *Entry) error {
	bound, err := os.Open(name)
	if err != nil {
		return err
	}
	defer bound.Close()
	if err := unix.Unmount(name, unix.MNT_DETACH); err != nil {
		return err
	}
	return errors.Join(writeFrom(name, e.Mode, bound), e.applyTo(name))
}

// runTool runs the real tool by means of run. It lets go of b.mu meanwhile, since the tool may call recorders.
func (b *Box) runTool(c call, run func(*exec.Cmd) error, args []string) reply {
	b.mu.Unlock()
	defer b.mu.Lock()
	var out, problems bytes.Buffer
	cmd := &exec.Cmd{Path: c.Real, Args: append([]string{c.Tool}, args...), Dir: c.Dir, Env: c.Env, Stdout: &out, Stderr: &problems}
	err := run(cmd)
	if cmd.ProcessState == nil {
		return failure(1, c.Tool+":", err.Error())
	}
	return reply{Out: out.String(), Err: problems.String(), Status: cmd.ProcessState.ExitCode()}
}

// period is a span of file times.
type period struct{ from, to int64 }

// endTransaction covers the tools that the packages brought.
func (b *Box) endTransaction() error {
	err, now := b.coverTools(), time.Now().UnixNano()
	if last := len(b.transactions) - 1; last >= 0 {
		b.transactions[last].to = now
	}
	awaitTick(now)
	return err
}

func (b *Box) byPackage(c Change) bool {
	return slices.ContainsFunc(b.transactions, func(p period) bool {
		return c.After == nil || p.from <= c.After.changed && c.After.changed <= p.to
	})
}

// disableRPMUnshare turns off the plugin of rpm 4.20 that gives package scripts namespaces of their own.
// They have them here already, and rpm may not make more.
func disableRPMUnshare() error {
	const macros = "/usr/lib/rpm/macros.d/macros.transaction_unshare"
	if _, err := os.Stat(macros); err != nil {
		return nil
	}
	return bind(os.DevNull, macros, unix.MS_RDONLY)
}
