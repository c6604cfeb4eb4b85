package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

// confine limits every process that the sandbox starts from now on. Process 1 keeps its own
// capabilities, which also stops the others from tracing it or using its descriptors.
func confine() error {
	return errors.Join(dropCapabilities(), filterSystemCalls())
}

// dropCapabilities leaves those that act on files, users and the sandbox's own processes and ports.
// Each thread has its own. psx reaches them all, which package syscall cannot in a build with cgo.
func dropCapabilities() error {
	kept := []uintptr{
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID,
		unix.CAP_SETPCAP, unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT, unix.CAP_SYS_RESOURCE,
	}
	for capability := range uintptr(64) {
		if slices.Contains(kept, capability) {
			continue
		}
		_, _, errno := psx.Syscall3(unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, capability, 0)
		if errno == unix.EINVAL {
			break // past the kernel's last
		} else if errno != 0 {
			return os.NewSyscallError("prctl", errno)
		}
	}
	// What is inheritable would come back when root runs a program, bounding set or not.
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	sets := new([2]unix.CapUserData)
	if err := unix.Capget(header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	if _, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(unsafe.Pointer(header)), uintptr(unsafe.Pointer(sets)), 0); errno != 0 {
		return os.NewSyscallError("capset", errno)
	}
	return nil
}

// filterSystemCalls closes what namespaces leave open: the kernel's keyrings, and sockets of kinds that
// reach past a network namespace (vsock, audit) or load a module when they are made (netfilter, SCTP).
// PAM and sudo take a missing audit socket for a kernel without audit, and carry on.
func filterSystemCalls() error {
	// All are little-endian, as the offsets of the arguments assume.
	arch, ok := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64,
		"ppc64le": unix.AUDIT_ARCH_PPC64LE, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	const number, architecture, domain, protocol = 0, 4, 16, 32 // offsets in struct seccomp_data
	allow := answer(unix.SECCOMP_RET_ALLOW)
	refuse := func(errno syscall.Errno) bpf { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
	protocols := func(allowed ...uint32) bpf {
		program := load(protocol)
		for _, p := range allowed {
			program = append(program, when(p, allow)...)
		}
		return append(program, refuse(unix.EPROTONOSUPPORT)...)
	}
	internet := protocols(0, unix.IPPROTO_TCP, unix.IPPROTO_UDP, unix.IPPROTO_ICMP, unix.IPPROTO_ICMPV6)
	sockets := slices.Concat(load(domain), when(unix.AF_UNIX, allow), when(unix.AF_INET, internet), when(unix.AF_INET6, internet),
		when(unix.AF_NETLINK, protocols(unix.NETLINK_ROUTE)), refuse(unix.EAFNOSUPPORT))
	native := slices.Concat(load(number), when(unix.SYS_SOCKET, sockets), when(unix.SYS_KEYCTL, refuse(unix.ENOSYS)),
		when(unix.SYS_ADD_KEY, refuse(unix.ENOSYS)), when(unix.SYS_REQUEST_KEY, refuse(unix.ENOSYS)), allow)
	program := slices.Concat(load(architecture), when(arch, native), allow)

	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(filter)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	} else if thread != 0 {
		return fmt.Errorf("seccomp: thread %d has a filter of its own", thread)
	}
	return nil
}

type bpf = []unix.SockFilter

func load(offset uint32) bpf { return bpf{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}} }

func answer(action uint32) bpf { return bpf{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs then, which must answer, if the loaded word equals value.
func when(value uint32, then bpf) bpf {
	return append(bpf{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}
