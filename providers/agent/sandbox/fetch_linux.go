package sandbox

import (
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"time"

	"remedy/providers/system/packages"
)

// Where a package manager downloads through helper programs, only those run with the host's network.

// fetchDir is where the manager is told to look for its helpers. It holds a stand-in for each that needs a network.
const fetchDir = private + "/methods"

// placeFetchers fills fetchDir. It runs before each call of the manager, since a fix may have installed a helper.
func (b *Box) placeFetchers(helpers packages.Helpers) error {
	methods, err := os.ReadDir(helpers.Dir)
	if err != nil {
		return err
	}
	b.helperDir = helpers.Dir
	errs := []error{os.MkdirAll(fetchDir, 0o755)}
	for _, method := range methods {
		name, standIn := method.Name(), path.Join(fetchDir, method.Name())
		if _, err := os.Lstat(standIn); err == nil {
			continue
		}
		if helpers.NeedsNetwork(name) {
			errs = append(errs, os.WriteFile(standIn, []byte(standInScript), 0o755))
		} else {
			errs = append(errs, os.Symlink(path.Join(helpers.Dir, name), standIn))
		}
	}
	return errors.Join(errs...)
}

// fetchStandIn joins its streams to those of the real helper, which process 1 runs.
func fetchStandIn(method string, std Streams) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(call{Method: method, Env: os.Environ()}); err != nil {
		return err
	}
	// The manager says nothing until the helper has greeted it, so its words cannot be taken for a part of the call.
	go func() {
		_, _ = io.Copy(conn, std.In) // either end may hang up
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(std.Out, conn)
	return err
}

// serveFetch runs a helper until the manager is done with it. The manager reports one that dies.
func (b *Box) serveFetch(c call, conn net.Conn) {
	b.mu.Lock()
	cmd := exec.Command(path.Join(b.helperDir, path.Base(c.Method)))
	b.mu.Unlock()
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = c.Env, conn, conn, time.Second
	_ = runOnline(cmd)
}
