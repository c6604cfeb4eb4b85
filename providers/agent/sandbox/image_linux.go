package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/config/base/shell"
	"remedy/config/base/subtree"
	"remedy/providers/system/fsys"
	"remedy/providers/system/packages/managers"
	"remedy/providers/system/tool"
)

// An image gets the namespaces of a sandbox, but its files are the real ones. No recorder may take a tool's place
// there, so only the package managers have stand-ins, in a directory that comes first in PATH.

const standInDir = private + "/bin"

// ImagePath is the PATH with which a fix in an image can download packages.
const ImagePath = "PATH=" + standInDir + ":" + shell.Path

// StartImage is Start for the mounted image at dir, which becomes "/". What is written there stays. Its process 1
// may start a sandbox of the image, until [Box.Confine] is called.
func StartImage(ctx context.Context, dir string) (*Sandbox, error) {
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: it takes root, and the agent runs as user %d", ErrUnavailable, os.Geteuid())
	}
	return launch(ctx, enterRequest{Image: dir})
}

// inImage reports whether this is process 1 of an image.
func inImage() bool { return os.Getpid() == 1 && fsys.Exists(standInDir) }

// Confine readies an image for fixes. It cannot be taken back.
func (b *Box) Confine() error { return errors.Join(b.startRecorders(), confine()) }

func (b *Box) enterImage(req enterRequest) error {
	dir, err := filepath.EvalSymlinks(req.Image)
	if err != nil {
		return err
	}
	if err := checkImage(dir); err != nil {
		return err
	}
	unix.Umask(0)
	defer unix.Umask(0o022)
	b.root, err = newScratch()
	if err != nil {
		return err
	}
	b.root.inPlace = true
	if err := bindImage(dir, b.root.mounts); err != nil {
		return err
	}
	resolver, _ := os.ReadFile(resolvConf) // without one, only mirrors that need no name can be reached
	err = errors.Join(mountProc(), bind(sysctlDir, newRoot+sysctlDir, inert|unix.MS_RDONLY), b.root.mountSys(), mountDev(req.Executable),
		mount("tmpfs", newRoot+"/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"))
	if err != nil {
		return err
	}
	if err := pivot(); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	b.loopback = loopbackUp() == nil
	return errors.Join(os.Mkdir(standInDir, 0o755), os.Mkdir("/run/lock", 0o777|os.ModeSticky), lendResolver(resolver), disableRPMUnshare())
}

// checkImage refuses a system that is running, and a tree in which a mount would follow a link.
func checkImage(dir string) error {
	own, err := os.Stat("/")
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil {
		return err
	} else if os.SameFile(info, own) || fsys.Exists(dir+"/run/systemd/system") {
		return fmt.Errorf("%s is a running system, or has the /run of one mounted", dir)
	}
	for _, name := range []string{"/dev", "/etc", "/proc", "/run", "/sys"} {
		if info, err := os.Lstat(dir + name); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is no root of a system: it has no directory %s", dir, name)
		}
	}
	return nil
}

// bindImage mounts the image's file systems on newRoot. Device nodes in them lead nowhere.
func bindImage(dir string, table []mountinfo.Info) error {
	var st unix.Statfs_t
	if err := unix.Statfs(dir, &st); err != nil {
		return err
	}
	// These flags have the same values in statfs and mount.
	if err := bind(dir, newRoot, uintptr(st.Flags)&(unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NOEXEC)|unix.MS_NODEV); err != nil {
		return err
	}
	var below []mountinfo.Info
	for _, m := range table {
		if subtree.Below(m.Mountpoint, dir) {
			m.Mountpoint = strings.TrimPrefix(m.Mountpoint, dir)
			below = append(below, m)
		}
	}
	for _, m := range visible(below) {
		if subtree.Within(m.Mountpoint, "/run") {
			continue
		}
		if err := bind(dir+m.Mountpoint, newRoot+m.Mountpoint, mountFlags(m.Options)|unix.MS_NODEV); err != nil {
			return err
		}
	}
	return nil
}

const resolvConf = "/etc/resolv.conf"

// lendResolver shows the builder's name servers in place of the image's, and writes nothing to the image.
func lendResolver(content []byte) error {
	if target, err := os.Readlink(resolvConf); err == nil {
		if target = path.Join("/", strings.TrimPrefix(target, "..")); subtree.Below(target, "/run") {
			return errors.Join(os.MkdirAll(path.Dir(target), 0o755), os.WriteFile(target, content, 0o644))
		}
	}
	if !fsys.Exists(resolvConf) {
		return nil
	}
	const lent = private + "/resolv.conf"
	return errors.Join(os.WriteFile(lent, content, 0o644), bind(lent, resolvConf, unix.MS_RDONLY))
}

// placeStandIns is coverTools for an image.
func placeStandIns() (err error) {
	for _, manager := range managers.All("/") {
		for _, name := range manager.Layout().Commands {
			if file := tool.Find(name); file != "" && !fsys.Taken(path.Join(realDir, name)) {
				err = errors.Join(err, os.Symlink(file, path.Join(realDir, name)), os.WriteFile(path.Join(standInDir, name), []byte(standInScript), 0o755))
			}
		}
	}
	return err
}
