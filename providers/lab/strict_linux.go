package lab

import (
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"testing"
)

var (
	//go:embed scripts/strict-tree.sh
	strictTreeScript string
	//go:embed scripts/strict-volumes.sh
	strictVolumesScript string
)

const networkManager = `nmcli connection add type ethernet con-name eth1 ifname eth1 ip4 %s ethernet.cloned-mac-address %s; nmcli --wait 120 connection up eth1`

// Strict starts a virtual machine that is built as a STIG demands, and of the parts that the RHEL family has:
// UEFI, dracut, XFS on LVM with separate file systems, SELinux enforcing, firewalld, NetworkManager and cloud-init.
// It has [Dana] from a directory, and fapolicyd, which is not started.
func Strict(t testing.TB) *Machine {
	t.Helper()
	Require(t)
	g, err := strictGuest(t.Context())
	check(t, err)
	m := testMachine(t, QEMU, g)
	check(t, m.join(t.Context()))
	return m
}

// StartStrict is [Strict] for programs other than tests.
func StartStrict(ctx context.Context) (*Machine, error) {
	g, err := strictGuest(ctx)
	if err != nil {
		return nil, err
	}
	return startJoined(ctx, g)
}

func strictGuest(ctx context.Context) (guest, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return guest{}, err
	}
	// A name that ends in a minus is removed.
	own := []string{
		"dracut", "fapolicyd", "fdisk", "firewalld", "network-manager", "selinux-policy-default",
		"ifupdown-", "initramfs-tools-",
	}
	args := slices.Concat([]string{filepath.Join(built, "tree")}, own, uefiPackages(), directoryPackages())
	dir, err := recipe{name: "strict", script: installScript + strictTreeScript, args: args}.build(ctx)
	if err != nil {
		return guest{}, err
	}
	g, err := installation{
		tree: filepath.Join(dir, "tree"), firmware: UEFI, megabytes: 2048,
		steps: []string{joinDirectory() + strictVolumesScript},
	}.guest(ctx)
	g.network = networkManager
	return g, err
}
