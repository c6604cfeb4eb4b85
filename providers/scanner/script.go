package scanner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"remedy/config/base/shell"
	"remedy/config/base/tail"
	"remedy/config/scap"
	"remedy/planner/state"
)

const (
	systemPath = "PATH=" + shell.Path
	// scriptTimeout is for a datastream's scripts, some of which search whole file systems.
	scriptTimeout = 10 * time.Minute
	shellTimeout  = time.Minute
	outputKept    = 1 << 10
	// outputGrace is how long a process that a check left behind may hold its output open.
	outputGrace = 100 * time.Millisecond
)

// commandCheck judges by a program.
func (p *pass) commandCheck(wants string, run func() (status int, err error), verdicts map[int]scap.Verdict) judgement {
	var j judgement
	var found []string
	switch {
	case p.host == nil:
	case p.host.Offline():
		j.verdict, j.reason = scap.NotChecked, "the check is a script, which cannot run in an offline root"
	default:
		status, err := run()
		j.verdict, j.reason = cmp.Or(verdicts[status], scap.Error), fmt.Sprintf("the check ended with exit status %d", status)
		found = []string{fmt.Sprintf("exit status %d", status)}
		if err != nil {
			j.verdict, j.reason, found = scap.Error, err.Error(), []string{"an error: " + err.Error()}
		}
	}
	truth := truthOf(j.verdict)
	j.criteria = func() state.Criterion { return state.Criterion{Truth: truth, Comment: wants, Found: found} }
	return j
}

func (p *pass) shellCheck(check *scap.ShellCheck) judgement {
	output := tail.New(outputKept)
	j := p.commandCheck("the rule's check exits with status 0", func() (int, error) {
		return runScript(p.ctx, []string{"bash"}, check.Command, append(os.Environ(), systemPath), output, cmp.Or(check.Timeout, shellTimeout))
	}, map[int]scap.Verdict{0: scap.Pass, 1: scap.Fail})
	if said := output.String(); said != "" && j.verdict != scap.Pass {
		return j.saying(p.redactor.Output(said))
	}
	return j
}

// saying adds a check's output.
func (j judgement) saying(output string) judgement {
	criterion := j.criteria()
	criterion.Found = []string{strings.Join(criterion.Found, "") + ": " + output}
	j.criteria, j.reason = func() state.Criterion { return criterion }, j.reason+": "+output
	return j
}

// scriptCheck runs a script as OpenSCAP's Script Check Engine does. Its output is not kept: the site did not
// write it, and cannot tell what it prints.
func (p *pass) scriptCheck(check *scap.ScriptCheck) judgement {
	env, verdicts := []string{systemPath}, map[int]scap.Verdict{}
	const firstStatus = 101
	for i, name := range strings.Fields("PASS FAIL ERROR UNKNOWN NOT_APPLICABLE NOT_CHECKED NOT_SELECTED INFORMATIONAL FIXED") {
		env = append(env, "XCCDF_RESULT_"+name+"="+strconv.Itoa(firstStatus+i))
		verdicts[firstStatus+i] = scap.Verdict(strings.NewReplacer("_", "", "fixed", "pass").Replace(strings.ToLower(name)))
	}
	for _, export := range check.Exports {
		operator := strings.NewReplacer(" than or equal", "_equal", " than", "", " ", "_").Replace(export.Operator)
		env = append(env, "XCCDF_VALUE_"+export.Name+"="+export.Value,
			"XCCDF_TYPE_"+export.Name+"="+strings.ToUpper(string(export.Type)),
			"XCCDF_OPERATOR_"+export.Name+"="+strings.ToUpper(operator))
	}
	return p.commandCheck(fmt.Sprintf("the content's script %s passes", check.Href), func() (int, error) {
		if !p.host.Privileged() {
			return 0, errors.New("the check is a script that needs root")
		}
		return runScript(p.ctx, interpreter(check.Source), check.Source, env, nil, scriptTimeout)
	}, verdicts)
}

// interpreter reads a script's #! line, which has a program and at most one argument.
func interpreter(source string) []string {
	first, _, _ := strings.Cut(source, "\n")
	line, ok := strings.CutPrefix(first, "#!")
	if line = strings.TrimSpace(line); !ok || line == "" {
		return []string{"sh"}
	}
	if program, argument, ok := strings.Cut(line, " "); ok {
		return []string{program, strings.TrimSpace(argument)}
	}
	return []string{line}
}

// runScript hands the source over through a pipe: that works where every temporary directory is noexec
// or full, and keeps secrets in it out of the process list. It leaves none of the script's processes behind.
func runScript(ctx context.Context, interpreter []string, source string, env []string, output io.Writer, timeout time.Duration) (int, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	go func() {
		_, _ = writer.WriteString(source) // Fails only if the script ends before its last line is read.
		writer.Close()
	}()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, interpreter[0], append(interpreter[1:], "/dev/fd/3")...)
	cmd.Env, cmd.Dir, cmd.ExtraFiles = env, "/", []*os.File{reader}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, outputGrace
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
		return 0, fmt.Errorf("the check did not end within %s", timeout)
	default:
		return 0, fmt.Errorf("the check was ended: %w", err)
	}
}
