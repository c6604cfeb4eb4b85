package lab

import (
	_ "embed"
	"os/exec"
	"path/filepath"
	"remedy/config/base/shell"
	"testing"
)

var (
	//go:embed scripts/security-mirror.sh
	securityMirror string
	//go:embed scripts/lend-oscap.sh
	lendOscap string
	//go:embed scripts/ubuntu-ways.sh
	ubuntuWays string
)

// Release is a codename of Debian.
type Release string

// The releases.
const (
	Debian11 Release = "bullseye"
	Debian12 Release = "bookworm"
	Debian13 Release = "trixie"
)

// Behind boots the reference host as a release of Debian has it, with none of its security updates. Those are in a
// signed copy of Debian's own security suite, which is one of its sources. That suite is gone for Debian 11.
func Behind(t testing.TB, release Release) *Host {
	t.Helper()
	hook := securityMirror
	if release == Debian11 {
		hook = ""
	}
	Require(t)
	current := reference()
	built, err := current.build(t.Context())
	check(t, err)
	// All of the lab's hosts have the same keys.
	hook += "cp -a " + shell.Join([]string{filepath.Join(built, "tree/etc/ssh")}) + `/ssh_host_* "$1/etc/ssh"`
	built, err = recipe{name: string(release), script: current.script, args: []string{string(release), filepath.Join(built, "id_ecdsa"), hook}}.build(t.Context())
	check(t, err)
	h, err := startImage(t.Context(), built, Options{})
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

// LendOscap gives an older release the reference host's OpenSCAP. Debian 11 has none, and that of 12 overlooks units.
func (h *Host) LendOscap(t testing.TB) {
	t.Helper()
	_, err := output(exec.CommandContext(t.Context(), "bash", "-c", lendOscap, "lend", filepath.Join(reference().dir(), "tree"), h.Root(t)))
	check(t, err)
}

// TakeUbuntusWays gives a fresh container sshd by socket, sudo-rs, uutils, and a needrestart that does not ask.
func (h *Host) TakeUbuntusWays(t testing.TB) {
	t.Helper()
	h.Install(t, "needrestart", "rust-coreutils", "sudo-rs")
	h.Run(t, ubuntuWays)
}
