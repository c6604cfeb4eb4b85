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

// uefiPackages are what a machine needs for UEFI, LVM and XFS.
func uefiPackages() []string {
	return []string{"grub-efi-amd64-bin", "lvm2", "mtools", "systemd-boot-efi", "systemd-boot-tools", "xfsprogs"}
}

// An installation is how a machine is made.
type installation struct {
	tree     string
	addon    string // an archive to unpack on the tree, if any
	firmware Firmware
	// steps are scripts that the new machine runs. It reboots after each.
	steps     []string
	megabytes int
}

// referenceGuest returns the reference host as it is just after its first boot.
func referenceGuest(ctx context.Context, hypervisor Hypervisor, firmware Firmware) (guest, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return guest{}, err
	}
	in := installation{tree: filepath.Join(built, "tree"), firmware: firmware, megabytes: referenceMegabytes}
	if firmware == UEFI {
		in.steps = []string{vmVolumesScript}
		if in.addon, err = addon(ctx, uefiPackages()); err != nil {
			return guest{}, err
		}
	}
	g, err := in.guest(ctx)
	if hypervisor == Libvirt { // it lays out the devices differently
		g.memory = ""
	}
	return g, err
}

// guest installs the machine unless it is cached, and returns it as it was saved, up and running.
func (in installation) guest(ctx context.Context) (guest, error) {
	// Only the QEMU that saved a machine is sure to resume it.
	version, err := output(exec.CommandContext(ctx, "qemu-system-x86_64", "--version"))
	if err != nil {
		return guest{}, err
	}
	g := guest{megabytes: in.megabytes}
	if in.firmware == UEFI {
		g.uefi, err = recipe{name: "emulator", script: emulatorScript}.build(ctx)
		if err != nil {
			return g, err
		}
		g.variables = filepath.Join(g.uefi, "variables.fd")
	}
	disk := recipe{name: "vm", script: vmDiskScript, args: append([]string{in.tree, string(in.firmware), in.addon, version, cpus, g.uefi}, in.steps...)}
	err = cached(ctx, disk.dir(), func(work string) error {
		if err := disk.run(ctx, work); err != nil {
			return err
		}
		return saveFirstBoot(ctx, work, g, in.steps)
	})
	g.backing, g.memory = filepath.Join(disk.dir(), "booted.qcow2"), filepath.Join(disk.dir(), "booted.memory")
	if in.firmware == UEFI {
		g.variables = filepath.Join(disk.dir(), "booted.fd")
	}
	return g, err
}

// saveFirstBoot turns dir's new.qcow2 into booted.qcow2 and booted.memory.
func saveFirstBoot(ctx context.Context, dir string, g guest, steps []string) (err error) {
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
	if _, err := m.backDoor.SSH(ctx, Root, "update-grub"); err != nil {
		return fmt.Errorf("update-grub: %w", err)
	}
	for i, step := range steps {
		if _, err := m.backDoor.SSH(ctx, Root, step); err != nil {
			return fmt.Errorf("step %d of the installation: %w", i+1, err)
		}
		if err := m.reboot(ctx, m.backDoor, Root, orderReboot); err != nil {
			return err
		}
	}
	if _, err := m.backDoor.SSH(ctx, Root, "sync"); err != nil {
		return err
	}
	if g.uefi != "" {
		if err := copyFile(m.variables(), filepath.Join(dir, "booted.fd")); err != nil {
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

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
