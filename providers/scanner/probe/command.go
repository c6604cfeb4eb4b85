package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remedy/providers/scanner/pcre"
)

// The reasons for which a program of the content's is not run.
var (
	ErrOfflineScript   = errors.New("the check is a script, which cannot run in an offline root")
	ErrScriptNeedsRoot = errors.New("the check is a script that needs root")
)

// ErrCommand marks a command that gave no answer, which no test may take for one that printed nothing.
var ErrCommand = errors.New("the content's command gave no result")

// maxCommandOutput bounds each of a command's two streams.
const maxCommandOutput = 16 << 20

// boundedText keeps what is written to it, and notes when that was too much.
type boundedText struct {
	text     strings.Builder
	overflow bool
}

func (b *boundedText) Write(p []byte) (int, error) {
	b.overflow = b.overflow || b.text.Len()+len(p) > maxCommandOutput
	if b.overflow {
		return 0, ErrCommand
	}
	return b.text.Write(p)
}

func (b *boundedText) lines() []string {
	if b.text.Len() == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(b.text.String(), "\n"), "\n")
}

// collectCommand is for OVAL 5.12's shellcommand object. Each command gives one item, whatever it prints.
func collectCommand(ctx context.Context, h *Host, q *Query) error {
	switch {
	case h.Offline():
		return fmt.Errorf("%w: %w", ErrCommand, ErrOfflineScript)
	case !h.Privileged():
		return fmt.Errorf("%w: %w", ErrCommand, ErrScriptNeedsRoot)
	}
	for _, shell := range valuesOr(q.Entity("shell"), "bash") {
		for _, command := range q.Entity("command").Values {
			if err := runCommand(ctx, q, strings.TrimSpace(shell), command); err != nil {
				return fmt.Errorf("%w: %w", ErrCommand, err)
			}
		}
	}
	return nil
}

func valuesOr(entity *Entity, fallback string) []string {
	if len(entity.Values) == 0 {
		return []string{fallback}
	}
	return entity.Values
}

func runCommand(ctx context.Context, q *Query, shell, command string) error {
	if !slices.Contains([]string{"bash", "sh", "csh", "ksh", "tcsh", "zsh"}, shell) {
		return fmt.Errorf("it is for the shell %q", shell)
	}
	var stdout, stderr boundedText
	status, err := Script{
		Interpreter: []string{shell}, Source: command + "\n", Env: []string{SystemPath, "HOME=/root", "LC_ALL=C"},
		Stdout: &stdout, Stderr: &stderr, Timeout: ContentTimeout,
	}.Run(ctx)
	switch {
	case stdout.overflow || stderr.overflow:
		return fmt.Errorf("it printed more than %d MiB", maxCommandOutput>>20)
	case err != nil:
		return err
	case status != 0 && q.Flag("error_if_exit_status_not_0", false):
		return fmt.Errorf("it ended with exit status %d", status)
	case stderr.text.Len() > 0 && q.Flag("error_if_stderr_exists", false):
		return errors.New("it wrote to its standard error")
	}
	for _, pattern := range valuesOr(q.Entity("pattern"), "") {
		re, err := q.Compiler.Pattern(pattern, 0)
		if err != nil {
			return err
		}
		kept, groups, err := matchingLines(re, stdout.lines())
		if err != nil {
			return err
		}
		fields := []Field{String("shell", shell), String("command", command), String("pattern", pattern), Int("exit_status", int64(status))}
		q.Add(NewItem(slices.Concat(fields, eachOrAbsent("stdout_line", kept), eachOrAbsent("subexpression", groups),
			eachOrAbsent("stderr_line", stderr.lines()))...))
	}
	return nil
}

// matchingLines returns the lines that match, and what the pattern's groups capture in each.
func matchingLines(re *pcre.Regexp, lines []string) (kept, groups []string, err error) {
	if re.String() == "" {
		return lines, nil, nil
	}
	for _, line := range lines {
		matches, err := re.FindAll(line)
		if err != nil {
			return nil, nil, err
		}
		if len(matches) > 0 {
			kept, groups = append(kept, line), append(groups, matches[0].Groups...)
		}
	}
	return kept, groups, nil
}

func eachOrAbsent(name string, values []string) []Field {
	if len(values) == 0 {
		return []Field{Absent(name)}
	}
	fields := make([]Field, len(values))
	for i, value := range values {
		fields[i] = String(name, value)
	}
	return fields
}
