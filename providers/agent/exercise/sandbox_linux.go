package exercise

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/scanner"
	"remedy/providers/system/packages/managers"
)

const opDrill rpc.Op[request, Outcome] = "drill"

type request struct {
	Drill Drill
	// OnHost is the rule's verdict outside the sandbox.
	OnHost scap.Verdict
}

// InSandbox runs the drill in a fresh sandbox, and leaves the host as it is.
func InSandbox(ctx context.Context, host *sandbox.Host, d Drill) (Outcome, error) {
	start := time.Now()
	outcome, err := inSandbox(ctx, host, d)
	if err != nil && ctx.Err() == nil {
		outcome, err = Outcome{Status: Unjudged, Detail: err.Error()}, nil
	}
	outcome.Took = time.Since(start)
	return outcome, err
}

func inSandbox(ctx context.Context, host *sandbox.Host, d Drill) (Outcome, error) {
	judge, err := scanner.New(d.Checks, scanner.Options{})
	if err != nil {
		return Outcome{}, err
	}
	onHost, err := verdict(ctx, judge)
	if err != nil {
		return Outcome{}, err
	}
	box, err := sandbox.Start(ctx, host, sandbox.Options{Light: !d.touchesPackages()})
	if err != nil {
		return Outcome{}, err
	}
	defer box.Close()
	return opDrill.Call(ctx, box.RPC, request{d, onHost.Result})
}

// touchesPackages may be wrong either way: that costs time, or leaves the drill unjudged.
func (d Drill) touchesPackages() bool {
	scripts := d.Break.Script
	if d.Fix != nil {
		scripts += d.Fix.Whole()
		if slices.ContainsFunc(d.Fix.Edits, edit.Edit.ReachesBeyondEtc) {
			return true
		}
	}
	words := []string{"/usr/", "/var/"}
	for _, manager := range managers.All("/") {
		words = slices.Concat(words, manager.Layout().Commands, manager.Layout().Programs)
	}
	return d.Scenario != nil || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(scripts, word) })
}

// Handler is the side of InSandbox that runs inside the sandbox.
func Handler(box *sandbox.Box) rpc.Handler {
	return opDrill.Handle(func(ctx context.Context, req request) (Outcome, error) {
		redact.From(ctx).Learn(req.Drill.Texts())
		judge, err := scanner.New(req.Drill.Checks, scanner.Options{Systemd: box.Systemd(), Redactor: redact.From(ctx)})
		if err != nil {
			return Outcome{}, err
		}
		inside, err := verdict(ctx, judge)
		if err != nil {
			return Outcome{}, err
		}
		if inside.Result != req.OnHost {
			return Outcome{Status: Unjudged, Detail: fmt.Sprintf(
				"the check reads something that the sandbox lacks: the verdict is %s on the host, and %s in the sandbox", req.OnHost, inside.Result)}, nil
		}
		return Run(ctx, &sandboxed{box: box, judge: judge, known: &inside}, req.Drill)
	})
}

func verdict(ctx context.Context, judge *scanner.Scanner) (state.Result, error) {
	scan, err := judge.Scan(ctx, scanner.Request{})
	if err != nil {
		return state.Result{}, err
	}
	return Only(scan)
}

type sandboxed struct {
	box   *sandbox.Box
	judge *scanner.Scanner
	// known is the verdict until something has run.
	known *state.Result
	runs  []sandbox.Changes
}

func (s *sandboxed) Check(ctx context.Context) (state.Result, error) {
	if len(s.runs) == 0 && s.known != nil {
		return *s.known, nil
	}
	result, err := verdict(ctx, s.judge)
	if err != nil {
		return result, err
	}
	s.box.Doubting(func() {
		var other state.Result
		other, err = verdict(ctx, s.judge)
		if other.Result != result.Result {
			result.Result, result.Reason = scap.Unknown, "it depends on a service starting, which the sandbox only pretends"
		}
	})
	return result, err
}

func (s *sandboxed) Run(ctx context.Context, step *plan.Step) (Ran, error) {
	s.known = nil
	execution, err := converge.Shell{Offenders: s.judge.Offenders}.Run(ctx, step)
	if err != nil {
		return Ran{}, err
	}
	changes, err := s.box.Changes()
	if err != nil {
		return Ran{}, err
	}
	s.runs = append(s.runs, changes)
	ran := Ran{Execution: execution}
	for _, change := range changes.Files {
		ran.Changed = append(ran.Changed, change.Path)
	}
	switch {
	case changes.Guessed && len(changes.Effects) > 0:
		ran.Doubt = "the sandbox only recorded this: " + redact.From(ctx).Output(changes.Effects[len(changes.Effects)-1].Detail)
	case changes.Guessed:
		ran.Doubt = "the sandbox only pretended to run one of the commands"
	case strings.Contains(execution.Output, "Read-only file system"), strings.Contains(execution.Output, "Operation not permitted"),
		strings.Contains(execution.Output, "Network is unreachable"):
		ran.Doubt = "the sandbox refused something that the script tried"
	}
	return ran, nil
}

func (s *sandboxed) Undo(_ context.Context, runs int) ([]string, error) {
	undone := s.runs[len(s.runs)-runs:]
	s.runs = s.runs[:len(s.runs)-runs]
	var left []string
	for _, changes := range slices.Backward(undone) {
		// Whatever stopped the revert shows in the comparison.
		failure := s.box.Revert(changes)
		for _, change := range changes.Files {
			if !isAgain(change.Path, change.Before) && !slices.Contains(left, change.Path) {
				left = append(left, change.Path)
			}
		}
		if failure != nil && len(left) == 0 {
			return nil, failure
		}
	}
	return left, nil
}

// isAgain reads the file itself, rather than ask the tracker that restored it.
func isAgain(name string, was *sandbox.Entry) bool {
	info, err := os.Lstat(name)
	if err != nil || was == nil {
		return was == nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
	}
	owner := info.Sys().(*syscall.Stat_t)
	switch {
	case info.Mode() != was.Mode || int(owner.Uid) != was.UID || int(owner.Gid) != was.GID:
		return false
	case info.Mode().IsRegular() && was.Hash != "":
		then, _ := was.Content()
		now, err := os.ReadFile(name)
		return err == nil && bytes.Equal(now, then)
	default:
		target, _ := os.Readlink(name)
		return target == was.Target
	}
}
