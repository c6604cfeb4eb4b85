package converge

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"remedy/config/base/shell"
	"remedy/config/base/tail"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/system/tool"
)

//go:embed prelude.sh
var prelude string

const (
	outputKept = 4 << 10
	// outputGrace is how long a daemon that a fix left behind may hold the fix's output open.
	outputGrace = 100 * time.Millisecond
)

// Shell runs fixes on the system that this process sees: scripts with bash, and edits on the calling goroutine.
type Shell struct {
	// Cgroup, if set, is an open cgroup v2 directory in which each process of a fix starts.
	Cgroup *os.File
	// Env adds to, or overrides, the fixed environment.
	Env []string
	// Offenders lists the files that a rule's check objects to, for the edits that change just those.
	Offenders func(ctx context.Context, rule scap.RuleID) ([]string, error)
	// Unbooted is for editor.Editor.
	Unbooted bool
}

// Run runs one fix. Only the step's time limit ends it early: a package manager that is killed because its
// controller went away leaves more harm than one that finishes.
func (s Shell) Run(ctx context.Context, step *plan.Step) (execution Execution, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), step.Timeout.Std())
	defer cancel()
	output := tail.New(outputKept)
	if len(step.Edits) > 0 {
		execution = s.edit(ctx, step, output)
	}
	if len(step.Edits) == 0 || len(step.FollowUps) > 0 {
		var exitCode int
		exitCode, err = s.bash(ctx, step, step.Bash(), output)
		execution.ExitCode = cmp.Or(execution.ExitCode, exitCode)
	}
	execution.Output, execution.TimedOut = output.String(), ctx.Err() != nil && execution.ExitCode != 0
	return execution, err
}

// bash runs a script for the step. Its exit code is -1 if ctx ended first, and all that it started is then killed.
func (s Shell) bash(ctx context.Context, step *plan.Step, text string, output io.Writer) (exitCode int, err error) {
	// Scripts may hold secrets, so they go to no disk and on no command line.
	// bash reads from its own copy of the descriptor. What the fix starts must not inherit this one.
	script, err := memoryFile("exec 3<&-; " + text)
	if err != nil {
		return 0, err
	}
	defer script.Close()
	first, err := memoryFile(prelude)
	if err != nil {
		return 0, err
	}
	defer first.Close()

	mark := "REMEDY_STEP=" + rand.Text()
	cmd := exec.CommandContext(ctx, "bash", "/proc/self/fd/3")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", output, output, outputGrace
	cmd.ExtraFiles = []*os.File{script, first}
	cmd.Env = slices.Concat([]string{
		"PATH=" + shell.Path,
		"HOME=/root", "LC_ALL=C", "BASH_ENV=/proc/self/fd/4", mark,
		"REMEDY_FIX_SOURCE=" + string(cmp.Or(step.Source, plan.FromSite)),
	}, tool.Unattended(), s.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if s.Cgroup != nil {
		cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(s.Cgroup.Fd())
	}
	cmd.Cancel = func() error { return killTree(cmd.Process.Pid, mark) }
	if err := cmd.Run(); cmd.ProcessState == nil && !errors.Is(err, context.DeadlineExceeded) {
		return 0, fmt.Errorf("running the fix of %s: %w", step.Rule, err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

func memoryFile(content string) (*os.File, error) {
	fd, err := unix.MemfdCreate("remedy-fix", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	f := os.NewFile(uintptr(fd), "fix")
	if _, err := io.WriteString(f, content); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// killTree kills what a fix started: its session, whatever inherited its mark, and their descendants. All are
// stopped first, so that none forks or is orphaned out of sight.
func killTree(leader int, mark string) error {
	doomed := map[int]bool{}
	for grew := true; grew; {
		grew = false
		procs, err := procfs.AllProcs()
		if err != nil {
			return errors.Join(err, syscall.Kill(-leader, syscall.SIGKILL))
		}
		for _, proc := range procs {
			stat, err := proc.Stat()
			if err != nil || doomed[proc.PID] {
				continue
			}
			environ, _ := proc.Environ() // unreadable once the process has gone
			if stat.Session == leader || doomed[stat.PPID] || slices.Contains(environ, mark) {
				doomed[proc.PID], grew = true, true
				_ = syscall.Kill(proc.PID, syscall.SIGSTOP) // it may have gone
			}
		}
	}
	for pid := range doomed {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone
	}
	return nil
}
