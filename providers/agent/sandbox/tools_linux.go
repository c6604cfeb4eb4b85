package sandbox

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"remedy/providers/system/packages/managers"

	"golang.org/x/sys/unix"
)

const (
	selfPath   = private + "/remedy"
	socketPath = private + "/socket"
	// realDir holds the tools whose place recorders have taken.
	realDir = private + "/real"
	// standInScript takes the place of a tool, so that absolute paths and package scripts reach it too.
	standInScript = "#!" + selfPath + " " + Verb + "\n"
)

// recorder answers one call of a tool. It runs with b.mu held.
type recorder func(b *Box, c call) reply

// recorders lists the recorded tools by the name under which they are called.
func recorders() map[string]recorder {
	table := map[string]recorder{}
	add := func(r recorder, names ...string) {
		for _, name := range names {
			table[name] = r
		}
	}
	add((*Box).systemctl, "systemctl")
	add((*Box).mountTool, "mount")
	add((*Box).findmnt, "findmnt")
	add((*Box).modules, "modprobe", "rmmod", "insmod")
	for _, manager := range managers.All("/") {
		add((*Box).packageManager, manager.Layout().Commands...)
	}
	add((*Box).nft, "nft")
	add((*Box).firewallCmd, "firewall-cmd")
	add((*Box).iptables, "iptables", "ip6tables")
	add((*Box).iptablesRestore, "iptables-restore", "ip6tables-restore")
	// What these would do cannot be modelled, or takes minutes and shows a reviewer nothing.
	add(unmodelled, "reboot", "poweroff", "halt", "shutdown", "umount", "swapoff",
		"update-grub", "grub-mkconfig", "grub2-mkconfig", "update-initramfs", "dracut", "aideinit")
	add(unmodelledIf("--init", "-i", "--update", "-u"), "aide")
	add(unmodelledUnless("--help", "--version"), "setenforce", "setsebool", "apparmor_parser")
	add(unmodelledIf("set-hostname", "set-ntp", "set-timezone", "set-time", "set-local-rtc"), "hostnamectl", "timedatectl")
	add(unmodelledIf("modify", "off", "down", "reload", "reapply"), "nmcli")
	add(unmodelledUnless("-l", "-s", "-v"), "auditctl")
	return table
}

// toolFiles returns the files behind the recorded tools that are installed. Several tools may share one.
func toolFiles() []string {
	var files []string
	for name := range recorders() {
		for _, dir := range []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"} {
			if unix.Access(dir+"/"+name, unix.F_OK) != nil {
				continue
			}
			if file, err := filepath.EvalSymlinks(dir + "/" + name); err == nil {
				files = append(files, file)
			}
			break
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// coverTools puts a recorder in the place of each tool that has none, such as one just installed.
func (b *Box) coverTools() error {
	if b.root.inPlace {
		return placeStandIns()
	}
	for _, file := range toolFiles() {
		if err := cover(file); err != nil {
			return err
		}
	}
	return nil
}

func cover(file string) error {
	entry, err := statEntry(file)
	if err != nil || !entry.Mode.IsRegular() {
		return err
	}
	if entry.Size == int64(len(standInScript)) {
		if content, err := os.ReadFile(file); err != nil || string(content) == standInScript {
			return err
		}
	}
	kept := path.Join(realDir, path.Base(file))
	if err := errors.Join(copyFile(file, kept, entry.Mode), entry.applyTo(kept)); err != nil {
		return err
	}
	// The recorder keeps the tool's owner and mode, which rules check.
	write := func(name string) error {
		if err := writeFrom(name, entry.Mode, bytes.NewBufferString(standInScript)); err != nil {
			return err
		}
		return entry.applyTo(name)
	}
	if err := write(file); !errors.Is(err, unix.EROFS) {
		return err
	}
	if err := write(kept + ".recorder"); err != nil {
		return err
	}
	return bind(kept+".recorder", file, unix.MS_RDONLY)
}
