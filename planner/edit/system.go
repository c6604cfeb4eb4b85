package edit

import (
	"fmt"
	"strings"
)

// Sysctl sets a kernel parameter, now and at each boot.
type Sysctl struct {
	Key  string `json:"key"`
	Want Want   `json:"want"`
	// Packaged says that the check also objects to another value in a package's file, which is then diverted.
	Packaged bool `json:"packaged,omitempty"`
}

func (s Sysctl) String() string {
	return fmt.Sprintf("set %s = %s in the kernel, and in /etc/sysctl.d", s.Key, s.Want.Value)
}

// KernelArgument gives an argument to the kernel of every boot entry.
type KernelArgument struct {
	Name string `json:"name"`
	Want Want   `json:"want"`
}

func (k KernelArgument) String() string {
	return fmt.Sprintf("boot the kernel with %s=%s, through GRUB_CMDLINE_LINUX", k.Name, k.Want.Value)
}

// Module keeps a kernel module from being loaded.
type Module struct {
	Name string `json:"name"`
}

func (m Module) String() string {
	return fmt.Sprintf("set install %s /bin/false and blacklist %[1]s in /etc/modprobe.d", m.Name)
}

// Mount gives a file system an option, now and in fstab.
type Mount struct {
	Dir    string `json:"dir"`
	Option string `json:"option"`
}

func (m Mount) String() string {
	return fmt.Sprintf("mount %s with %s, now and in /etc/fstab", m.Dir, m.Option)
}

// Audit adds a line to the audit rules, unless one already matches Pattern.
type Audit struct {
	Line    string `json:"line"`
	Pattern string `json:"pattern"`
	// File is the name in rules.d.
	File string `json:"file"`
	// Once says that the check wants a single line to match.
	Once bool `json:"once,omitempty"`
}

func (a Audit) String() string { return fmt.Sprintf("add %s to /etc/audit/rules.d/%s", a.Line, a.File) }

// UnitState is what becomes of a unit.
type UnitState string

// The states.
const (
	Running UnitState = "running" // and enabled
	Masked  UnitState = "masked"  // and stopped
	Default UnitState = "default" // the target that the host boots into
)

// Unit starts or stops a systemd unit for good. One that is to be masked, and does not exist, is left out.
type Unit struct {
	Name  string    `json:"name"`
	State UnitState `json:"state"`
}

func (u Unit) String() string {
	return map[UnitState]string{Running: "unmask, enable and start ", Masked: "stop, disable and mask ", Default: "boot into "}[u.State] + u.Name
}

// Installation installs packages, with what they need in order to work.
type Installation struct {
	Packages []string `json:"packages"`
}

func (i Installation) String() string { return "install " + strings.Join(i.Packages, ", ") }

// Removal removes packages, and keeps their configuration and data. Its items are the packages.
type Removal struct {
	Packages []string `json:"packages"`
}

func (r Removal) String() string { return "remove " + strings.Join(r.Packages, ", ") }
