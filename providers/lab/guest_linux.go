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

//go:embed scripts/vm-volumes.sh
var vmVolumesScript string

//go:embed scripts/emulator.sh
var emulatorScript string

const referenceMegabytes = 1024

// referenceGuest returns the reference host as it is just after its first boot.
func referenceGuest(ctx context.Context, hypervisor Hypervisor, firmware Firmware) (guest, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return guest{}, err
	}
	// Only the QEMU that saved a machine is sure to resume it.
	version, err := output(exec.CommandContext(ctx, "qemu-system-x86_64", "--version"))
	if err != nil {
		return guest{}, err
	}
	disk := recipe{name: "vm", script: vmDiskScript, args: []string{filepath.Join(built, "tree"), "", version, cpus}}
	g := guest{megabytes: referenceMegabytes}
	if firmware == UEFI {
		disk.args[1], err = addon(ctx, []string{"grub-efi-amd64-bin", "lvm2", "mtools", "systemd-boot-efi", "systemd-boot-tools", "xfsprogs"})
		if err != nil {
			return g, err
		}
		g.uefi, err = recipe{name: "emulator", script: emulatorScript}.build(ctx)
		if err != nil {
			return g, err
		}
		disk.args, g.variables = append(disk.args, vmVolumesScript, g.uefi), filepath.Join(g.uefi, "variables.fd")
	}
	err = cached(ctx, disk.dir(), func(work string) error {
		if err := disk.run(ctx, work); err != nil {
			return err
		}
		return saveFirstBoot(ctx, work, g)
	})
	g.backing = filepath.Join(disk.dir(), "booted.qcow2")
	if firmware == UEFI {
		g.variables = filepath.Join(disk.dir(), "booted.fd")
	}
	if hypervisor == QEMU { // libvirt lays out the devices differently
		g.memory = filepath.Join(disk.dir(), "booted.memory")
	}
	return g, err
}

// saveFirstBoot turns dir's new.qcow2 into booted.qcow2 and booted.memory.
func saveFirstBoot(ctx context.Context, dir string, g guest) (err error) {
	g.backing = filepath.Join(dir, "new.qcow2")
	defer os.Remove(g.backing)
	m, err := startMachine(ctx, QEMU, g)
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
	if g.uefi != "" {
		if err := errors.Join(m.moveVar(ctx), copyFile(m.variables(), filepath.Join(dir, "booted.fd"))); err != nil {
			return err
		}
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

// moveVar puts /var on LVM, and boots with that.
func (m *Machine) moveVar(ctx context.Context) error {
	if _, err := m.backDoor.SSH(ctx, Root, vmVolumesScript+orderReboot); err != nil {
		return fmt.Errorf("moving /var: %w", err)
	}
	return m.process.await(ctx, "a boot with /var on LVM", func(ctx context.Context) error {
		_, err := m.backDoor.SSH(ctx, Root, "mountpoint -q /var && "+finishBoot+" && sync")
		return err
	})
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
