package transport

import (
	"bytes"
	"crypto/fips140"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// hostKeys is what known_hosts says of one destination.
type hostKeys struct {
	db    *knownhosts.HostKeyDB
	files []string
	// name is what the files call the host, as host:port.
	name string
	// borrowed is set when the keys are those listed for the host without its port.
	borrowed bool
	settings settings
}

func loadHostKeys(s settings) (*hostKeys, error) {
	db, err := openKnownHosts(s.knownHosts)
	if err != nil {
		return nil, err
	}
	k := &hostKeys{db: db, files: s.knownHosts, name: s.address(), settings: s}
	portless := net.JoinHostPort(s.hostname, "22")
	switch {
	case s.hostKeyAlias != "":
		k.name = net.JoinHostPort(s.hostKeyAlias, "22")
	case len(k.listed(k.name)) == 0 && len(k.listed(portless)) > 0:
		k.name, k.borrowed = portless, true
	}
	return k, nil
}

// search runs a look-up in known_hosts. Hashed names use SHA-1 as an index, which FIPS 140 does not rule on.
func search[T any](lookUp func() T) (found T) {
	fips140.WithoutEnforcement(func() { found = lookUp() })
	return found
}

func (k *hostKeys) listed(name string) []knownhosts.PublicKey {
	return search(func() []knownhosts.PublicKey { return k.db.HostKeys(name) })
}

// openKnownHosts skips missing files and unreadable lines, as ssh does. The library reads only
// files, and knows neither UTF-16 nor that names ignore case, so it gets a cleaned copy.
func openKnownHosts(files []string) (*knownhosts.HostKeyDB, error) {
	clean, err := os.CreateTemp("", "remedy-known-hosts-")
	if err != nil {
		existing := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
			_, err := os.Stat(name)
			return err != nil
		})
		return knownhosts.NewDB(existing...)
	}
	defer os.Remove(clean.Name())
	defer clean.Close()
	var lines bytes.Buffer
	for _, name := range files {
		text, err := readText(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			marker, hosts, key, _, _, err := ssh.ParseKnownHosts(line)
			if err != nil || !slices.Contains([]string{"", "revoked", "cert-authority"}, marker) {
				continue
			}
			if marker != "" {
				lines.WriteString("@" + marker + " ")
			}
			names := strings.Join(hosts, ",")
			if !strings.HasPrefix(names, "|") {
				names = strings.ToLower(names)
			}
			fmt.Fprintf(&lines, "%s %s", names, ssh.MarshalAuthorizedKey(key))
		}
	}
	if _, err := lines.WriteTo(clean); err != nil {
		return nil, err
	}
	db, err := knownhosts.NewDB(clean.Name())
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", strings.Join(files, ", "), err)
	}
	return db, nil
}

// readText reads a file of keys, which PowerShell's ">" saves as UTF-16.
func readText(name string) ([]byte, error) {
	const limit = 64 << 20
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), limit+1))
	if len(text) > limit {
		return nil, fmt.Errorf("%s is over %d MiB", name, limit>>20)
	}
	return text, err
}

// algorithms splits the supported host key algorithms into those that the files can vouch for, and
// the rest. Offering the known ones first keeps a host with several keys from looking changed.
func (k *hostKeys) algorithms() (known, other []string) {
	listed := search(func() []string { return k.db.HostKeyAlgorithms(k.name) })
	// An authority's own key type says nothing of the keys that it signs.
	authority := slices.ContainsFunc(k.listed(k.name), func(key knownhosts.PublicKey) bool { return key.Cert })
	var certificates []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		switch {
		case strings.Contains(algorithm, "-cert-"):
			if authority {
				certificates = append(certificates, algorithm)
			}
		case slices.Contains(listed, algorithm):
			known = append(known, algorithm)
		default:
			other = slices.Insert(other, 0, algorithm) // Ed25519 first, whose fingerprint ssh would show
		}
	}
	return append(certificates, known...), other
}

// lookUp does as ssh does with a certificate that no authority vouches for: it tries the key inside.
func (k *hostKeys) lookUp(key ssh.PublicKey) error {
	check := func(key ssh.PublicKey) error {
		return search(func() error { return k.db.HostKeyCallback()(k.name, &net.TCPAddr{IP: net.IPv4zero}, key) })
	}
	err := check(key)
	cert, ok := key.(*ssh.Certificate)
	if err == nil || !ok {
		return err
	}
	if revoked, ok := errors.AsType[*xknownhosts.RevokedError](check(cert.SignatureKey)); ok {
		return revoked
	}
	if check(cert.Key) == nil {
		return nil
	}
	return err
}

func (k *hostKeys) verify(key ssh.PublicKey) error {
	offered := fmt.Sprintf("%s offers %s %s", knownhosts.Normalize(k.settings.address()), key.Type(), ssh.FingerprintSHA256(key))
	if err := checkNotRevoked(k.settings.revokedKeys, key); err != nil {
		return fmt.Errorf("%w: %s, %w", ErrHostKeyChanged, offered, err)
	}
	err := k.lookUp(key)
	if err == nil {
		return nil
	}
	where := "known_hosts"
	if len(k.files) > 0 {
		where = k.files[0]
	}
	var revoked *xknownhosts.RevokedError
	switch {
	case errors.As(err, &revoked):
		return fmt.Errorf("%w: %s, which is revoked", ErrHostKeyChanged, offered)
	case knownhosts.IsHostUnknown(err), k.borrowed:
		return fmt.Errorf("%w: %s, which is not in %s; check the fingerprint, then add the output of `ssh-keyscan -p %s %s` there",
			ErrUnknownHostKey, offered, where, k.settings.port, k.settings.hostname)
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("%w: %s, but %s lists another key; replace that entry only if you know why it changed", ErrHostKeyChanged, offered, where)
	default:
		return fmt.Errorf("%w: %s: %w", ErrHostKeyChanged, offered, err)
	}
}
