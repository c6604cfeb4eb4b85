package transport

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"

	"golang.org/x/crypto/ssh"
)

// checkNotRevoked looks a host's key up in the file of RevokedHostKeys, if there is one. As in ssh, a file that cannot
// be read revokes all keys.
func checkNotRevoked(file string, key ssh.PublicKey) error {
	if file == "" {
		return nil
	}
	revoked, err := lists(file, key)
	switch {
	case err != nil:
		return fmt.Errorf("and RevokedHostKeys cannot be read: %w", err)
	case revoked:
		return fmt.Errorf("which %s revokes", file)
	}
	return nil
}

func lists(file string, key ssh.PublicKey) (bool, error) {
	text, err := readText(file)
	if err != nil {
		return false, err
	}
	if bytes.HasPrefix(text, []byte("SSHKRL\n\x00")) {
		return krlLists(file, key)
	}
	keys := []ssh.PublicKey{bare(key)}
	if cert, ok := key.(*ssh.Certificate); ok {
		keys = append(keys, cert.SignatureKey)
	}
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		listed, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil {
			return false, fmt.Errorf("%s has a line that is no public key: %.40q", file, line)
		}
		if slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return sameKey(key, bare(listed)) }) {
			return true, nil
		}
	}
	return false, nil
}

// krlLists leaves OpenSSH's binary format to OpenSSH.
func krlLists(file string, key ssh.PublicKey) (bool, error) {
	cmd := exec.Command("ssh-keygen", "-Q", "-f", file, "/dev/stdin")
	cmd.Stdin = bytes.NewReader(ssh.MarshalAuthorizedKey(key))
	out, err := cmd.CombinedOutput()
	switch out = bytes.TrimSpace(out); {
	case bytes.HasSuffix(out, []byte(": REVOKED")):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("ssh-keygen: %w: %s", err, out)
	}
	return false, nil
}
