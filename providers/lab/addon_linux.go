package lab

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

//go:embed scripts/addon.sh
var addonScript string

// addon returns an archive of what the packages add to the reference host.
func addon(t testing.TB, packages []string) string {
	t.Helper()
	built, err := reference().build(t.Context())
	check(t, err)
	dir, err := recipe{name: "addon", script: addonScript, args: append([]string{filepath.Join(built, "tree")}, packages...)}.build(t.Context())
	check(t, err)
	return filepath.Join(dir, "files.tar")
}

const unpackAddon = "tar --extract --numeric-owner --directory / && systemctl daemon-reload"

// Install adds Debian packages that the reference host does not offer, and starts none of their services.
// It replaces the package database, so call it once, on a fresh host.
func (h *Host) Install(t testing.TB, packages ...string) {
	t.Helper()
	feed(t, h.Command(t.Context(), "bash", "-c", unpackAddon), addon(t, packages))
}

// Install is [Host.Install] for a virtual machine.
func (m *Machine) Install(t testing.TB, packages ...string) {
	t.Helper()
	feed(t, m.SSHCommand(t.Context(), Root, unpackAddon), addon(t, packages))
}

// Copy puts a program of this machine on the virtual one.
func (m *Machine) Copy(t testing.TB, from, to string) {
	t.Helper()
	feed(t, m.SSHCommand(t.Context(), Root, "install /dev/stdin "+to), from)
}

// feed runs a command with a file as its input.
func feed(t testing.TB, cmd *exec.Cmd, path string) {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	cmd.Stdin = file
	_, err = output(cmd)
	check(t, err)
}
