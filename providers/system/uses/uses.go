// Package uses finds what works on a host and is relied on, and tells whether it still works.
//
// [Take] surveys the running host once. The [Survey] gives probes, which change nothing and go by facts alone, never
// by rule ids. They can be tried on the host or in a sandbox. [Lost] compares their results before and after a change.
package uses

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// Caller is what the controller knows of a host, and the host does not.
type Caller struct {
	// User is the account through which remedy logs in. A real login stands for its probes.
	User string
	// JumpedBy names the hosts of the configuration that are reached through this one.
	JumpedBy []string
}

// Survey lists the uses of a host, each with its evidence. It is plain data, so that it can outlive a reboot.
type Survey struct {
	Accounts []Account
	Services []Service
	Ports    []Listener
	Files    []File
	Kernel   Kernel
	Packages []Package
	Time     TimeSource
	// Tunnels is the evidence that someone forwards connections through sshd, if there is any.
	Tunnels string
	// Client and Server are the ends of the controller's connection, as sshd saw them.
	Client, Server netip.AddrPort
	// Address is the host's own on Interface, which is where the controller or else any client comes in.
	Address   netip.Addr
	Interface string
}

// Connection is one that a client would make.
type Connection struct {
	Client, Server netip.AddrPort
	Interface      string
	UDP            bool
}

// System answers what files cannot. A sandbox answers from its model of the host.
type System interface {
	Units(ctx context.Context, names []string) map[string]Unit
	// Firewall returns a function that says why a connection would be dropped, or "".
	Firewall(ctx context.Context) func(Connection) string
	// Listeners is false where no daemon runs.
	Listeners() ([]Listener, bool)
}

// Unit is the state of a systemd unit.
type Unit struct{ Exists, Masked, Enabled, Active, Starting bool }

// Attempt is one try of all uses on a running host.
type Attempt struct {
	Results []Result
	// Booting says that the host has not finished starting, and ServiceStarting that one of the survey's services has not.
	Booting, ServiceStarting bool
}

// Probe tries some uses.
type Probe struct {
	// Reads reports whether a change of the path could alter the results. Effects lists the other changes that could.
	Reads   func(path string) bool
	Effects []state.EffectKind
	// StartsPrograms says that a try may leave lines in a log.
	StartsPrograms bool
	Try            func(ctx context.Context) []Result
}

func under(dirs ...string) func(string) bool {
	return func(path string) bool { return subtree.Within(path, dirs...) }
}

// Result says whether one thing works.
type Result struct {
	state.Use
	// SID is what it means to lose it.
	SID   sid.SID
	Works bool
	// LostIfAbsent is for what a probe finds by listing, such as a right in sudoers, so that it has no result once it is gone.
	LostIfAbsent bool
	// Aspect tells apart results that read the same.
	Aspect string
	// Unwanted marks a result that is a loss merely by appearing, such as a date of expiry.
	Unwanted bool
	// Why says what stands in the way, where that is known.
	Why string
	// Detail, if set, is the whole sentence for a plan.
	Detail string
	// Fate ends the sentence "The service would be ...".
	Fate string
	// Item is the account, path or package that a fix would have to leave alone.
	Item string
	// Group joins results that fail together. Of those that are lost, only the first is reported.
	Group string
	// Happened, if set, is the whole sentence for a loss that has come to pass.
	Happened string
	// MayReturn says that it fails for a moment while a daemon restarts.
	MayReturn bool
	// EndsAtBoot says that a reboot would end it even if nothing had changed.
	EndsAtBoot bool
}

// Key is the same for each try of one thing.
func (r Result) Key() string {
	return strings.Join([]string{string(r.Kind), r.Name, r.Loses, r.Aspect}, "\x00")
}

// Harm words the loss for a plan.
func (r Result) Harm() state.Harm {
	harm := state.Harm{SID: r.SID, Use: r.Use, Detail: r.Detail}
	if harm.Detail == "" {
		harm.Detail = fmt.Sprintf("%s would lose %s%s. It is in use: %s.", r.Name, r.Loses, r.because(), r.Evidence)
	}
	return harm
}

// Err words a loss that has happened.
func (r Result) Err() error {
	return errors.New(cmp.Or(r.Happened, fmt.Sprintf("%s lost %s%s", r.Name, r.Loses, r.because())))
}

func (r Result) because() string {
	if r.Why == "" {
		return ""
	}
	return ", since " + r.Why
}

// Lost returns what worked before, and now fails.
func Lost(before, after []Result) (lost []Result) {
	now, reported := map[string]Result{}, map[string]bool{}
	then := map[string]bool{}
	for _, r := range before {
		then[r.Key()] = true
	}
	for _, r := range after {
		now[r.Key()] = r
		if r.Unwanted && !then[r.Key()] {
			lost = append(lost, r)
		}
	}
	for _, was := range before {
		r, known := now[was.Key()]
		if !was.Works || r.Works || reported[was.Key()] || reported[was.Group] {
			continue
		}
		if !known && !was.LostIfAbsent {
			continue
		}
		if !known {
			r = was
			r.Works, r.Why = false, ""
		}
		reported[was.Key()], reported[was.Group] = true, was.Group != ""
		lost = append(lost, r)
	}
	return lost
}

var packageName = regexp.MustCompile(`[\w.+-]+`)

// Intended reports whether one of the steps names a package, and so means to remove it.
func Intended(name string, steps ...plan.Step) bool {
	return slices.ContainsFunc(steps, func(step plan.Step) bool {
		return step.Update() == nil && slices.Contains(packageName.FindAllString(step.Whole(), -1), name)
	})
}

// What is lost with a service that is removed, and with an account.
const (
	ItsSoftware = "its software"
	ItsAccount  = "its account"
)

// Account is a local account that someone uses.
type Account struct {
	Name     string
	Evidence string
	// Own is set for remedy's own account, and Caller for the one that started remedy through sudo.
	Own, Caller bool
	// LogsIn says that its logins over SSH count. Root's do only if there was one lately.
	LogsIn bool
	// Key is the first of its authorized keys, in SSH's wire format.
	Key                      []byte
	Password, Sudo, UsesCron bool
	Groups                   []string
}

// Service is a unit or a program that is enabled or running.
type Service struct {
	Unit, Program string
	Evidence      string
	// OnDemand is set for a unit that comes and goes by itself.
	OnDemand bool
	// Ports are those that it listens on, and Login says that the controller came in on one of them.
	Ports []string
	Login bool
	// Mounts are those, other than the root, from which it runs code.
	Mounts []string
}

// Listener is a port that a process listens on.
type Listener struct {
	Port     uint16
	Protocol string
	// Outside says that it is bound to an address other than loopback.
	Outside bool
	// Program is empty where systemd itself holds the socket.
	Program, Unit string
	// Peers are a few of the addresses that are connected.
	Peers []netip.Addr
}

// String is the port, as in 80/tcp.
func (l Listener) String() string { return fmt.Sprintf("%d/%s", l.Port, l.Protocol) }

// File is a path that an account or a service needs.
type File struct {
	Path string
	// Kind and Name say whose use it is, and Account as whom it is tried.
	Kind          state.UseKind
	Name, Account string
	// Identity is that of a running process, which need not be an account's.
	Identity *Identity
	Access   Access
	Evidence string
	// Permanent says that the path does not come and go by itself.
	Permanent bool
}

// Identity is what the kernel judges access by.
type Identity struct {
	UID, GID int
	Groups   []int
}

// Access is a set of rights, with the bits of a file's mode.
type Access uint32

// The rights.
const (
	Execute Access = 1 << iota
	Write
	Read
)

// Kernel lists what the host needs of its kernel. The maps give the evidence for each name.
type Kernel struct {
	Modules, Sysctls map[string]string
	Mounts           []Mount
}

// Mount is a line of fstab.
type Mount struct{ Dir, Type string }

// Package is one that was installed on purpose.
type Package struct{ Name, Evidence string }

// Clock is the name of the use that a TimeSource serves.
const Clock = "the clock"

// TimeSource is how the host keeps its clock.
type TimeSource struct {
	// Unit is empty if no time daemon is enabled.
	Unit string
	// Servers are the site's own.
	Servers []string
}
