package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Hypervisor is what runs a virtual machine. Its value is the type of the
// snapshot block that fits.
type Hypervisor string

// The hypervisors.
const (
	QEMU    Hypervisor = "qemu"    // resumes a saved boot, in seconds
	Libvirt Hypervisor = "libvirt" // boots under a private libvirtd, in about a minute
)

// Firmware is how a virtual machine boots.
type Firmware string

// The firmwares.
const (
	BIOS Firmware = "BIOS"
	UEFI Firmware = "UEFI"
)

// Machine is a virtual machine, on the same bridge as the containers.
type Machine struct {
	Endpoint
	Disk   string // a qcow2 image
	Socket string // under QEMU, its QMP socket
	URI    string // under Libvirt, the daemon; the domain is Name

	// backDoor is a port forwarded from loopback to a second interface. It works
	// before the machine knows its address. It would not do for remedy: QEMU keeps
	// each attempt to connect during a reboot, and floods sshd with them afterwards.
	backDoor   Endpoint
	hypervisor Hypervisor
	slot       slot
	lock       *os.File
	dir        string
	process    *daemon
	network    string // see guest
}

// guest is what a machine starts with.
type guest struct {
	backing   string // the disk below the machine's own; empty for a blank one
	memory    string // a saved machine to resume
	uefi      string // the directory with the emulator and the firmware, under UEFI
	variables string // the firmware's
	armKernel string // makes it an arm64 machine, which boots this directly
	megabytes int
	network   string // a format for the script that gives eth1 its address and its hardware address
}

// VM starts the reference host as a virtual machine, which has what a container
// lacks: a boot loader, its own kernel, and auditd. It is named vm1, and lasts
// as long as the test. Emulation makes it over ten times slower.
func VM(t testing.TB, hypervisor Hypervisor) *Machine {
	t.Helper()
	return referenceVM(t, hypervisor, BIOS)
}

// VMWith is [VM] under QEMU. Under UEFI, the machine also has /var on a volume of LVM, with XFS.
func VMWith(t testing.TB, firmware Firmware) *Machine {
	t.Helper()
	return referenceVM(t, QEMU, firmware)
}

func referenceVM(t testing.TB, hypervisor Hypervisor, firmware Firmware) *Machine {
	t.Helper()
	Require(t)
	g, err := referenceGuest(t.Context(), hypervisor, firmware)
	check(t, err)
	m := testMachine(t, hypervisor, g)
	check(t, m.join(t.Context()))
	return m
}

// StartVM is [VM] under QEMU, for programs other than tests. The machine lasts until it is closed, or this process ends.
func StartVM(ctx context.Context) (*Machine, error) {
	g, err := referenceGuest(ctx, QEMU, BIOS)
	if err != nil {
		return nil, err
	}
	return startJoined(ctx, g)
}

func startJoined(ctx context.Context, g guest) (*Machine, error) {
	m, err := startMachine(ctx, QEMU, g)
	if err != nil {
		return nil, err
	}
	if err := m.join(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// join waits for the boot, and gives the machine its address on the bridge.
func (m *Machine) join(ctx context.Context) (err error) {
	if err := m.awaitBoot(ctx); err != nil {
		return err
	}
	m.Endpoint, err = newEndpoint(m.Name, m.slot.address(), 22, m.slot.dir())
	if err != nil {
		return err
	}
	// This makes one of many copies of a saved machine a host of its own.
	network := fmt.Sprintf(m.network, m.Address+prefixLength, fmt.Sprintf("02:00:c6:12:00:%02x", int(m.slot)))
	_, err = m.backDoor.SSH(ctx, Root, fmt.Sprintf("set -e\n%s\ndate --set @%d", network, time.Now().Unix()))
	return err
}

const ifupdown = `printf 'auto eth1\niface eth1 inet static\n\taddress %s\n\thwaddress %s\n' >/etc/network/interfaces.d/eth1; ifup eth1`

// BlankVM starts a small machine with an empty disk, for tests of snapshots.
func BlankVM(t testing.TB, hypervisor Hypervisor) *Machine {
	t.Helper()
	Require(t)
	return testMachine(t, hypervisor, guest{megabytes: 16})
}

func testMachine(t testing.TB, hypervisor Hypervisor, g guest) *Machine {
	t.Helper()
	m, err := startMachine(t.Context(), hypervisor, g)
	check(t, err)
	t.Cleanup(func() {
		if console := m.Console(); t.Failed() {
			t.Logf("the end of %s's console:\n%s", m.Name, console[max(0, len(console)-4096):])
			// These tell a guest that hangs from one that waits for a key.
			registers, err := m.monitor(context.Background(), "info registers")
			t.Logf("its registers: %.400s %v", registers, err)
		}
		check(t, m.Close())
	})
	return m
}

func startMachine(ctx context.Context, hypervisor Hypervisor, g guest) (m *Machine, err error) {
	m = &Machine{Endpoint: Endpoint{Name: "vm1"}, hypervisor: hypervisor, network: cmp.Or(g.network, ifupdown)}
	m.slot, m.lock, err = takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.start(ctx, g); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Close destroys the machine and frees its address. A test's machine is closed for it.
func (m *Machine) Close() error {
	defer m.lock.Close()
	if m.process != nil {
		m.process.stop()
	}
	return errors.Join(os.RemoveAll(m.dir), m.slot.clear(context.Background()))
}

func (m *Machine) start(ctx context.Context, g guest) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	// Not the slot's directory, whose path may be too long for a socket.
	m.dir, err = os.MkdirTemp("", "remedy-vm")
	if err != nil {
		return err
	}
	m.Disk, m.backDoor = filepath.Join(m.dir, "disk.qcow2"), Endpoint{Address: "127.0.0.1", Port: port}
	create := []string{"create", "-f", "qcow2", m.Disk, "8G"}
	if g.backing != "" {
		create = append(create, "-F", "qcow2", "-b", g.backing)
		m.backDoor, err = newEndpoint(m.Name, m.backDoor.Address, port, m.dir)
		if err != nil {
			return err
		}
	}
	if _, err := output(exec.CommandContext(ctx, "qemu-img", create...)); err != nil {
		return fmt.Errorf("qemu-img: %w", err)
	}
	if m.hypervisor == Libvirt {
		return m.startLibvirt(ctx, g)
	}
	return m.startQEMU(ctx, g)
}

// spawn runs the machine's one process, which removes its directory at the end.
func (m *Machine) spawn(argv ...string) (err error) {
	cmd := isolated(context.Background(), "vm", daemonScript, append([]string{m.dir}, argv...)...)
	cmd.Dir = m.dir
	m.process, err = startDaemon(cmd, m.slot)
	return err
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (m *Machine) awaitBoot(ctx context.Context) error {
	return m.process.await(ctx, m.Name+" to boot", func(ctx context.Context) error {
		_, err := m.backDoor.SSH(ctx, Root, finishBoot)
		return err
	})
}

// Run runs a script as root over SSH. It fails the test on an error, and trims
// the output.
func (m *Machine) Run(t testing.TB, script string) string {
	t.Helper()
	out, err := m.backDoor.SSH(t.Context(), Root, "set -e\n"+script)
	if err != nil {
		t.Fatalf("%s: %s: %v", m.Name, script, err)
	}
	return strings.TrimSpace(out)
}

// Reboot restarts the machine with more kernel arguments, which last until the next update-grub.
func (m *Machine) Reboot(t testing.TB, arguments string) {
	t.Helper()
	m.Run(t, fmt.Sprintf(`sed -i '/vmlinuz/s/$/ %s/' /boot/grub/grub.cfg`, arguments))
	m.RebootAs(t, Root, func(command string) string { return command })
}

// orderReboot lets the login that gives it end first.
const orderReboot = "systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot"

// RebootAs restarts a machine that may refuse root. asRoot makes the user run a command as root.
func (m *Machine) RebootAs(t testing.TB, user User, asRoot func(command string) string) {
	t.Helper()
	check(t, m.reboot(t.Context(), m.Endpoint, user, asRoot(orderReboot)))
}

// reboot has user give the order, and waits until the next boot is done.
func (m *Machine) reboot(ctx context.Context, door Endpoint, user User, order string) error {
	before, err := door.SSH(ctx, user, readBootID+"; "+order+" >/dev/null")
	if err != nil {
		return err
	}
	return m.process.await(ctx, m.Name+" to reboot", func(ctx context.Context) error {
		_, err := door.SSH(ctx, user, fmt.Sprintf("[[ $(%s) != %s ]] && %s", readBootID, strings.TrimSpace(before), finishBoot))
		return err
	})
}

// Await waits, through any number of boots, until the machine is up and a script succeeds on it as root.
func (m *Machine) Await(t testing.TB, script string) {
	t.Helper()
	check(t, m.process.await(t.Context(), m.Name+": "+script, func(ctx context.Context) error {
		// A login that a power cut ends would hang for good.
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		_, err := m.SSH(ctx, Root, finishBoot+" && "+script)
		return err
	}))
}

// Console returns what the machine has written to its serial port so far.
func (m *Machine) Console() string {
	return m.process.printed()
}

// HCL returns a host block that logs in as user, and its snapshot block.
func (m *Machine) HCL(user User, attributes ...string) string {
	arguments := fmt.Sprintf("socket = %q", m.Socket)
	if m.hypervisor == Libvirt {
		arguments = fmt.Sprintf("uri    = %q\n  domain = %q", m.URI, m.Name)
	}
	attributes = append([]string{fmt.Sprintf("snapshot      = snapshot.%s.lab", m.hypervisor)}, attributes...)
	return fmt.Sprintf("%s\nsnapshot %q \"lab\" {\n  %s\n}\n", m.Endpoint.HCL(user, attributes...), m.hypervisor, arguments)
}
