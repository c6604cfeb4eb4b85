package lab

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"remedy/providers/snapshot/qemu/qmp"
)

var (
	//go:embed scripts/libvirtd.sh
	libvirtdScript string
	//go:embed scripts/domain.xml
	domainXML string
)

// diskDevice is the id that libvirt gives the first disk.
const diskDevice = "virtio-disk0"

// cpus is one. With a thread for each of several, the emulator has races that can hang a guest on a busy machine.
// With one thread for all, they spend most of their time waiting for each other.
const cpus = "1"

// backDoorNetwork is QEMU's description of eth0.
func (m *Machine) backDoorNetwork() string {
	return "user,id=net,restrict=on,hostfwd=tcp:" + m.backDoor.HostPort() + "-:22"
}

func (m *Machine) startQEMU(ctx context.Context, g guest) error {
	m.Socket = filepath.Join(m.dir, "qmp")
	tap := "remedy-vm" + m.slot.String()
	board := []string{"qemu-system-x86_64", "-device", "virtio-blk-pci,drive=disk,id=" + diskDevice}
	if g.armKernel != "" {
		board = []string{
			"qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72", "-device", "nvme,drive=disk,serial=lab",
			"-kernel", g.armKernel, "-append", "root=/dev/nvme0n1 rootwait rw quiet mitigations=off net.ifnames=0",
		}
	}
	argv := append(board,
		"-accel", "tcg", "-smp", cpus, "-m", strconv.Itoa(g.megabytes),
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-shutdown",
		"-drive", "if=none,id=disk,format=qcow2,file="+m.Disk,
		"-netdev", m.backDoorNetwork(), "-device", "virtio-net-pci,netdev=net,romfile=",
		"-netdev", "tap,id=tap,script=no,downscript=no,ifname="+tap, "-device", "virtio-net-pci,netdev=tap,romfile=",
		"-device", "virtio-rng-pci",
		"-qmp", "unix:"+m.Socket+",server=on,wait=off",
		// The lab has a monitor of its own, so that it never keeps remedy waiting.
		"-qmp", "unix:"+m.ownSocket()+",server=on,wait=off",
	)
	if g.uefi != "" {
		if err := copyFile(g.variables, m.variables()); err != nil {
			return err
		}
		argv[0] = filepath.Join(g.uefi, "qemu")
		argv = append(argv, "-drive", "if=pflash,format=raw,readonly=on,file="+filepath.Join(g.uefi, "code.fd"), "-drive", "if=pflash,format=raw,file="+m.variables())
	}
	if g.memory != "" {
		argv = append(argv, "-incoming", fmt.Sprintf("exec:cat '%s'", g.memory))
	}
	if err := m.spawn(argv...); err != nil {
		return err
	}
	if err := m.awaitMonitor(ctx, "info status", "running"); err != nil {
		return err
	}
	_, err := output(exec.CommandContext(ctx, "ip", "link", "set", tap, "master", bridge, "up"))
	return err
}

func (m *Machine) variables() string { return filepath.Join(m.dir, "variables.fd") }

func (m *Machine) ownSocket() string { return filepath.Join(m.dir, "qmp-lab") }

func (m *Machine) startLibvirt(ctx context.Context, g guest) error {
	m.URI = "qemu:///system?socket=" + filepath.Join(m.dir, "libvirt-sock")
	if err := m.spawn("bash", "-c", libvirtdScript); err != nil {
		return err
	}
	err := m.process.await(ctx, "libvirtd", func(ctx context.Context) error {
		_, err := output(m.virsh(ctx, "version"))
		return err
	})
	if err != nil {
		return err
	}
	define := m.virsh(ctx, "define /dev/stdin; start "+m.Name)
	define.Stdin = strings.NewReader(fmt.Sprintf(domainXML, m.Name, g.megabytes, m.Disk, bridge, m.backDoorNetwork()))
	if _, err := output(define); err != nil {
		return fmt.Errorf("virsh: %w\n%s", err, m.Console())
	}
	return nil
}

func (m *Machine) virsh(ctx context.Context, args ...string) *exec.Cmd {
	uri := strings.Replace(m.URI, "qemu:", "qemu+unix:", 1)
	return exec.CommandContext(ctx, "virsh", append([]string{"--quiet", "--connect", uri}, args...)...)
}

// Monitor runs a command of QEMU's human monitor, and returns what it prints.
func (m *Machine) Monitor(t testing.TB, line string) string {
	t.Helper()
	printed, err := m.monitor(t.Context(), line)
	check(t, err)
	return strings.TrimSpace(printed)
}

func (m *Machine) monitor(ctx context.Context, line string) (printed string, err error) {
	if m.hypervisor == Libvirt {
		return output(m.virsh(ctx, "qemu-monitor-command", "--hmp", m.Name, line))
	}
	err = qmp.Session(ctx, m.ownSocket(), func(monitor *qmp.Monitor) error {
		printed, err = qmp.Query[string](monitor, "human-monitor-command", qmp.Arguments{"command-line": line})
		return err
	})
	return printed, err
}

func (m *Machine) awaitMonitor(ctx context.Context, line, want string) error {
	return m.process.await(ctx, "QEMU", func(ctx context.Context) error {
		printed, err := m.monitor(ctx, line)
		if err == nil && !strings.Contains(printed, want) {
			return fmt.Errorf("%s: %s", line, printed)
		}
		return err
	})
}

// Snapshots returns the names of the snapshots in the machine's disk, as
// qemu-img reads them.
func (m *Machine) Snapshots(t testing.TB) []string {
	t.Helper()
	printed, err := output(exec.CommandContext(t.Context(), "qemu-img", "info", "--force-share", "--output=json", m.Disk))
	check(t, err)
	var info struct{ Snapshots []struct{ Name string } }
	check(t, json.Unmarshal([]byte(printed), &info))
	var names []string
	for _, snapshot := range info.Snapshots {
		names = append(names, snapshot.Name)
	}
	return names
}

// WriteDisk sets the first byte of a [BlankVM]'s disk, as its guest would.
func (m *Machine) WriteDisk(t *testing.T, value byte) {
	t.Helper()
	for _, command := range []string{fmt.Sprintf("write -P %d 0 512", value), "flush"} {
		m.Monitor(t, fmt.Sprintf("qemu-io -d /machine/peripheral/%s/virtio-backend %q", diskDevice, command))
	}
}

// ReadDisk returns the first byte of the machine's disk.
func (m *Machine) ReadDisk(t *testing.T) (value byte) {
	t.Helper()
	dump, err := output(exec.CommandContext(t.Context(), "qemu-io", "--read-only", "--force-share", "-c", "read -v 0 1", m.Disk))
	check(t, err)
	_, err = fmt.Sscanf(dump, "00000000: %x", &value)
	check(t, err)
	return value
}
