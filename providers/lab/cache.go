package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"remedy/providers/system/fsys"

	"github.com/gofrs/flock"
)

// home holds all that the lab keeps on this machine.
func home() string {
	return cmp.Or(os.Getenv("REMEDY_LAB_DIR"), "/var/cache/remedy-lab")
}

// A recipe is a shell script that fills the directory in which it runs.
type recipe struct {
	name   string
	script string
	args   []string
}

// dir is named after the script and its arguments, so that a change to either
// makes a new one.
func (r recipe) dir() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", r.script, r.args))
	return filepath.Join(home(), fmt.Sprintf("%s-%x", r.name, sum[:6]))
}

// build returns the recipe's directory, and makes it unless it is cached.
func (r recipe) build(ctx context.Context) (string, error) {
	dir := r.dir()
	return dir, cached(ctx, dir, func(work string) error { return r.run(ctx, work) })
}

// cached has one process fill dir, which appears whole or not at all.
func cached(ctx context.Context, dir string, fill func(work string) error) error {
	if fsys.Exists(dir) {
		return nil
	}
	if os.Geteuid() != 0 {
		return errors.New(`the lab needs root; "go test -short" leaves it out`)
	}
	return locked(ctx, dir+".lock", func() error {
		if fsys.Exists(dir) {
			return nil
		}
		work := dir + ".partial"
		if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
			return err
		}
		if err := fill(work); err != nil {
			return fmt.Errorf("building %s: %w", dir, err)
		}
		return os.Rename(work, dir)
	})
}

func (r recipe) run(ctx context.Context, work string) error {
	// mmdebstrap ignores the machine's apt configuration, and so its proxy.
	options, err := output(exec.CommandContext(ctx, "apt-config", "dump",
		"Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date"))
	if err != nil {
		return fmt.Errorf("apt-config: %w", err)
	}
	optionsFile := filepath.Join(work, "apt.conf")
	if err := os.WriteFile(optionsFile, []byte(options), 0o644); err != nil {
		return err
	}
	defer os.Remove(optionsFile)

	cmd := isolated(ctx, r.name, r.script, r.args...)
	cmd.Dir = work
	cmd.Env = append(os.Environ(), "APT_OPTIONS="+optionsFile, "LC_ALL=C.UTF-8")
	_, err = output(cmd)
	return err
}

// isolated runs a script in namespaces that end with it, so that it can leave
// neither a process nor a mount behind.
func isolated(ctx context.Context, name, script string, args ...string) *exec.Cmd {
	unshare := []string{"--pid", "--kill-child", "--mount-proc", "bash", "-c", script, name}
	return exec.CommandContext(ctx, "unshare", append(unshare, args...)...)
}

// locked runs do while no other process holds the lock file.
func locked(ctx context.Context, path string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()
	return do()
}
