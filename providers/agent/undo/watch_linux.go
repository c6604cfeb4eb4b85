package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
	"remedy/providers/system/fsys"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/managers"
)

// Watch calls run, which must start its processes from the calling goroutine. Each file that they change gets a
// before-image first. Where none can be taken the change fails, and the error wraps wire.ErrRefused.
func (r *Recording) Watch(ctx context.Context, run func() error) error {
	ctx = context.WithoutCancel(ctx)
	if !r.checkpoint.Watched {
		if err := r.locked(func() error { return r.loseSight(ctx) }); err != nil {
			return err
		}
		return run()
	}
	var refused error
	err := filecalls.Watcher{
		Decide: func(call filecalls.Call) error {
			err := r.locked(func() error { return r.recordCall(ctx, call) })
			if err != nil && refused == nil {
				refused = fmt.Errorf("%w: %w", wire.ErrRefused, err)
			}
			return err
		},
		Helper: r.store.Helper,
	}.Watch(run)
	return errors.Join(err, refused)
}

func (r *Recording) locked(f func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return f()
}

func (r *Recording) recordCall(ctx context.Context, call filecalls.Call) error {
	if call.Unseen {
		return r.loseSight(ctx)
	}
	if call.Kind > filecalls.Entry || platform.Is(r.root.inside(call.Path), platform.Virtual) {
		r.endFinishedWrites(call)
		return r.recordRequest(ctx, call)
	}
	call.Path = r.root.inside(call.Path)
	if call.From != nil {
		call.From = new(r.root.inside(*call.From))
	}
	r.endFinishedWrites(call)
	if call.Path == "" || call.From != nil && *call.From == "" {
		return nil // the call is bound to fail, or is about another system
	}
	manager := r.managerOf(call.Caller.PID)
	if i := slices.IndexFunc(layouts, func(l packages.Layout) bool { return l.InDatabase(call.Path) }); i >= 0 {
		if layouts[i].OnlyAsks(commandLine(call.Caller.PID)) {
			return nil
		}
		manager = layouts[i].Name
		if err := r.notePackages(ctx, managers.All(string(r.root))[i]); err != nil {
			return err
		}
	}
	if call.From != nil {
		return r.recordRename(call, manager)
	}
	if err := r.record(call.Path, call.Kind, manager); err != nil {
		return err
	}
	r.awaitEnd(call, manager)
	return nil
}

func (r *Recording) recordRename(call filecalls.Call, manager string) error {
	from, to := *call.From, call.Path
	if call.NoReplace && fsys.Taken(r.root.join(to)) {
		// It is bound to fail, unless the name is freed first.
		return errors.Join(r.record(to, filecalls.Entry, manager), r.record(from, filecalls.Entry, manager))
	}
	delete(r.pending, from)
	delete(r.pending, to)
	if err := r.recordMove(from, to, manager); err != nil {
		return err
	}
	if call.Exchange {
		return r.recordMove(to, from, manager)
	}
	// What is renamed into place is the file as the fix leaves it, whoever writes to it next.
	// That is not worth its cost for the many files that only a package manager writes.
	mayBeShared := (manager == "" || subtree.Within(to, "/etc") || isRecords(to)) && !platform.Is(to, platform.Cache|platform.Temporary)
	if mayBeShared && r.paths[keyOf(to)].open && !r.notes.covers(to) && r.root.writers(from) == unused && r.hasOneName(from) {
		return r.end(to, from)
	}
	return nil
}

func (r *Recording) hasOneName(path string) bool {
	im, err := r.root.inspect(path, nil)
	return err == nil && im.Shared == ""
}

// isLargeDatabase reports whether a file is an application's, and too large to copy just because it is opened.
func isLargeDatabase(im image, pinned string) bool {
	ofService := im.UID != 0 && subtree.Below(im.path(), "/var/lib")
	return im.Size > maxText && isData(im.path()) && (ofService || usage(pinned, unix.F_RDLCK) == inUse)
}

// caller tells the programs that one process runs apart.
type caller struct {
	pid     int
	program string
}

// managerOf names the package manager that a process is, or descends from.
func (r *Recording) managerOf(pid int) string {
	if pid <= 1 || pid == os.Getpid() {
		return ""
	}
	key := caller{pid, programOf(pid)}
	manager, known := r.callers[key]
	if known {
		return manager
	}
	if i := slices.IndexFunc(layouts, func(l packages.Layout) bool { return slices.Contains(l.Programs, key.program) }); i >= 0 {
		manager = layouts[i].Name
	} else if proc, err := procfs.NewProc(pid); err == nil {
		stat, _ := proc.Stat() // one that has gone has no parent
		manager = r.managerOf(stat.PPID)
	}
	r.callers[key] = manager
	return manager
}

func programOf(pid int) string {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm") // empty once it has gone
	return strings.TrimSpace(string(name))
}

func commandLine(pid int) []string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline") // empty once it has gone
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}
