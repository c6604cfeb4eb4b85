package uses

import (
	"context"

	"github.com/moby/sys/mountinfo"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fstab"
	"remedy/providers/system/fsys"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

const needsUpdates = "every host needs updates"

// packageManagerProbe tries whether packages' scripts could run.
func packageManagerProbe() Probe {
	return Probe{
		Reads:   under(fstab.Path, "/etc/apt/apt.conf", "/etc/apt/apt.conf.d"),
		Effects: []state.EffectKind{state.MountEffect},
		Try: func(ctx context.Context) (results []Result) {
			mounts, _ := mountinfo.GetMounts(nil) // without a table, no mount is known to be in the way
			table, _ := fstab.Read("/")           // one that cannot be read has no options
			for _, manager := range managers.All("/") {
				runner, runs := manager.(packages.ScriptRunner)
				if !runs || !fsys.Exists(runner.ScriptDir()) {
					continue
				}
				if m := mountOf(runner.ScriptDir(), mounts); m != nil {
					results = append(results, Result{
						Use: state.Use{Kind: state.PackageUse, Name: manager.Layout().Name, Loses: "the means to install packages", Evidence: needsUpdates},
						SID: sid.PackageManagerBroken, Works: mayExecute(m.Mountpoint, table) || runner.Remounts(ctx),
						Why: "it runs their scripts from " + m.Mountpoint + ", which has noexec",
					})
				}
			}
			return results
		},
	}
}

// unfinishedPackages are a loss since each later install or update stumbles over them.
func unfinishedPackages(context.Context) (results []Result) {
	for _, name := range managers.Unfinished() {
		results = append(results, Result{
			Use: state.Use{Kind: state.PackageUse, Name: name, Loses: "a whole installation", Evidence: needsUpdates},
			SID: sid.PackageManagerBroken, Unwanted: true,
			Happened: "the package " + name + " was left half installed, which would fail every later update",
		})
	}
	return results
}
