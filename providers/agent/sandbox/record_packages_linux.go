package sandbox

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// No fix, no package script and no hook of a package manager ever has a network. apt has its methods fetch for it.
// dnf runs twice: with the host's network and no plugins, only to download, and then without a network, to install.

func (b *Box) apt(c call) reply {
	if err := placeFetchers(); err != nil {
		return outcome(err)
	}
	run := runReal(append([]string{"-o", "Dir::Bin::Methods=" + fetchDir}, c.Args...)...)
	switch first(c.operands("-o", "--option", "-c", "--config-file", "-t", "--target-release")) {
	case "update":
		return run
	case "install", "reinstall", "upgrade", "dist-upgrade", "full-upgrade", "remove", "purge", "autoremove", "autopurge", "satisfy",
		"build-dep":
		if err := b.copyPackageFiles(c); err != nil {
			return outcome(err)
		}
	}
	run.Transaction = true
	return run
}

var plannedPackage = regexp.MustCompile(`(?m)^(?:Inst|Remv|Purg) (\S+)`)

// copyPackageFiles copies the bound files of the packages that apt is about to replace or remove, so that it can.
func (b *Box) copyPackageFiles(c call) error {
	if !b.root.smallOnly {
		return nil
	}
	query := []string{"--listfiles"}
	for _, planned := range plannedPackage.FindAllStringSubmatch(b.runTool(c, (*exec.Cmd).Run, "--simulate").Out, -1) {
		query = append(query, planned[1])
	}
	files, _ := exec.Command("dpkg-query", query...).Output() // it fails for those that are not installed yet
	for name := range strings.SplitSeq(string(files), "\n") {
		if e, err := statEntry(name); err == nil && e.Size > maxSmallSize && readOnly(name) && !readOnly(filepath.Dir(name)) {
			if err := replaceByCopy(name, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func replaceByCopy(name string, e *Entry) error {
	bound, err := os.Open(name)
	if err != nil {
		return err
	}
	defer bound.Close()
	if err := unix.Unmount(name, unix.MNT_DETACH); err != nil {
		return err
	}
	return errors.Join(writeFrom(name, e.Mode, bound), e.applyTo(name))
}

func (b *Box) dnf(c call) reply {
	var fetched reply
	switch {
	case c.has("makecache", "check-update", "check-upgrade"):
		return b.download(c)
	case c.has("install", "reinstall", "upgrade", "update", "downgrade", "swap", "groupinstall",
		"in", "up", "localinstall", "distro-sync", "upgrade-minimal", "update-minimal", "groupupdate"):
		fetched = b.download(c, "--downloadonly", "--assumeyes")
	case c.has("remove", "erase", "rm", "autoremove", "groupremove"):
		return reply{RunReal: true, Args: append([]string{"--disablerepo=*"}, c.Args...), Transaction: true}
	case c.has("provides", "list", "info", "repoquery"):
		return b.download(c)
	default:
		return runReal(c.Args...)
	}
	if fetched.Status != 0 {
		return fetched
	}
	return reply{RunReal: true, Args: append([]string{"--cacheonly"}, c.Args...), Transaction: true}
}

// download runs dnf with the host's network. A plugin could do anything with that, so none is loaded.
func (b *Box) download(c call, options ...string) reply {
	return b.runTool(c, runOnline, append(options, "--noplugins")...)
}

// runTool runs the real tool by means of run. It lets go of b.mu meanwhile, since the tool may call recorders.
func (b *Box) runTool(c call, run func(*exec.Cmd) error, options ...string) reply {
	b.mu.Unlock()
	defer b.mu.Lock()
	var out, problems bytes.Buffer
	cmd := &exec.Cmd{Path: c.Real, Args: slices.Concat([]string{c.Tool}, c.Args, options), Dir: c.Dir, Env: c.Env, Stdout: &out,
		Stderr: &problems}
	err := run(cmd)
	if cmd.ProcessState == nil {
		return failure(1, c.Tool+":", err.Error())
	}
	return reply{Out: out.String(), Err: problems.String(), Status: cmd.ProcessState.ExitCode()}
}

// period is a span of file times.
type period struct{ from, to int64 }

// endTransaction covers the tools that the packages brought.
func (b *Box) endTransaction() error {
	err, now := b.coverTools(), time.Now().UnixNano()
	if last := len(b.transactions) - 1; last >= 0 {
		b.transactions[last].to = now
	}
	awaitTick(now)
	return err
}

func (b *Box) byPackage(c Change) bool {
	return slices.ContainsFunc(b.transactions, func(p period) bool {
		return c.After == nil || p.from <= c.After.changed && c.After.changed <= p.to
	})
}

// disableRPMUnshare turns off the plugin of rpm 4.20 that gives package scripts namespaces of their own.
// They have them here already, and rpm may not make more.
func disableRPMUnshare() error {
	const macros = "/usr/lib/rpm/macros.d/macros.transaction_unshare"
	if _, err := os.Stat(macros); err != nil {
		return nil
	}
	return bind(os.DevNull, macros, unix.MS_RDONLY)
}
