package boot

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/providers/system/tool"
)

//go:embed init.sh
var initScript []byte

// covered lists the settings that can stop a boot before remedy's watchdog runs. A fallback boot sees copies of them.
// The copies are mounted over the files and not written back, so that the undo can keep what others wrote meanwhile.
func covered() (files, dirs []string) {
	return []string{"/etc/fstab", "/etc/crypttab", "/etc/sysctl.conf", "/etc/selinux/config", "/etc/systemd/system.conf"},
		[]string{"/etc/modprobe.d", "/etc/modules-load.d", "/etc/sysctl.d", "/etc/udev/rules.d", unitDir, "/etc/systemd/system.conf.d"}
}

const copyPrefix = "remedy-fallback."

// fallbackOf is an entry that boots copies of another's files, with the running kernel's arguments.
func fallbackOf(l loader, running entry) entry {
	e := running
	e.Kernel, e.Initrds = path.Join(path.Dir(running.Kernel), copyPrefix+"kernel"), slices.Clone(running.Initrds)
	for i, initrd := range e.Initrds {
		// A variable is left to GRUB.
		if !strings.Contains(initrd, "$") {
			e.Initrds[i] = path.Join(path.Dir(initrd), fmt.Sprint(copyPrefix, "initrd", i))
		}
	}
	// Of two init arguments, the later counts.
	e.Arguments = l.quote(ownArguments(commandLine())) + " " + fallbackMark + " init=" + dir + "/init"
	return e
}

func (e entry) files() []string {
	return slices.DeleteFunc(append([]string{e.Kernel}, e.Initrds...), func(file string) bool { return strings.Contains(file, "$") })
}

// copies are the files of a fallback that are remedy's own.
func (e entry) copies() []string {
	return slices.DeleteFunc(e.files(), func(file string) bool { return !strings.HasPrefix(path.Base(file), copyPrefix) })
}

// checkRoom wants space for the copies, and as much again for a new initramfs, which is built beside the old.
func checkRoom(l loader, running entry) error {
	var need int64
	for _, file := range running.files() {
		info, err := os.Stat(l.onDisk(file))
		if err != nil {
			return err
		}
		need += 2 * info.Size()
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(l.onDisk(running.Kernel), &disk); err != nil {
		return err
	}
	if free := int64(disk.Bfree) * int64(disk.Bsize); free < need { //nolint:unconvert // narrower on some CPUs
		return fmt.Errorf("%s is too full: a trial needs %d MiB there", path.Dir(l.onDisk(running.Kernel)), need>>20+1)
	}
	return nil
}

func copyKernel(ctx context.Context, l loader, running, fallback entry) (err error) {
	for i, file := range running.files() {
		err = errors.Join(err, tool.Run(ctx, "cp", "--preserve=mode", "--", l.onDisk(file), l.onDisk(fallback.files()[i])))
	}
	return err
}

// copySettings also stands an empty one in for each that does not exist, since a fix may make it.
func copySettings(ctx context.Context) (err error) {
	files, dirs := covered()
	all, next := slices.Concat(files, dirs), "/sbin/init"
	present := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return unix.Access(name, unix.F_OK) != nil })
	err = errors.Join(os.Mkdir(dir+"/files", 0o700), tool.Run(ctx, slices.Concat([]string{"cp", "-a", "-H", "--parents", "-t", dir + "/files"}, present)...))
	for _, name := range all {
		switch copied := dir + "/files" + name; {
		case slices.Contains(present, name):
		case slices.Contains(dirs, name):
			err = errors.Join(err, os.MkdirAll(copied, 0o755))
		default:
			err = errors.Join(err, os.MkdirAll(path.Dir(copied), 0o755), os.WriteFile(copied, nil, 0o644))
		}
	}
	for _, argument := range ownArguments(commandLine()) {
		if own, ok := strings.CutPrefix(argument, "init="); ok {
			next = own
		}
	}
	return errors.Join(err, os.WriteFile(dir+"/covered", []byte(strings.Join(all, "\n")+"\n"), 0o600),
		os.WriteFile(dir+"/next", []byte(next+"\n"), 0o600), os.WriteFile(dir+"/init", initScript, 0o700))
}

// Uncover shows a fallback boot the real settings again, so that they can be undone.
func Uncover() (err error) {
	if !FellBack() {
		return nil
	}
	for name := range strings.FieldsSeq(read(dir + "/covered")) {
		shown, missing := os.Stat(name)
		copied, gone := os.Stat(dir + "/files" + name)
		if missing == nil && gone == nil && os.SameFile(shown, copied) {
			err = errors.Join(err, unix.Unmount(name, unix.MNT_DETACH))
		}
	}
	return err
}
