package uses

import (
	"context"
	"slices"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/clock"
)

// surveyTime leaves a daemon that serves the time to others to be a service like any other.
func surveyTime(units []unitFacts, ports []Listener) TimeSource {
	for _, d := range clock.Daemons() {
		for _, u := range units {
			id := u.get("Id")
			serves := slices.ContainsFunc(ports, func(l Listener) bool { return l.Unit == id })
			if slices.Contains(d.Units, id) && u.state().Enabled && u.state().Active && !serves {
				servers, _ := d.Servers()
				return TimeSource{Unit: id, Servers: servers}
			}
		}
	}
	return TimeSource{}
}

func (s *Survey) timeProbe(system System) Probe {
	return Probe{
		Reads: func(name string) bool {
			return UnitFiles(name) || strings.HasPrefix(name, "/etc/chrony") || strings.HasPrefix(name, "/etc/ntp") ||
				strings.HasPrefix(name, "/etc/systemd/timesyncd")
		},
		Try: func(ctx context.Context) []Result { return s.tryTime(ctx, system) },
	}
}

func (s *Survey) tryTime(ctx context.Context, system System) []Result {
	if s.Time.Unit == "" {
		return nil
	}
	var names []string
	for _, d := range clock.Daemons() {
		names = append(names, d.Units...)
	}
	units := system.Units(ctx, names)
	use := state.Use{Kind: state.ServiceUse, Name: Clock, Loses: "its time daemon", Evidence: s.Time.Unit + " is running"}
	daemon := Result{Use: use, SID: sid.ServiceLost, Group: "time", Why: "none is enabled"}
	servers := daemon
	servers.Loses, servers.Why = "the site's time servers", "the daemon does not ask any of "+strings.Join(s.Time.Servers, ", ")
	for _, d := range clock.Daemons() {
		if slices.ContainsFunc(d.Units, func(name string) bool { return units[name].Enabled }) {
			own, _ := d.Servers()
			asked := slices.ContainsFunc(own, func(name string) bool { return slices.Contains(s.Time.Servers, name) })
			daemon.Works, servers.Works = true, servers.Works || asked || len(s.Time.Servers) == 0
		}
	}
	return []Result{daemon, servers}
}

// PassedOnTimeServers words the writing of a path, if that hands the site's time servers to another daemon.
func (s *Survey) PassedOnTimeServers(path string) (adapted []state.Use) {
	for _, d := range clock.Daemons() {
		if path == d.DropIn && s.Time.Unit != "" {
			sentence := d.Packages[0] + " takes over the time servers " + strings.Join(s.Time.Servers, ", ") + "."
			adapted = append(adapted, state.Use{Kind: state.ServiceUse, Name: Clock, Loses: sentence, Evidence: s.Time.Unit + " is running"})
		}
	}
	return adapted
}
