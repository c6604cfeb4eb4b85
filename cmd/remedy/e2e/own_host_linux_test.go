//go:build own

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"remedy/config"
	"remedy/config/scap"
	"remedy/providers/transport"
)

// ownHost is a machine of the user's, reached by a new login for each script.
type ownHost struct {
	dialer *transport.Dialer
	// asRoot comes before a command, and password is what that may ask for.
	asRoot   []string
	password string
}

func (h ownHost) Exec(ctx context.Context, script string) (string, error) {
	conn, err := h.dialer.Dial(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var stderr bytes.Buffer
	process, err := conn.Start(ctx, transport.Command{Args: append(slices.Clone(h.asRoot), "bash", "-ec", "exec </dev/null; "+script), Stderr: &stderr})
	if err != nil {
		return "", err
	}
	_, _ = io.WriteString(process, h.password+"\n") // nobody may be reading
	out, _ := io.ReadAll(process)                   // Wait has the error
	if err := process.Wait(); err != nil {
		return "", fmt.Errorf("%w\n%s%s", err, out, &stderr)
	}
	return string(out), nil
}

// disposableHost contacts nothing unless the configuration has one host, which is remote and disposable.
func disposableHost(t *testing.T, dir string) (*config.Host, ownHost) {
	t.Helper()
	cfg, diags := config.Load(t.Context(), dir, config.Options{Environ: os.Environ()})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	if len(cfg.Hosts) != 1 || !cfg.Hosts[0].Disposable || cfg.Hosts[0].Address == "" || cfg.Hosts[0].Profile == nil {
		t.Fatalf("%s must have just one host, with an address, a profile and disposable = true: this test adds accounts and weakens sshd", dir)
	}
	host, own := cfg.Hosts[0], ownHost{}
	var err error
	own.password, err = host.SudoPassword.Resolve(t.Context())
	must(t, err)
	if host.User != "root" {
		own.asRoot = []string{"sudo", "-S", "-p", ""}
	}
	own.dialer, err = transport.NewDialer(t.Context(), transport.SSH{
		Address: host.Address, Port: host.Port, User: host.User,
		IdentityFile: host.IdentityFile, KnownHosts: host.KnownHosts, ProxyJump: host.ProxyJump, Keys: &transport.Keyring{},
	})
	must(t, err)
	return host, own
}

// behavioursOf leaves out those that no rule of the profile asks for.
func behavioursOf(t *testing.T, policy *scap.Policy) []behaviour {
	number := func(id scap.ValueID) int {
		n, _ := strconv.Atoi(policy.Values[id]) // no rule that is selected needs one that is missing
		return n
	}
	umask := "$(as gil bash -lc umask)"
	if wanted := policy.Values["var_accounts_user_umask"]; wanted != "" {
		umask = "0" + wanted
	}
	all := behaviours(number("var_accounts_passwords_pam_faillock_deny"), number("var_accounts_tmout"), umask)
	return slices.DeleteFunc(all, func(b behaviour) bool {
		asked := slices.ContainsFunc(policy.Rules, func(rule *scap.PolicyRule) bool {
			matched, _ := path.Match(b.rules, string(rule.ID)) // the patterns are valid
			return matched
		})
		if !asked {
			t.Logf("the profile does not ask that %s", b.name)
		}
		return !asked
	})
}

// TestYourOwnHost is "make test-host".
func TestYourOwnHost(t *testing.T) {
	dir := os.Getenv("REMEDY_CONFIG")
	host, own := disposableHost(t, dir)
	run := func(script string) string {
		t.Helper()
		out, err := own.Exec(t.Context(), script)
		must(t, err)
		return strings.TrimSpace(out)
	}
	t.Log(run(`. /etc/os-release; echo "$PRETTY_NAME, Linux $(uname -rm)"`))
	run(livedIn + "systemctl try-reload-or-restart sshd || systemctl try-reload-or-restart ssh")

	c := &controller{dir: dir, home: os.Getenv("HOME"), env: os.Environ()}
	planFile := t.TempDir() + "/plan.json"
	t.Log(c.run(t, 0, "plan", "--out", planFile).stdout())
	// Some rules stay unfixed on any host.
	apply := c.start(t, "apply", planFile)
	if status := apply.status(); status != 0 && status != 3 {
		t.Fatalf("apply: exit status %d", status)
	}
	t.Log(apply.stdout())
	wantBehaviours(t, own, behavioursOf(t, host.Profile.Policy))

	t.Log(c.run(t, 0, "rollback", "--auto-approve").stdout())
	// The accounts that were made meanwhile stay, and the controls are gone.
	run(person + `logs_in ann "$second"; as ann bash -lc '[[ $TMOUT == 86400 ]]'`)
}
