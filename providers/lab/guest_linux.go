package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed scripts/vm-disk.sh
var vmDiskScript string

const referenceMegabytes = 1024

// referenceGuest returns the reference host as it is just after its first boot.
func referenceGuest(ctx context.Context, hypervisor Hypervisor) (guest, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return guest{}, err
	}
	// Only the QEMU that saved a machine is sure to resume it.
	version, err := output(exec.CommandContext(ctx, "qemu-system-x86_64", "--version"))
	if err != nil {
		return guest{}, err
	}
	disk := recipe{name: "vm", script: vmDiskScript, args: []string{filepath.Join(built, "tree"), version, cpus}}
	err = cached(ctx, disk.dir(), func(work string) error {
		if err := disk.run(ctx, work); err != nil {
			return err
		}
		return saveFirstBoot(ctx, work)
	})
	g := guest{backing: filepath.Join(disk.dir(), "booted.qcow2"), megabytes: referenceMegabytes}
	if hypervisor == QEMU { // libvirt lays out the devices differently
		g.memory = filepath.Join(disk.dir(), "booted.memory")
	}
	return g, err
}

// saveFirstBoot turns dir's new.qcow2 into booted.qcow2 and booted.memory.
func saveFirstBoot(ctx context.Context, dir string) (err error) {
	fresh := filepath.Join(dir, "new.qcow2")
	defer os.Remove(fresh)
	m, err := startMachine(ctx, QEMU, guest{backing: fresh, megabytes: referenceMegabytes})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if err := m.awaitBoot(ctx); err != nil {
		return err
	}
	if _, err := m.backDoor.SSH(ctx, Root, "update-grub && sync"); err != nil {
		return fmt.Errorf("update-grub: %w", err)
	}
	for _, line := range []string{"migrate_set_parameter max-bandwidth 8G", fmt.Sprintf(`migrate -d "exec:cat >'%s/booted.memory'"`, dir)} {
		if _, err := m.monitor(ctx, line); err != nil {
			return err
		}
	}
	if err := m.awaitMonitor(ctx, "info migrate", "completed"); err != nil {
		return err
	}
	_, err = output(exec.CommandContext(ctx, "qemu-img", "convert", "--force-share", "-O", "qcow2", m.Disk, filepath.Join(dir, "booted.qcow2")))
	return err
}
