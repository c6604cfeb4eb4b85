package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"remedy/providers/system/fsys"
)

func TestReferenceHost(t *testing.T) {
	h := Container(t, Options{Name: "db1", Setup: "echo ready >/root/note"})
	for _, test := range []struct{ name, command, want string }{
		{"has its name", "hostname", "db1"},
		{"gives sudo", "sudo -n cat /root/note", "ready"},
		{"serves pages", "curl -so /dev/null -w '%{http_code}' localhost", "200"},
		{"has a real file system", "findmnt -no FSTYPE /", "ext4"},
		{"has no route out", "ip route show default", ""},
		{"cannot set the machine's sysctls", "sudo test -w /proc/sys/kernel/sysrq || echo no", "no"},
		{"installs offline", "sudo apt-get -qq install attr >/dev/null && command -v getfattr", "/usr/bin/getfattr"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := h.SSH(t.Context(), Deploy, test.command)
			if err != nil || strings.TrimSpace(got) != test.want {
				t.Errorf("%s = %q, %v; want %q", test.command, got, err, test.want)
			}
		})
	}
}

func TestContainersAreApart(t *testing.T) {
	first, second := Container(t, Options{}), Container(t, Options{})
	first.WriteFile(t, "/etc/only/here", "x", 0o600)
	second.Run(t, "test ! -e /etc/only; curl -fsS "+first.Address)
	if id := first.Run(t, "cat /etc/machine-id"); id == second.Run(t, "cat /etc/machine-id") {
		t.Errorf("both have the machine id %s", id)
	}
}

func TestRebootKeepsFilesAndDropsFirewall(t *testing.T) {
	h := Container(t, Options{Setup: "echo kept >/root/note; nft add table inet test"})
	h.Reboot(t)
	got, err := h.SSH(t.Context(), Root, "cat /root/note; nft list tables")
	if err != nil || got != "kept\n" {
		t.Errorf("after the reboot: %q, %v", got, err)
	}
}

func TestPowerCutLosesUnsyncedWrites(t *testing.T) {
	// The long commit interval keeps ext4 from syncing by itself.
	h := Container(t, Options{Setup: "mount -o remount,commit=600 /; echo a >/root/synced; sync -f /; echo b >/root/unsynced"})
	h.PowerOff(t)
	if _, err := h.Exec(t.Context(), "true"); err == nil {
		t.Error("a command ran on a host that is off")
	}
	h.PowerOn(t)
	if got := h.Run(t, "cat /root/*synced"); got != "a" {
		t.Errorf("the files hold %q, want only the synced one", got)
	}
}

func TestInside(t *testing.T) {
	if !Inside(t, func(h *Host) { h.CopyContent(t, "debian13") }) {
		return
	}
	if name, _ := os.Hostname(); name != "web1" {
		t.Errorf("running on %q", name)
	}
	if !fsys.Exists(Content(t, "debian13")) {
		t.Error("the datastream was not copied")
	}
}

func TestContainerEndsWithKilledOwner(t *testing.T) {
	Require(t)
	const asOwner = "REMEDY_LAB_TEST_OWNER"
	if os.Getenv(asOwner) != "" {
		fmt.Println(Container(t, Options{}).Root(t))
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed
		return
	}
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run", runPattern(t.Name()))
	owner.Env = append(os.Environ(), asOwner+"=1")
	_, err := owner.StdinPipe()
	check(t, err)
	stdout, err := owner.StdoutPipe()
	check(t, err)
	check(t, owner.Start())
	root, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	root = strings.TrimSpace(root)
	if !fsys.Exists(root) {
		t.Fatalf("the owner printed %q", root)
	}

	check(t, owner.Process.Kill())
	_ = owner.Wait() // reports the kill
	check(t, await(t.Context(), func(context.Context) error {
		if fsys.Exists(root) {
			return errors.New("the container outlived its owner")
		}
		return nil
	}))
}
