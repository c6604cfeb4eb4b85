package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/planner/plan"
	"remedy/providers/lab"
	"remedy/providers/transport"
)

// sshHost is a lab host with a dialer for one of its users.
type sshHost struct {
	*lab.Host
	dialer   *transport.Dialer
	binaries *Binaries
}

func newSSHHost(t *testing.T, user lab.User, setup string) *sshHost {
	h := lab.Container(t, lab.Options{Setup: setup})
	config := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(config, []byte("IdentityAgent none\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dialer, err := transport.NewDialer(t.Context(), transport.SSH{
		Address: h.Address, Port: h.Port, User: string(user), IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts, ConfigFile: config,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &sshHost{h, dialer, &Binaries{Self: lab.Binary(t)}}
}

func (h *sshHost) connect(t *testing.T, opts Options) (*Client, error) {
	t.Helper()
	conn, err := h.dialer.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	opts.Binaries, opts.Sudo = h.binaries, conn.Login().User != "root"
	return Connect(t.Context(), conn, opts)
}

// works connects, and proves that the agent is root and that every byte value survives the way
// there and back.
func (h *sshHost) works(t *testing.T, opts Options) (uploaded bool) {
	t.Helper()
	c, err := h.connect(t, opts)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if facts, err := c.Facts(t.Context()); err != nil || facts.Unprivileged || facts.Hostname != h.Name {
		t.Fatalf("facts %+v, %v", facts, err)
	}
	var paths []string
	for b := 1; b < 256; b++ {
		paths = append(paths, "/absent"+string([]byte{byte(b)}))
	}
	sums, err := c.HashFiles(t.Context(), paths)
	for _, path := range paths {
		if _, ok := sums[path]; !ok {
			t.Fatalf("%q did not come back: %v", path, err)
		}
	}
	return c.Uploaded()
}

func (h *sshHost) fails(t *testing.T, opts Options, want error, mention string) {
	t.Helper()
	_, err := h.connect(t, opts)
	if !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got %v; want %v, and a mention of %q", err, want, mention)
	}
}

func (h *sshHost) expect(t *testing.T, script, want string) {
	t.Helper()
	if got := h.Run(t, script); got != want {
		t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func TestAgentCache(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, lab.Root, `mkdir -p /var/lib/remedy/agent; cd /var/lib/remedy/agent
		for age in 1 2 3 4; do touch -d "$age days ago" agent-old$age; done; touch -d yesterday upload-dead`)
	if !h.works(t, Options{}) || h.works(t, Options{}) {
		t.Error("the agent should be uploaded the first time only")
	}
	h.expect(t, `cd /var/lib/remedy/agent; stat -c '%a %U' . "$(ls -t | head -1)"; ls -t | tail -n +2`, "700 root\n700 root\nagent-old1\nagent-old2")

	t.Run("a damaged copy is replaced", func(t *testing.T) {
		h.Run(t, `cd /var/lib/remedy/agent; a=$(ls -t | head -1); head -c 5000 $a >cut; chmod 700 cut; mv cut $a`)
		if !h.works(t, Options{}) {
			t.Error("not uploaded")
		}
	})
	t.Run("a copy with the wrong hash is never installed", func(t *testing.T) {
		h.Run(t, "rm /var/lib/remedy/agent/*")
		build := h.binaries.builds[0]
		good, _ := build.pack()
		build.pack = func() (packed, error) { return packed{good.gzip, strings.Repeat("0", 64)}, nil }
		h.fails(t, Options{}, ErrStart, "wrong SHA-256")
		h.expect(t, "ls /var/lib/remedy/agent", "")
	})
	t.Run("agent_path uploads nothing", func(t *testing.T) {
		h.fails(t, Options{Path: "/opt/my remedy"}, ErrStart, "/opt/my remedy")
		h.Copy(t, lab.Binary(t), "/opt/my remedy")
		h.works(t, Options{Path: "/opt/my remedy"})
		h.expect(t, "ls /var/lib/remedy/agent", "")
	})
}

func TestAgentOnAHardenedHost(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, lab.Deploy, `
		for dir in /tmp /var /home; do mount --bind $dir $dir; mount -o remount,bind,noexec $dir; done
		printf 'Defaults use_pty, logfile=/var/log/sudo.log, umask=077, lecture=always\n' >/etc/sudoers.d/hard
		echo 'Banner /etc/issue.net' >/etc/ssh/sshd_config.d/banner.conf; systemctl restart ssh
		sed -i '1i umask 077; echo Welcome; printf "no newline"; echo noise >&2' /home/deploy/.bashrc`)
	h.works(t, Options{})
	h.expect(t, "ls /usr/local/libexec/remedy | cut -c-6; stat -c %a /usr/local/libexec", "agent-\n755")

	t.Run("runas_default", func(t *testing.T) {
		h.Run(t, "echo 'Defaults runas_default=nobody' >>/etc/sudoers.d/hard")
		h.works(t, Options{})
	})
	t.Run("noexec", func(t *testing.T) {
		h.Run(t, "echo 'Defaults noexec' >/etc/sudoers.d/noexec")
		defer h.Run(t, "rm /etc/sudoers.d/noexec")
		h.fails(t, Options{}, ErrStart, "noexec")
	})
	t.Run("requiretty", func(t *testing.T) {
		h.Run(t, "echo 'Defaults requiretty' >>/etc/sudoers.d/hard; rm /usr/local/libexec/remedy/*")
		if !h.works(t, Options{}) || h.works(t, Options{}) {
			t.Error("the agent should be uploaded the first time only")
		}
	})
	t.Run("requiretty and a password", func(t *testing.T) {
		h.Run(t, "echo 'deploy ALL=(ALL) ALL' >/etc/sudoers.d/deploy; echo deploy:hunter2 | chpasswd")
		h.works(t, Options{SudoPassword: "hunter2"})
		h.fails(t, Options{SudoPassword: "wrong"}, ErrSudoPassword, "")
	})
	t.Run("no agent outlives its connection", func(t *testing.T) {
		h.Run(t, `timeout 60 bash -c 'while pgrep "^agent-"; do sleep 0.1; done'`)
	})
}

func TestSudo(t *testing.T) {
	t.Parallel()
	const password = `p'a"s $s\w%d`
	h := newSSHHost(t, lab.Deploy, fmt.Sprintf(`chpasswd <<'EOF'
deploy:%s
EOF
		echo 'Defaults log_input, !compress_io, logfile=/var/log/sudo.log' >/etc/sudoers.d/log
		sed -i 's/^auth.*pam_unix.so.*/auth sufficient pam_unix.so nodelay\nauth [default=die] pam_faillock.so authfail nodelay/' /etc/pam.d/common-auth`, password))
	t.Run("a password that is not needed is not sent", func(t *testing.T) { h.works(t, Options{SudoPassword: password}) })

	h.Run(t, "echo 'deploy ALL=(ALL) ALL' >/etc/sudoers.d/deploy")
	t.Run("the right password", func(t *testing.T) {
		h.works(t, Options{SudoPassword: password})
		h.expect(t, `grep -rlF 's $s' /var/log/sudo.log /var/log/sudo-io /var/log/journal /run/log || true`, "")
	})
	t.Run("secrets are not in sudo's record of the input", func(t *testing.T) {
		h.works(t, Options{SudoPassword: password, Secrets: []string{"correct horse", password}})
		h.Run(t, "grep -rq facts /var/log/sudo-io") // from the connections that had none
		h.expect(t, `grep -rlF -e 'correct horse' -e 's $s' /var/log/sudo-io || true`, "")
	})
	const failures = `timeout 60 bash -c 'while pgrep -x sudo >/dev/null; do sleep 0.1; done'; faillock --user deploy | grep -c sudo || true`
	t.Run("no password", func(t *testing.T) {
		h.fails(t, Options{}, ErrNoSudo, "set sudo_password")
		h.expect(t, failures, "0")
	})
	t.Run("a wrong password is tried once", func(t *testing.T) {
		h.fails(t, Options{SudoPassword: "wrong"}, ErrSudoPassword, "")
		h.expect(t, failures, "1")
	})
	t.Run("not in sudoers", func(t *testing.T) {
		h.Run(t, "rm /etc/sudoers.d/deploy")
		h.fails(t, Options{SudoPassword: password}, ErrNoSudo, "not in the sudoers file")
	})
	t.Run("not installed", func(t *testing.T) {
		h.Run(t, "rm /usr/bin/sudo")
		h.fails(t, Options{}, ErrNoSudo, "not found")
	})
	t.Run("an expired password is a refused login", func(t *testing.T) {
		h.Run(t, "chage -d 0 deploy")
		h.fails(t, Options{}, transport.ErrAuth, "assword")
	})
}

func TestHealthAndReboot(t *testing.T) {
	t.Parallel()
	h := newSSHHost(t, lab.Deploy, "")
	c, err := h.connect(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	nginx := plan.Healthcheck{Kind: plan.ServiceCheck, Target: "nginx"}
	h.Run(t, "systemctl start nginx")
	if err := c.Health(t.Context(), nginx); err != nil {
		t.Error(err)
	}
	h.Run(t, "systemctl stop nginx")
	if err := c.Health(t.Context(), nginx); !errors.Is(err, ErrUnhealthy) {
		t.Errorf("stopped: %v", err)
	}

	before, err := c.Facts(t.Context())
	if err != nil || string(before.BootID) != h.BootID(t) {
		t.Fatalf("facts %+v, %v", before, err)
	}
	if err := c.Reboot(t.Context()); err != nil {
		t.Fatal(err)
	}
	h.AwaitBoot(t, string(before.BootID))
	if h.works(t, Options{}) {
		t.Error("the cache did not outlive the reboot")
	}
}
