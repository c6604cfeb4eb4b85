package lab

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skeema/knownhosts"
)

//go:embed scripts/reference.sh
var referenceScript string

func reference() recipe {
	return recipe{name: "reference", script: referenceScript}
}

// User is an account on a lab host.
type User string

// Both accounts of the reference host accept the lab's key, and have no password.
const (
	Deploy User = "deploy" // has passwordless sudo
	Root   User = "root"
)

// Endpoint is how a controller reaches a lab host.
type Endpoint struct {
	Name         string
	Address      string
	Port         int
	IdentityFile string // an ECDSA key without a passphrase
	KnownHosts   string // this host's own file, which lists its three keys
}

// newEndpoint writes the host's known_hosts file into dir.
func newEndpoint(name, address string, port int, dir string) (Endpoint, error) {
	built := reference().dir()
	e := Endpoint{
		Name: name, Address: address, Port: port,
		IdentityFile: filepath.Join(built, "id_ecdsa"),
		KnownHosts:   filepath.Join(dir, "known_hosts"),
	}
	var lines []byte
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		key, err := os.ReadFile(filepath.Join(built, "tree/etc/ssh/ssh_host_"+kind+"_key.pub"))
		if err != nil {
			return Endpoint{}, err
		}
		lines = fmt.Appendf(lines, "%s %s", knownhosts.Normalize(e.HostPort()), key)
	}
	return e, os.WriteFile(e.KnownHosts, lines, 0o644)
}

// HostPort is the address of sshd, as net.Dial takes it.
func (e Endpoint) HostPort() string {
	return net.JoinHostPort(e.Address, strconv.Itoa(e.Port))
}

// HCL returns a host block that logs in as user, with any further attributes,
// such as `tags = ["web"]`.
func (e Endpoint) HCL(user User, attributes ...string) string {
	lines := append([]string{
		fmt.Sprintf("address       = %q", e.Address),
		fmt.Sprintf("port          = %d", e.Port),
		fmt.Sprintf("user          = %q", user),
		fmt.Sprintf("identity_file = %q", e.IdentityFile),
		fmt.Sprintf("known_hosts   = %q", e.KnownHosts),
	}, attributes...)
	return fmt.Sprintf("host %q {\n  %s\n}\n", e.Name, strings.Join(lines, "\n  "))
}

// SSH runs a command over a new login with OpenSSH's client, and returns its
// standard output. It is how a test judges whether a user is locked out.
func (e Endpoint) SSH(ctx context.Context, user User, command string) (string, error) {
	return output(e.SSHCommand(ctx, user, command))
}

// SSHCommand prepares what [Endpoint.SSH] runs.
func (e Endpoint) SSHCommand(ctx context.Context, user User, command string) *exec.Cmd {
	return exec.CommandContext(ctx, "ssh", "-F", "none", "-i", e.IdentityFile,
		"-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o", "LogLevel=ERROR",
		"-o", "UserKnownHostsFile="+e.KnownHosts, "-o", "StrictHostKeyChecking=yes", "-o", "UpdateHostKeys=no",
		"-p", strconv.Itoa(e.Port), "-l", string(user), e.Address, command)
}
