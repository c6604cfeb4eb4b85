package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const sysctlDir = "/proc/sys"

// Host is the running state that a sandbox cannot see from inside. One serves many sandboxes.
type Host struct {
	// Sysctls maps a path under /proc/sys to its value.
	Sysctls map[string]string
	// FrozenSysctls are the directories of /proc/sys that are read-only, as in a container.
	FrozenSysctls []string
	// SystemState is what "systemctl is-system-running" says. It is empty without systemd.
	SystemState string
	// Units holds the loaded units, under each of their names.
	Units    map[string]Properties
	Firewall FirewallText
}

// Survey reads the host, and changes nothing. The error wraps ErrUnavailable.
func Survey(ctx context.Context) (*Host, error) {
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: it takes root, and the agent runs as user %d", ErrUnavailable, os.Geteuid())
	}
	h := &Host{}
	var g errgroup.Group
	g.Go(func() error { return h.readUnits(ctx) })
	g.Go(func() error { return h.readFirewall(ctx) })
	g.Go(h.readSysctls)
	if err := g.Wait(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return h, nil
}

func (h *Host) readSysctls() error {
	h.Sysctls = map[string]string{}
	// Reading the first does work in the kernel, and the second is an automount.
	skipped := []string{"vm/stat_refresh", "fs/binfmt_misc"}
	return filepath.WalkDir(sysctlDir, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, sysctlDir+"/")
		switch {
		case err != nil || path == sysctlDir:
			return nil
		case slices.Contains(skipped, name) && d.IsDir():
			return fs.SkipDir
		case slices.Contains(skipped, name):
		case d.IsDir():
			if !strings.Contains(name, "/") && unix.Access(path, unix.W_OK) != nil && readOnly(path) {
				h.FrozenSysctls = append(h.FrozenSysctls, name)
			}
		default:
			// Some are write-only, and an interface may vanish meanwhile.
			if value, err := os.ReadFile(path); err == nil {
				h.Sysctls[name] = string(value)
			}
		}
		return nil
	})
}

func readOnly(path string) bool {
	var st unix.Statfs_t
	return unix.Statfs(path, &st) == nil && st.Flags&unix.ST_RDONLY != 0
}
