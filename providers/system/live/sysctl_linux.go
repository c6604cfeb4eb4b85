package live

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// SysctlDir is where the kernel shows its settings.
const SysctlDir = "/proc/sys"

// SysctlNames lists the sysctls of the system at root by their paths below SysctlDir, which unlike dotted names
// are unambiguous. It leaves out the files and directories for which skip, if set, returns true.
func SysctlNames(root string, skip func(name string) bool) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(path.Join("/", root, SysctlDir)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // interfaces come and go
		case err != nil:
			return err
		case skip != nil && skip(name):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// Sysctls reads those of the running system that can be read, and for which skip, if set, returns false.
func Sysctls(skip func(name string) bool) (Values, error) {
	names, err := SysctlNames("/", func(name string) bool {
		// Reading the first does work in the kernel, and the second is an automount.
		return name == "vm/stat_refresh" || name == "fs/binfmt_misc" || skip != nil && skip(name)
	})
	values := Values{}
	for _, name := range names {
		if value, err := os.ReadFile(path.Join(SysctlDir, name)); err == nil {
			values[name] = string(value)
		}
	}
	return values, err
}

func readSysctls(context.Context) (Values, error) { return Sysctls(notASetting) }

// notASetting is true of the sysctls that cannot be set, that the kernel moves by itself, or that are secret.
func notASetting(name string) bool {
	base := path.Base(name)
	if name == "kernel/random" || name == "kernel/sched_domain" || strings.HasPrefix(base, "veth") || slices.Contains([]string{
		"ns_last_pid", "tainted", "perf_event_max_sample_rate", "hung_task_warnings", "stable_secret", "tcp_fastopen_key",
	}, base) {
		return true
	}
	info, err := os.Lstat(path.Join(SysctlDir, name))
	return err != nil || !info.IsDir() && info.Mode()&0o600 != 0o600
}

func setSysctl(_ context.Context, name, value string) error {
	return os.WriteFile(path.Join(SysctlDir, name), []byte(value), 0)
}

// SysctlFollows reports whether the kernel may change one sysctl when another is written.
func SysctlFollows(name, written string) bool {
	if name == written {
		return true
	}
	for _, family := range []string{"net/ipv4/", "net/ipv6/"} {
		forwarding := func(name string) bool { return name == family+"ip_forward" || path.Base(name) == "forwarding" }
		if !strings.HasPrefix(name, family) || !strings.HasPrefix(written, family) {
			continue
		}
		forAll := strings.HasPrefix(written, family+"conf/all/") || strings.HasPrefix(written, family+"conf/default/")
		return forAll && path.Base(name) == path.Base(written) ||
			forwarding(written) && (forwarding(name) || path.Base(name) == "accept_redirects")
	}
	// Of vm.dirty_ratio and vm.dirty_bytes, and their like, setting one clears the other.
	stem := func(name string) string { return name[:strings.LastIndexByte(name, '_')+1] }
	return strings.HasPrefix(name, "vm/") && stem(name) != "" && stem(name) == stem(written)
}
