package keeper

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/providers/system/fsys"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Confinement is how a fix is started, so that recovery can find its processes.
type Confinement struct {
	Cgroup *os.File // a cgroup v2 directory, or nil where the host has none to give
	Env    []string
}

// fixID names a fix in flight. A daemon left by a fix that finished is nobody's to kill.
type fixID string

func (h host) inFlightPrefix() string { return h.runtimeDir() + "/fix." }

func (id fixID) mark() string   { return "REMEDY_FIX=" + string(id) }
func (id fixID) cgroup() string { return "/sys/fs/cgroup/remedy-" + string(id) }

// confine notes a fix as in flight until release is called.
func (h host) confine() (c Confinement, release func(), err error) {
	id := fixID(rand.Text()[:12])
	if err := os.WriteFile(h.inFlightPrefix()+string(id), nil, 0o600); err != nil {
		return c, nil, err
	}
	c.Env = []string{id.mark()}
	// A kernel with cgroup.kill can also start a process in a cgroup.
	if hasClone3() && fsys.Taken("/sys/fs/cgroup/cgroup.controllers") && os.Mkdir(id.cgroup(), 0o755) == nil && fsys.Taken(id.cgroup()+"/cgroup.kill") {
		c.Cgroup, _ = os.Open(id.cgroup()) // the mark is enough
	}
	return c, func() {
		c.Cgroup.Close()
		h.forget(id)
	}, nil
}

// hasClone3 is false under the filters of Docker and of systemd's RestrictNamespaces. No other call starts a process in a cgroup.
func hasClone3() bool {
	_, _, errno := unix.Syscall(unix.SYS_CLONE3, 0, 0, 0)
	return errno == unix.EINVAL
}

func (h host) forget(id fixID) {
	// The cgroup may not exist, and stays while a daemon lives in it.
	_ = errors.Join(os.Remove(id.cgroup()), os.Remove(h.inFlightPrefix()+string(id)))
}

func (id fixID) processes() (pids []int) {
	procs, _ := procfs.AllProcs() // without /proc nothing here works
	members, _ := os.ReadFile(id.cgroup() + "/cgroup.procs")
	for _, proc := range procs {
		environ, _ := proc.Environ() // empty once it has died
		if slices.Contains(environ, id.mark()) || slices.Contains(strings.Fields(string(members)), strconv.Itoa(proc.PID)) {
			pids = append(pids, proc.PID)
		}
	}
	return pids
}

// killFixes ends the fixes in flight, and returns how many processes they had.
func (h host) killFixes(ctx context.Context) (int, error) {
	killed := map[int]bool{}
	paths, _ := filepath.Glob(h.inFlightPrefix() + "*") // the pattern is valid
	for _, path := range paths {
		id := fixID(strings.TrimPrefix(path, h.inFlightPrefix()))
		gone := poll(ctx, 10*time.Second, func() bool {
			pids := id.processes()
			for _, pid := range pids {
				killed[pid] = true
				_ = unix.Kill(pid, unix.SIGKILL) // it may have gone
			}
			return len(pids) == 0
		})
		if !gone {
			return len(killed), errors.New("the processes of an interrupted fix do not end, even when killed")
		}
		h.forget(id)
	}
	return len(killed), nil
}
