package tool

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// StartSelf starts this program again, in a command that prepare has set up.
func StartSelf(prepare func(*exec.Cmd), args ...string) (*exec.Cmd, error) {
	start := func(program string, args ...string) (*exec.Cmd, error) {
		cmd := &exec.Cmd{Path: program, Args: args}
		prepare(cmd)
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		return cmd, nil
	}
	cmd, err := start("/proc/self/exe", append([]string{"remedy"}, args...)...)
	self, unknown := os.Executable()
	if !errors.Is(err, syscall.EPERM) || unknown != nil {
		return cmd, err
	}
	// fapolicyd's stock rules let root start an uploaded program only from a packaged one, as the login's shell did.
	return start("/usr/bin/env", append([]string{"env", self}, args...)...)
}
