package filecalls

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif: a system call that waits for an answer.
type notification struct {
	id         uint64
	pid, flags uint32
	number     uint32
	arch       uint32
	ip         uint64
	args       [6]uint64
}

// answer is struct seccomp_notif_resp.
type answer struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// listener is the source that the kernel itself gives a seccomp filter.
type listener struct{ *os.File }

// listen puts the calling thread, and every process that it starts, under a listener.
func listen(calls map[uint32]call) (source, error) {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	}
	if major*1000+minor < 5009 {
		return nil, fmt.Errorf("a listener of Linux %d.%d does not learn when its last process is gone", major, minor)
	}
	fd, err := install(filter(calls, unix.SECCOMP_RET_USER_NOTIF), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err != nil {
		return nil, err
	}
	// Only makes the hand-over faster, and only since Linux 6.6.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener{os.NewFile(fd, "seccomp")}, nil
}

func (l listener) release(start Helper) error { return start(Relay, l.File) }

// answerOne ignores ENOENT from the kernel: the caller was killed or interrupted meanwhile.
func (l listener) answerOne(decide decider) {
	var n notification
	if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != 0 {
		return
	}
	reply := answer{id: n.id, errno: -int32(decide(&n))}
	if reply.errno == 0 {
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	for l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) == unix.EINTR {
		continue
	}
}

func (l listener) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, l.Fd(), request, uintptr(arg))
	return errno
}
