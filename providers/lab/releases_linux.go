package lab

import (
	_ "embed"
	"path/filepath"
	"remedy/config/base/shell"
	"testing"
)

//go:embed scripts/security-mirror.sh
var securityMirror string

// Release is a codename of Debian.
type Release string

// The releases. Debian 11 has no OpenSCAP.
const (
	Debian12 Release = "bookworm"
	Debian13 Release = "trixie"
)

// Behind boots the reference host as a release of Debian has it, with none of its security updates. Those are in a
// signed copy of Debian's own security suite, which is one of its sources.
func Behind(t testing.TB, release Release) *Host {
	t.Helper()
	Require(t)
	current := reference()
	built, err := current.build(t.Context())
	check(t, err)
	// All of the lab's hosts have the same keys.
	hook := securityMirror + "cp -a " + shell.Join([]string{filepath.Join(built, "tree/etc/ssh")}) + `/ssh_host_* "$1/etc/ssh"`
	built, err = recipe{name: string(release), script: current.script, args: []string{string(release), filepath.Join(built, "id_ecdsa"), hook}}.build(t.Context())
	check(t, err)
	h, err := startImage(t.Context(), built, Options{})
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}
