package transport

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
)

// configFile is an ssh configuration that keeps a test away from the user's own agent and files.
func configFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config")
	text += "\nHost *\nIdentityAgent none\nIdentityFile /nonexistent\nUserKnownHostsFile none\nGlobalKnownHostsFile none\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func dial(t *testing.T, to SSH) (Conn, error) {
	d, err := NewDialer(t.Context(), to)
	if err != nil {
		return nil, err
	}
	conn, err := d.Dial(t.Context())
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func refused(t *testing.T, to SSH, want error, mention string) {
	t.Helper()
	if _, err := dial(t, to); !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v; want %v, and a mention of %q", err, want, mention)
	}
}

func TestServersThatAreNotSSH(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // no ssh, so the defaults are used
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	for name, serve := range map[string]func(net.Conn){
		"silent":   func(c net.Conn) { _, _ = io.Copy(io.Discard, c) },
		"hangs up": func(net.Conn) {},
		"HTTP":     func(c net.Conn) { _, _ = io.WriteString(c, "HTTP/1.1 400 Bad Request\r\n\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			go func() {
				if c, err := listener.Accept(); err == nil {
					serve(c)
					_ = c.Close()
				}
			}()
			to := SSH{Address: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Timeout: 200 * time.Millisecond}
			refused(t, to, ErrUnreachable, listener.Addr().String())
		})
	}
}

func TestAHostThatComesBackIsNoticed(t *testing.T) {
	const backAfter = 25*time.Second + time.Millisecond
	for name, tt := range map[string]struct {
		forwarded bool
		late      time.Duration
	}{
		"its packets were dropped":    {false, hedgeEvery},
		"a forwarder accepted for it": {true, silentEvery},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var silent atomic.Int64
			conn, err := dialHedged(t.Context(), func(ctx context.Context) (net.Conn, error) {
				down := time.Since(start) < backAfter
				if down && !tt.forwarded {
					<-ctx.Done()
					return nil, ctx.Err()
				}
				near, far := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, far) }()
				if down {
					silent.Add(1)
				} else {
					go func() { _, _ = io.WriteString(far, "S") }()
				}
				return near, nil
			})
			if late := time.Since(start) - backAfter; err != nil || late > tt.late || silent.Load() > 3 {
				t.Fatalf("%s: %s late, after %d silent connections: %v", name, late, silent.Load(), err)
			}
			_ = conn.Close()
		})
	}
}

func TestBadSSHConfiguration(t *testing.T) {
	for config, want := range map[string]string{
		"Prot 22": "Bad configuration option",
		"Host a\nProxyJump b\nHost b\nProxyJump a": "does it loop",
	} {
		if _, err := NewDialer(t.Context(), SSH{Address: "a", ConfigFile: configFile(t, config)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", config, err)
		}
	}
}

func TestTokensAndVariables(t *testing.T) {
	t.Setenv("KEYS", "/keys")
	route, err := findRoute(t.Context(), SSH{Address: "a", User: "u", ConfigFile: configFile(t, `
		Host a
		ProxyJump %r@gate.%h
		IdentityFile ${KEYS}/%r-$KEYS
		Host gate.a
		CertificateFile /%C
		UserKnownHostsFile /%C`)})
	if err != nil {
		t.Fatal(err)
	}
	gate, host := route[0], route[1]
	if gate.user != "u" || gate.hostname != "gate.a" || host.identities[0] != "/keys/u-$KEYS" {
		t.Errorf("the route is %+v", route)
	}
	// ssh expands the second itself.
	if gate.certificates[0] != gate.knownHosts[0] {
		t.Errorf("%%C is %s, and for ssh %s", gate.certificates[0], gate.knownHosts[0])
	}
}

func TestJumpHostsGivenByAddress(t *testing.T) {
	for jump, want := range map[string]string{
		"127.0.0.2": "127.0.0.2:22", "u@127.0.0.2:2200": "127.0.0.2:2200", "[127.0.0.2]:2200": "127.0.0.2:2200",
		"ssh://u@127.0.0.2:2200": "127.0.0.2:2200", "[::1]": "[::1]:22", "u@[::1]:2200": "[::1]:2200",
	} {
		route, err := findRoute(t.Context(), SSH{Address: "127.0.0.1", ProxyJump: jump, ConfigFile: configFile(t, "")})
		if err != nil || route[0].address() != want {
			t.Errorf("%s: want %s, got %+v, %v", jump, want, route, err)
		}
	}
}

func TestTheSourceOfAConnection(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	to := SSH{Address: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Timeout: time.Second}
	for config, want := range map[string]string{"AddressFamily inet6": "no suitable address", "BindAddress ::1": "no suitable address"} {
		to.ConfigFile = configFile(t, config)
		refused(t, to, ErrUnreachable, want)
	}
}

// buffered is a net.Conn whose writes do not wait for the reader, as both SSH peers speak first.
type buffered struct {
	net.Conn
	queue chan []byte
}

func newBuffered(c net.Conn) *buffered {
	b := &buffered{Conn: c, queue: make(chan []byte, 100)}
	go func() {
		for data := range b.queue {
			_, _ = c.Write(data)
		}
	}()
	return b
}

func (b *buffered) Write(p []byte) (int, error) {
	b.queue <- append([]byte{}, p...)
	return len(p), nil
}

func TestKeepAliveEndsAConnectionThatStopsAnswering(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		wire := newBuffered(far)
		defer close(wire.queue)
		const answered = 10
		go func() {
			signer, _ := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
			config := &ssh.ServerConfig{NoClientAuth: true}
			config.AddHostKey(signer)
			_, _, requests, _ := ssh.NewServerConn(wire, config)
			for range answered {
				_ = (<-requests).Reply(false, nil)
			}
		}()
		conn, channels, requests, err := ssh.NewClientConn(near, "", &ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()})
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		(&sshConn{client: ssh.NewClient(conn, channels, requests)}).keepAlive()
		if took := time.Since(start); took != (answered+1)*keepAliveEvery+keepAliveTimeout {
			t.Errorf("closed after %s", took)
		}
		synctest.Wait()
	})
}
