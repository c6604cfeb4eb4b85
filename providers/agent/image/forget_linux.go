package image

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"remedy/providers/journal"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

const (
	hostKeysUnit = "/etc/systemd/system/ssh-host-keys.service"
	// Debian's own unit for this runs only in a boot that also resets every unit to its preset.
	hostKeysText = `[Unit]
Description=Make this machine's SSH host keys
ConditionPathExistsGlob=!/etc/ssh/ssh_host_*_key
Before=ssh.service sshd.service

[Service]
Type=oneshot
ExecStart=ssh-keygen -A

[Install]
WantedBy=multi-user.target
`
)

// Forget removes remedy's records and agent from the system that this process sees, and what tells this machine
// from its copies. Each copy makes its own at its first boot.
func Forget() error {
	err := forgetHostKeys()
	for _, name := range fsys.Glob(
		journal.HostDir, "/run/remedy", "/usr/local/libexec/remedy", "/root/.remedy",
		"/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret", "/var/lib/urandom/random-seed",
		"/var/lib/dhcp/*.leases", "/var/lib/dhcpcd/*", "/var/lib/NetworkManager/secret_key", "/var/lib/NetworkManager/*.lease",
	) {
		err = errors.Join(err, os.RemoveAll(name))
	}
	if info, missing := os.Lstat("/var/lib/dbus/machine-id"); missing == nil && info.Mode().IsRegular() {
		err = errors.Join(err, os.Remove("/var/lib/dbus/machine-id"))
	}
	// An empty file gives a new id. A missing one would also have systemd enable units that were disabled on purpose.
	if emptied := os.Truncate("/etc/machine-id", 0); !errors.Is(emptied, fs.ErrNotExist) {
		err = errors.Join(err, emptied)
	}
	return err
}

// forgetHostKeys removes the keys only once it is sure that new ones will be made, since sshd does not start without.
func forgetHostKeys() (err error) {
	keys := fsys.Glob("/etc/ssh/ssh_host_*_key", "/etc/ssh/ssh_host_*_key.pub")
	if len(keys) == 0 || tool.Find("systemctl") == "" {
		return nil
	}
	if !fsys.Exists("/usr/lib/systemd/system/sshd-keygen@.service") {
		link := filepath.Join("/etc/systemd/system/multi-user.target.wants", filepath.Base(hostKeysUnit))
		err = errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.WriteFile(hostKeysUnit, []byte(hostKeysText), 0o644))
		if err == nil && !fsys.Taken(link) {
			err = os.Symlink(hostKeysUnit, link)
		}
		if err != nil {
			return err
		}
	}
	for _, key := range keys {
		err = errors.Join(err, os.Remove(key))
	}
	return err
}
