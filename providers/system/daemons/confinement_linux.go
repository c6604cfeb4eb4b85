package daemons

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/planner/platform"
	"remedy/providers/system/tool"
)

// ReloadSELinux has the kernel load its policy again, if that is one of the changed paths. The booleans keep their values.
func ReloadSELinux(ctx context.Context, changed []string) error {
	isPolicy := func(path string) bool {
		matches, _ := filepath.Match("/etc/selinux/*/policy/policy.*", path) // the pattern is valid
		return matches
	}
	// A sandbox or a container sees the host's SELinux read-only, or not at all.
	if !slices.ContainsFunc(changed, isPolicy) || unix.Access("/sys/fs/selinux/load", unix.W_OK) != nil {
		return nil
	}
	return tool.Run(ctx, "load_policy")
}

// ReloadTrust has a running fapolicyd read anew which programs are trusted, if the changed paths bear on that.
// A package manager tells it by itself, but nothing does when a package goes back as files.
func ReloadTrust(changed []string) error {
	bears := func(path string) bool {
		return platform.Is(path, platform.Software) || strings.HasPrefix(path, "/etc/fapolicyd/") && strings.Contains(path, "trust")
	}
	if !slices.ContainsFunc(changed, bears) {
		return nil
	}
	// This is what rpm's plugin does. "fapolicyd-cli --update" would wait for good where no daemon reads, as in a sandbox.
	pipe, err := os.OpenFile("/run/fapolicyd/fapolicyd.fifo", os.O_WRONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ENXIO) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = pipe.WriteString("1\n")
	return errors.Join(err, pipe.Close())
}
