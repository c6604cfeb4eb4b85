package lab

import (
	_ "embed"
	"path/filepath"
	"testing"
)

//go:embed scripts/arm64.sh
var arm64Script string

// ARM64 boots a small Debian 13 for that CPU under QEMU. It has sshd, sudo and auditd, offers cron, and has no boot loader.
func ARM64(t testing.TB) *Machine {
	t.Helper()
	Require(t)
	built, err := reference().build(t.Context())
	check(t, err)
	built, err = recipe{name: "arm64", script: arm64Script, args: []string{filepath.Join(built, "tree")}}.build(t.Context())
	check(t, err)
	m := testMachine(t, QEMU, guest{backing: filepath.Join(built, "new.qcow2"), armKernel: filepath.Join(built, "vmlinuz"), megabytes: referenceMegabytes})
	check(t, m.join(t.Context()))
	return m
}
