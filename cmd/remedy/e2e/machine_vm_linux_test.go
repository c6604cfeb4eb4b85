//go:build vm

package e2e

import (
	"bufio"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"remedy/planner/sid"
	"remedy/providers/lab"
)

// machineHCL describes a machine whose only way back from a bad boot is its snapshot.
func machineHCL(vm *lab.Machine, rules ...string) string {
	return vm.HCL(lab.Deploy, "trial_boot = false") + fewRulesHCL("45s", rules...)
}

// failedBoots counts the boots that have ended in a panic.
func failedBoots(vm *lab.Machine) int {
	return strings.Count(vm.Console(), "] Kernel panic - not syncing")
}

// The web server goes on running until the reboot.
const nginxBreakingFamily = `
rule "nginx_is_not_enabled" {
  sid   = 1000003
  title = "nginx does not start at boot"
  check = "test ! -e /etc/systemd/system/multi-user.target.wants/nginx.service"
  fix   = "systemctl disable nginx"
}

family "breaks-nginx" {
  rules = ["nginx_is_not_enabled"]
  wait  = "10m"
}
`

func TestVMFourFamiliesInOneApply(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	c := newController(t, machineHCL(vm, "grub2_audit_argument"),
		auditFamily, argumentFamily("fips", 1000002, "fips=1", "10m"), unbootableFamily("90s"), nginxBreakingFamily)
	// A rehearsal would hold the family that breaks nginx.
	run := c.run(t, 3, "apply", "--auto-approve", "--no-rehearse", "--format", "json")

	wantFamilies(t, run, "kernel-cmdline family_verified", "fips family_verified",
		"unbootable family_reboot_timeout", "breaks-nginx family_health_failed")
	wantRecovered(t, vm, "audit=1", "fips=1")
	if got := vm.Run(t, "cat /proc/sys/crypto/fips_enabled; systemctl is-enabled nginx"); got != "1\nenabled" {
		t.Errorf("FIPS mode and nginx: %q", got)
	}
	wantOneFailedBoot(t, vm)
}

func TestVMIsRestoredThroughLibvirtd(t *testing.T) {
	vm := lab.VM(t, lab.Libvirt)
	run := newController(t, machineHCL(vm), unbootableFamily("90s")).run(t, 3, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	wantFamilies(t, run, "unbootable family_reboot_timeout")
	wantRecovered(t, vm)
	wantOneFailedBoot(t, vm)
}

func TestVMControllerKilledWhileItIsUnbootable(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	run := newController(t, machineHCL(vm), unbootableFamily("90s")).start(t, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	run.until(t, "the boot failed", func() bool { return failedBoots(vm) > 0 })
	run.kill()
	recoverFromAnEmptyDisk(t, vm)
}

func TestVMControllerKilledJustAfterTheRestore(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	watched := *vm
	socket, restored := watchForRestore(t, vm.Socket)
	watched.Socket = socket
	run := newController(t, machineHCL(&watched), unbootableFamily("90s")).start(t, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	run.until(t, "the restore", func() bool { return len(restored) > 0 })
	run.kill()
	recoverFromAnEmptyDisk(t, vm)
}

// recoverFromAnEmptyDisk has a controller with no journal clear up after a killed one.
func recoverFromAnEmptyDisk(t *testing.T, vm *lab.Machine) {
	t.Helper()
	if left := vm.Snapshots(t); len(left) != 1 {
		t.Fatalf("the killed controller left the snapshots %v, want one", left)
	}
	c := newController(t, machineHCL(vm), unbootableFamily("90s"))
	run := c.run(t, 3, "apply", "--auto-approve", "--no-rehearse", "--format", "json", "--restore-old-snapshot")
	if len(run.events(t).withSID(sid.FamilyNotRetried)) == 0 {
		t.Error("the family is not reported as one that has failed before")
	}
	wantRecovered(t, vm)
	wantOneFailedBoot(t, vm)
}

func wantOneFailedBoot(t *testing.T, vm *lab.Machine) {
	t.Helper()
	if got := failedBoots(vm); got != 1 {
		t.Errorf("%d boots failed, want 1", got)
	}
}

// watchForRestore relays a QMP socket. Once QEMU has restored the machine, it
// signals, and holds the controller at its next request.
func watchForRestore(t *testing.T, socket string) (relay string, restored chan struct{}) {
	t.Helper()
	relay, restored = filepath.Join(filepath.Dir(socket), "relay"), make(chan struct{}, 1)
	listener, err := net.Listen("unix", relay)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if qemu, err := net.Dial("unix", socket); err == nil {
				relayUntilRestored(client, qemu, restored)
				qemu.Close()
			}
			client.Close()
		}
	}()
	return relay, restored
}

func relayUntilRestored(client, qemu net.Conn, restored chan<- struct{}) {
	go func() { _, _ = io.Copy(client, qemu) }() // ends when either is closed
	loaded := false
	for requests := bufio.NewScanner(client); requests.Scan(); {
		if loaded { // the controller asks for more only after loadvm has answered
			restored <- struct{}{}
			_, _ = io.Copy(io.Discard, client) // until it is killed
			return
		}
		loaded = strings.Contains(requests.Text(), "loadvm")
		_, _ = io.WriteString(qemu, requests.Text()+"\n") // the controller notices a failure
	}
}

func TestVMWithLockedAuditRulesIsOwedAReboot(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Run(t, "auditctl -e 2")
	c := newController(t, machineHCL(vm, "audit_rules_dac_modification_chown"))
	run := c.run(t, 0, "apply", "--auto-approve", "--no-rehearse", "--format", "json")
	if len(run.events(t).withSID(sid.RebootPending)) != 1 {
		t.Error("no reboot is said to be pending")
	}
}
