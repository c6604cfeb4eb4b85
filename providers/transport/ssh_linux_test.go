package transport

import (
	"crypto/fips140"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"remedy/providers/lab"
)

// sh runs a script in dir on this machine, to make keys with OpenSSH's own tools.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func target(t *testing.T, h *lab.Host, config string) SSH {
	return SSH{Address: h.Address, User: "deploy", IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts, ConfigFile: configFile(t, config)}
}

// extraSSHD starts another sshd, with further options.
func extraSSHD(t *testing.T, h *lab.Host, port int, options string) {
	h.Run(t, fmt.Sprintf(`systemd-run -q -p Type=notify /usr/sbin/sshd -D -p %d -o PidFile=none -o PerSourcePenalties=no %s`, port, options))
}

func run(t *testing.T, conn Conn, args ...string) string {
	t.Helper()
	p, err := conn.Start(t.Context(), Command{Args: args})
	if err != nil {
		t.Fatal(err)
	}
	out, err := io.ReadAll(p)
	if err := errors.Join(err, p.Wait()); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func logsIn(t *testing.T, to SSH) Conn {
	t.Helper()
	conn, err := dial(t, to)
	if err != nil {
		t.Fatal(err)
	}
	if user := run(t, conn, "id", "-un"); user != conn.Login().User {
		t.Fatalf("logged in as %q", user)
	}
	return conn
}

// lenient stops sshd from shutting out the test for its many failed logins.
const lenient = "echo 'PerSourcePenalties no' >/etc/ssh/sshd_config.d/test.conf; systemctl restart ssh"

func TestHostKeys(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: lenient})
	dir := t.TempDir()
	sh(t, dir, fmt.Sprintf(`cp %s all; address=%s
		for type in rsa ecdsa ed25519; do grep -E " (ssh-)?$type" all >$type; done
		ssh-keygen -qt ed25519 -N '' -f other; ssh-keygen -qt ecdsa -N '' -f ca
		: >empty
		echo "$address $(cat other.pub)" >changed
		(cat ed25519; sed 's/^[^ ]*/@revoked */' ed25519) >revoked
		cp all hashed; ssh-keygen -Hf hashed
		(echo 'half a line'; echo "$address ssh-future AAAA"; cat all) >untidy
		sed 's/$/\r/' ed25519 | iconv -t UTF-16 >powershell
		sed 's/^[^ ]*/Alias/' all >alias
		echo "@cert-authority * $(cat ca.pub)" >authority
		(cat ed25519; echo "@cert-authority * $(cat other.pub)") >other-authority
		(cat ed25519 authority; echo "@revoked * $(cat ca.pub) stolen in May") >revoked-authority
		ssh-keygen -qkf other.krl other.pub; ssh-keygen -qkf ca.krl ca.pub
		cut -d' ' -f2,3 ed25519 >host.pub; ssh-keygen -qs ca -h -I host -n $address host.pub`, h.KnownHosts, h.Address))
	h.Copy(t, dir+"/host-cert.pub", "/etc/ssh/host-cert.pub")
	extraSSHD(t, h, 2201, "-o HostCertificate=/etc/ssh/host-cert.pub")

	for _, tt := range []struct {
		file, config string
		want         error
	}{
		{file: "rsa"}, {file: "ecdsa"}, {file: "ed25519"}, {file: "hashed"}, {file: "untidy"}, {file: "powershell"},
		{file: "alias", config: "HostKeyAlias alias"},
		{file: "all", config: "Port 2201"},
		{file: "authority", config: "Port 2201"},
		{file: "authority", config: "Port 2201\nHostKeyAlias elsewhere", want: ErrHostKeyChanged},
		{file: "empty", config: "StrictHostKeyChecking no", want: ErrUnknownHostKey},
		{file: "absent", want: ErrUnknownHostKey},
		{file: "changed", want: ErrHostKeyChanged},
		{file: "changed", config: "Port 2201", want: ErrUnknownHostKey},
		{file: "revoked", want: ErrHostKeyChanged},
		{file: "other-authority", config: "Port 2201"},
		{file: "revoked-authority", config: "Port 2201", want: ErrHostKeyChanged},
		{file: "ed25519", config: "RevokedHostKeys " + dir + "/other.pub"},
		{file: "ed25519", config: "RevokedHostKeys " + dir + "/host.pub", want: ErrHostKeyChanged},
		{file: "ed25519", config: "RevokedHostKeys " + dir + "/absent", want: ErrHostKeyChanged},
		{file: "authority", config: "Port 2201\nRevokedHostKeys " + dir + "/other.krl"},
		{file: "authority", config: "Port 2201\nRevokedHostKeys " + dir + "/ca.krl", want: ErrHostKeyChanged},
		{file: "authority", config: "Port 2201\nRevokedHostKeys " + dir + "/ca.pub", want: ErrHostKeyChanged},
	} {
		to := target(t, h, tt.config)
		to.KnownHosts = filepath.Join(dir, tt.file)
		if _, err := dial(t, to); !errors.Is(err, tt.want) {
			t.Errorf("%s, %q: got %v, want %v", tt.file, tt.config, err, tt.want)
		}
	}
}

func startSSHAgent(t *testing.T, dir string) (socket string) {
	socket = filepath.Join(dir, "agent")
	cmd := exec.Command("ssh-agent", "-D", "-a", socket)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, _ = out.Read(make([]byte, 1)) // it prints once it listens
	return socket
}

func TestKeys(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: lenient})
	dir := t.TempDir()
	socket := startSSHAgent(t, dir)
	authorized := sh(t, dir, `export SSH_AUTH_SOCK=`+socket+`
		for key in ca stranger held signed heldsigned; do ssh-keygen -qt ed25519 -N '' -f $key; done
		ssh-keygen -qt rsa -b 2048 -N '' -f rsa; ssh-keygen -qt rsa -b 2048 -N '' -f rsasigned; sed 's/$/\r/' rsa >crlf
		ssh-keygen -qt ed25519 -a 1 -N secret -f locked; ssh-keygen -qt ecdsa -m PEM -N secret -f pem
		ssh-keygen -qs ca -I test -n deploy signed.pub rsasigned.pub heldsigned.pub
		ssh-add -q held heldsigned; rm held heldsigned heldsigned-cert.pub
		cat rsa.pub locked.pub pem.pub held.pub; echo "cert-authority $(cat ca.pub)"; rm pem.pub`)
	h.WriteFile(t, "/home/deploy/.ssh/authorized_keys", authorized, 0o644)
	with := func(file, config string) SSH {
		to := target(t, h, config)
		to.IdentityFile = ""
		if file != "" {
			to.IdentityFile = filepath.Join(dir, file)
		}
		return to
	}
	agent := "IdentityAgent " + socket

	for _, tt := range []struct{ file, config, wantType string }{
		{"rsa", "", ssh.KeyAlgoRSA},
		{"crlf", "", ssh.KeyAlgoRSA},
		{"signed", "", ssh.CertAlgoED25519v01},
		{"rsasigned", "", ssh.CertAlgoRSAv01},
		{"held.pub", agent, ssh.KeyAlgoED25519},
		{"heldsigned.pub", agent, ssh.CertAlgoED25519v01},
		{"", agent + "\nIdentityFile " + dir + "/stranger", ssh.KeyAlgoED25519},
		{"", "IdentityFile " + dir + "/locked\nIdentityFile " + dir + "/stranger\nIdentityFile " + dir + "/rsa", ssh.KeyAlgoRSA},
	} {
		if got := logsIn(t, with(tt.file, tt.config)).Login().Key.Type(); got != tt.wantType {
			t.Errorf("%s, %q: logged in with %s", tt.file, tt.config, got)
		}
	}

	t.Run("a passphrase is asked for once", func(t *testing.T) {
		asked := 0
		keys := &Keyring{Passphrase: func(string) ([]byte, error) { asked++; return []byte("secret"), nil }}
		for _, file := range []string{"locked", "locked", "pem", "pem"} {
			to := with(file, "")
			to.Keys = keys
			logsIn(t, to)
		}
		if asked != 2 {
			t.Errorf("asked %d times for two keys", asked)
		}
	})
	t.Run("refusals name the cause", func(t *testing.T) {
		wrong := with("locked", "")
		wrong.Keys = &Keyring{Passphrase: func(string) ([]byte, error) { return []byte("wrong"), nil }}
		refused(t, wrong, ErrAuth, "decrypting")
		refused(t, with("locked", ""), ErrAuth, "needs a passphrase")
		refused(t, with("held.pub", ""), ErrAuth, "is a public key")
		refused(t, with("stranger", agent), ErrAuth, "did not accept "+dir+"/stranger")
		refused(t, with("absent", ""), ErrAuth, "no such file")
		h.Run(t, "chage -E 1 deploy")
		refused(t, with("rsa", ""), ErrAuth, "expired")
	})
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	jump := lab.Container(t, lab.Options{Name: "jump"})
	h := lab.Container(t, lab.Options{})
	common := fmt.Sprintf(`
		Host web
			HostName %s
			User root
		Host bastion
			HostName %s
		Match final all
			ConnectTimeout 120
		Host *
			User deploy
			IdentityFile %s
			UserKnownHostsFile %s %s
		`, h.Address, jump.Address, h.IdentityFile, h.KnownHosts, jump.KnownHosts)
	for name, tt := range map[string]struct{ option, from string }{
		"direct":       {"Compression no", lab.ControllerAddress},
		"ProxyJump":    {"ProxyJump deploy@bastion:22", jump.Address},
		"by address":   {"ProxyJump deploy@" + jump.Address + ":22", jump.Address},
		"two jumps":    {"ProxyJump " + h.Address + ",bastion", jump.Address},
		"ProxyCommand": {"ProxyCommand ssh -F " + configFile(t, common) + " -W %h:%p bastion", jump.Address},
	} {
		conn := logsIn(t, SSH{Address: "web", ConfigFile: configFile(t, "Host web\n"+tt.option+common)})
		if client := run(t, conn, "printenv", "SSH_CLIENT"); !strings.HasPrefix(client, tt.from+" ") || conn.Login().User != "root" {
			t.Errorf("%s: came from %s as %s", name, client, conn.Login().User)
		}
	}
	refused(t, SSH{Address: "web", ProxyJump: "bastion:9", ConfigFile: configFile(t, common)}, ErrNoRoute, "jump host bastion")
	refused(t, SSH{Address: "web", Port: 9, ConfigFile: configFile(t, "Host web\nProxyJump bastion"+common)}, ErrUnreachable, ":9")
	for command, hostsFault := range map[string]bool{
		"/nonexistent %h": false,
		"ssh -F " + configFile(t, common) + " -W %h:%p -p 9 bastion": false,
		"ssh -F " + configFile(t, common) + " -W %h:9 bastion":       true,
	} {
		_, err := dial(t, SSH{Address: "web", ConfigFile: configFile(t, "Host web\nProxyCommand "+command+common)})
		if !errors.Is(err, ErrUnreachable) || errors.Is(err, ErrNoRoute) == hostsFault || !strings.Contains(err.Error(), "ProxyCommand says") {
			t.Errorf("%s: %v", command, err)
		}
	}

	t.Run("a fleet behind one jump host", func(t *testing.T) {
		extraSSHD(t, jump, 2200, "-o MaxStartups=10") // the default, less its luck
		extraSSHD(t, h, 2200, "-o MaxStartups=100")
		target := SSH{Address: "web", Port: 2200, ProxyJump: "bastion:2200", ConfigFile: configFile(t, common), Jumps: &Turnstile{}}
		var fleet errgroup.Group
		dialers := make([]*Dialer, 20)
		for i := range dialers {
			var err error
			dialers[i], err = NewDialer(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, dialer := range dialers {
			fleet.Go(func() error {
				conn, err := dialer.Dial(t.Context())
				if err != nil {
					return err
				}
				return conn.Close()
			})
		}
		if err := fleet.Wait(); err != nil {
			t.Error(err)
		}
	})
	t.Run("arguments stay text", func(t *testing.T) {
		const text = "it's $(id) `id` \\ \"x\" *\n;"
		if got := run(t, logsIn(t, target(t, h, "")), "printf", "%s", text); got != text {
			t.Errorf("got %q", got)
		}
	})
	t.Run("hardened algorithms", func(t *testing.T) {
		for i, kex := range []string{"diffie-hellman-group16-sha512", "diffie-hellman-group-exchange-sha256"} {
			extraSSHD(t, h, 2201+i, "-o Ciphers=aes256-ctr -o MACs=hmac-sha2-512-etm@openssh.com -o KexAlgorithms="+kex)
			logsIn(t, target(t, h, fmt.Sprint("Port ", 2201+i)))
		}
		extraSSHD(t, h, 2203, "-o Ciphers=aes256-ctr -o MACs=umac-128@openssh.com")
		refused(t, target(t, h, "Port 2203"), ErrAuth, "no common algorithm")
	})
}

func TestFIPSMode(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	if !fips140.Enabled() {
		cmd := exec.Command(os.Args[0], "-test.run=^TestFIPSMode$", "-test.v")
		cmd.Env = append(os.Environ(), "GODEBUG=fips140=on")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	h := lab.Container(t, lab.Options{})
	offered := logsIn(t, target(t, h, "")).Login().Offered
	if slices.Contains(offered.Ciphers, ssh.CipherChaCha20Poly1305) || slices.Contains(offered.KeyExchanges, ssh.KeyExchangeCurve25519) {
		t.Errorf("offered %+v", offered)
	}
	extraSSHD(t, h, 2201, "-o Ciphers=chacha20-poly1305@openssh.com")
	to := target(t, h, "Port 2201")
	refused(t, to, ErrAuth, "no common algorithm")
}
