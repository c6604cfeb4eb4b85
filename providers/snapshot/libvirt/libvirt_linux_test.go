package libvirt

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remedy/providers/lab"
	"remedy/providers/snapshot"
	"remedy/providers/snapshot/snapshottest"
)

const run = "20270306-020000-k3x9qa"

func TestWithLibvirtd(t *testing.T) {
	vm := lab.BlankVM(t, lab.Libvirt)
	provider := func() snapshot.Provider { return New(vm.URI, vm.Name, 0) }
	virsh := func(t *testing.T, command string) string {
		out, err := exec.CommandContext(t.Context(), "virsh", "--connect", vm.URI, command, vm.Name).CombinedOutput()
		if err != nil {
			t.Fatalf("virsh %s: %v\n%s", command, err, out)
		}
		return strings.TrimSpace(string(out))
	}

	t.Run("contract", func(t *testing.T) {
		virsh(t, "snapshot-create")
		others := vm.Snapshots(t)
		snapshottest.Run(t, snapshottest.Subject{Provider: provider, Run: run, Write: vm.WriteDisk, Read: vm.ReadDisk})
		if left := vm.Snapshots(t); len(left) != 1 || !slices.Equal(left, others) {
			t.Errorf("the disk has the snapshots %v, want only %v", left, others)
		}
	})
	t.Run("restore starts a domain that is off", func(t *testing.T) {
		handle, err := provider().Create(t.Context(), snapshot.NewName(run, "fips"))
		if err != nil {
			t.Fatal(err)
		}
		virsh(t, "destroy")
		if err := provider().Restore(t.Context(), handle); err != nil {
			t.Fatal(err)
		}
		if state := virsh(t, "domstate"); state != "running" {
			t.Errorf("the domain is %s", state)
		}
	})
	t.Run("a check finds what cannot be saved", func(t *testing.T) {
		if err := snapshot.Check(t.Context(), provider()); err != nil {
			t.Errorf("the domain as it is: %v", err)
		}
		domain := virsh(t, "dumpxml")
		for said, changed := range map[string]string{
			"NVRAM": strings.Replace(domain, "</os>", "<nvram>/vars.fd</nvram></os>", 1), "vda": strings.Replace(domain, "'qcow2'", "'raw'", 1),
		} {
			if err := checkDomain(changed); err == nil || !strings.Contains(err.Error(), said) {
				t.Errorf("%s: got %v", said, err)
			}
		}
	})
	t.Run("an unknown domain is named", func(t *testing.T) {
		if _, err := New(vm.URI, "wbe1", 0).List(t.Context()); err == nil || !strings.Contains(err.Error(), "wbe1") {
			t.Errorf("got %v", err)
		}
	})
}

func TestSessionURIFindsTheUsersDaemon(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", dir)
	for _, socket := range []string{"libvirt-sock", "virtqemud-sock"} {
		want := filepath.Join(dir, "libvirt", socket)
		if err := os.MkdirAll(want, 0o700); err != nil {
			t.Fatal(err)
		}
		if uri, err := parseURI("qemu:///session"); err != nil || uri.Query().Get("socket") != want {
			t.Errorf("got %v, %v; want the socket %s", uri, err, want)
		}
	}
}

func TestABadURIIsNotQuoted(t *testing.T) {
	for _, text := range []string{"qemu+ssh://me:hunter2@kvm:port/system", "hunter2"} {
		if _, err := parseURI(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
