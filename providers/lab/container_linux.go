package lab

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

//go:embed scripts/container.sh
var containerScript string

// Options vary a container.
type Options struct {
	Name  string // the host name and the label of its host block; "web1" by default
	Setup string // a bash script to run as root once it has booted
}

// Host is the reference host, running in systemd-nspawn on an ext4 disk of its
// own. It reaches this machine and the other containers, and nothing else.
type Host struct {
	Endpoint
	slot       slot
	lock       *os.File
	supervisor *daemon
	closing    sync.Once
}

// Container boots a reference host that lasts as long as the test.
func Container(t testing.TB, options Options) *Host {
	t.Helper()
	Require(t)
	h, err := Start(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

// Start is [Container] for programs other than tests. The host lasts until it
// is closed, or until this process ends, even by SIGKILL.
func Start(ctx context.Context, options Options) (*Host, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return nil, err
	}
	return startImage(ctx, built, options)
}

// startImage boots the root.img that a recipe has built.
func startImage(ctx context.Context, built string, options Options) (h *Host, err error) {
	h = &Host{}
	h.slot, h.lock, err = takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.start(ctx, filepath.Join(built, "root.img"), options); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) start(ctx context.Context, image string, options Options) (err error) {
	h.Endpoint, err = newEndpoint(cmp.Or(options.Name, "web1"), h.slot.address(), 22, h.slot.dir())
	if err != nil {
		return err
	}
	if err := h.supervise(image); err != nil {
		return err
	}
	if err := h.awaitBoot(ctx, ""); err != nil {
		return err
	}
	if options.Setup != "" {
		if _, err := h.Exec(ctx, options.Setup); err != nil {
			return fmt.Errorf("setting up %s: %w", h.Name, err)
		}
	}
	return nil
}

// supervise starts the script that runs the container.
func (h *Host) supervise(image string) (err error) {
	cmd := isolated(context.Background(), "container", containerScript,
		image, h.Name, h.Address+prefixLength, bridge, "remedy"+h.slot.String(), cgroupMount(), h.slot.cgroup())
	cmd.Dir = h.slot.dir()
	h.supervisor, err = startDaemon(cmd, h.slot)
	return err
}

// Close destroys the host and frees its address.
func (h *Host) Close() error {
	var err error
	// A second time, the slot could be another host's.
	h.closing.Do(func() {
		defer h.lock.Close()
		err = h.slot.clear(context.Background())
		if h.supervisor != nil {
			h.supervisor.stop()
		}
	})
	return err
}
