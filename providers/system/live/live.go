// Package live reads and sets what lives in the running system, and in no file: units, mounts, sysctls, firewall
// tables, firewalld's zones, audit rules, and the state of SELinux and AppArmor. Start at Kinds.
package live

import (
	"context"
	"os"
	"remedy/providers/system/fsys"
	"slices"
	"strings"
)

// Kind names one sort of setting. Before-images hold these names.
type Kind string

// The kinds.
const (
	Unit      Kind = "unit"
	Mount     Kind = "mount"
	Sysctl    Kind = "sysctl"
	Firewall  Kind = "firewall"
	Firewalld Kind = "firewalld"
	Audit     Kind = "audit"
	SELinux   Kind = "selinux"
	AppArmor  Kind = "apparmor"
)

// Values maps names to values. A name that is not there has the value "".
type Values map[string]string

// Differing lists the names whose values differ, sorted.
func Differing(a, b Values) (names []string) {
	for name := range a {
		if a[name] != b[name] {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, known := a[name]; !known && b[name] != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Access is how to get at the settings of one kind.
type Access struct {
	Kind Kind
	// Read fails where the kind does not exist, as in a container.
	Read func(context.Context) (Values, error)
	Set  func(ctx context.Context, name, value string) error
	// Noise, if set, says which differences come about by themselves.
	Noise func(name, before, after string) bool
	// Rules says that a value is a list of rules, one a line, that several programs may add to.
	Rules bool
}

// BootID tells one boot of the running system from another.
func BootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
}

// HasSystemd reports whether systemd manages the running system.
func HasSystemd() bool { return fsys.Taken("/run/systemd/system") }
