package filecalls

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A message passes between a Watcher and its tracer. The tracer sends a call, and gets it back with Errno.
// The very first goes the other way, and names the thread to trace. One with no thread is the Watcher's last.
type message struct {
	Thread int32
	Errno  uint32
	Number uint32
	Args   [6]uint64
}

// line is one end of their connection.
type line struct{ *os.File }

func (l line) send(m message) error { return binary.Write(l, binary.NativeEndian, m) }

func (l line) receive() (m message, err error) {
	err = binary.Read(l, binary.NativeEndian, &m)
	return m, err
}

// traced is the source that a tracer gives. That is a process of its own, since no thread may trace another of its process.
type traced struct{ line }

// startTracer puts the calling thread, and every process that it starts, under a tracer.
func startTracer(calls map[uint32]call, start Helper) (source, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	t, theirs := traced{line{os.NewFile(uintptr(ends[0]), "tracer")}}, os.NewFile(uintptr(ends[1]), "watcher")
	err = errors.Join(start(Trace, theirs), theirs.Close())
	if err == nil {
		err = t.attach()
	}
	if err == nil {
		_, err = install(filter(calls, unix.SECCOMP_RET_TRACE), 0, 0)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t traced) attach() error {
	if err := t.send(message{Thread: int32(unix.Gettid())}); err != nil {
		return err
	}
	reply, err := t.receive()
	if reply.Errno != 0 {
		return fmt.Errorf("ptrace: %w", unix.Errno(reply.Errno))
	}
	return err
}

func (t traced) answerOne(decide decider) {
	m, err := t.receive()
	if err != nil {
		return // the tracer has gone, which the next poll shows
	}
	m.Errno = uint32(decide(&notification{pid: uint32(m.Thread), number: m.Number, args: m.Args}))
	_ = t.send(m) // likewise
}

func (t traced) release(Helper) error {
	if err := t.send(message{}); !errors.Is(err, unix.EPIPE) {
		return err
	}
	return nil // the last process has just gone
}
