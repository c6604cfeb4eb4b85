package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/providers/system/fsys"

	"golang.org/x/sys/unix"
)

// Containers share a bridge, in the range that RFC 2544 reserves for tests.
// The bridge outlives them, so that a packet for a dead one goes nowhere else.
const (
	bridge = "remedy-lab"
	// ControllerAddress is this machine's address, as a container sees it.
	ControllerAddress = "198.18.0.1"
	prefixLength      = "/24"
)

// runDir holds the slots' locks. Like the bridge, they are the whole machine's.
const runDir = "/run/remedy-lab"

// A slot is one host's number, which gives it an address, a directory and
// a cgroup. It is taken for as long as a process holds its lock.
type slot int

const firstSlot, lastSlot slot = 2, 254

func (s slot) String() string  { return strconv.Itoa(int(s)) }
func (s slot) address() string { return "198.18.0." + s.String() }
func (s slot) dir() string     { return filepath.Join(home(), "hosts", s.String()) }
func (s slot) cgroup() string  { return filepath.Join("remedy-lab", s.String()) }

func (s slot) cgroupPath(below ...string) string {
	return filepath.Join(cgroupMount(), s.cgroup(), filepath.Join(below...))
}

// cgroupMount is where the version 2 hierarchy is.
func cgroupMount() string {
	if hybrid := "/sys/fs/cgroup/unified"; fsys.Exists(hybrid) {
		return hybrid
	}
	return "/sys/fs/cgroup"
}

// tryLock returns a file that holds the slot until it is closed.
func (s slot) tryLock() (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(runDir, s.String()), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// takeSlot returns the first free slot, made ready, and its lock.
func takeSlot(ctx context.Context) (slot, *os.File, error) {
	if err := locked(ctx, filepath.Join(runDir, "bridge"), func() error { return makeBridge(ctx) }); err != nil {
		return 0, nil, err
	}
	for s := firstSlot; s <= lastSlot; s++ {
		lock, err := s.tryLock()
		if errors.Is(err, unix.EWOULDBLOCK) {
			continue
		} else if err != nil {
			return 0, nil, err
		}
		if err := errors.Join(s.clear(ctx), os.MkdirAll(s.dir(), 0o755), os.MkdirAll(s.cgroupPath(), 0o755)); err != nil {
			return 0, nil, errors.Join(err, lock.Close())
		}
		return s, lock, nil
	}
	return 0, nil, errors.New("every address of the lab is in use")
}

// clear ends the slot's processes and removes what they left.
func (s slot) clear(ctx context.Context) error {
	if fsys.Exists(s.cgroupPath()) {
		if err := killCgroup(s.cgroupPath()); err != nil {
			return err
		}
		if err := await(ctx, func(context.Context) error { return removeCgroup(s.cgroupPath()) }); err != nil {
			return err
		}
	}
	// The next host at this address may have another hardware address.
	_, err := output(exec.CommandContext(ctx, "ip", "neighbour", "flush", "to", s.address(), "dev", bridge))
	return errors.Join(err, os.RemoveAll(s.dir()))
}

func killCgroup(path string) error {
	return os.WriteFile(filepath.Join(path, "cgroup.kill"), []byte("1"), 0)
}

// removeCgroup fails while any process is left in the cgroup or below it.
func removeCgroup(path string) error {
	var dirs []string
	err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

func makeBridge(ctx context.Context) error {
	if link, err := net.InterfaceByName(bridge); err == nil && link.Flags&net.FlagUp != 0 {
		return nil
	}
	// With no address of its own, a bridge borrows one from whichever port it has.
	ip := exec.CommandContext(ctx, "ip", "-batch", "-")
	ip.Stdin = strings.NewReader(fmt.Sprintf(
		"link add %[1]s address 02:00:c6:12:00:01 type bridge\naddress add %[2]s dev %[1]s\nlink set %[1]s up\n",
		bridge, ControllerAddress+prefixLength))
	if _, err := output(ip); err != nil {
		return fmt.Errorf("making the bridge %s: %w", bridge, err)
	}
	return nil
}
