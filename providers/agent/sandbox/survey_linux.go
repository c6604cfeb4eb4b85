package sandbox

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	running "remedy/providers/system/live"
)

const sysctlDir = running.SysctlDir

// Host is the running state that a sandbox cannot see from inside. One serves many sandboxes.
type Host struct {
	// Sysctls maps a path under /proc/sys to its value.
	Sysctls map[string]string
	// ReadOnlySysctls are the directories of /proc/sys that are read-only, as in a container.
	ReadOnlySysctls []string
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

func (h *Host) readSysctls() (err error) {
	dirs, _ := os.ReadDir(sysctlDir) // Sysctls reports
	for _, dir := range dirs {
		if path := sysctlDir + "/" + dir.Name(); unix.Access(path, unix.W_OK) != nil && readOnly(path) {
			h.ReadOnlySysctls = append(h.ReadOnlySysctls, dir.Name())
		}
	}
	h.Sysctls, err = running.Sysctls(nil)
	return err
}

func readOnly(path string) bool {
	var st unix.Statfs_t
	return unix.Statfs(path, &st) == nil && st.Flags&unix.ST_RDONLY != 0
}
