package sandbox

import (
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"
)

// apt fetches through methods: small programs, one for each kind of URL, to which it talks on their standard
// streams. Only those run with the host's network. apt itself never has one, and so neither has any of its hooks.

const (
	aptMethods = "/usr/lib/apt/methods"
	// fetchDir is where apt is told to look for its methods. It holds a stand-in for each that needs a network.
	fetchDir = private + "/methods"
)

// placeFetchers fills fetchDir. It runs before each apt, since a fix may have installed a method.
func placeFetchers() error {
	methods, err := os.ReadDir(aptMethods)
	if err != nil {
		return err
	}
	local := []string{"file", "copy", "store", "rred", "cdrom", "gpgv", "sqv"}
	errs := []error{os.MkdirAll(fetchDir, 0o755)}
	for _, method := range methods {
		name, standIn := method.Name(), path.Join(fetchDir, method.Name())
		if _, err := os.Lstat(standIn); err == nil {
			continue
		}
		// A mirror method only picks a URL, and has apt fetch it.
		if slices.Contains(local, name) || strings.HasPrefix(name, "mirror") {
			errs = append(errs, os.Symlink(path.Join(aptMethods, name), standIn))
		} else {
			errs = append(errs, os.WriteFile(standIn, []byte(standInScript), 0o755))
		}
	}
	return errors.Join(errs...)
}

// fetchStandIn joins its streams to those of the real method, which process 1 runs.
func fetchStandIn(method string, std Streams) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(call{Method: method, Env: os.Environ()}); err != nil {
		return err
	}
	// apt says nothing until the method has greeted it, so its words cannot be taken for a part of the call.
	go func() {
		_, _ = io.Copy(conn, std.In) // either end may hang up
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(std.Out, conn)
	return err
}

// serveFetch runs a method until apt is done with it. apt reports a method that dies.
func serveFetch(c call, conn net.Conn) {
	cmd := exec.Command(path.Join(aptMethods, path.Base(c.Method)))
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = c.Env, conn, conn, time.Second
	_ = runOnline(cmd)
}
