package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"remedy/config/base/shell"
	"remedy/providers/agent/rpc"
	"remedy/providers/system/tool"
)

const opEnter rpc.Op[enterRequest, rpc.None] = "sandbox.enter"

type enterRequest struct {
	Host    *Host
	Options Options
	// Executable is the path of this binary on the host.
	Executable string
	// Image, if set, is the directory to enter in place of a copy of the host.
	Image string
}

// The descriptors that process 1 inherits.
const (
	fdCalls = 3 + iota
	fdHostNetwork
)

// searchPath is root's usual PATH.
const searchPath = "PATH=" + shell.Path

// Sandbox is the handle on a running sandbox, from outside.
type Sandbox struct {
	// RPC reaches the handlers that were given to [Main].
	RPC *rpc.Client

	process *exec.Cmd
	conn    net.Conn
	stderr  bytes.Buffer
}

// Start makes a fresh sandbox. Several may exist at once. Each lasts until Close, or until this
// process ends. Unless ctx ended, the error wraps ErrUnavailable.
func Start(ctx context.Context, host *Host, opts Options) (*Sandbox, error) {
	return launch(ctx, enterRequest{Host: host, Options: opts})
}

func launch(ctx context.Context, req enterRequest) (*Sandbox, error) {
	s := &Sandbox{}
	err := s.start(ctx, req)
	if err == nil {
		return s, nil
	}
	s.Close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if said, _, _ := strings.Cut(s.stderr.String(), "\n"); said != "" {
		err = fmt.Errorf("%w (%s)", err, said)
	}
	return nil, fmt.Errorf("%w: %w%s", ErrUnavailable, err, confinement(err))
}

func (s *Sandbox) start(ctx context.Context, req enterRequest) (err error) {
	req.Executable, err = os.Executable()
	if err != nil {
		return err
	}
	if inImage() {
		req.Executable = selfPath
	}
	if err := s.spawn(); errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("the host does not let root make namespaces, as in an unprivileged container: %w", err)
	} else if err != nil {
		return err
	}
	s.RPC, err = rpc.Dial(ctx, s.conn, s.conn, "")
	if err != nil {
		return err
	}
	_, err = opEnter.Call(ctx, s.RPC, req)
	return err
}

func (s *Sandbox) spawn() error {
	network, err := hostNetwork()
	if err != nil {
		return err
	}
	defer network.Close()
	conn, theirs, err := SocketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	s.conn = conn
	s.process, err = tool.StartSelf(func(cmd *exec.Cmd) {
		cmd.Env = []string{searchPath, "HOME=/root"}
		cmd.Stderr = &s.stderr
		cmd.ExtraFiles = []*os.File{theirs, network}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Setsid:     true,
			Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		}
	}, Verb)
	return err
}

// hostNetwork opens the network namespace in which packages are downloaded.
func hostNetwork() (*os.File, error) {
	if inImage() {
		return os.Open("/proc/self/fd/" + strconv.Itoa(fdHostNetwork))
	}
	return os.Open("/proc/thread-self/ns/net")
}

// SocketPair makes a connection to hand to a child process. It needs no network.
func SocketPair() (ours net.Conn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "sandbox")
	ours, err = connOf(fds[0])
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// connOf takes over a socket. No child inherits the result.
func connOf(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "sandbox")
	defer file.Close()
	return net.FileConn(file)
}

// Explain returns ErrFull in place of the error of a call, if the kernel has killed the sandbox for want of memory.
// It closes the sandbox.
func (s *Sandbox) Explain(err error) error {
	// Without its connection, a sandbox that still lives exits by itself.
	s.RPC.Close()
	s.conn.Close()
	stop := time.AfterFunc(time.Second, func() { _ = s.process.Process.Kill() })
	_ = s.process.Wait() // the status is read below
	status, _ := s.process.ProcessState.Sys().(syscall.WaitStatus)
	if stop.Stop() && status.Signaled() && status.Signal() == unix.SIGKILL {
		return ErrFull
	}
	return err
}

// Close ends the sandbox. The kernel then ends its processes and frees what they wrote.
func (s *Sandbox) Close() {
	if s.RPC != nil {
		s.RPC.Close()
	}
	if s.conn != nil {
		s.conn.Close()
	}
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait() // it reports the kill
	}
}

// confinement names the SELinux role that was refused, since "permission denied" makes no sense of root.
func confinement(err error) string {
	enforcing, _ := os.ReadFile("/sys/fs/selinux/enforce") // absent without SELinux
	label, _ := os.ReadFile("/proc/self/attr/current")     // user:role:type:level
	fields := strings.Split(string(label), ":")
	if !errors.Is(err, os.ErrPermission) || string(enforcing) != "1" || len(fields) < 3 || fields[1] == "unconfined_r" || fields[1] == "system_r" {
		return ""
	}
	return fmt.Sprintf("; SELinux confines this login to the role %s, so use one that is unconfined", fields[1])
}
