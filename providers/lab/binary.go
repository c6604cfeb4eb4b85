package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var buildOnce = sync.OnceValues(buildBinary)

// Binary returns the path of a static remedy, built from this checkout once in
// each test process. It needs no root, and works under -short.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	check(t, err)
	return path
}

// buildBinary keeps one binary for each checkout, which go build leaves alone
// while it is up to date.
func buildBinary() (string, error) {
	module, err := output(exec.Command("go", "env", "GOMOD"))
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(module))
	path := filepath.Join(cache, "remedy-lab", fmt.Sprintf("%x", sum[:6]), "remedy")
	return path, locked(context.Background(), path+".lock", func() error {
		return goBuild(runtime.GOARCH, path)
	})
}

// BinaryWithAgent is [Binary] in a directory of its own, beside the agent for another CPU.
func BinaryWithAgent(t testing.TB, arch string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "remedy")
	check(t, errors.Join(goBuild(runtime.GOARCH, path), goBuild(arch, path+"-linux-"+arch)))
	return path
}

func goBuild(arch, path string) error {
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "remedy/cmd/remedy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
	if _, err := output(build); err != nil {
		return fmt.Errorf("go build: %w", err)
	}
	return nil
}
