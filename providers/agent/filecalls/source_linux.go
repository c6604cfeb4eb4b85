package filecalls

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A source delivers the calls that wait under a seccomp filter. Its descriptor hangs up when no process is left.
type source interface {
	Fd() uintptr
	Close() error
	answerOne(decide decider)
	// release has all later calls go ahead unasked, even once this process has ended.
	release(start Helper) error
}

// A decider lets a call go ahead with zero, and fails it with anything else.
type decider func(*notification) unix.Errno

// Job is the work of a process that may outlive the Watcher's own.
type Job string

// The jobs.
const (
	// Relay lets through the calls of a daemon that a fix has left behind, since it can never shed the filter.
	Relay Job = "relay"
	// Trace stands in for the listener where the kernel gives none, as RHEL 8's does not.
	Trace Job = "trace"
)

// Helper starts a process that calls Do with the job and the file. The file is closed once Helper returns.
type Helper func(job Job, file *os.File) error

// Do does a job until no watched process is left.
func Do(job Job, file *os.File) error {
	switch job {
	case Relay:
		serve(listener{file}, -1, func(*notification) unix.Errno { return 0 })
		return nil
	case Trace:
		return trace(file)
	default:
		return fmt.Errorf("there is no helper job %q", job)
	}
}

// serve answers calls. It returns true when no process is left under the filter, and false when stop, a descriptor
// or -1, becomes ready.
func serve(s source, stop int, decide decider) (drained bool) {
	for {
		fds := []unix.PollFd{{Fd: int32(s.Fd()), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		switch {
		case errors.Is(err, unix.EINTR):
		case fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return true
		case err != nil || fds[1].Revents != 0:
			return false
		case fds[0].Revents&unix.POLLIN != 0:
			s.answerOne(decide)
		}
	}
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

// install puts the calling thread under a filter. It does without the flags ifKnown on a kernel that is older than they are.
func install(code []unix.SockFilter, flags, ifKnown uintptr) (result uintptr, err error) {
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	try := func() (errno unix.Errno) {
		result, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			flags|ifKnown|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
		return errno
	}
	errno := try()
	if errno == unix.EINVAL {
		ifKnown = 0
		errno = try()
	}
	// Without CAP_SYS_ADMIN, as in an image build, a filter needs no_new_privs.
	if errno == unix.EACCES && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		errno = try()
	}
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return result, nil
}
