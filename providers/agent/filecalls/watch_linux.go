package filecalls

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// lingerFor is how long the processes of a finished fix get to go, before they count as daemons.
const lingerFor = 100 * time.Millisecond

// Watcher follows processes. If its own process dies, the kernel fails each of their watched calls.
type Watcher struct {
	// Decide is given one call at a time. An error fails the call.
	Decide func(Call) error
	// Helper is needed if a fix leaves a daemon behind, and on a kernel that gives no listener.
	Helper Helper
}

// Available reports whether a Watcher with that Helper can see each call on this host.
func Available(helper Helper) bool {
	// Yama's level 3 hides all memory.
	if yama, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.TrimSpace(string(yama)) == "3" || watchedCalls() == nil {
		return false
	}
	return Watcher{Decide: func(Call) error { return nil }, Helper: helper}.Watch(func() error { return nil }) == nil
}

// Watch calls run on a thread of its own, and watches every process that is started from that thread.
func (w Watcher) Watch(run func() error) error {
	calls := watchedCalls()
	stop, finished, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stop.Close()
	attached, result := make(chan source, 1), make(chan error, 1)
	onOwnThread(func() {
		s, err := listen(calls)
		if err != nil {
			s, err = startTracer(calls, w.Helper)
		}
		if err == nil {
			attached <- s
			err = run()
		}
		close(attached)
		result <- err
		time.AfterFunc(lingerFor, func() { finished.Close() })
	})
	s, ok := <-attached
	if !ok {
		return <-result
	}
	defer s.Close()
	drained := serve(s, int(stop.Fd()), func(n *notification) unix.Errno { return w.answer(n, calls[n.number]) })
	if !drained {
		err = s.release(w.Helper)
	}
	return errors.Join(<-result, err)
}

func (w Watcher) answer(n *notification, c call) unix.Errno {
	seen := Call{Kind: c.kind, Caller: Caller{int(n.pid), n.number}}
	matters, err := n.describe(c, &seen)
	switch {
	case errors.Is(err, unix.EFAULT), errors.Is(err, unix.ESRCH):
		return 0 // the call is about to fail anyway
	case err != nil:
		seen.Unseen = true
	case !matters:
		return 0
	}
	if err := w.Decide(seen); err != nil {
		errno, _ := errors.AsType[unix.Errno](err)
		return cmp.Or(errno, unix.EIO)
	}
	return 0
}

// describe fills in what the call is about, and reports whether it can change anything.
func (n *notification) describe(c call, seen *Call) (matters bool, err error) {
	switch c.kind {
	case Connect:
		seen.Path, err = n.socketPath()
		return seen.Path != "", err
	case Netlink:
		seen.Number = int(int32(n.args[2]))
		return true, nil
	case Signal:
		seen.Number = int(int32(n.args[0]))
		return n.args[1] != 0, nil
	case Mount:
		return true, nil
	default:
		return n.describeFile(c, seen)
	}
}

func (n *notification) describeFile(c call, seen *Call) (matters bool, err error) {
	flags, err := n.openFlags(c)
	if err != nil || (c.openFlags != 0 || c.openHow != 0) && flags&writing == 0 {
		return false, err
	}
	follow := c.follow && flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0 &&
		(c.atFlags == 0 || n.args[c.atFlags]&unix.AT_SYMLINK_NOFOLLOW == 0)
	name, err := n.name(c.file)
	if err != nil {
		return false, err
	}
	seen.Path = n.resolve(c.file, name, follow)
	if c.from != nil {
		name, err = n.name(*c.from)
		seen.From = new(n.resolve(*c.from, name, false))
		seen.Exchange = c.renameFlags != 0 && n.args[c.renameFlags]&unix.RENAME_EXCHANGE != 0
		seen.NoReplace = c.renameFlags != 0 && n.args[c.renameFlags]&unix.RENAME_NOREPLACE != 0
	}
	return true, err
}

// Returned reports whether the call, once let through, is known to be over. The kernel does not say when that is,
// but it shows where a thread that sleeps is sleeping.
func (c Caller) Returned() bool {
	state, err := os.ReadFile("/proc/" + strconv.Itoa(c.PID) + "/syscall")
	if err != nil {
		return errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENOENT) && unix.Kill(c.PID, 0) != nil
	}
	first, _, _ := strings.Cut(string(state), " ")
	number, err := strconv.Atoi(first) // "running" is no number
	return err == nil && number != int(c.number)
}
