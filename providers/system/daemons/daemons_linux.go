package daemons

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"remedy/planner/platform"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

// Fault is a daemon whose validator or reload failed.
type Fault struct {
	Daemon platform.Daemon
	Err    error // a *tool.Error
}

// Check runs a daemon's validator, if the host has both that and the configuration.
func Check(ctx context.Context, d platform.Daemon) error {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	if len(d.Validate) == 0 || tool.Find(d.Validate[0]) == "" || !slices.ContainsFunc(d.Paths, exists) {
		return nil
	}
	return tool.Run(ctx, d.Validate...)
}

// Reading lists the daemons that read any of the paths.
func Reading(paths []string) []platform.Daemon {
	return slices.DeleteFunc(platform.Daemons(), func(d platform.Daemon) bool { return !d.ReadsAny(paths) })
}

// Validate checks the daemons, all at once.
func Validate(ctx context.Context, daemons []platform.Daemon) []Fault {
	faults := make([]Fault, len(daemons))
	var group sync.WaitGroup
	for i, d := range daemons {
		group.Go(func() { faults[i] = Fault{d, Check(ctx, d)} })
	}
	group.Wait()
	return slices.DeleteFunc(faults, func(f Fault) bool { return f.Err == nil })
}

// ReloadSystemd has systemd read its configuration again, if any of the changed paths is part of that.
func ReloadSystemd(ctx context.Context, changed []string) error {
	if !live.HasSystemd() || !slices.ContainsFunc(changed, func(path string) bool { return platform.Is(path, platform.Systemd) }) {
		return nil
	}
	return tool.Run(ctx, "systemctl", "daemon-reload")
}

// Reload has those of the daemons that run, and are not invalid, read their configuration. It returns their units.
// firewalld is its running configuration from before its files changed, and keeps what was unsaved of that.
func Reload(ctx context.Context, daemons []platform.Daemon, invalid []Fault, firewalld live.Values) (reloaded []string, faults []Fault) {
	if len(daemons) == 0 {
		return nil, nil
	}
	running, _ := live.Units(ctx) // without systemd nothing is known to run
	for _, d := range daemons {
		if slices.ContainsFunc(invalid, func(f Fault) bool { return f.Daemon.Name == d.Name }) {
			continue
		}
		for _, unit := range d.Units {
			if running[unit] == "" {
				continue
			}
			if err := reload(ctx, unit, running, firewalld); err != nil {
				faults = append(faults, Fault{d, err})
			} else {
				reloaded = append(reloaded, unit)
			}
		}
	}
	return reloaded, faults
}

func reload(ctx context.Context, unit string, running, firewalld live.Values) error {
	switch {
	case unit == "firewalld.service":
		return live.ReloadFirewalld(ctx, firewalld)
	case running[strings.TrimSuffix(unit, ".service")+".socket"] != "":
		// An sshd that was handed its socket dies at a reload, since it then tries to bind the port itself.
		return live.StartUnit(ctx, "restart", unit)
	default:
		return live.StartUnit(ctx, "reload-or-restart", unit)
	}
}
