// Package oscap takes verdicts from the host's own OpenSCAP, for sites that must use a validated scanner.
//
// The controller calls Pack, the agent runs a Scanner, and Overrule or Disagreements sets the result
// beside the native scanner's.
package oscap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/scanner"
)

// ErrNotInstalled means that the host has no oscap command.
var ErrNotInstalled = errors.New("oscap is not installed on the host: install the package openscap-scanner")

// Scanner runs oscap on this machine.
type Scanner struct {
	Content *Content
	// Root is the directory of an offline system, or empty.
	Root string
}

// Scan judges the requested rules of the datastream, in its order. It leaves out a site's own rules,
// and gives no evidence.
func (s Scanner) Scan(ctx context.Context, request scanner.Request) (state.Scan, error) {
	rules := slices.DeleteFunc(slices.Clone(s.Content.Rules), func(rule Rule) bool {
		return request.Rules != nil && !slices.Contains(request.Rules, rule.ID)
	})
	if len(rules) == 0 {
		return state.Scan{}, nil
	}
	progress, complaints, err := s.run(ctx, rules)
	if err != nil {
		return state.Scan{}, err
	}
	verdicts := parseProgress(progress)
	var scan state.Scan
	for _, rule := range rules {
		verdict, ok := verdicts[rule.FullID]
		if !ok {
			redactor := redact.From(ctx)
			redactor.Learn(slices.Values([]string{datastreamFile, tailoringFile}))
			return state.Scan{}, fmt.Errorf("oscap gave no result for %s: %s", rule.ID, redactor.Output(ending(complaints)))
		}
		scan.Results = append(scan.Results, &state.Result{Rule: rule.ID, Result: verdict})
	}
	return scan, nil
}

// run ignores oscap's exit status, which is 1 for a fault as small as a missing CPE dictionary.
func (s Scanner) run(ctx context.Context, rules []Rule) (progress, complaints string, err error) {
	program, err := exec.LookPath("oscap")
	if err != nil {
		return "", "", ErrNotInstalled
	}
	if os.Geteuid() != 0 {
		return "", "", errors.New("oscap needs root: it takes what it may not read to be absent")
	}
	dir, err := os.MkdirTemp("", "remedy-oscap-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	if err := s.Content.unpack(dir); err != nil {
		return "", "", fmt.Errorf("write the content for oscap: %w", err)
	}
	args := []string{"xccdf", "eval", "--progress", "--tailoring-file", filepath.Join(dir, tailoringFile), "--profile", tailoredProfile}
	if s.Content.Benchmark != "" {
		args = append(args, "--benchmark-id", s.Content.Benchmark)
	}
	for _, rule := range rules {
		args = append(args, "--rule", rule.FullID)
	}
	cmd := exec.CommandContext(ctx, program, append(args, filepath.Join(dir, datastreamFile))...)
	if s.Root != "" {
		cmd.Env = append(os.Environ(), "OSCAP_PROBE_ROOT="+s.Root)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Exited()) {
		return "", "", errors.Join(ctx.Err(), fmt.Errorf("oscap: %w", err))
	}
	// Without the random directory, the names of the two files are known words and survive eliding.
	return stdout.String(), strings.ReplaceAll(stderr.String(), dir+"/", ""), nil
}

const (
	datastreamFile = "datastream.xml"
	tailoringFile  = "tailoring.xml"
)

func (c *Content) unpack(dir string) error {
	decoder, err := zstd.NewReader(bytes.NewReader(c.Datastream), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	file, err := os.Create(filepath.Join(dir, datastreamFile))
	if err != nil {
		return err
	}
	_, err = decoder.WriteTo(file)
	return errors.Join(err, file.Close(), os.WriteFile(filepath.Join(dir, tailoringFile), c.Tailoring, 0o600))
}

// parseProgress reads lines of "rule:result". A rule with a result for each of many definitions
// gets the worst of them.
func parseProgress(progress string) map[string]scap.Verdict {
	verdicts := map[string]scap.Verdict{}
	for line := range strings.Lines(progress) {
		rule, result, _ := strings.Cut(strings.TrimSpace(line), ":")
		verdict := scap.Verdict(result)
		if earlier, ok := verdicts[rule]; ok && verdict.Valid() {
			verdict = scanner.Fold(scap.And, earlier, verdict)
		}
		if verdict.Valid() {
			verdicts[rule] = verdict
		}
	}
	return verdicts
}

// ending is the last few lines of oscap's standard error, on one line.
func ending(complaints string) string {
	const kept = 3
	lines := strings.Split(strings.TrimSpace(complaints), "\n")
	return strings.Join(lines[max(len(lines)-kept, 0):], "; ")
}
