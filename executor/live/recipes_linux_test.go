//go:build long

package live

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remedy/config"
	"remedy/providers/lab"
	"remedy/providers/snapshot"
	"remedy/providers/snapshot/snapshottest"
)

// The recipes run in a container, from which no real service can be reached.
const recipesDir = "/srv/recipes"

func copyRecipes(t *testing.T, h *lab.Host) {
	if err := os.CopyFS(h.Root(t)+recipesDir, os.DirFS("../../examples/snapshots")); err != nil {
		t.Fatal(err)
	}
}

// serve runs a simulator until the test ends, and returns when it listens.
func serve(t *testing.T, address string, args ...string) {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			conn.Close()
			return
		}
	}
	t.Fatalf("%s does not listen on %s", args[0], address)
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func recipeOf(t *testing.T, host string) snapshottest.Subject {
	c, diagnostics := config.Load(t.Context(), recipesDir, config.Options{})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return snapshottest.Subject{
		Provider: func() snapshot.Provider { return new(World).Snapshots(c.Host(host)) },
		Run:      "20270306-020000-k3x9qa",
	}
}

func TestRecipeForVSphere(t *testing.T) {
	inside := lab.Inside(t, func(h *lab.Host) {
		copyRecipes(t, h)
		dir := t.TempDir()
		t.Setenv("GOBIN", dir)
		// The last release whose programs are in its main module, so that they can be installed by version.
		for _, program := range []string{"govc", "vcsim"} {
			output(t, "go", "install", "github.com/vmware/govmomi/"+program+"@v0.46.3")
			h.Copy(t, filepath.Join(dir, program), "/usr/local/bin/"+program)
		}
	})
	if !inside {
		return
	}
	const address, host = "127.0.0.1:8989", "on-vsphere"
	serve(t, address, "vcsim", "-l", address)
	t.Setenv("GOVC_URL", "https://user:pass@"+address)
	t.Setenv("GOVC_INSECURE", "true")
	output(t, "govc", "object.rename", "/DC0/vm/DC0_H0_VM0", host)
	subject := recipeOf(t, host)
	snapshottest.Run(t, subject)

	// The simulator has no disks, and tells only which snapshot the machine last went to.
	first, err := subject.Provider().Create(t.Context(), snapshot.NewName(subject.Run, "first"))
	if err != nil {
		t.Fatal(err)
	}
	output(t, "govc", "snapshot.create", "-vm", host, "nightly")
	if err := subject.Provider().Restore(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	if current := output(t, "govc", "snapshot.tree", "-vm", host, "-C"); current != string(first.Name) {
		t.Errorf("the machine is at %q, want %q", current, first.Name)
	}
}

func TestRecipeForEC2(t *testing.T) {
	inside := lab.Inside(t, func(h *lab.Host) {
		h.Install(t, "awscli", "python3-moto", "python3-flask-cors")
		copyRecipes(t, h)
	})
	if !inside {
		return
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:5000", "AWS_DEFAULT_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_OUTPUT": "text", "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
	} {
		t.Setenv(name, value)
	}
	serve(t, "127.0.0.1:5000", "python3", "-m", "moto.server", "-H", "127.0.0.1", "-p", "5000")
	instance := output(t, "aws", "ec2", "run-instances", "--image-id", "ami-12345678", "--query", "Instances[0].InstanceId")
	output(t, "sed", "-i", "s/i-0123456789abcdef0/"+instance+"/", recipesDir+"/hosts.hcl")

	subject := recipeOf(t, "on-ec2")
	subject.CannotRestore = true // moto cannot replace a root volume
	snapshottest.Run(t, subject)
}
