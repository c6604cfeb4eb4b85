package editor

import (
	"slices"

	"remedy/providers/system/clock"
)

// passOnTimeServers gives a time daemon that is about to be installed the servers of the one that it replaces.
// It comes first, since a package starts its daemon.
func passOnTimeServers(installing []string) error {
	var servers []string
	for _, old := range clock.Daemons() {
		if own, plain := old.Servers(); old.Installed() && plain {
			servers = append(servers, own...)
		}
	}
	for _, d := range clock.Daemons() {
		wanted := slices.ContainsFunc(d.Packages, func(name string) bool { return slices.Contains(installing, name) })
		if own, _ := d.Servers(); wanted && !d.Installed() && d.DropIn != "" && len(own) == 0 && len(servers) > 0 {
			return writeLines(d.DropIn, 0o644, d.Lines(servers))
		}
	}
	return nil
}
