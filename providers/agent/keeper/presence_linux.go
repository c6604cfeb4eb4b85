package keeper

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const pollEvery = 50 * time.Millisecond

// poll reports whether done became true in time.
func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(pollEvery) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// exclusively runs f while no other agent, and no watchdog, changes remedy's state on the host.
// On a full disk f gets the reserve.
func (h host) exclusively(ctx context.Context, f func() error) error {
	return h.withLock(ctx, func() error {
		h.spendReserve()
		return f()
	})
}

func (h host) withLock(ctx context.Context, f func() error) error {
	if err := os.MkdirAll(h.runtimeDir(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(h.runtimeDir(), "lock"))
	if _, err := lock.TryLockContext(ctx, pollEvery/5); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// presence shows that an agent serves the lease's holder: a file named by its process id,
// locked for as long as it lives. Anything in the file says that it is on its way out.
type presence struct{ *flock.Flock }

func (h host) presencePrefix() string { return h.runtimeDir() + "/agent." }

func (h host) announce() (presence, error) {
	p := presence{flock.New(h.presencePrefix() + strconv.Itoa(os.Getpid()))}
	return p, errors.Join(p.Lock(), os.Truncate(p.Path(), 0))
}

func (p presence) withdraw() {
	if p.Flock != nil {
		_ = errors.Join(os.Remove(p.Path()), p.Close()) // a file that nobody locks means nothing
	}
}

func (p presence) setLeaving(leaving bool) {
	size := int64(0)
	if leaving {
		size = 1
	}
	_ = os.Truncate(p.Path(), size) // only a hint
}

// agents lists the live agents of the lease's holder, and says whether all are on their way out.
func (h host) agents() (pids []int, leaving bool) {
	paths, _ := filepath.Glob(h.presencePrefix() + "*") // the pattern is valid
	leaving = true
	for _, path := range paths {
		probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
		free, err := probe.TryRLock()
		probe.Close()
		pid, badName := strconv.Atoi(strings.TrimPrefix(path, h.presencePrefix()))
		if info, gone := os.Stat(path); !free && errors.Join(err, badName, gone) == nil {
			pids, leaving = append(pids, pid), leaving && info.Size() > 0
		}
	}
	return pids, leaving
}

func (h host) connected() bool {
	pids, _ := h.agents()
	return len(pids) > 0
}
