package filecalls

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// tracer is the process that stands in for a listener. It never waits for the Watcher: a traced thread of the
// Watcher's own process may be stopped meanwhile, and the garbage collector there may be waiting for that thread.
//
// Errors of ptrace are ignored throughout. They mean that the thread was killed while it was stopped.
type tracer struct {
	watcher line
	// asked has the threads whose calls the Watcher has not answered. It is nil once the Watcher has gone.
	asked map[int]bool
	// standing is the answer to every call from then on.
	standing unix.Errno
}

// stop is a traced thread that waits for the tracer.
type stop struct {
	thread int
	status unix.WaitStatus
}

func trace(file *os.File) error {
	// Only the thread that has attached may make requests.
	runtime.LockOSThread()
	t := tracer{watcher: line{file}, asked: map[int]bool{}}
	first, err := t.watcher.receive()
	if err != nil {
		return err
	}
	const options = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE
	first.Errno = uint32(ptrace(unix.PTRACE_SEIZE, int(first.Thread), options))
	if err := t.watcher.send(first); err != nil || first.Errno != 0 {
		return err
	}
	stops, answers := make(chan stop), make(chan message)
	go awaitStops(stops)
	go t.awaitAnswers(answers)
	for {
		select {
		case s, more := <-stops:
			if !more {
				return nil
			}
			t.onStop(s)
		case m := <-answers:
			t.onAnswer(m)
		}
	}
}

func ptrace(request, thread int, data uintptr) unix.Errno {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), 0, data, 0, 0)
	return errno
}

// awaitStops closes the channel when no traced thread is left.
func awaitStops(stops chan<- stop) {
	defer close(stops)
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case status.Stopped():
			stops <- stop{thread, status}
		}
	}
}

// awaitAnswers ends with the standing answer. If the Watcher has died, that is the error that a listener would give.
func (t *tracer) awaitAnswers(answers chan<- message) {
	for {
		m, err := t.watcher.receive()
		if errors.Is(err, unix.ECONNRESET) {
			continue // it left calls unread, and its last message comes after this error
		}
		if err != nil {
			m = message{Errno: uint32(unix.ENOSYS)}
		}
		answers <- m
		if m.Thread == 0 {
			return
		}
	}
}

func (t *tracer) onStop(s stop) {
	signal := s.status.StopSignal()
	switch event := s.status >> 16; {
	case event == unix.PTRACE_EVENT_SECCOMP:
		t.onCall(s.thread)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		_ = ptrace(unix.PTRACE_LISTEN, s.thread, 0) // it stays stopped until SIGCONT, as it would untraced
	case event == 0:
		_ = unix.PtraceCont(s.thread, int(signal))
	default: // a fork, or the start of a new thread
		_ = unix.PtraceCont(s.thread, 0)
	}
}

func (t *tracer) onCall(thread int) {
	if t.asked == nil {
		resume(thread, t.standing)
		return
	}
	if m, err := callOf(thread); err == nil {
		t.asked[thread] = true
		go t.watcher.send(m) //nolint:errcheck // awaitAnswers notices a Watcher that has gone
	}
}

func (t *tracer) onAnswer(m message) {
	if m.Thread != 0 {
		delete(t.asked, int(m.Thread))
		resume(int(m.Thread), unix.Errno(m.Errno))
		return
	}
	t.standing = unix.Errno(m.Errno)
	for thread := range t.asked {
		resume(thread, t.standing)
	}
	t.asked = nil
}

// resume lets a thread make its call or, with an errno, go on as if that had failed.
func resume(thread int, errno unix.Errno) {
	if errno != 0 && failCall(thread, errno) != nil {
		_ = unix.Kill(thread, unix.SIGKILL) // the call must not be made
	}
	_ = unix.PtraceCont(thread, 0)
}
