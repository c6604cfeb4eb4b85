package sandbox

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// Claim gives the sandbox's loopback interface one more address, so that a connection within the
// sandbox can seem to come from elsewhere.
func (b *Box) Claim(addr netip.Addr) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	const loopbackIndex = 1
	family, ip, order := uint8(unix.AF_INET6), addr.AsSlice(), binary.NativeEndian
	if addr.Is4() {
		family = unix.AF_INET
	}
	address, _ := binary.Append(nil, order, unix.IfAddrmsg{Family: family, Prefixlen: uint8(addr.BitLen()), Flags: unix.IFA_F_NODAD,
		Index: loopbackIndex})
	local, _ := binary.Append(nil, order, unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(ip)), Type: unix.IFA_LOCAL})
	body := slices.Concat(address, local, ip)
	header, _ := binary.Append(nil, order, unix.NlMsghdr{
		Len: uint32(unix.SizeofNlMsghdr + len(body)), Type: unix.RTM_NEWADDR,
		Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE | unix.NLM_F_REPLACE,
	})
	if _, err := unix.Write(fd, append(header, body...)); err != nil {
		return err
	}
	reply := make([]byte, os.Getpagesize())
	if _, err := unix.Read(fd, reply); err != nil {
		return err
	}
	if code := int32(order.Uint32(reply[unix.SizeofNlMsghdr:])); code != 0 {
		return os.NewSyscallError("adding "+addr.String()+" to loopback", syscall.Errno(-code))
	}
	return nil
}

// runOnline runs cmd in the sandbox's file system but the host's network.
func runOnline(cmd *exec.Cmd) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		own, err := os.Open("/proc/thread-self/ns/net")
		if err != nil {
			done <- err
			return
		}
		defer own.Close()
		if err := unix.Setns(fdHostNetwork, unix.CLONE_NEWNET); err != nil {
			done <- err
			return
		}
		started := cmd.Start()
		// A thread that cannot come back stays locked, and so ends with this goroutine.
		back := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET)
		if back == nil {
			runtime.UnlockOSThread()
		}
		done <- errors.Join(started, back)
	}()
	if err := <-done; err != nil {
		return err
	}
	return cmd.Wait()
}
