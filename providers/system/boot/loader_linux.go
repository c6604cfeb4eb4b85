package boot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/providers/system/fsys"
	"remedy/providers/system/live"
)

// loader is a boot loader that can take an entry for one boot. TestVMLoaders is the contract that each passes.
type loader interface {
	fmt.Stringer
	// home is the directory that holds its entries.
	home() string
	// entries lists what it can boot, but for remedy's own.
	entries(ctx context.Context) ([]entry, error)
	// configured is the entry that an ordinary boot would take. It fails if that would not boot unattended.
	configured(ctx context.Context) (entry, error)
	// onDisk finds the file behind a path of an entry.
	onDisk(path string) string
	// quote writes kernel arguments as an entry has them.
	quote(arguments []string) string
	// set makes fallback the default. If there is a trial, the next boot alone takes that. Wherever the power
	// fails in it, the host boots the fallback, the trial once, or what it booted before.
	set(ctx context.Context, fallback entry, trial *entry) error
	// clear gives the choice back to the loader's own configuration. It may be repeated.
	clear(ctx context.Context) error
}

// loaders has the host's, in one field. It is what a Trial stores.
type loaders struct {
	GRUB        grub         `json:"grub,omitempty"`
	SystemdBoot *systemdBoot `json:"systemd_boot,omitempty"`
}

func (l loaders) loader() loader {
	if l.SystemdBoot != nil {
		return l.SystemdBoot
	}
	return l.GRUB
}

// findLoader says why the host has none that can keep a trial, if it has not.
func findLoader(ctx context.Context) (l loaders, err error) {
	switch {
	case fsys.Exists("/run/systemd/container"):
		err = errors.New("it is a container")
	case !live.HasSystemd():
		err = errors.New("it does not run systemd")
	case strings.Contains(commandLine(), "BOOT_IMAGE="):
		l.GRUB, err = findGRUB()
	case strings.HasPrefix(efiVariable("LoaderInfo"), "systemd-boot"):
		l.SystemdBoot, err = findSystemdBoot(ctx)
	default:
		err = errors.New("it is booted by neither GRUB nor systemd-boot")
	}
	return l, err
}

// runningEntry finds the entry of the running kernel, if a trial can be had.
func runningEntry(ctx context.Context, l loader) (entry, error) {
	entries, err := l.entries(ctx)
	if err != nil {
		return entry{}, err
	}
	release := read("/proc/sys/kernel/osrelease")
	i := slices.IndexFunc(entries, func(e entry) bool {
		return (strings.HasSuffix(e.Kernel, "-"+release) || strings.Contains(e.Kernel, "/"+release+"/")) && fsys.Exists(l.onDisk(e.Kernel))
	})
	if i < 0 {
		return entry{}, fmt.Errorf("its boot loader has no entry for the running kernel, %s", release)
	}
	return entries[i], checkRoom(l, entries[i])
}

func mountOf(path string) (found *mountinfo.Info, err error) {
	mounts, err := mountinfo.GetMounts(nil)
	for _, m := range mounts {
		if subtree.Within(path, m.Mountpoint) && (found == nil || len(m.Mountpoint) >= len(found.Mountpoint)) {
			found = m
		}
	}
	if found == nil {
		return nil, errors.Join(fmt.Errorf("no file system holds %s", path), err)
	}
	return found, nil
}

// flush writes out a file system. A loader does not replay a journal, and only freezing empties that. Nothing freezes the
// root, since a process that died just then would leave the whole host frozen.
func flush(path string) error {
	m, err := mountOf(path)
	if err != nil {
		return err
	}
	dir, err := os.Open(m.Mountpoint)
	if err != nil {
		return err
	}
	defer dir.Close()
	const freeze, thaw = 0xc0045877, 0xc0045878 // FIFREEZE, FITHAW
	if m.Mountpoint != "/" && unix.IoctlSetInt(int(dir.Fd()), freeze, 0) == nil {
		return unix.IoctlSetInt(int(dir.Fd()), thaw, 0)
	}
	return unix.Syncfs(int(dir.Fd()))
}
