package config

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"remedy/config/base/shell"
)

// Credential is a password or passphrase, given outright or by a command on the controller.
type Credential struct {
	value   Text
	command Text
	dir     string
	host    string
}

// IsSet reports whether the configuration gives the credential.
func (c Credential) IsSet() bool { return !c.value.Empty() || !c.command.Empty() }

// Resolve returns the credential, or "" if it is not set. A command runs in the configuration's
// directory with REMEDY_HOST set, and its first line is the result. Config.Secrets cannot know
// that result: the caller adds it to what is redacted.
func (c Credential) Resolve(ctx context.Context) (string, error) {
	if c.command.Empty() {
		return c.value.Reveal(), nil
	}
	cmd := shell.Command(ctx, "/bin/sh", c.command.Reveal())
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), "REMEDY_HOST="+c.host)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		// The command's own complaint may quote its sensitive arguments.
		if complaint := strings.TrimSpace(stderr.String()); complaint != "" && !c.command.Sensitive() {
			err = fmt.Errorf("%w: %s", err, complaint)
		}
		return "", fmt.Errorf("password command %q: %w", c.command, err)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	line = strings.TrimSuffix(line, "\r")
	if line == "" {
		return "", fmt.Errorf("password command %q printed nothing", c.command)
	}
	return line, nil
}
