package probe

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"remedy/config/base/shell"
)

const (
	// SystemPath is the PATH of every check that is a program.
	SystemPath = "PATH=" + shell.Path
	// ContentTimeout is for a datastream's scripts and commands, some of which search whole file systems.
	ContentTimeout = 10 * time.Minute
	// outputGrace is how long a process that a check left behind may hold its output open.
	outputGrace = 100 * time.Millisecond
)

// Script is a check that is a program.
type Script struct {
	Interpreter    []string
	Source         string
	Env            []string
	Stdout, Stderr io.Writer
	Timeout        time.Duration
}

// Run returns the script's exit status. It hands the source over through a pipe: that works where every temporary
// directory is noexec or full, and keeps secrets in it out of the process list. It leaves none of the script's processes behind.
func (s Script) Run(ctx context.Context) (int, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	// The writer closes first, so that a write that is still waiting raises no SIGPIPE, which would end the agent.
	defer reader.Close()
	defer writer.Close()
	go func() {
		_, _ = writer.WriteString(s.Source) // Fails only if the script ends before its last line is read.
		writer.Close()
	}()
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.Interpreter[0], append(s.Interpreter[1:], "/dev/fd/3")...)
	cmd.Env, cmd.Dir, cmd.ExtraFiles = s.Env, "/", []*os.File{reader}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.Stdout, s.Stderr, outputGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("start the check: %w", err)
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Usually nothing is left to end.
	switch {
	case cmd.ProcessState != nil && cmd.ProcessState.Exited():
		return cmd.ProcessState.ExitCode(), nil
	case ctx.Err() != nil:
		return 0, fmt.Errorf("the check did not end within %s", s.Timeout)
	default:
		return 0, fmt.Errorf("the check was ended: %w", err)
	}
}
