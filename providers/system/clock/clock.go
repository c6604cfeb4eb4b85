// Package clock knows the time daemons. Any of them will do, so one may take another's place if it asks the same
// servers. Start at Daemons.
package clock

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"remedy/providers/system/fsys"
)

// Daemon keeps a host's clock.
type Daemon struct {
	Units, Packages []string
	// programs are the paths of which one exists while it is installed.
	programs []string
	// files are the patterns of its configuration.
	files []string
	// DropIn is a file that it reads, if that file's directory exists or can be made. Lines names servers there.
	DropIn string
	Lines  func(servers []string) []string
}

// Daemons lists them all.
func Daemons() []Daemon {
	serverLines := func(servers []string) (lines []string) {
		for _, server := range servers {
			lines = append(lines, "server "+server+" iburst")
		}
		return lines
	}
	return []Daemon{{
		Units: []string{"chrony.service", "chronyd.service"}, Packages: []string{"chrony"}, programs: []string{"/usr/sbin/chronyd"},
		files:  []string{"/etc/chrony.conf", "/etc/chrony/chrony.conf", "/etc/chrony/*.d/*", "/etc/chrony.d/*"},
		DropIn: "/etc/chrony/sources.d/remedy.sources", Lines: serverLines,
	}, {
		Units: []string{"systemd-timesyncd.service"}, Packages: []string{"systemd-timesyncd"},
		programs: []string{"/usr/lib/systemd/systemd-timesyncd", "/lib/systemd/systemd-timesyncd"},
		files:    []string{"/etc/systemd/timesyncd.conf", "/etc/systemd/timesyncd.conf.d/*.conf"},
		DropIn:   "/etc/systemd/timesyncd.conf.d/remedy-servers.conf",
		Lines:    func(servers []string) []string { return []string{"[Time]", "NTP=" + strings.Join(servers, " ")} },
	}, {
		Units: []string{"ntpsec.service", "ntp.service", "ntpd.service"}, Packages: []string{"ntpsec", "ntp"},
		programs: []string{"/usr/sbin/ntpd"}, files: []string{"/etc/ntp.conf", "/etc/ntpsec/ntp.conf"},
	}}
}

// Installed reports whether its program is on this host.
func (d Daemon) Installed() bool { return slices.ContainsFunc(d.programs, fsys.Exists) }

var (
	publicPool = regexp.MustCompile(`(^|\.)(pool\.ntp\.org|ntp\.ubuntu\.com)$`)
	// serverName leaves out whatever could mean more than a name, in a script or in another daemon's file.
	serverName = regexp.MustCompile(`^\w[\w.:-]*$`)
)

// Servers lists the site's own, without the pools that packages name by default. plain is false if one of them is
// authenticated or has a port of its own, which a name alone would not carry over.
func (d Daemon) Servers() (servers []string, plain bool) {
	plain = true
	for _, file := range fsys.Glob(d.files...) {
		text, _ := os.ReadFile(file) // what cannot be read names none
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			if list, ok := strings.CutPrefix(strings.TrimSpace(line), "NTP="); ok {
				servers = append(servers, strings.Fields(list)...)
			} else if len(f) > 1 && (f[0] == "server" || f[0] == "pool") {
				servers = append(servers, f[1])
				plain = plain && !slices.ContainsFunc(f[2:], func(option string) bool { return option == "key" || option == "nts" || option == "port" })
			}
		}
	}
	return slices.DeleteFunc(servers, func(name string) bool { return publicPool.MatchString(name) || !serverName.MatchString(name) }), plain
}
