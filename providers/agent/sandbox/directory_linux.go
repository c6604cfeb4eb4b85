package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"remedy/providers/system/fsys"
)

// Accounts from a directory exist only as SSSD's answers. So the host's SSSD is the one daemon that the sandbox can
// ask, through process 1, which passes on just the requests that change nothing.

const (
	sssdSockets = "/var/lib/sss/pipes"
	// ownSSSDSockets is mounted in their place.
	ownSSSDSockets = private + "/sssd"
	// maxSSSDRequest is far more than any that is passed on.
	maxSSSDRequest = 64 << 10
)

// sssdCommand is a value of SSSD's enum sss_cli_command.
type sssdCommand uint32

const sssdAuthenticate sssdCommand = 0xf1

// onlyAsks is false of a change of password, of a wrong one that would count against an account, and of what is unknown.
func (c sssdCommand) onlyAsks() bool {
	const (
		version                  = 0x01
		firstLookUp, lastLookUp  = 0x11, 0xa5 // of users, groups, hosts, netgroups and services
		sudoRules, sudoDefaults  = 0xc1, 0xc2
		sshUserKeys              = 0xe1
		pamSetCred, pamCloseDown = 0xf2, 0xf5 // with the account's check and the session between
		pamMethods               = 0xf9
	)
	return c == version || firstLookUp <= c && c <= lastLookUp || c == sudoRules || c == sudoDefaults || c == sshUserKeys ||
		pamSetCred <= c && c <= pamCloseDown || c == pamMethods
}

// credentials are known to be right.
type credentials struct{ user, password string }

// in reports whether a request to authenticate has them. The name in it ends in NUL, and the password need not.
func (c credentials) in(request []byte) bool {
	return c.password != "" && bytes.Contains(request, []byte(c.user+"\x00")) && bytes.Contains(request, []byte(c.password))
}

// AllowPassword lets the host's SSSD be asked about a password that the host has already accepted.
func (b *Box) AllowPassword(user, password string) { b.known.Store(&credentials{user, password}) }

// openSSSD must be called while the host's root is still in sight. The result is nil if the host has no SSSD.
func openSSSD() *os.File {
	dir, _ := os.OpenFile(sssdSockets, unix.O_PATH|unix.O_DIRECTORY, 0) // nil on an error
	return dir
}

// relaySSSD stands in for each socket that the host has in that directory.
func (b *Box) relaySSSD(hosts *os.File) error {
	if hosts == nil || !fsys.Exists(sssdSockets) {
		return nil
	}
	if err := os.MkdirAll(ownSSSDSockets+"/private", 0o755); err != nil {
		return err
	}
	for _, name := range []string{"nss", "pam", "private/pam", "ssh", "sudo"} {
		own := path.Join(ownSSSDSockets, name)
		theirs := func() string { return path.Join(fdPath(hosts), name) }
		if !fsys.Exists(theirs()) {
			continue
		}
		listener, err := net.Listen("unix", own)
		// SSSD's clients refuse a socket with another mode or owner than they expect.
		if err := errors.Join(err, copyAttributes(theirs(), own)); err != nil {
			return err
		}
		go acceptAll(listener, func(client net.Conn) { b.askSSSD(client, theirs()) })
	}
	return bind(ownSSSDSockets, sssdSockets, unix.MS_NODEV)
}

// askSSSD hangs up at a request that it may not pass on. The client takes that for a directory that is offline.
func (b *Box) askSSSD(client net.Conn, socket string) {
	defer client.Close()
	sssd, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer sssd.Close()
	go func() {
		_, _ = io.Copy(client, sssd) // either end may hang up
		client.Close()
	}()
	for {
		command, request, err := readSSSDRequest(client)
		known := b.known.Load()
		proven := command == sssdAuthenticate && known != nil && known.in(request)
		if err != nil {
			return
		}
		if !command.onlyAsks() && !proven {
			slog.Debug("kept from SSSD", "command", uint32(command))
			return
		}
		if _, err := sssd.Write(request); err != nil {
			return
		}
	}
}

// readSSSDRequest returns one request whole. It starts with four words, of which the first two are its length and its command.
func readSSSDRequest(r io.Reader) (sssdCommand, []byte, error) {
	header := make([]byte, 16)
	if _, err := io.ReadFull(r, header); err != nil {
		return 0, nil, err
	}
	length := int(binary.NativeEndian.Uint32(header))
	if length < len(header) || length > maxSSSDRequest {
		return 0, nil, unix.EMSGSIZE
	}
	body := make([]byte, length-len(header))
	_, err := io.ReadFull(r, body)
	return sssdCommand(binary.NativeEndian.Uint32(header[4:])), append(header, body...), err
}
