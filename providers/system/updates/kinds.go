package updates

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

// isKernel reports whether a package is of those that only a boot loads.
func isKernel(name string) bool {
	return matches([]string{
		"linux-image-*", "linux-modules-*", "kernel", "kernel-core", "kernel-modules*", "kernel-uek*", "kernel-rt*", "kernel-default*", "kernel-azure",
		"*-microcode", "microcode_ctl", "ucode-*", "grub-pc*", "grub-efi*", "grub2-pc*", "grub2-efi*", "shim", "shim-*", "systemd-boot*",
	}, name) && !matches([]string{"*-devel", "*-dbg", "*-doc"}, name)
}

func hasOwnKernel() bool {
	return !fsys.Exists("/run/systemd/container") && !fsys.Exists("/.dockerenv")
}

// newerKernel finds one in /boot that is of the running one's flavour, and newer.
func newerKernel(s system) (newest string) {
	text, _ := os.ReadFile("/proc/sys/kernel/osrelease") // then none is of its flavour
	running := strings.TrimSpace(string(text))
	flavour := func(release string) string { return release[strings.LastIndexAny(release, "-.")+1:] }
	newest = running
	for _, file := range fsys.Glob("/boot/vmlinuz-[0-9]*") {
		release := strings.TrimPrefix(path.Base(file), "vmlinuz-")
		// The architecture's underscore has no place in a version.
		if hasOwnKernel() && flavour(release) == flavour(running) &&
			s.Compare(strings.ReplaceAll(release, "_", "."), strings.ReplaceAll(newest, "_", ".")) > 0 {
			newest = release
		}
	}
	if newest == running {
		return ""
	}
	return newest
}

// converting lists the database servers, each with how many numbers at the start of a version name the format of its
// files. Debian's PostgreSQL has a package for each format, so none of its updates converts.
var converting = []struct {
	packages []string
	numbers  int
}{
	{[]string{"postgresql-server", "postgresql[0-9]*-server"}, 1},
	{[]string{"mariadb-server", "mariadb-server-[0-9]*", "MariaDB-server", "mongodb*-server", "redis", "redis-server", "valkey", "valkey-server",
		"etcd", "etcd-server", "slapd", "openldap-servers", "influxdb*", "rabbitmq-server"}, 2},
	{[]string{"mysql-server", "mysql-server-[0-9]*", "mysql-community-server", "percona-server-server", "elasticsearch", "opensearch"}, 3},
}

var upstreamNumbers = regexp.MustCompile(`^(?:\d+:)?([\d.]*)`)

// migrates reports whether the new version converts a database's files, which the old one then cannot be trusted with.
func migrates(pin edit.Pin) bool {
	for _, server := range converting {
		format := func(version string) []string {
			numbers := strings.Split(upstreamNumbers.FindStringSubmatch(version)[1], ".")
			return numbers[:min(len(numbers), server.numbers)]
		}
		if pin.Upgrades() && matches(server.packages, pin.Package) {
			return !slices.Equal(format(pin.From), format(pin.To))
		}
	}
	return false
}
