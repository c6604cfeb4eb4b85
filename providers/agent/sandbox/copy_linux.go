package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"remedy/config/base/subtree"
	"remedy/providers/system/packages/managers"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Without an overlay, a mount is a tmpfs with copies of the trees that fixes write to. Everything
// else is bound in read-only, as far as a searcher allows.

const (
	maxCopiedFiles = 200_000
	// maxCopiedSize is the size of the largest file that is copied rather than bound.
	maxCopiedSize = 256 << 20
	// maxDataSize is the same outside the copied trees, where files are data rather than configuration.
	maxDataSize = 256 << 10
	// maxSmallSize is the same in a /usr that does not fit whole.
	maxSmallSize = 32 << 10
)

// copyPlan chooses the trees to copy, within what is left of a budget.
type copyPlan struct {
	light        bool
	bytes, files int64
	searchable   int
}

// packageTrees must all be writable for packages to come and go.
func packageTrees() []string {
	var records, downloads []string
	for _, manager := range managers.All("/") {
		records, downloads = append(records, manager.Layout().Bookkeeping...), append(downloads, manager.Layout().Downloads...)
	}
	return slices.Concat(records, []string{"/var/lib/ucf"}, downloads, []string{"/usr"})
}

// wanted lists the trees that fixes write to, the most needed first.
func (p *copyPlan) wanted() []string {
	small := []string{"/etc", "/run", "/var/lib/systemd", "/var/lib/pam", "/var/lib/authselect", "/var/lib/sudo",
		"/var/cache/debconf", "/var/spool/cron", "/boot/grub", "/boot/grub2", "/boot/loader", "/boot/efi"}
	homes, _ := filepath.Glob("/home/*")
	data := append([]string{"/var/log", "/root", "/usr/local", "/var/tmp", "/tmp"}, homes...)
	if p.light {
		return append(small, data...)
	}
	return slices.Concat(small, packageTrees(), data, []string{"/var/spool", "/var/cache", "/opt", "/var/lib"})
}

// bulk is large, and of no use to fixes.
func bulk(name string) bool {
	return guestStorage(name) ||
		slices.Contains([]string{"/usr/lib/modules", "/usr/lib/firmware", "/usr/src", "/var/log/journal", "/run/log/journal"}, name)
}

// copier copies one mount. Its methods take paths as the host has them.
type copier struct {
	mountpoint, lower, upper string
	// chosen trees are copied whole; the directories on the way to them are made.
	chosen        []string
	bound, hidden []string
	plan          *copyPlan
	searcher      searcher
	// smallOnly says that only the small files of /usr are copied.
	smallOnly bool
}

func (c *copier) from(name string) string { return path.Join(c.lower, name[len(c.mountpoint):]) }
func (c *copier) to(name string) string   { return path.Join(c.upper, name[len(c.mountpoint):]) }

func newCopier(m mountinfo.Info, lower, upper string, plan *copyPlan) *copier {
	c := &copier{mountpoint: m.Mountpoint, lower: lower, upper: upper, plan: plan}
	c.searcher = searcher{source: c.from, budget: &plan.searchable, decided: map[string]exposure{}}
	return c
}

// mountTree builds the copier's tree, and mounts it and what is bound in it.
func (r *root) mountTree(c *copier, source string, flags uintptr) error {
	if err := errors.Join(mount(source, c.upper, "tmpfs", 0, r.tmpfsOptions()), copyAttributes(c.lower, c.upper)); err != nil {
		return err
	}
	if err := c.copyDir(c.mountpoint); err != nil {
		return err
	}
	if err := bind(c.upper, newRoot+c.mountpoint, flags); err != nil {
		return err
	}
	for _, name := range c.bound {
		if err := bind(c.from(name), newRoot+name, flags|unix.MS_RDONLY); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	r.hidden = append(r.hidden, slices.DeleteFunc(c.hidden, guestStorage)...)
	return nil
}

// mountReadOnly mirrors a mount that the host cannot write either.
func (r *root) mountReadOnly(m mountinfo.Info, c *copier, flags uintptr) error {
	if c.searcher.exposure(m.Mountpoint) == bindWhole {
		return bind(c.lower, newRoot+m.Mountpoint, flags)
	}
	return r.mountTree(c, m.Source, flags)
}

func (r *root) mountCopy(m mountinfo.Info, c *copier, flags uintptr) error {
	if err := r.mountTree(c, m.Source, flags); err != nil {
		return err
	}
	if c.smallOnly {
		r.smallOnly, r.readOnly = true, append(r.readOnly, "the larger files of /usr")
	}
	for _, tree := range append(packageTrees(), "/etc") {
		if subtree.Within(tree, m.Mountpoint) && !c.isChosen(tree) && unix.Access(c.from(tree), unix.F_OK) == nil {
			r.readOnly = append(r.readOnly, tree)
		}
	}
	return nil
}

// allot spends the budget by need, whichever of the mounts a tree is on.
func (p *copyPlan) allot(copiers ...*copier) {
	for _, tree := range p.wanted() {
		for _, c := range copiers {
			c.choose(tree)
		}
	}
}

// choose takes the mount's part of the tree, if it has one and that fits.
func (c *copier) choose(tree string) {
	if subtree.Within(c.mountpoint, tree) {
		tree = c.mountpoint
	}
	if !subtree.Within(tree, c.mountpoint) || c.isChosen(tree) {
		return
	}
	if !c.take(tree) && tree == "/usr" {
		c.smallOnly = true
		c.smallOnly = c.take(tree)
	}
}

// take chooses the tree if it fits.
func (c *copier) take(tree string) bool {
	left := *c.plan
	if !c.charge(tree, &left) {
		return false
	}
	*c.plan, c.chosen = left, append(c.chosen, tree)
	return true
}

// sizeLimit is the size of the largest file that is copied in a chosen tree.
func (c *copier) sizeLimit(name string) int64 {
	// SLES and RHEL 10 have their package databases in /usr.
	if c.smallOnly && subtree.Below(name, "/usr") && !managers.InBookkeeping(name) {
		return maxSmallSize
	}
	return maxCopiedSize
}

func (c *copier) isChosen(name string) bool {
	return subtree.Within(name, c.chosen...)
}

// charge takes the tree's size from the budget, and reports whether it sufficed.
func (c *copier) charge(dir string, budget *copyPlan) bool {
	entries, _ := os.ReadDir(c.from(dir))
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		if bulk(name) || slices.Contains(c.chosen, name) {
			continue
		}
		if info, err := e.Info(); err == nil && info.Size() <= c.sizeLimit(name) {
			const page = 4096
			budget.bytes -= info.Size() + page
			budget.files--
		}
		if budget.bytes < 0 || budget.files < 0 || e.IsDir() && !c.charge(name, budget) {
			return false
		}
	}
	return true
}

func (c *copier) copyDir(dir string) error {
	entries, err := os.ReadDir(c.from(dir))
	if err != nil {
		return err
	}
	chosen := c.isChosen(dir) && c.searcher.decided[dir] == 0 && !bulk(dir)
	for _, e := range entries {
		// The host lives on meanwhile.
		if err := c.copyEntry(path.Join(dir, e.Name()), e, chosen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *copier) copyEntry(name string, e fs.DirEntry, chosen bool) error {
	from, to := c.from(name), c.to(name)
	entry, err := statEntry(from)
	if err != nil {
		return err
	}
	switch {
	case e.IsDir():
		err = os.Mkdir(to, entry.Mode.Perm())
		if err != nil {
			return err
		}
		err = c.fillDir(name, chosen)
	case e.Type() == fs.ModeSymlink:
		err = os.Symlink(entry.Target, to)
	case e.Type().IsRegular():
		err = c.copyFile(name, entry, chosen)
	case e.Type()&fs.ModeDevice != 0:
		// No device can be opened on this mount. Without a node, a write to its name would seem to work.
		if unix.Mknod(to, unix.S_IFBLK, 0) != nil {
			return nil
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return entry.applyTo(to)
}

func (c *copier) fillDir(dir string, chosen bool) error {
	if c.descend(dir, chosen) {
		return c.copyDir(dir)
	}
	switch c.searcher.exposure(dir) {
	case bindWhole:
		c.bound = append(c.bound, dir)
	case rebuild:
		return c.copyDir(dir)
	case leaveEmpty:
		c.hidden = append(c.hidden, dir)
	}
	return nil
}

func (c *copier) descend(dir string, chosen bool) bool {
	if bulk(dir) {
		return false
	}
	// A home that is too large still gets its dot files, and its keys.
	if home, _ := path.Match("/home/*", dir); home || dir == "/root" || path.Base(dir) == ".ssh" {
		return true
	}
	return chosen || slices.ContainsFunc(c.chosen, func(tree string) bool { return subtree.Within(tree, dir) }) ||
		slices.Contains([]string{"/home", "/tmp", "/run", "/var/tmp", "/var/log"}, dir)
}

func (c *copier) copyFile(name string, e *Entry, chosen bool) error {
	if e.Size > c.sizeLimit(name) || !chosen && e.Size > min(maxDataSize, c.plan.bytes) {
		c.bound = append(c.bound, name)
		return os.WriteFile(c.to(name), nil, e.Mode.Perm())
	}
	if !chosen {
		c.plan.bytes -= e.Size // a chosen tree was charged as a whole
	}
	return copyFile(c.from(name), c.to(name), e.Mode)
}
