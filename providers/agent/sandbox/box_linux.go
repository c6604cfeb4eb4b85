package sandbox

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/planner/state"
	"remedy/providers/agent/sandbox/firewall"
)

// Box is the sandbox from inside. Its root is "/", and any process started there is contained.
// Call Changes and Revert from one goroutine, while nothing else is running.
type Box struct {
	host         *Host
	root         *root
	files        *tracker
	sysctls      *sysctls
	linksAtStart map[string]Properties
	loopback     bool
	// outOfMemory is set once processes were ended for want of memory.
	outOfMemory atomic.Bool
	known       atomic.Pointer[credentials]

	// mu guards what recorders touch.
	mu         sync.Mutex
	live       live
	settled    live // as of the last call of Changes
	effects    []state.Effect
	guessed    bool
	startsFail bool
	// transactions are the times during which a package manager ran.
	transactions []period
	// helperDir holds the real programs through which the package manager downloads.
	helperDir string
}

// live models the running system, as the recorded tools would have left it.
type live struct {
	// active holds the units that were started or stopped.
	active   map[string]bool
	mounts   []mountinfo.Info
	firewall firewall.Ruleset
}

func (l live) clone() live {
	return live{active: maps.Clone(l.active), mounts: slices.Clone(l.mounts), firewall: l.firewall.Clone()}
}

// Changes is what happened in the sandbox over some time.
type Changes struct {
	// Files is sorted by path.
	Files []Change
	// Effects would have acted on the running system.
	Effects []state.Effect
	// Guessed is set if a recorder claimed success for something that the sandbox does not model.
	Guessed bool

	before, after moment
}

// moment is the running system at one end of some changes. It has only the sysctls that changed.
type moment struct {
	live    live
	sysctls map[string]string
}

// Inverse returns the changes that Revert takes back to redo c.
func (c Changes) Inverse() Changes {
	inverse := Changes{Files: slices.Clone(c.Files), before: c.after, after: c.before}
	for i, f := range c.Files {
		inverse.Files[i].Before, inverse.Files[i].After = f.After, f.Before
	}
	return inverse
}

// Empty reports whether nothing happened.
func (c Changes) Empty() bool { return len(c.Files) == 0 && len(c.Effects) == 0 }

// Changes ends every process that was left running, and returns what changed since it was last called.
func (b *Box) Changes() (Changes, error) {
	endOtherProcesses()
	if b.root.full() || b.outOfMemory.Load() {
		return Changes{}, ErrFull
	}
	if err := b.coverTools(); err != nil {
		return Changes{}, err
	}
	files, err := b.files.changes()
	if err != nil {
		return Changes{}, err
	}
	set, was, is, err := b.sysctls.changes()
	if err != nil {
		return Changes{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range files {
		files[i].ByPackage = b.byPackage(files[i])
	}
	c := Changes{
		Files: files, Effects: slices.Concat(b.effects, set, firewallEffects(b.settled.firewall, b.live.firewall)), Guessed: b.guessed,
		before: moment{b.settled, was}, after: moment{b.live.clone(), is},
	}
	b.effects, b.guessed, b.transactions, b.settled = nil, false, nil, c.after.live
	return c, nil
}

// Revert takes back changes in the order given, which must be from the latest backwards.
func (b *Box) Revert(changes ...Changes) error {
	if err := revertFiles(joinFiles(changes)); err != nil {
		return err
	}
	for _, c := range changes {
		if err := errors.Join(b.sysctls.restore(c.before.sysctls), b.restoreLive(c.before.live)); err != nil {
			return err
		}
	}
	_, err := b.Changes()
	return err
}

// Substitute shows the file by in the place of name, even on a read-only mount, until undo is called.
func (b *Box) Substitute(name, by string) (undo func() error, err error) {
	return func() error { return unix.Unmount(name, unix.MNT_DETACH) }, bind(by, name, unix.MS_RDONLY)
}

// Try runs f, and takes back whatever it changes. Call Changes first.
func (b *Box) Try(f func()) error {
	f()
	c, err := b.Changes()
	if err != nil || c.Empty() {
		return err
	}
	return b.Revert(c)
}

// ReadOnly names what fixes need to write and cannot, where there is no overlay and it was too large to copy.
func (b *Box) ReadOnly() []string { return b.root.readOnly }

// Hidden names the directories that are empty here, since they could not be searched for FIFOs and sockets.
func (b *Box) Hidden() []string { return b.root.hidden }

// HasLoopback is false where root may not set up a network, so that not even the sandbox's own ports can be reached.
func (b *Box) HasLoopback() bool { return b.loopback }

// Copied reports whether the sandbox is a copy of the host's trees, for want of an overlay.
func (b *Box) Copied() bool { return b.root.copied }

// Host is the host as it was surveyed.
func (b *Box) Host() *Host { return b.host }

func (b *Box) restoreLive(l live) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.live.mounts
	b.live = l.clone()
	if slices.Equal(now, l.mounts) {
		return nil
	}
	return b.syncMounts(now)
}

// baseline makes the sandbox as it is now the state that the first changes are measured from.
func (b *Box) baseline() error {
	b.settled = b.live.clone()
	return errors.Join(b.files.prime(), b.sysctls.watch.scan(func(string, bool) {}))
}

// record notes an effect, once. The caller holds b.mu.
func (b *Box) record(kind state.EffectKind, detail string) {
	if effect := (state.Effect{Kind: kind, Detail: detail}); !slices.Contains(b.effects, effect) {
		b.effects = append(b.effects, effect)
	}
}

// endOtherProcesses kills and reaps all other processes of the sandbox's own pid namespace.
func endOtherProcesses() {
	if unix.Getpid() != 1 {
		return
	}
	for {
		_ = unix.Kill(-1, unix.SIGKILL) // fails when there are none
		if _, err := unix.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
