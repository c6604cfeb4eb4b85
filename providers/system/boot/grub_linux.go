package boot

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/atomicfile"
	"remedy/config/base/shell"
	"remedy/providers/system/fsys"
)

// grub is the directory of the grub.cfg that is in use.
type grub string

// The files of a trial in that directory. grub.cfg ends by reading customFile, so what that sets outlasts any update-grub.
const (
	customFile = "custom.cfg"
	trialFile  = "remedy-trial.cfg"
	onceFile   = "remedy-trial.env"

	// hook is the one line that a trial adds to customFile.
	hook = `if [ -n "$config_directory" ]; then set remedy_dir="$config_directory"; else set remedy_dir="$prefix"; fi; ` +
		`if [ -s "$remedy_dir/` + trialFile + `" ]; then source "$remedy_dir/` + trialFile + `"; fi` + "\n"
)

// choice follows the entries in trialFile.
//
//go:embed choice.cfg
var choice string

// findGRUB says why the host has none that can keep a trial, if it has not.
func findGRUB() (grub, error) {
	places := []string{"/boot/grub/grub.cfg", "/boot/grub2/grub.cfg"}
	if fsys.Exists("/sys/firmware/efi") {
		places = append([]string{"/boot/efi/EFI/*/grub.cfg"}, places...)
	}
	for _, file := range fsys.Glob(places...) {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), "/"+customFile) {
			g := grub(filepath.Dir(file))
			return g, g.checkWritable()
		}
	}
	return "", errors.New("it has no grub.cfg that reads " + customFile)
}

func (g grub) file(name string) string { return filepath.Join(string(g), name) }

// checkWritable fails where GRUB cannot note that the trial has had its one boot.
func (g grub) checkWritable() error {
	m, err := mountOf(string(g))
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"ext2", "ext3", "ext4", "xfs", "vfat"}, m.FSType) {
		return fmt.Errorf("GRUB cannot write to %s, which is on %s", g, m.FSType)
	}
	device, err := filepath.EvalSymlinks(fmt.Sprintf("/sys/dev/block/%d:%d", m.Major, m.Minor))
	if err != nil || strings.Contains(device, "/virtual/") {
		return fmt.Errorf("GRUB cannot write to %s, which is on LVM, RAID or an encrypted disk", g)
	}
	if slices.Contains(strings.Split(m.Options, ","), "ro") {
		return fmt.Errorf("%s is mounted read-only", m.Mountpoint)
	}
	return nil
}

func (g grub) menu() (menu, error) {
	config, err := os.ReadFile(g.file("grub.cfg"))
	if err == nil && !strings.Contains(string(config), "/"+customFile) {
		err = errors.New("grub.cfg no longer reads " + customFile)
	}
	saved := map[string]string{}
	block, _ := os.ReadFile(g.file("grubenv")) // without it, nothing is saved
	for line := range strings.Lines(string(block)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		saved[name] = value
	}
	return readMenu(string(config), saved, "/boot/loader/entries"), err
}

func (g grub) home() string { return string(g) }

func (g grub) String() string { return "GRUB in " + string(g) }

func (g grub) entries(context.Context) ([]entry, error) {
	m, err := g.menu()
	if err == nil {
		_, err = m.defaultEntry()
	}
	return m.entries, err
}

func (g grub) configured(context.Context) (entry, error) {
	m, err := g.menu()
	if err != nil {
		return entry{}, err
	}
	e, err := m.defaultEntry()
	if err == nil && m.locked && !e.unrestricted {
		err = errors.New("GRUB's default entry would wait for a password at each boot")
	}
	return e, err
}

// quote is the shell's, which GRUB shares.
func (grub) quote(arguments []string) string { return shell.Join(arguments) }

// onDisk goes by the file system that holds /boot, at which GRUB's paths start.
func (grub) onDisk(path string) string {
	if m, err := mountOf("/boot"); err == nil && m.Mountpoint == "/boot" {
		return "/boot" + path
	}
	return path
}

func (g grub) set(_ context.Context, fallback entry, trial *entry) error {
	text, state := fallback.menu(fallbackID), "none"
	if trial != nil {
		text, state = text+trial.menu(trialID), "due"
	}
	// GRUB writes this file in place, and so wants it to have room.
	const blockSize = 1024
	block := "# GRUB Environment Block\nremedy_trial=" + state + "\n"
	block += strings.Repeat("#", blockSize-len(block))
	text += choice
	if err := atomicfile.WriteBytes(g.file(trialFile), []byte(text)); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(g.file(onceFile), []byte(block)); err != nil {
		return err
	}
	return g.changeCustom(func(own string) string { return hook + own })
}

func (g grub) clear(context.Context) error {
	if err := g.changeCustom(func(own string) string { return own }); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(g.file(trialFile)), os.RemoveAll(g.file(onceFile)), atomicfile.Tidy(string(g)))
}

// changeCustom passes the site's own text of customFile through change, and gets the result to where GRUB can read it.
func (g grub) changeCustom(change func(own string) string) error {
	path := g.file(customFile)
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, statErr := os.Stat(path)
	switch after := change(strings.ReplaceAll(string(before), hook, "")); {
	case after == string(before):
		err = nil
	case after == "":
		err = os.Remove(path)
	default:
		err = atomicfile.WriteBytes(path, []byte(after))
		if err == nil && statErr == nil {
			err = os.Chmod(path, info.Mode())
		}
	}
	return errors.Join(err, flush(string(g)))
}
