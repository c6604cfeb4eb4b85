package uses

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
)

// Any time daemon will do, so one may take another's place if it asks the same servers.

type timeDaemon struct {
	units, packages []string
	// files are patterns.
	files []string
}

func timeDaemons() []timeDaemon {
	return []timeDaemon{
		{[]string{"chrony.service", "chronyd.service"}, []string{"chrony"},
			[]string{"/etc/chrony.conf", "/etc/chrony/chrony.conf", "/etc/chrony/*.d/*", "/etc/chrony.d/*"}},
		{[]string{"systemd-timesyncd.service"}, []string{"systemd-timesyncd"},
			[]string{"/etc/systemd/timesyncd.conf", "/etc/systemd/timesyncd.conf.d/*.conf"}},
		{[]string{"ntpsec.service", "ntp.service", "ntpd.service"}, []string{"ntpsec", "ntp"},
			[]string{"/etc/ntp.conf", "/etc/ntpsec/ntp.conf"}},
	}
}

var (
	publicPool = regexp.MustCompile(`(^|\.)(pool\.ntp\.org|ntp\.ubuntu\.com)$`)
	// serverName leaves out whatever could mean more than a name, in a script or in another daemon's file.
	serverName = regexp.MustCompile(`^\w[\w.:-]*$`)
)

// servers leaves out the pools that packages name by default.
func (d timeDaemon) servers() (servers []string) {
	for _, line := range settings(fsys.Glob(d.files...)...) {
		if list, ok := strings.CutPrefix(line, "NTP="); ok {
			servers = append(servers, strings.Fields(list)...)
		} else if f := strings.Fields(line); len(f) > 1 && (f[0] == "server" || f[0] == "pool") {
			servers = append(servers, f[1])
		}
	}
	return slices.DeleteFunc(servers, func(name string) bool { return publicPool.MatchString(name) || !serverName.MatchString(name) })
}

// surveyTime leaves a daemon that serves the time to others to be a service like any other.
func surveyTime(units []unitFacts, ports []Listener) TimeSource {
	for _, d := range timeDaemons() {
		for _, u := range units {
			id := u.get("Id")
			serves := slices.ContainsFunc(ports, func(l Listener) bool { return l.Unit == id })
			if slices.Contains(d.units, id) && u.state().Enabled && u.state().Active && !serves {
				return TimeSource{Unit: id, Servers: d.servers()}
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
	for _, d := range timeDaemons() {
		names = append(names, d.units...)
	}
	units := system.Units(ctx, names)
	use := state.Use{Kind: state.ServiceUse, Name: Clock, Loses: "its time daemon", Evidence: s.Time.Unit + " is running"}
	daemon := Result{Use: use, SID: sid.ServiceLost, Group: "time", Why: "none is enabled"}
	servers := daemon
	servers.Loses, servers.Why = "the site's time servers", "the daemon does not ask any of "+strings.Join(s.Time.Servers, ", ")
	for _, d := range timeDaemons() {
		if slices.ContainsFunc(d.units, func(name string) bool { return units[name].Enabled }) {
			asked := slices.ContainsFunc(d.servers(), func(name string) bool { return slices.Contains(s.Time.Servers, name) })
			daemon.Works, servers.Works = true, servers.Works || asked || len(s.Time.Servers) == 0
		}
	}
	return []Result{daemon, servers}
}
