package rehearse

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/tool"
	"remedy/providers/system/uses"
)

// access tries what the controller does to get in. The controller's private key is not on the host, so a
// new key of the same kind takes its place in authorized_keys for the length of each try.
type access struct {
	box            *sandbox.Box
	login          *Login
	client, server netip.AddrPort
	key            ssh.PublicKey
	standIn        ssh.Signer
	// keyFiles are the files that listed the key at the start. Without any, sshd is told of a file of ours.
	keyFiles []string
	hostKey  ssh.PublicKey
}

func newAccess(ctx context.Context, box *sandbox.Box, login *Login, survey *uses.Survey) (*access, error) {
	a := &access{box: box, login: login, client: survey.Client, server: survey.Server}
	if login == nil {
		return a, nil
	}
	if login.SudoPassword != "" {
		box.AllowPassword(login.User, login.SudoPassword)
	}
	var err error
	a.key, err = ssh.ParsePublicKey(login.Key)
	if err != nil {
		return nil, fmt.Errorf("the login key: %w", err)
	}
	a.standIn, err = keyLike(a.key)
	if err != nil {
		return nil, err
	}
	if !a.client.IsValid() || box.Claim(a.client.Addr()) != nil || box.Claim(a.server.Addr()) != nil {
		a.client = netip.MustParseAddrPort("127.0.0.1:0")
		a.server = netip.AddrPortFrom(a.client.Addr(), survey.Server.Port())
	}
	settings, _ := a.sshdSettings(ctx) // try reports the error
	a.keyFiles = a.findKeyFiles(settings)
	return a, nil
}

func encoded(key ssh.PublicKey) []byte { return base64.StdEncoding.AppendEncode(nil, key.Marshal()) }

func (a *access) findKeyFiles(settings uses.SSHSettings) []string {
	account, err := user.Lookup(a.login.User)
	if err != nil || a.key.Type() != a.standIn.PublicKey().Type() {
		return nil
	}
	var files []string
	for _, name := range settings.KeyFiles(account.Username, account.Uid, account.HomeDir) {
		if keys, _ := os.ReadFile(name); bytes.Contains(keys, encoded(a.key)) {
			files = append(files, name)
		}
	}
	return files
}

// sshdSettings returns the configuration that applies to the controller, or sshd's complaint.
func (a *access) sshdSettings(ctx context.Context) (uses.SSHSettings, error) {
	args := []string{"sshd", "-T"}
	if a.login != nil {
		args = append(args, "-C", fmt.Sprintf("user=%s,host=%s,addr=%[2]s,laddr=%s,lport=%d", a.login.User, a.client.Addr(),
			a.server.Addr(), max(a.server.Port(), 1)))
	}
	// Debian's unit makes this directory when it starts.
	_ = os.Mkdir("/run/sshd", 0o755)
	out, err := tool.Command{Args: args, Timeout: toolTimeout}.Run(ctx)
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil, errors.New(gist(ctx, tool.Said(err)))
	}
	return uses.ParseSSHSettings(out.Stdout), err
}

func (a *access) try(ctx context.Context) []problem {
	settings, err := a.sshdSettings(ctx)
	switch missing := errors.Is(err, exec.ErrNotFound); {
	case err != nil && !missing:
		return problemf(sid.SSHDInvalid, "", "sshd would not start: %v.", err)
	case a.login == nil:
		return nil
	case missing:
		return problemf(sid.LoginLost, "", "sshd would be gone.")
	}
	problems := a.logIn(ctx)
	if a.server.Port() != 0 && !slices.ContainsFunc(settings["listenaddress"], a.reaches) {
		problems = append(problems, problemf(sid.LoginLost, "port",
			"sshd would no longer listen on port %d of the address that remedy connects to.", a.server.Port())...)
	}
	return problems
}

func (a *access) reaches(listenAddress string) bool {
	at, err := netip.ParseAddrPort(listenAddress)
	return err == nil && at.Port() == a.server.Port() &&
		(at.Addr() == a.server.Addr() || at.Addr().IsUnspecified() && at.Addr().Is4() == a.server.Addr().Is4())
}

// use is the login itself.
func (a *access) use(loses string) state.Use {
	return state.Use{Kind: state.AccountUse, Name: a.login.User, Loses: loses, Evidence: "remedy logs in as it"}
}

// enter logs in, and calls do while the session lasts.
func (a *access) enter(ctx context.Context, do func(*session)) error {
	options, err := a.authorize()
	if err != nil {
		return err
	}
	defer a.skipLoginUID()()
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	session, err := a.connect(ctx, options)
	if err != nil {
		return err
	}
	defer session.close()
	do(session)
	return nil
}

func (a *access) lost(why error) []problem {
	return costing(a.use(uses.ByKey), problemf(sid.LoginLost, "", "%q could no longer log in with its %s key: %v.", a.login.User,
		a.key.Type(), why))
}

func (a *access) logIn(ctx context.Context) (problems []problem) {
	err := a.enter(ctx, func(s *session) { problems = a.becomeRoot(ctx, s) })
	if err != nil {
		return a.lost(err)
	}
	return problems
}

func (a *access) becomeRoot(ctx context.Context, session *session) []problem {
	if a.hostKey == nil {
		a.hostKey = session.hostKey
	} else if a.hostKey.Type() == session.hostKey.Type() && !bytes.Equal(a.hostKey.Marshal(), session.hostKey.Marshal()) {
		return a.lost(fmt.Errorf("the host's %s key would change", a.hostKey.Type()))
	}
	// One command tries both. Fixes start programs, so the shell under sudo must be able to.
	const loggedIn, becameRoot = "remedy-logged-in", "remedy-uid-0"
	command, input := `sh -c 'echo remedy-uid-$(id -u)'`, ""
	switch {
	case a.login.User == "root":
	case a.login.SudoPassword == "":
		command = "env LC_ALL=C sudo -u root -n -- " + command
	default:
		// The env of uutils would take a -S for its own.
		command, input = "env LC_ALL=C sudo -u root --stdin -k -p '' -- "+command, a.login.SudoPassword+"\n"
	}
	out := session.run("echo "+loggedIn+"; "+command, input, false)
	if strings.Contains(out, "must have a tty") {
		out = session.run("echo "+loggedIn+"; "+command, input, true)
	}
	complaint := gist(ctx, strings.Replace(out, loggedIn, "", 1))
	switch {
	case strings.Contains(out, becameRoot):
		return nil
	case !strings.Contains(out, loggedIn) || a.login.User == "root":
		return a.lost(fmt.Errorf("no command runs (%s)", complaint))
	}
	// sudo asks even a user with no rights for a password, so its words do not tell whether one would help.
	rights := uses.ListSudo(ctx, a.login.User)
	switch {
	case len(rights.Commands) == 0:
		return costing(a.use("sudo"), problemf(sid.SudoLost, "", "%q would be left with no line in sudoers.", a.login.User))
	case a.login.SudoPassword == "" && !rights.AnyWithoutPassword():
		return costing(a.use(state.LosesSudoWithoutPassword), problemf(sid.SudoLost, "",
			"sudo would ask %q for a password, and remedy has none, so it would lose root on this host.", a.login.User))
	}
	return costing(a.use("sudo"), problemf(sid.SudoLost, "", "%q could no longer run commands as root: %s.", a.login.User, complaint))
}

// authorize lets the stand-in key in wherever the real one is let in, and returns any options for sshd.
func (a *access) authorize() ([]string, error) {
	if len(a.keyFiles) == 0 {
		const ours = "/run/remedy-rehearsal-key"
		err := os.WriteFile(ours, ssh.MarshalAuthorizedKey(a.standIn.PublicKey()), 0o644)
		return []string{"-o", "AuthorizedKeysFile=" + ours, "-o", "StrictModes=no"}, err
	}
	for _, name := range a.keyFiles {
		if keys, err := os.ReadFile(name); err == nil {
			if err := os.WriteFile(name, bytes.ReplaceAll(keys, encoded(a.key), encoded(a.standIn.PublicKey())), 0); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// skipLoginUID has pam_permit stand in for pam_loginuid, which fails in any process that descends from a login.
func (a *access) skipLoginUID() (undo func()) {
	for _, dir := range pamModuleDirs() {
		if undo, err := a.box.Substitute(dir+"/pam_loginuid.so", dir+"/pam_permit.so"); err == nil {
			return func() { _ = undo() } // the mount was just made
		}
	}
	return func() {}
}

func pamModuleDirs() []string {
	dirs, _ := filepath.Glob("/lib/*-linux-*/security")
	return append(dirs, "/usr/lib64/security", "/usr/lib/security")
}
