package config

import (
	"slices"
	"strings"
	"time"

	"remedy/config/scap"
)

// Tag names a part of the fleet.
type Tag string

// Scanner says who judges a host's rules.
type Scanner string

// The scanners.
const (
	ScannerNative Scanner = "native"
	ScannerOscap  Scanner = "oscap"
)

// Host is one machine with all that applies to it.
type Host struct {
	Name string // the block's label, or each.key under for_each
	Connection
	Tags       []Tag // sorted
	Vars       map[string]Text
	Scanner    Scanner
	Disposable bool
	// JumpedBy names the hosts whose proxy_jump goes through this one.
	JumpedBy []string

	Profile *Profile
	*RuleSet
	Snapshot    Snapshot
	NoTrialBoot bool
	// Reset runs on the controller, for a trial boot that hangs.
	Reset        Text
	Healthchecks []Healthcheck
	Windows      []*Window // none means at any time
	Drain        Drain

	// Digest covers what a plan rests on. Credentials, addresses, windows and formatting are left out.
	Digest scap.Digest
}

// BootFamilyName is that of the family which remedy makes of the fixes that bear on the next boot, and are in no other.
const BootFamilyName = "next-boot"

// BootFamily has the settings of that family. It waits as long as the host's slowest.
func (h *Host) BootFamily() *Family {
	family := &Family{Name: BootFamilyName}
	for _, other := range h.Families {
		family.Wait = max(family.Wait, other.Wait)
	}
	return family
}

// HasTag reports whether the host carries the tag.
func (h *Host) HasTag(tag Tag) bool { return slices.Contains(h.Tags, tag) }

func compareHostName(h *Host, name string) int { return strings.Compare(h.Name, name) }

// Connection says how to reach a host. Exactly one of Address, Local and Root is set.
// Paths on the controller are absolute; zero values leave the choice to the user's ssh config.
type Connection struct {
	Address string
	Local   bool
	Root    string // a mounted image: scan and plan only

	Port         int
	User         string
	IdentityFile string
	KnownHosts   string
	ProxyJump    string
	AgentPath    string // on the host
	Passphrase   Credential
	SudoPassword Credential
}

// SnapshotType is the first label of a snapshot block.
type SnapshotType string

// The snapshot types.
const (
	SnapshotFile    SnapshotType = "file"
	SnapshotLibvirt SnapshotType = "libvirt"
	SnapshotQEMU    SnapshotType = "qemu"
	SnapshotCommand SnapshotType = "command"
)

// Snapshot is a snapshot block, evaluated for one host.
type Snapshot struct {
	Type SnapshotType
	Name string // empty for the default

	URI    string // libvirt
	Domain string // libvirt
	Socket string // qemu; absolute

	Create, Restore, Delete, List Text // command; List may be empty

	Timeout time.Duration // for one operation; zero unless set
}

// String is the block's address, such as "libvirt.kvm".
func (s Snapshot) String() string {
	if s.Name == "" {
		return string(s.Type)
	}
	return string(s.Type) + "." + s.Name
}

// HealthKind is the argument that a healthcheck block sets.
type HealthKind string

// Command and service checks run on the host; HTTP and TCP checks run from the controller.
const (
	HealthCommand HealthKind = "command"
	HealthService HealthKind = "service"
	HealthHTTP    HealthKind = "http"
	HealthTCP     HealthKind = "tcp"
)

// Healthcheck is a healthcheck block, evaluated for one host.
type Healthcheck struct {
	Name    string
	Kind    HealthKind
	Target  Text          // the command, unit, URL or host:port
	Timeout time.Duration // retried until then
}

// Drain holds the rollout block's commands, evaluated for one host. They run on the controller.
type Drain struct {
	Before, After Text
}
