package lab

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

//go:embed scripts/install.sh
var installScript string

//go:embed scripts/addon.sh
var addonScript string

// addon returns the path of an archive of what the packages add to the reference host.
func addon(ctx context.Context, packages []string) (string, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return "", err
	}
	dir, err := recipe{name: "addon", script: installScript + addonScript, args: append([]string{filepath.Join(built, "tree")}, packages...)}.build(ctx)
	return filepath.Join(dir, "files.tar"), err
}

// installAddon feeds unpack that archive.
func installAddon(ctx context.Context, unpack *exec.Cmd, packages []string) error {
	archive, err := addon(ctx, packages)
	if err != nil {
		return err
	}
	return feed(unpack, archive)
}

const unpackAddon = "tar --extract --numeric-owner --directory / && systemctl daemon-reload"

// Install adds Debian packages that the reference host does not offer, and starts none of their services.
// It replaces the package database, so call it once, on a fresh host.
func (h *Host) Install(t testing.TB, packages ...string) {
	t.Helper()
	check(t, installAddon(t.Context(), h.Command(t.Context(), "bash", "-c", unpackAddon), packages))
}

// Install is [Host.Install] for a virtual machine.
func (m *Machine) Install(t testing.TB, packages ...string) {
	t.Helper()
	check(t, installAddon(t.Context(), m.SSHCommand(t.Context(), Root, unpackAddon), packages))
}

// Copy puts a program of this machine on the virtual one.
func (m *Machine) Copy(t testing.TB, from, to string) {
	t.Helper()
	check(t, feed(m.SSHCommand(t.Context(), Root, "install /dev/stdin "+to), from))
}

// feed runs a command with a file as its input.
func feed(cmd *exec.Cmd, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	cmd.Stdin = file
	_, err = output(cmd)
	return err
}
