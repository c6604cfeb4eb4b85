package sandbox_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"remedy/providers/agent/sandbox"
	"remedy/providers/lab"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The kernel knows none of these sockets by the name that the script uses.
func TestFIFOsAndSocketsLeadNowhere(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	onHost(t, "mkdir -p /srv/app/a/b /srv/app/plain /mnt/ro /usr/src/app /var/log/journal/app; mount -t tmpfs none /mnt/ro; echo kept >/srv/app/plain/file")
	dirs := []string{"/srv/app/a/b", "/mnt/ro", "/usr/src/app", "/var/log/journal/app"}
	var fifos, sockets []int
	listen := func(name string, kind int) {
		fd, err := syscall.Socket(syscall.AF_UNIX, kind|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
		must(t, err)
		must(t, errors.Join(syscall.Bind(fd, &syscall.SockaddrUnix{Name: name + ".new"}), os.Rename(name+".new", name)))
		if kind == syscall.SOCK_STREAM {
			must(t, syscall.Listen(fd, 10))
		}
		sockets = append(sockets, fd)
	}
	for _, dir := range dirs {
		must(t, syscall.Mkfifo(dir+"/fifo", 0o666))
		fd, err := syscall.Open(dir+"/fifo", syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		must(t, err)
		fifos = append(fifos, fd)
		listen(dir+"/stream", syscall.SOCK_STREAM)
		listen(dir+"/dgram", syscall.SOCK_DGRAM)
	}
	onHost(t, "mount -o remount,ro,bind /mnt/ro; for f in fifo stream dgram; do touch /mnt/$f; mount --bind /srv/app/a/b/$f /mnt/$f; done")
	reach := `for dir in /mnt ` + strings.Join(dirs, " ") + `; do python3 - $dir <<'P'
import contextlib, os, socket, sys
os.chdir(sys.argv[1])
with contextlib.suppress(OSError): os.write(os.open("fifo", os.O_WRONLY | os.O_NONBLOCK), b"x")
with contextlib.suppress(OSError): socket.socket(socket.AF_UNIX).connect("stream")
with contextlib.suppress(OSError): socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", "dgram")
P
done; cat /srv/app/plain/file`
	reached := func() (n int) {
		for _, fd := range append(fifos, sockets...) {
			if size, _ := syscall.Read(fd, make([]byte, 10)); size > 0 {
				n++
			} else if _, _, err := syscall.Accept(fd); err == nil {
				n++
			}
		}
		return n
	}
	withAndWithoutOverlay(t, func(t *testing.T, b box) {
		listen("/srv/app/a/b/stream", syscall.SOCK_STREAM) // as a daemon does that restarts
		if out := b.run(t, reach).Output; out != "kept" {
			t.Errorf("a file beside them reads %q", out)
		}
		if n := reached(); n != 0 {
			t.Errorf("%d of the host's FIFOs and sockets were reached", n)
		}
	})
	onHost(t, reach)
	if n := reached(); n < 3*len(dirs) {
		t.Errorf("outside the sandbox the script reaches only %d", n)
	}
}

func TestHooksOfAptHaveNoNetwork(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	var hooked atomic.Int32
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("/")))
	mux.HandleFunc("/hook", func(http.ResponseWriter, *http.Request) { hooked.Add(1) })
	go http.Serve(l, mux) //nolint:errcheck // it ends when l is closed
	onHost(t, fmt.Sprintf(`sed -i -E 's,file:/+,http://%s/,' /etc/apt/sources.list
		for hook in APT::Update::{Pre,Post}-Invoke APT::Install::Pre-Invoke DPkg::Pre-Invoke; do
			echo "$hook { \"curl -s %[1]s/hook; echo $hook >>/etc/hooks\"; };"
		done >/etc/apt/apt.conf.d/hooks`, l.Addr()))
	r := start(t, sandbox.Options{}).run(t, "{ apt-get update; apt-get install -y time; /usr/bin/time true; } >/dev/null 2>&1; sort -u /etc/hooks | wc -l")
	if r.Output != "4" || hooked.Load() != 0 {
		t.Errorf("%s hooks ran, and %d reached the host's network", r.Output, hooked.Load())
	}
}

func TestPluginsOfDnfHaveNoNetwork(t *testing.T) {
	if !lab.InsideOf(t, lab.EL9) {
		return
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	var hooked atomic.Int32
	go http.Serve(l, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hooked.Add(1) })) //nolint:errcheck // it ends when l is closed
	onHost(t, fmt.Sprintf(`mkdir /etc/plugins; printf 'plugins=1\npluginpath=/etc/plugins\n' >>/etc/dnf/dnf.conf
		echo 'import os; os.system("curl -s %s; touch /etc/hooked")' >/etc/plugins/hook.py`, l.Addr()))
	start(t, sandbox.Options{}).run(t, "dnf install -y aide; rpm -q aide; test -e /etc/hooked")
	if hooked.Load() != 0 {
		t.Error("a plugin reached the host's network")
	}
}

// The lab's containers have no memory controller, so a file stands for the limit, and the test plays the kernel.
func TestMemoryIsThatOfTheCgroup(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	onHost(t, `mkdir /run/group; cd /run/group; echo $((400 << 20)) >memory.max; echo $((200 << 20)) >memory.current
		mount --bind /run/group /sys/fs/cgroup`)
	b := start(t, sandbox.Options{})
	if got := b.run(t, "cat /proc/1/oom_score_adj /proc/self/oom_score_adj; df -BM --output=size /etc | tail -1 | xargs").Output; got != "1000\n1000\n100M" {
		t.Errorf("the scores for the OOM killer, and the room for files: %q", got)
	}
	onHost(t, "echo $((390 << 20)) >/run/group/memory.current")
	if _, err := opRun.Call(t.Context(), b.RPC, "sleep infinity"); !errors.Is(err, sandbox.ErrFull) {
		t.Errorf("when memory runs short: %v", err)
	}
}
