package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/fips140"
	"crypto/sha1"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const defaultTimeout = 30 * time.Second

// settings is ssh's view of one destination.
type settings struct {
	alias, hostname, port, user string
	hostKeyAlias                string
	identities, certificates    []string
	identitiesOnly              bool
	agentSocket                 string
	knownHosts                  []string
	revokedKeys                 string
	network, bindAddress        string
	proxyJump, proxyCommand     string
	timeout                     time.Duration
}

func (s settings) address() string { return net.JoinHostPort(s.hostname, s.port) }

// resolve asks ssh itself, since no library follows Match, Include and canonicalisation as it does.
func resolve(ctx context.Context, target SSH) (settings, error) {
	options, err := askSSH(ctx, target)
	if err != nil {
		return settings{}, err
	}
	first := func(key string) string {
		if values := options[key]; len(values) > 0 && values[0] != "none" {
			return values[0]
		}
		return ""
	}
	s := settings{
		alias:          target.Address,
		hostname:       cmp.Or(first("hostname"), strings.ToLower(target.Address)),
		port:           cmp.Or(first("port"), strconv.Itoa(cmp.Or(target.Port, 22))),
		user:           cmp.Or(target.User, first("user"), localUser()),
		hostKeyAlias:   first("hostkeyalias"),
		identitiesOnly: first("identitiesonly") == "yes",
		network:        map[string]string{"inet": "tcp4", "inet6": "tcp6"}[first("addressfamily")],
		bindAddress:    first("bindaddress"),
	}
	s.proxyJump = s.expand(first("proxyjump"))
	seconds, _ := strconv.Atoi(first("connecttimeout"))
	s.timeout = cmp.Or(target.Timeout, time.Duration(seconds)*time.Second, defaultTimeout)
	s.proxyCommand = s.expand(first("proxycommand"))
	s.revokedKeys = s.path(first("revokedhostkeys"))
	s.identities = s.paths(options["identityfile"])
	s.certificates = s.paths(options["certificatefile"])
	s.knownHosts = s.paths(append(splitFiles(first("userknownhostsfile")), splitFiles(first("globalknownhostsfile"))...))
	if socket := options["identityagent"]; len(socket) == 0 || socket[0] == "SSH_AUTH_SOCK" {
		s.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	} else {
		s.agentSocket = s.path(os.ExpandEnv(first("identityagent")))
	}
	return s, nil
}

func askSSH(ctx context.Context, target SSH) (map[string][]string, error) {
	args := []string{"-G", "-T"}
	if target.ConfigFile != "" {
		args = append(args, "-F", target.ConfigFile)
	}
	if target.ProxyJump != "" {
		args = append(args, "-J", target.ProxyJump)
	}
	if target.Port != 0 {
		args = append(args, "-p", strconv.Itoa(target.Port))
	}
	if target.User != "" {
		args = append(args, "-l", target.User)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", target.Address)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	// ssh will not run under a user id with no passwd entry, as in many CI containers.
	noSSH := errors.Is(err, exec.ErrNotFound) || strings.Contains(stderr.String(), "No user exists for uid")
	if noSSH && target.ConfigFile == "" {
		return map[string][]string{
			"proxyjump":            {target.ProxyJump},
			"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
			"userknownhostsfile":   {"~/.ssh/known_hosts"},
			"globalknownhostsfile": {"/etc/ssh/ssh_known_hosts"},
		}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the ssh configuration for %q: %s", target.Address,
			cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), err.Error()))
	}
	options := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		options[key] = append(options[key], value)
	}
	return options, nil
}

// splitFiles undoes ssh's joining of paths with spaces, which it does not quote.
func splitFiles(list string) []string {
	var files []string
	for word := range strings.FieldsSeq(list) {
		if len(files) > 0 && !strings.ContainsAny(word[:1], "/~%") {
			files[len(files)-1] += " " + word
		} else {
			files = append(files, word)
		}
	}
	return files
}

// expand fills in the tokens of ssh_config(5).
func (s settings) expand(text string) string {
	home, _ := os.UserHomeDir()
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	var hash string
	// %C is a name, and protects nothing, so FIPS 140 has no objection to its SHA-1.
	fips140.WithoutEnforcement(func() {
		hash = fmt.Sprintf("%x", sha1.Sum([]byte(local+s.hostname+s.port+s.user+s.proxyJump)))
	})
	return strings.NewReplacer("%%", "%", "%C", hash, "%j", s.proxyJump, "%d", home, "%h", s.hostname, "%i", strconv.Itoa(os.Getuid()),
		"%k", cmp.Or(s.hostKeyAlias, s.alias), "%L", short, "%l", local, "%n", s.alias, "%p", s.port,
		"%r", s.user, "%u", localUser()).Replace(text)
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// path expands a file's name, in which a variable counts only with braces.
func (s settings) path(name string) string {
	return expandHome(variable.ReplaceAllStringFunc(s.expand(name), os.ExpandEnv))
}

func (s settings) paths(names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, s.path(name))
	}
	return paths
}

func expandHome(name string) string {
	rest, ok := strings.CutPrefix(name, "~/")
	if home, err := os.UserHomeDir(); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return name
}

func localUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}
