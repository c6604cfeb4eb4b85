package filecalls

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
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

// listener is the descriptor on which a seccomp filter's notifications arrive.
type listener int

// Available reports whether this kernel lets a Watcher see each call before it happens.
func Available() bool {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	}
	// Since 5.9 a listener learns when its last process is gone. Yama's level 3 hides all memory.
	yama, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if major*1000+minor < 5009 || strings.TrimSpace(string(yama)) == "3" || watchedCalls() == nil {
		return false
	}
	result := make(chan bool)
	onOwnThread(func() {
		l, err := installFilter(watchedCalls())
		result <- err == nil && unix.Close(int(l)) == nil
	})
	return <-result
}

// onOwnThread starts f on a thread that runs nothing else, and ends with it.
func onOwnThread(f func()) {
	placed := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			close(placed)
			f()
			return
		}
		// The main thread never ends. While this goroutine holds it, the next gets another.
		onOwnThread(f)
		runtime.UnlockOSThread()
		close(placed)
	}()
	<-placed
}

// installFilter puts the calling thread, and every process that it starts, under a listener.
func installFilter(calls map[uint32]call) (listener, error) {
	code := filter(calls)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	install := func() (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	fd, errno := install()
	if errno == unix.EINVAL { // before Linux 5.19
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		fd, errno = install()
	}
	// Without CAP_SYS_ADMIN, as in an image build, a filter needs no_new_privs.
	if errno == unix.EACCES && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		fd, errno = install()
	}
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	// Only makes the hand-over faster, and only since Linux 6.6.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener(fd), nil
}

// serve answers calls with decide, where zero lets one go ahead. It returns true when no
// process is left under the filter, and false when stop, a descriptor or -1, becomes ready.
func (l listener) serve(stop int, decide func(*notification) unix.Errno) (drained bool) {
	for {
		fds := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		switch {
		case errors.Is(err, unix.EINTR):
		case fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return true
		case err != nil || fds[1].Revents != 0:
			return false
		case fds[0].Revents&unix.POLLIN != 0:
			l.answerOne(decide)
		}
	}
}

// answerOne ignores ENOENT from the kernel: the caller was killed or interrupted meanwhile.
func (l listener) answerOne(decide func(*notification) unix.Errno) {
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
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(arg))
	return errno
}
