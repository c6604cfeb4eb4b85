package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"remedy/providers/lab"
)

// profileHCL is written only once, so that edits to it are kept.
const profileHCL = `datastream %q {
  path = %q
}

profile %q {}
`

// A workDir is a configuration directory, and the handle of its host.
type workDir string

func (d workDir) path(name string) string { return filepath.Join(string(d), name) }

// lock is held for as long as the host runs.
func (d workDir) lock() *flock.Flock { return flock.New(d.path(".lab.lock")) }

// handle says how to enter the host. Removing it takes the host down.
func (d workDir) handle() string { return d.path(".lab.host") }

// with runs do while a host is up.
func (d workDir) with(ctx context.Context, kind hostKind, do func() error) error {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return err
	}
	lock := d.lock()
	if free, err := lock.TryLock(); err != nil {
		return err
	} else if !free {
		return fmt.Errorf("%s already has a host", d)
	}
	defer lock.Close()

	fmt.Fprintln(os.Stderr, "Booting a throwaway host. The first one takes a minute or two to build.")
	host, running, err := kind.start(ctx)
	if err != nil {
		return err
	}
	defer running.Close()
	// The address will pass to another host, which this configuration must not reach.
	defer os.Remove(d.path("host.hcl"))
	defer os.Remove(d.handle())
	if err := d.configure(ctx, kind, host); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "ssh -i %s -o UserKnownHostsFile=%s %s@%s\n", host.IdentityFile, host.KnownHosts, lab.Deploy, host.Address)
	return do()
}

func (d workDir) configure(ctx context.Context, kind hostKind, host entrance) error {
	if _, err := os.Stat(d.path("main.hcl")); errors.Is(err, fs.ErrNotExist) {
		product, profile := kind.content()
		datastream, err := lab.Datastream(ctx, product)
		if err != nil {
			return err
		}
		if err := os.WriteFile(d.path("main.hcl"), fmt.Appendf(nil, profileHCL, product, datastream, profile), 0o644); err != nil {
			return err
		}
	}
	handle, err := json.Marshal(host)
	return errors.Join(err,
		os.WriteFile(d.path("host.hcl"), []byte(host.HCL(lab.Deploy)), 0o644),
		os.WriteFile(d.handle(), handle, 0o644))
}

const ready = "ready\n"

// up leaves a process behind that holds the host, and relays its messages until
// it is ready.
func (d workDir) up(kind hostKind) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	holder := exec.Command(self, slices.DeleteFunc([]string{"hold", string(kind), string(d)}, func(arg string) bool { return arg == "" })...)
	holder.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	messages, err := holder.StdoutPipe()
	if err != nil {
		return err
	}
	holder.Stderr = holder.Stdout
	if err := holder.Start(); err != nil {
		return err
	}
	for lines := bufio.NewReader(messages); ; {
		line, err := lines.ReadString('\n')
		if line == ready {
			return nil
		} else if err != nil {
			return holder.Wait()
		}
		fmt.Fprint(os.Stderr, line)
	}
}

func (d workDir) hold(ctx context.Context, kind hostKind) error {
	return d.with(ctx, kind, func() error {
		fmt.Print(ready)
		for ctx.Err() == nil {
			if _, err := os.Stat(d.handle()); err != nil {
				break
			}
			time.Sleep(250 * time.Millisecond)
		}
		return nil
	})
}

func (d workDir) down(ctx context.Context) error {
	if err := os.Remove(d.handle()); err != nil {
		return fmt.Errorf("%s has no host: %w", d, err)
	}
	lock := d.lock()
	defer lock.Close()
	_, err := lock.TryLockContext(ctx, 50*time.Millisecond)
	return err
}

func (d workDir) exec(ctx context.Context, command []string) error {
	handle, err := os.ReadFile(d.handle())
	lock := d.lock()
	defer lock.Close()
	if free, _ := lock.TryLock(); err != nil || free {
		return fmt.Errorf("%s has no host", d)
	}
	var host entrance
	if err := json.Unmarshal(handle, &host); err != nil {
		return err
	}
	return attached(host.command(ctx, command))
}
