package uses

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fstab"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// unitFacts are the properties that systemctl shows. One that is a list has a value for each element.
type unitFacts map[string][]string

func (u unitFacts) get(name string) string {
	if len(u[name]) == 0 {
		return ""
	}
	return u[name][0]
}

func (u unitFacts) state() Unit {
	active := u.get("ActiveState")
	// A unit on its way up counts as active, unless it has just failed.
	starting := active == "activating" && !strings.HasPrefix(u.get("SubState"), "auto-restart")
	return Unit{
		Exists: u.get("LoadState") != "not-found", Masked: u.get("LoadState") == "masked", Enabled: u.get("UnitFileState") == "enabled",
		Active: active == "active" || active == "reloading" || starting, Starting: starting,
	}
}

// bySite reports whether the unit was written for this host, and did not come with a package.
func (u unitFacts) bySite() bool {
	return subtree.Within(u.get("FragmentPath"), "/etc", "/usr/local", "/opt", "/srv")
}

// startedOnRequest is also true of a unit that is enabled only so that the bus finds it by its alias.
func (u unitFacts) startedOnRequest() bool {
	return u.get("TriggeredBy") != "" || u.get("BusName") != "" && u.get("WantedBy")+u.get("RequiredBy") == ""
}

func showUnits(ctx context.Context, properties string, names ...string) (units []unitFacts) {
	if len(names) == 0 || !live.HasSystemd() {
		return nil
	}
	const always = "--property=Id,LoadState,ActiveState,SubState,UnitFileState"
	out, _ := ask(ctx, append([]string{"systemctl", "show", "--all", always + properties, "--"}, names...)...)
	for block := range strings.SplitSeq(out, "\n\n") {
		unit := unitFacts{}
		for line := range strings.SplitSeq(block, "\n") {
			if name, value, _ := strings.Cut(line, "="); value != "" {
				unit[name] = append(unit[name], value)
			}
		}
		units = append(units, unit)
	}
	return units
}

func listUnits(ctx context.Context) []unitFacts {
	const wanted = ",FragmentPath,Listen,User,WorkingDirectory,ExecStartPre,ExecStart,TriggeredBy,BusName,WantedBy,RequiredBy"
	units := showUnits(ctx, wanted, "*.service", "*.socket", "*.timer")
	slices.SortFunc(units, func(a, b unitFacts) int { return cmp.Compare(a.get("Id"), b.get("Id")) })
	return units
}

// Units asks systemd. A unit about which it gives no answer is left out.
func Units(ctx context.Context, names []string) map[string]Unit {
	states := map[string]Unit{}
	for _, u := range showUnits(ctx, "", names...) {
		states[u.get("Id")] = u.state()
	}
	return states
}

// unitEvidence is empty for a unit that is merely installed, or that belongs to a login or to remedy.
func unitEvidence(u unitFacts) string {
	id, is := u.get("Id"), u.state()
	passing := slices.ContainsFunc([]string{"user@", "getty@", "serial-getty@", "run-", "remedy-"}, func(prefix string) bool {
		return strings.HasPrefix(id, prefix)
	})
	switch {
	case passing || !is.Exists:
		return ""
	case u.get("SubState") == "running" && path.Ext(id) == ".service":
		return "it is running"
	case u.bySite() && u.get("TriggeredBy") != "":
		return u.get("TriggeredBy") + " starts it"
	case u.bySite() && (is.Enabled || is.Active):
		return "the site has set it up"
	}
	return ""
}

func (s *Survey) surveyServices(units []unitFacts, processes []process) (services []Service) {
	for _, u := range units {
		if id, evidence := u.get("Id"), unitEvidence(u); evidence != "" && id != s.Time.Unit {
			// D-Bus and sockets start services that end when they are idle, and a job ends when it is done.
			lasting := (u.state().Enabled || u.bySite()) && !u.startedOnRequest() && u.get("ActiveState") == "active"
			services = append(services, Service{Unit: id, Evidence: evidence, OnDemand: !lasting})
		}
	}
	for _, l := range s.Ports {
		i := slices.IndexFunc(services, func(v Service) bool { return v.Unit == l.Unit && (l.Unit != "" || v.Program == l.Program) })
		if i < 0 && l.Unit+l.Program == "" {
			continue
		} else if i < 0 {
			i, services = len(services), append(services, Service{Unit: l.Unit})
		}
		v := &services[i]
		v.Program, v.Ports, v.Login = cmp.Or(v.Program, l.Program), append(v.Ports, l.String()), v.Login || s.isLogin(l)
		v.Evidence, v.OnDemand = "it listens on "+strings.Join(v.Ports, ", "), false
	}
	mounts, _ := mountinfo.GetMounts(nil)
	for i := range services {
		services[i].Mounts = codeMounts(processesOf(services[i].Unit, processes), mounts)
	}
	return services
}

// processesOf picks one process of a unit for each user and program, since workers are alike.
func processesOf(unit string, processes []process) (picked []process) {
	const most = 8
	for _, p := range processes {
		alike := func(other process) bool { return other.UID == p.UID && other.program == p.program }
		if unit != "" && p.unit == unit && len(picked) < most && !slices.ContainsFunc(picked, alike) {
			picked = append(picked, p)
		}
	}
	return picked
}

func codeMounts(processes []process, mounts []*mountinfo.Info) (dirs []string) {
	for _, p := range processes {
		for _, file := range p.code() {
			if m := mountOf(file, mounts); m != nil && m.Mountpoint != "/" && m.Mountpoint != "/dev" {
				dirs = append(dirs, m.Mountpoint)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func mountOf(name string, mounts []*mountinfo.Info) (found *mountinfo.Info) {
	for _, m := range mounts {
		if subtree.Within(name, m.Mountpoint) && (found == nil || len(m.Mountpoint) >= len(found.Mountpoint)) {
			found = m
		}
	}
	return found
}

// Name is the unit's, or else the program's.
func (v Service) Name() string { return cmp.Or(v.Unit, path.Base(v.Program)) }

func (v Service) hazard() sid.SID {
	if v.Login {
		return sid.LoginLost
	}
	return sid.ServiceLost
}

// UnitFiles reports whether the path may define or enable a unit.
func UnitFiles(name string) bool {
	return subtree.Within(name, "/etc/systemd/system", "/run/systemd", "/usr/lib/systemd/system", "/lib/systemd/system", "/etc/init.d")
}

func (s *Survey) serviceProbe(system System) Probe {
	var names, programs []string
	for _, v := range s.Services {
		programs = append(programs, v.Program)
		if v.Unit != "" {
			names = append(names, v.Unit)
		}
	}
	return Probe{
		Reads: func(name string) bool {
			return UnitFiles(name) || name == fstab.Path || slices.Contains(programs, name)
		},
		Effects: []state.EffectKind{state.UnitEffect, state.MountEffect},
		Try: func(ctx context.Context) (results []Result) {
			units := system.Units(ctx, names)
			table, _ := fstab.Read("/") // one that cannot be read has no options
			for _, v := range s.Services {
				results = slices.Concat(results, v.Try(units), v.tryMounts(table))
			}
			return results
		},
	}
}

// Try gives a result for each way in which a service can go, the gravest first.
func (v Service) Try(units map[string]Unit) (results []Result) {
	who := v.Name()
	if len(v.Ports) > 0 {
		who += ", which listens on port " + v.Ports[0] + ","
	}
	u, known := units[v.Unit]
	known = known && v.Unit != ""
	add := func(works bool, loses, fate string) {
		results = append(results, Result{
			Use: state.Use{Kind: state.ServiceUse, Name: v.Name(), Loses: loses, Evidence: v.Evidence},
			SID: v.hazard(), Works: works, Fate: fate, Why: "it was " + fate,
			Detail: fmt.Sprintf("%s would be %s.", who, fate), Group: "service " + v.Name(),
		})
	}
	add((v.Program == "" || fsys.Exists(v.Program)) && (!known || u.Exists), ItsSoftware, "removed")
	// Where no file defines the unit, or only a login started the program, a reboot leaves no trace of it.
	results[0].EndsAtBoot = !u.Enabled
	add(!known || v.OnDemand || u.Active, "its running process", "stopped")
	running := &results[1]
	running.Why, running.EndsAtBoot, running.MayReturn = "it has stopped", !u.Enabled, true
	if len(v.Ports) > 0 {
		running.Happened = v.Name() + ", which listened on port " + v.Ports[0] + ", has stopped"
	}
	add(!u.Masked, "all means to start", "masked")
	add(!known || u.Enabled, "its start at boot", "disabled, and not start at the next boot")
	results[3].Why = "it was disabled"
	return results
}

func (v Service) tryMounts(table fstab.Table) (results []Result) {
	for _, dir := range v.Mounts {
		results = append(results, Result{
			Use: state.Use{Kind: state.ServiceUse, Name: v.Name(), Loses: "the right to run code from " + dir,
				Evidence: "it runs code from there"},
			SID: sid.ServiceLost, Works: mayExecute(dir, table), Why: "the mount has noexec",
		})
	}
	return results
}

// mayExecute reports whether code can run from a mount, now and after the next boot.
func mayExecute(mountpoint string, table fstab.Table) bool {
	var mounted unix.Statfs_t
	entry, _ := table.Find(mountpoint)
	return !entry.Has("noexec") && (unix.Statfs(mountpoint, &mounted) != nil || mounted.Flags&unix.ST_NOEXEC == 0)
}
